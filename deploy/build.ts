import { existsSync } from 'node:fs';
import { chmod, copyFile, mkdir, readdir, rename, stat, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { build } from 'esbuild';
import { execa } from 'execa';
import { messageOf } from '../shared/errors.js';
import {
  AGENT_FILE,
  builtFile,
  CLI_FILE,
  HOOK_JAR_FILE,
  PACKAGE_DIRECTORY,
  TEST_JOBS_JAR,
} from '../shared/package-files.js';
import { maximum } from '../shared/statistics.js';

const HOOK_DIRECTORY = join(PACKAGE_DIRECTORY, 'agent', 'hook');

async function run(file: string, ...args: string[]): Promise<void> {
  await execa(file, args, { cwd: PACKAGE_DIRECTORY, preferLocal: true, stdout: 2, stderr: 'inherit' });
}

/** A sandbox may be running from the file, so it is replaced in one step. */
async function replace(file: string, write: (temporaryFile: string) => Promise<unknown>): Promise<void> {
  const temporaryFile = `${file}.${process.pid}.tmp`;
  await write(temporaryFile);
  await rename(temporaryFile, file);
}

async function buildCli(): Promise<void> {
  await run('tsc', '-p', 'tsconfig.build.json');
  await chmod(CLI_FILE, 0o755);
}

function buildAgent(): Promise<void> {
  const entryPoints = [join(PACKAGE_DIRECTORY, 'agent', 'main.ts')];
  // CommonJS, because gRPC requires modules at run time, which an ES module bundle cannot do.
  return replace(AGENT_FILE, (outfile) =>
    build({ entryPoints, outfile, bundle: true, platform: 'node', target: 'node20', format: 'cjs' }),
  );
}

async function isHookCurrent(): Promise<boolean> {
  if (!existsSync(HOOK_JAR_FILE) || !existsSync(TEST_JOBS_JAR)) return false;
  // Folders count too: a folder's time changes when a file in it is deleted.
  const sources = await readdir(join(HOOK_DIRECTORY, 'src'), { recursive: true });
  const files = [join(HOOK_DIRECTORY, 'pom.xml'), ...sources.map((name) => join(HOOK_DIRECTORY, 'src', name))];
  const changedMs = await Promise.all(files.map(async (file) => (await stat(file)).mtimeMs));
  return maximum(changedMs) < (await stat(HOOK_JAR_FILE)).mtimeMs;
}

async function buildHook(): Promise<void> {
  if (await isHookCurrent()) return;
  console.error('Building the hook with Maven');
  const startTime = new Date();
  await run('mvn', '-B', '-q', '-f', join(HOOK_DIRECTORY, 'pom.xml'), 'package');
  await replace(HOOK_JAR_FILE, async (file) => {
    await copyFile(join(HOOK_DIRECTORY, 'target', 'mronline-hook.jar'), file);
    // A source saved while Maven ran must still count as newer.
    await utimes(file, startTime, startTime);
  });
}

async function buildWeb(): Promise<void> {
  await build({
    absWorkingDir: join(PACKAGE_DIRECTORY, 'master', 'server', 'web'),
    entryPoints: ['app.tsx', 'app.css', 'index.html', 'icon.svg'],
    loader: { '.html': 'copy', '.svg': 'copy' },
    outdir: builtFile('web'),
    bundle: true,
    minify: true,
    target: 'es2022',
  });
}

/** The steps that the playbook runs on the control machine. */
async function buildAnsible(): Promise<void> {
  await build({
    absWorkingDir: join(PACKAGE_DIRECTORY, 'deploy', 'ansible', 'control'),
    entryPoints: ['pack-release.ts', 'make-credentials.ts'],
    outdir: builtFile('deploy'),
    bundle: true,
    packages: 'external',
    platform: 'node',
    target: 'node20',
    format: 'esm',
  });
}

const PARTS: Record<string, () => Promise<void>> = {
  cli: buildCli,
  agent: buildAgent,
  hook: buildHook,
  web: buildWeb,
  ansible: buildAnsible,
};

const wanted = process.argv.slice(2);
const unknown = wanted.find((name) => !Object.hasOwn(PARTS, name));
if (unknown !== undefined) {
  console.error(`There is no part "${unknown}" to build. The parts are ${Object.keys(PARTS).join(', ')}.`);
  process.exit(2);
}

await mkdir(builtFile(''), { recursive: true });
await Promise.all(
  Object.entries(PARTS)
    .filter(([name]) => wanted.length === 0 || wanted.includes(name))
    .map(([name, buildPart]) =>
      buildPart().catch((caught: unknown) => {
        console.error(`Could not build the ${name}: ${messageOf(caught)}`);
        process.exitCode = 1;
      }),
    ),
);
