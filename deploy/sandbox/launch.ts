import { spawn } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { MronlineError } from '../../shared/errors.js';
import { formatDuration } from '../../shared/units.js';
import type { CommandLine, Daemon } from './daemons.js';
import type { Progress } from './downloads.js';
import { kerberosEnvironment } from './kerberos.js';
import { confDirectoryOf, type Layout } from './layout.js';
import { MARK_VARIABLE, markOf } from './processes.js';

const POLL_MS = 300;
const READY_TIMEOUT_MS = 300_000;

export function logFileOf(layout: Layout, name: string): string {
  return join(layout.directory, 'logs', `${name}.log`);
}

export function daemonFailure(layout: Layout, name: string, what: string): MronlineError {
  return new MronlineError('failed', `The sandbox's ${name} ${what}. Its log is ${logFileOf(layout, name)}`);
}

interface Launched {
  /** Set once the process is gone: its exit code, its signal, or why it never ran. */
  end?: string;
}

/** In a session of its own, so that it outlives this command and its terminal. */
function launch(layout: Layout, name: string, [file, ...args]: CommandLine): Launched {
  const log = openSync(logFileOf(layout, name), 'a');
  const child = spawn(file, args, {
    cwd: layout.directory,
    detached: true,
    stdio: ['ignore', log, log],
    env: {
      ...process.env,
      ...kerberosEnvironment(layout),
      JAVA_HOME: layout.javaHome,
      HADOOP_CONF_DIR: confDirectoryOf(layout),
      // As Hadoop's own scripts set it. NodeManagers pass it on to containers.
      MALLOC_ARENA_MAX: '4',
      [MARK_VARIABLE]: markOf(name, layout.directory),
    },
  });
  closeSync(log);
  child.unref();
  const launched: Launched = {};
  child.once('error', (error) => (launched.end = error.message));
  child.once('exit', (code, signal) => (launched.end = signal ?? `exit code ${String(code)}`));
  return launched;
}

/** Starts daemons side by side and returns once all are ready. After a failure it starts no more; it stops none. */
export async function startDaemons(layout: Layout, daemons: Daemon[], progress: Progress): Promise<void> {
  const startMs = Date.now();
  const failure = new AbortController();
  const signal = progress.signal ? AbortSignal.any([progress.signal, failure.signal]) : failure.signal;
  const running = new Map<string, Launched>();
  const ready = new Set<string>();

  function check(): void {
    signal.throwIfAborted();
    for (const [name, { end }] of running) if (end) throw daemonFailure(layout, name, `died (${end})`);
  }

  async function until(name: string, isDone: () => boolean | Promise<boolean>): Promise<void> {
    while (!(await isDone())) {
      check();
      if (Date.now() - startMs > READY_TIMEOUT_MS) {
        throw daemonFailure(layout, name, `was not ready after ${formatDuration(READY_TIMEOUT_MS)}`);
      }
      await sleep(POLL_MS);
    }
    check();
  }

  async function start({ name, command, after = [], prepare, isReady }: Daemon): Promise<void> {
    for (const earlier of after) {
      if (daemons.some((daemon) => daemon.name === earlier)) await until(earlier, () => ready.has(earlier));
    }
    await prepare?.(async (preparation) => {
      check();
      const launched = launch(layout, name, preparation);
      await until(name, () => launched.end !== undefined);
      if (launched.end !== 'exit code 0')
        throw daemonFailure(layout, name, `could not be set up (${launched.end ?? ''})`);
    });
    check();
    running.set(name, launch(layout, name, command));
    await until(name, () => isReady().catch(() => false));
    ready.add(name);
    progress.report?.(`[${ready.size}/${daemons.length}] ${name} is ready (${formatDuration(Date.now() - startMs)})`);
  }

  await Promise.all(daemons.map((daemon) => start(daemon).catch((caught: unknown) => failure.abort(caught))));
  signal.throwIfAborted();
}
