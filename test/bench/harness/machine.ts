import { cpus } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { sum } from '../../../shared/statistics.js';

const IDLE_CORES = 0.25;
const LONGEST_WAIT_SECONDS = 15;

export function machineCpuSeconds(): number {
  return sum(cpus().map(({ times }) => times.user + times.nice + times.sys + times.irq)) / 1000;
}

/** Returns after one quiet second. A machine that never has one shows that in its figures' noise. */
export async function untilIdle(signal: AbortSignal | undefined): Promise<void> {
  for (let waitedSeconds = 0; waitedSeconds < LONGEST_WAIT_SECONDS; waitedSeconds++) {
    const beforeSeconds = machineCpuSeconds();
    await sleep(1000, undefined, { signal });
    if (machineCpuSeconds() - beforeSeconds < IDLE_CORES) return;
  }
}
