import { setTimeout as sleep } from 'node:timers/promises';
import { mean, sum } from '../../../shared/statistics.js';
import { compareWithStore } from './ledger.js';
import { Load, type LoadOptions } from './load.js';
import { type Servers, startServers } from './servers.js';
import { CONTAINERS_PER_NODE } from './simulated-node.js';
import { figures, measureWindow, readMetrics, rounded, stepTimes, type Window } from './windows.js';

export interface RunOptions extends LoadOptions {
  minutes: number;
  storm?: boolean;
  profile?: string;
  signal: AbortSignal;
}

const MOST_WINDOWS = 10;

async function measure(servers: Servers, load: Load, { nodes, minutes, storm, signal }: RunOptions) {
  await sleep(load.warmUpMs, undefined, { signal });
  const metricsBefore = await readMetrics(servers);
  load.notes.take();
  const windows: Window[] = [];
  const windowCount = Math.min(MOST_WINDOWS, 2 * minutes);
  while (windows.length < windowCount) {
    if (storm && windows.length === windowCount / 2) load.storm();
    windows.push(await measureWindow(servers, load.notes, (minutes * 60_000) / windowCount, signal));
    console.error(`${nodes} nodes, window ${windows.length}: ${JSON.stringify(figures(windows.slice(-1)))}`);
  }
  console.log(`${nodes} nodes, the master's steps:`);
  console.table(stepTimes(metricsBefore, windows));
  return windows;
}

/** The last third's mean against the middle third's. */
function growthOf(values: number[]): number {
  const third = Math.floor(values.length / 3);
  return mean(values.slice(-third)) / mean(values.slice(-2 * third, -third));
}

export async function run(options: RunOptions) {
  const servers = await startServers({ secure: !options.plain, profile: options.profile });
  try {
    const load = new Load(servers, options);
    const windows = await measure(servers, load, options).finally(() => load.stop());
    for (const [problem, count] of load.notes.problems) console.error(`${count} times: ${problem}`);
    await servers.stopMaster();
    return {
      nodes: options.nodes,
      nominalTasks: options.nodes * CONTAINERS_PER_NODE,
      ...figures(windows),
      rssGrowth: rounded(growthOf(windows.flatMap(({ rssMb }) => rssMb)), 2),
      ...(options.storm && { stormSeconds: rounded(load.recoveryMs / 1000, 1) }),
      ...compareWithStore(load.ledgers, servers.storeFile),
      problems: sum(load.notes.problems.values()),
    };
  } finally {
    await servers.stop();
  }
}

export type Result = Awaited<ReturnType<typeof run>>;
