import { mkdir, mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { TestProject } from 'vitest/node';
import { endProcesses, killAtExit } from '../../deploy/sandbox/processes.js';
import { CLUSTER_WORKERS } from '../schedule.js';
import { quickJavaHome } from './quick-java.fixture.js';

declare module 'vitest' {
  interface ProvidedContext {
    /** Holds the clusters that files share, one for each worker, in numbered folders. */
    sandboxesDirectory: string;
  }
}

/** Every project with real clusters runs this, and the first does it for all. */
export default async function setup({ vitest }: TestProject) {
  const root = vitest.getRootProject();
  if ('sandboxesDirectory' in root.getProvidedContext()) return undefined;
  // Otherwise every worker would make its own.
  await quickJavaHome();
  const directory = await realpath(await mkdtemp(join(tmpdir(), 'mronline-test-')));
  root.provide('sandboxesDirectory', directory);
  const sandboxes = Array.from({ length: CLUSTER_WORKERS }, (_, index) => join(directory, String(index + 1)));
  for (const sandbox of sandboxes) {
    await mkdir(sandbox);
    killAtExit(sandbox);
  }
  return async () => {
    for (const sandbox of sandboxes) await endProcesses(sandbox, 'SIGKILL');
    if (process.exitCode) console.error(`The clusters' logs are kept in ${directory}`);
    else await rm(directory, { recursive: true });
  };
}
