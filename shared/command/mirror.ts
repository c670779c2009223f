import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { extendConfiguration, type Properties } from '../hadoop-xml/index.js';
import { shellQuoted } from '../shell.js';
import { type Ending, runChild } from './child.js';
import { configArgumentIndex } from './hadoop-site.js';

/** Both, because a site may set a key in either, and a client may load either last. */
const EXTENDED_FILES = ['mapred-site.xml', 'yarn-site.xml'];
/** Sites often export HADOOP_CONF_DIR in these, which would lead Hadoop back to the real directory. */
const ENVIRONMENT_SCRIPTS = ['hadoop-env.sh', 'mapred-env.sh', 'yarn-env.sh'];

function fill(mirror: string, siteDirectory: string, properties: Properties): void {
  const write = (name: string, text: string | Buffer) =>
    writeFileSync(join(mirror, name), text, { flag: 'wx', mode: 0o600 });
  for (const name of readdirSync(siteDirectory)) {
    const original = join(siteDirectory, name);
    if (EXTENDED_FILES.includes(name)) continue;
    if (ENVIRONMENT_SCRIPTS.includes(name) && existsSync(original)) {
      const leadBack = `export HADOOP_CONF_DIR=${shellQuoted(mirror)}\n[ -z "\${YARN_CONF_DIR:-}" ] || YARN_CONF_DIR=$HADOOP_CONF_DIR`;
      write(name, `. ${shellQuoted(original)}\n${leadBack}\n`);
    } else {
      symlinkSync(original, join(mirror, name));
    }
  }
  for (const name of EXTENDED_FILES) {
    // A copy, since XInclude is refused to proxy users, and unknown to most clients that are not in Java.
    const original = join(siteDirectory, name);
    const own = existsSync(original) ? readFileSync(original) : Buffer.from('<configuration/>');
    write(name, extendConfiguration(own, original, properties));
  }
}

function removeMirror(mirror: string): void {
  rmSync(mirror, { recursive: true, force: true });
}

/**
 * A private directory that reads as the site's with `properties` on top. It links to the site's other files, so their
 * secrets keep their permissions and relative includes still resolve.
 */
export function createMirror(siteDirectory: string, properties: Properties): string {
  const mirror = mkdtempSync(resolve(tmpdir(), 'mronline-run-'));
  try {
    fill(mirror, siteDirectory, properties);
    return mirror;
  } catch (caught) {
    removeMirror(mirror);
    throw caught;
  }
}

/** Runs the command with the mirror as its configuration directory, and then removes the mirror. */
export async function runInMirror(
  mirror: string,
  command: readonly string[],
  environment: NodeJS.ProcessEnv,
  logDescriptor?: number,
): Promise<Ending> {
  const index = configArgumentIndex(command);
  const variables = {
    ...environment,
    HADOOP_CONF_DIR: mirror,
    ...(environment.YARN_CONF_DIR && { YARN_CONF_DIR: mirror }),
  };
  const ending = await runChild(index ? command.with(index, mirror) : command, variables, logDescriptor);
  removeMirror(mirror);
  return ending;
}
