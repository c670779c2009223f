import { AM_FLAGS_KEY, AM_SIZE_KEY } from '../../../shared/application-master.js';
import { SERIAL_COLLECTOR } from '../../../shared/catalogue.js';
import { grantedMb, type SchedulerLimits } from '../../../shared/constraints.js';
import { jvmFlagsFor } from '../../../shared/jvm-options.js';
import { maximum } from '../../../shared/statistics.js';
import type { CommandJob, CommandState } from '../../domain/command.js';
import { type JobProfile, taskCountOf } from '../../domain/job.js';

/** The answer of `GET /api/v1/submissions/KEY`. */
export interface SubmissionAdvice {
  properties: Record<string, string>;
  reason: string;
}

const MOST_TASKS = 500;
const TASK_GROWTH = 8;
const HEAP_MB_PER_TASK = 0.1;
const HEAP_MARGIN = 3;
const LEAST_HEAP_MB = 384;
const OUTSIDE_HEAP_MB = 320;
const RESIDENT_MARGIN = 1.5;
const VIRTUAL_MARGIN = 1.1;
/** A longer job repays the optimising compiler. */
const SHORT_JOB_MS = 600_000;
/** How long an advised run may take to bring its next job. */
const PATIENCE_MS = 600_000;

export function obstacleOf(job: JobProfile): string | undefined {
  if (taskCountOf(job.stages) > MOST_TASKS) return `has more than ${MOST_TASKS} tasks`;
  if (job.stages.some(({ count, runsOnceBecause }) => count > 0 && runsOnceBecause)) return 'must not run twice';
  if (!job.staysInCluster) return 'reaches outside the cluster';
  return job.mayRunInApplicationMaster ? 'may run inside its ApplicationMaster' : undefined;
}

const endedWell = ({ state, restarted }: CommandJob) => state === 'SUCCEEDED' && !restarted;

function verdictOn(pending: NonNullable<CommandState['pending']>, jobs: readonly CommandJob[], nowMs: number) {
  const advised = jobs.filter(
    ({ seenMs, containerMb }) => seenMs >= pending.atMs && containerMb <= pending.containerMb,
  );
  if (advised.some((job) => job.state !== 'RUNNING' && !endedWell(job))) return 'failed';
  if (advised.some(({ state }) => state === 'RUNNING')) return 'open';
  if (advised.length >= pending.jobs) return 'survived';
  // An ApplicationMaster that dies as it starts is never heard from.
  const lastNewsMs = maximum(
    advised.map(({ seenMs }) => seenMs),
    pending.atMs,
  );
  return nowMs - lastNewsMs > PATIENCE_MS ? 'failed' : 'open';
}

function lastRunObstacle(jobs: readonly CommandJob[], last: readonly CommandJob[]): string | undefined {
  if (new Set(jobs.map(({ user }) => user)).size > 1) return 'several users have run this command';
  if (!last.every(endedWell)) return 'a job of its last run has not succeeded, or not at the first try';
  const obstacle = jobs.find((job) => job.obstacle)?.obstacle;
  if (obstacle) return `one of its jobs ${obstacle}`;
  if (last.some((job) => job.changed)) return 'its code or data changed in its last run';
  if (last.some((job) => job.liveHeapMb === 0 || job.peakRssMb === 0)) return 'an ApplicationMaster was not measured';
  const earlier = jobs.filter((job) => !last.includes(job));
  const isNew = ({ recurringId }: CommandJob) => !earlier.some((job) => job.recurringId === recurringId);
  return earlier.length > 0 && last.some(isNew) ? 'its last run had a job that earlier ones did not' : undefined;
}

function sizeFor(jobs: readonly CommandJob[], limits: SchedulerLimits) {
  const most = (measure: (job: CommandJob) => number) => maximum(jobs.map(measure));
  const neededMb = most((job) => HEAP_MARGIN * job.liveHeapMb + TASK_GROWTH * job.tasks * HEAP_MB_PER_TASK);
  const heapMb = Math.max(LEAST_HEAP_MB, 32 * Math.ceil(neededMb / 32));
  const processMb = most((job) => Math.max(RESIDENT_MARGIN * job.peakRssMb, VIRTUAL_MARGIN * job.virtualNeedMb));
  const containerMb = grantedMb(Math.max(heapMb + OUTSIDE_HEAP_MB, processMb), { ...limits, maximumMb: Infinity });
  const flags = jvmFlagsFor({ heapMb, collector: SERIAL_COLLECTOR });
  if (most((job) => job.durationMs) < SHORT_JOB_MS) flags.push('-XX:TieredStopAtLevel=1');
  return { containerMb, heapMb, flags, liveHeapMb: most((job) => job.liveHeapMb) };
}

/** `all` are the jobs of the command's latest runs, oldest first. Giving advice changes the state: it is then on trial. */
export function adviseSubmission(
  before: CommandState,
  all: readonly CommandJob[],
  nowMs: number,
): { advice: SubmissionAdvice; state: CommandState } {
  const none = (state: CommandState, why: string) => ({
    state,
    advice: { properties: {}, reason: `the ApplicationMaster starts at its own size: ${why}` },
  });
  const jobs = all.filter(({ inSession }) => !inSession);
  const verdict = before.pending && verdictOn(before.pending, jobs, nowMs);
  if (before.withdrawn || verdict === 'failed') {
    return none({ withdrawn: true }, 'a run that was advised a size never reported success');
  }
  if (verdict === 'open') return none(before, 'the last run that was advised a size has not reported success yet');

  // Unless the site says otherwise, Hive starts its session's ApplicationMaster from the very keys that we would set.
  if (jobs.length < all.length)
    return none({ ownMb: before.ownMb }, 'the command runs DAGs, and a smaller one would reach their session too');

  const newest = jobs.at(-1);
  if (!newest) return none({}, 'no run of this command is known');
  const last = jobs.filter(({ runId }) => runId === newest.runId);
  const ownMb = maximum(
    jobs.map(({ containerMb }) => containerMb),
    before.ownMb,
  );
  const obstacle = lastRunObstacle(jobs, last);
  if (obstacle) return none({ ownMb }, obstacle);
  const { containerMb, heapMb, flags, liveHeapMb } = sizeFor(jobs, newest.limits);
  if (containerMb >= ownMb) return none({ ownMb }, 'no smaller one would leave enough margin');
  return {
    state: { ownMb, pending: { containerMb, atMs: nowMs, jobs: last.length } },
    advice: {
      properties: {
        [AM_SIZE_KEY]: String(containerMb),
        [AM_FLAGS_KEY]: flags.join(' '),
      },
      reason: `the ApplicationMaster gets ${containerMb} MB in place of ${ownMb}, with a heap of ${heapMb} MB: earlier runs held at most ${liveHeapMb} MB`,
    },
  };
}
