import { once } from 'node:events';
import type { SandboxOptions } from '../../deploy/sandbox/layout.js';
import { startOwnCluster } from '../cluster/cluster.fixture.js';
import type { GeneratedJob } from './generated-jobs.js';
import { type Outcome, runJob } from './run-job.js';

export const SITES = {
  'capacity-enforced': { scheduler: 'capacity', memoryEnforcement: true },
  'capacity-unenforced': { scheduler: 'capacity', memoryEnforcement: false },
  'fair-enforced': { scheduler: 'fair', memoryEnforcement: true },
  'fair-unenforced': { scheduler: 'fair', memoryEnforcement: false },
} satisfies Record<string, Partial<SandboxOptions>>;
export type SiteName = keyof typeof SITES;

/** They share a node with room for three tasks of their own size, so a container cannot always grow at once. */
const JOBS_AT_ONCE = 3;
const NODE = { nodeMemoryMb: 12_288, nodeVcores: 32 };

/** Runs the jobs on a cluster of their own, whose logs are kept if any job broke a promise or lost an attempt. */
export async function soak(
  site: SiteName,
  jobs: readonly GeneratedJob[],
  { signal, onOutcome }: { signal?: AbortSignal; onOutcome?: (job: GeneratedJob, outcome: Outcome) => void } = {},
): Promise<Outcome[]> {
  const cluster = await startOwnCluster({ ...SITES[site], ...NODE });
  const waiting = [...jobs];
  const outcomes: Outcome[] = [];
  const work = async () => {
    for (let job = waiting.shift(); job && !signal?.aborted; job = waiting.shift()) {
      const outcome = await runJob(cluster, job);
      outcomes.push(outcome);
      onOutcome?.(job, outcome);
    }
  };
  try {
    const working = Promise.all(Array.from({ length: JOBS_AT_ONCE }, work));
    await Promise.race([working, ...(signal ? [once(signal, 'abort')] : [])]);
    signal?.throwIfAborted();
  } finally {
    const clean = outcomes.filter(({ faults, lost }) => faults.length + lost.length === 0);
    await cluster.end({ keepFiles: clean.length < jobs.length && !signal?.aborted });
  }
  return outcomes;
}
