import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, rename, rm, symlink, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { basename, dirname, join, relative } from 'node:path';
import { execa } from 'execa';
import { badInput } from '../../../shared/errors.js';
import { builtFile, cachePath, PACKAGE_DIRECTORY } from '../../../shared/package-files.js';
import { runStep } from './command.js';

interface Manifest {
  version: string;
  dependencies?: Record<string, string>;
}

const SQLITE_BINDING = 'build/Release/better_sqlite3.node';
/** Types, source maps, SQLite's sources and object files, and its binding, which is chosen for each host. */
const LEFT_OUT = ['*.d.ts', '*.map', '*.tsbuildinfo', 'better-sqlite3/deps', 'better-sqlite3/build', '.bin'];

const manifestOf = (directory: string) => JSON.parse(readFileSync(join(directory, 'package.json'), 'utf8')) as Manifest;

/** The folders of all that a package needs at run time, wherever npm put them. */
function addDependencies(directory: string, found = new Set<string>()): Set<string> {
  for (const name of Object.keys(manifestOf(directory).dependencies ?? {})) {
    const folders = createRequire(join(directory, 'package.json')).resolve.paths(`${name}/package.json`) ?? [];
    const installed = folders.map((folder) => join(folder, name)).find((path) => existsSync(path));
    if (!installed) throw badInput(`${directory} needs ${name}, which is not installed. Install mronline with npm.`);
    if (!found.has(installed)) addDependencies(installed, found.add(installed));
  }
  return found;
}

/** In a project, npm puts some dependencies beside the package and some inside it. The archive does the same. */
function archivePathOf(path: string): string {
  const inside = relative(PACKAGE_DIRECTORY, path);
  return inside.startsWith('..') ? path.slice(path.indexOf('/node_modules/') + 1) : join('mronline', inside);
}

/** The version and a digest, so that another build of one version is an upgrade too. */
async function releaseId(dependencies: string[]): Promise<string> {
  const built = await readdir(builtFile(''), { recursive: true, withFileTypes: true });
  const files = [
    ...built.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name)),
    ...[PACKAGE_DIRECTORY, ...dependencies].map((directory) => join(directory, 'package.json')),
  ];
  const digest = createHash('sha256');
  for (const file of files.filter((name) => !name.endsWith('.tsbuildinfo')).sort()) {
    digest.update(archivePathOf(file)).update(readFileSync(file));
  }
  return `${manifestOf(PACKAGE_DIRECTORY).version}-${digest.digest('hex').slice(0, 10)}`;
}

async function pack(dependencies: string[], archive: string): Promise<void> {
  const staging = await mkdtemp(`${archive}.partial-`);
  try {
    const outermost = dependencies.filter((path) => !dependencies.some((other) => path.startsWith(`${other}/`)));
    for (const source of [join(PACKAGE_DIRECTORY, 'package.json'), builtFile(''), ...outermost]) {
      const link = join(staging, archivePathOf(source));
      await mkdir(dirname(link), { recursive: true });
      await symlink(source, link);
    }
    const entries = await readdir(staging);
    await writeFile(join(staging, 'complete'), '');
    const ownership = ['--owner=0', '--group=0', '--mode=u+w,go-w,a+rX'];
    const exclusions = LEFT_OUT.map((pattern) => `--exclude=${pattern}`);
    await execa('tar', ['-czhf', 'release.tgz', ...ownership, ...exclusions, ...entries, 'complete'], { cwd: staging });
    await rename(join(staging, 'release.tgz'), archive);
  } finally {
    await rm(staging, { recursive: true, force: true });
  }
}

function sqliteOf(dependencies: string[]) {
  const directory = dependencies.find((path) => basename(path) === 'better-sqlite3');
  if (!directory) throw badInput(`${PACKAGE_DIRECTORY} does not depend on better-sqlite3`);
  const binding = join(directory, SQLITE_BINDING);
  return { version: manifestOf(directory).version, binding, pathInRelease: archivePathOf(binding) };
}

// Packs the command with its installed dependencies, so that no host needs npm or a compiler.
await runStep(async () => {
  const dependencies = [...addDependencies(PACKAGE_DIRECTORY)];
  const id = await releaseId(dependencies);
  const cache = cachePath('releases');
  const archive = join(cache, `${id}.tgz`);
  await mkdir(cache, { recursive: true });
  if (!existsSync(archive)) await pack(dependencies, archive);
  return JSON.stringify({ id, archive, sqlite: sqliteOf(dependencies) });
});
