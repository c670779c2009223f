import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { openProcfs } from '../../../agent/sampler/procfs.js';
import { maximum, mean, quantile, sum } from '../../../shared/statistics.js';
import type { Notes, Observations } from './observations.js';
import type { Servers } from './servers.js';

const LAG_RESOLUTION_MS = 10;
const procfs = openProcfs('/proc');

export const rounded = (value: number, digits = 0) => Number(value.toFixed(digits));

/** What a virtual machine's host has withheld from it. Linux counts hundredths of a second. */
const stolenCpuMs = () => 10 * Number(readFileSync('/proc/stat', 'utf8').split(/\s+/)[8]);
/** Of all the process's threads. */
const cpuMs = (pid: number) => procfs.stat(pid)?.cpuMs ?? Number.NaN;

function memoryMb(pid: number, name: 'VmRSS' | 'VmHWM'): number {
  return Number(new RegExp(`${name}:\\s+(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1024;
}

/** By name and labels, without the prefix. */
export async function readMetrics(servers: Servers): Promise<Map<string, number>> {
  const [response] = (await once(servers.get('/metrics', 'text/plain'), 'response')) as [IncomingMessage];
  if (response.statusCode !== 200) throw new Error(`/metrics answered ${response.statusCode}`);
  const lines = (await text(response)).matchAll(/^mronline_(.+) (\S+)$/gm);
  return new Map([...lines].map(([, name, value]) => [name!, Number(value)]));
}

/** It starts where the last one's observations were taken. */
export async function measureWindow(servers: Servers, notes: Notes, lengthMs: number, signal: AbortSignal) {
  const { masterPid } = servers;
  const before = { atMs: performance.now(), master: cpuMs(masterPid), load: cpuMs(process.pid), stolen: stolenCpuMs() };
  const lag = monitorEventLoopDelay({ resolution: LAG_RESOLUTION_MS });
  lag.enable();
  const rssMb: number[] = [];
  while (performance.now() - before.atMs < lengthMs) {
    await sleep(1000, undefined, { signal });
    rssMb.push(memoryMb(masterPid, 'VmRSS'));
  }
  const metrics = await readMetrics(servers);
  lag.disable();
  return {
    seen: notes.take(),
    elapsedMs: performance.now() - before.atMs,
    masterCpuMs: cpuMs(masterPid) - before.master,
    loadCpuMs: cpuMs(process.pid) - before.load,
    stolenCpuMs: stolenCpuMs() - before.stolen,
    loadLagP99Ms: lag.percentile(99) / 1e6 - LAG_RESOLUTION_MS,
    rssMb,
    peakRssMb: memoryMb(masterPid, 'VmHWM'),
    metrics,
  };
}

export type Window = Awaited<ReturnType<typeof measureWindow>>;

type Keys<Value> = { [Key in keyof Observations]: Observations[Key] extends Value ? Key : never }[keyof Observations];

export function figures(windows: Window[]) {
  const total = (measure: (window: Window) => number) => sum(windows.map(measure));
  const elapsedMs = total((window) => window.elapsedMs);
  const count = (key: Keys<number>) => total(({ seen }) => seen[key]);
  const all = (key: Keys<number[]>) => windows.flatMap(({ seen }) => seen[key]);
  const perSecond = (key: Keys<number>) => rounded((1000 * count(key)) / elapsedMs);
  const highest = (metric: string) => maximum(windows.map(({ metrics }) => metrics.get(metric) ?? 0));
  return {
    cores: rounded(total(({ masterCpuMs }) => masterCpuMs) / elapsedMs, 3),
    meanRssMb: rounded(mean(windows.flatMap(({ rssMb }) => rssMb))),
    peakRssMb: rounded(maximum(windows.map(({ peakRssMb }) => peakRssMb))),
    runningTasks: rounded(mean(all('runningTasks'))),
    possibleTasks: rounded(mean(all('possibleTasks'))),
    urgentEndP50Ms: rounded(quantile(all('urgentEndToPolicyMs'), 0.5)),
    urgentEndP99Ms: rounded(quantile(all('urgentEndToPolicyMs'), 0.99)),
    anyEndP99Ms: rounded(quantile(all('endToPolicyMs'), 0.99)),
    urgentEnds: all('urgentEndToPolicyMs').length,
    ends: all('endToPolicyMs').length,
    failures: count('failures'),
    launchesWithoutPolicyShare: rounded(count('launchesWithoutPolicy') / count('launches'), 4),
    tunedLaunchShare: rounded(count('tunedLaunches') / count('launches'), 2),
    'toMaster/s': perSecond('messagesToMaster'),
    'fromMaster/s': perSecond('messagesFromMaster'),
    'jobReports/s': perSecond('jobReports'),
    'policies/s': perSecond('policies'),
    'dashboardBytes/s': perSecond('dashboardBytes'),
    watchedNodes: rounded(mean(all('watchedNodes'))),
    reconnections: count('reconnections'),
    endedJobs: count('endedJobs'),
    masterLagP99Ms: rounded(1000 * highest('lag_seconds{of="main-thread"}')),
    storeLagMs: rounded(1000 * highest('lag_seconds{of="store"}')),
    paused: highest('paused'),
    loadCores: rounded(total(({ loadCpuMs }) => loadCpuMs) / elapsedMs, 2),
    loadLagP99Ms: rounded(maximum(windows.map(({ loadLagP99Ms }) => loadLagP99Ms))),
    loadSkippedMs: count('skippedMs'),
    stolenCores: rounded(total((window) => window.stolenCpuMs) / elapsedMs, 2),
  };
}

/** The main thread's time in each of the master's steps, by its own clock. */
export function stepTimes(before: Map<string, number>, windows: Window[]) {
  const after = windows.at(-1)!.metrics;
  const seconds = sum(windows.map(({ elapsedMs }) => elapsedMs)) / 1000;
  const steps = [...after.keys()].flatMap((name) => /^step_runs_total\{step="(.+)"/.exec(name)?.[1] ?? []);
  return steps.map((step) => {
    const rise = (name: string) => after.get(`${name}{step="${step}"}`)! - before.get(`${name}{step="${step}"}`)!;
    const [spent, runs] = [rise('step_seconds_total'), rise('step_runs_total')];
    const meanMs = rounded((1000 * spent) / Math.max(1, runs), 3);
    return { step, shareOfTime: rounded(spent / seconds, 3), 'runs/s': rounded(runs / seconds, 1), meanMs };
  });
}
