import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { execa } from 'execa';
import { onTestFinished } from 'vitest';
import { fetchHadoop, findJavaHome } from '../../deploy/sandbox/downloads.js';
import { LIGHT_JVM_FLAGS } from '../../deploy/sandbox/shell.js';
import { HOOK_JAR_FILE, TEST_JOBS_JAR } from '../../shared/package-files.js';

/** Runs a test class below `mronline.hook` that compares jobs in Hadoop's local mode, and returns its lines of JSON. */
export async function comparedInOneJvm(className: string, seed: number) {
  const directory = await mkdtemp(join(tmpdir(), 'mronline-local-'));
  onTestFinished(() => rm(directory, { recursive: true }));
  const java = join(await findJavaHome(), 'bin', 'java');
  const classPath = [HOOK_JAR_FILE, TEST_JOBS_JAR, join(await fetchHadoop({}), '*')].join(delimiter);
  const main = [`mronline.hook.${className}`, directory, String(seed)];
  const { stdout } = await execa(java, [...LIGHT_JVM_FLAGS, '-Xmx400m', '-cp', classPath, ...main]);
  return stdout.split('\n').map((line) => JSON.parse(line) as Record<string, unknown>);
}
