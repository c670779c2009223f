import { readFileSync } from 'node:fs';
import { findProcesses } from '../../deploy/sandbox/processes.js';
import type { Sandbox } from '../../deploy/sandbox/sandbox.js';

export function daemonPid(sandbox: Sandbox, daemon: string): number {
  return sandbox.status().find(({ name }) => name === daemon)!.pid!;
}

function commandLineOf(pid: number): string[] {
  try {
    return readFileSync(`/proc/${pid}/cmdline`, 'utf8').split('\0');
  } catch {
    // A container's launch runs many short commands.
    return [];
  }
}

/** The JVMs in this sandbox's containers whose command line holds the text. Their shells end with them. */
export function containerPids(sandbox: Sandbox, text: string): number[] {
  return findProcesses(sandbox.directory).flatMap(({ name, pid }) => {
    const words = name === 'container' ? commandLineOf(pid) : [];
    return words[0]?.endsWith('/java') && words.some((word) => word.includes(text)) ? [pid] : [];
  });
}

export async function whileFrozen(pids: number[], act: () => Promise<unknown>): Promise<void> {
  for (const pid of pids) process.kill(pid, 'SIGSTOP');
  try {
    await act();
  } finally {
    for (const pid of pids) process.kill(pid, 'SIGCONT');
  }
}

export async function whileKilled(sandbox: Sandbox, daemon: string, act: () => Promise<unknown>): Promise<void> {
  await sandbox.kill(daemon);
  try {
    await act();
  } finally {
    await sandbox.start(daemon);
  }
}
