import { readdirSync, readFileSync, realpathSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { MronlineError } from '../../shared/errors.js';

/**
 * Every process of a sandbox, containers included, has this variable in its environment, as `NAME@DIRECTORY`.
 * They are found by it and not by saved ids, so a reused id can never make a stranger ours.
 */
export const MARK_VARIABLE = 'MRONLINE_SANDBOX_PROCESS';

const POLL_MS = 100;
const GRACE_MS = 15_000;
const GIVE_UP_MS = 45_000;

interface MarkedProcess {
  pid: number;
  name: string;
}

export function markOf(name: string, directory: string): string {
  return `${name}@${directory}`;
}

function variablesOf(pid: string): string[] {
  try {
    return readFileSync(`/proc/${pid}/environ`, 'utf8').split('\0');
  } catch {
    // The process has ended, or is another user's.
    return [];
  }
}

/** In the order of their ids. */
export function findProcesses(directory: string): MarkedProcess[] {
  const prefix = `${MARK_VARIABLE}=`;
  const suffix = markOf('', directory);
  return readdirSync('/proc')
    .filter((entry) => /^\d+$/.test(entry))
    .flatMap((pid) => {
      const mark = variablesOf(pid).find((entry) => entry.startsWith(prefix) && entry.endsWith(suffix));
      return mark ? [{ pid: Number(pid), name: mark.slice(prefix.length, -suffix.length) }] : [];
    })
    .sort((first, second) => first.pid - second.pid);
}

function send(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch (caught) {
    if ((caught as NodeJS.ErrnoException).code !== 'ESRCH') throw caught;
  }
}

/** Signals the chosen processes and waits until they are gone. Any that outstays the grace period is killed. */
export async function endProcesses(
  directory: string,
  signal: 'SIGTERM' | 'SIGKILL',
  isChosen: (name: string) => boolean = () => true,
): Promise<void> {
  const startMs = Date.now();
  const signalled = new Set<number>();
  for (;;) {
    const left = findProcesses(directory).filter(({ name }) => isChosen(name));
    if (left.length === 0) return;
    const waitedMs = Date.now() - startMs;
    if (waitedMs > GIVE_UP_MS) {
      const names = left.map(({ name, pid }) => `${name} (process ${pid})`).join(', ');
      throw new MronlineError('failed', `Could not end ${names}.`);
    }
    for (const { pid } of left) {
      if (waitedMs > GRACE_MS) send(pid, 'SIGKILL');
      else if (!signalled.has(pid)) send(pid, signal);
      signalled.add(pid);
    }
    await sleep(POLL_MS);
  }
}

/** For a sandbox that must not outlive this process, even if that exits without a chance to wait. */
export function killAtExit(directory: string): void {
  const realDirectory = realpathSync(directory);
  process.once('exit', () => {
    for (const { pid } of findProcesses(realDirectory)) send(pid, 'SIGKILL');
  });
}
