import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { TestProject } from 'vitest/node';
import { killAtExit } from '../../deploy/sandbox/processes.js';
import { attachSandbox, startSandbox } from '../../deploy/sandbox/sandbox.js';
import { NO_SPECULATION } from './cluster.fixture.js';

declare module 'vitest' {
  interface ProvidedContext {
    sandboxDirectory: string;
  }
}

/** Starts the one cluster that the tests share, or takes the running one that MRONLINE_TEST_SANDBOX names. */
export default async function setup(project: TestProject) {
  const running = process.env.MRONLINE_TEST_SANDBOX;
  if (running) {
    const sandbox = await attachSandbox(running);
    sandbox.checkRunning();
    project.provide('sandboxDirectory', sandbox.directory);
    return undefined;
  }

  const directory = await mkdtemp(join(tmpdir(), 'mronline-test-'));
  killAtExit(directory);
  const sandbox = await startSandbox({ directory, nodes: 2, properties: NO_SPECULATION, report: console.error });
  project.provide('sandboxDirectory', sandbox.directory);
  return async () => {
    await sandbox.down();
    if (process.exitCode) console.error(`The cluster's logs are kept in ${directory}`);
    else await rm(directory, { recursive: true });
  };
}
