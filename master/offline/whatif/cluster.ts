import { badInput } from '../../../shared/errors.js';
import { schedulerLimitsOf } from '../../../shared/scheduler.js';
import { median } from '../../../shared/statistics.js';
import { byNode, durationOf, type FinishedAttempt, type FinishedJob } from '../history/finished-job.js';
import {
  applicationMasterMbOf,
  counterOf,
  lacksTaskSizes,
  numberSetting,
  type RunProfile,
} from '../history/run-profile.js';
import { KEY } from '../history/used-configuration.js';
import { doneOf, peakOf, settingsOfRun } from './observed-run.js';

export interface Cluster {
  nodes: number;
  /** Of each node. */
  cores: number;
  /** What this job can have of each node. */
  nodeMb: number;
}

/** A task's CPU counter starts only once its JVM has loaded Hadoop, which takes about this much. */
export const START_CPU_SECONDS = 3;
/** YARN's own guess at a node. */
const STOCK_CORES = 8;

export const cpuSecondsOf = (attempt: FinishedAttempt) => counterOf(attempt, 'CPU_MILLISECONDS') / 1000;
export const coresUsedBy = (attempt: FinishedAttempt) =>
  (START_CPU_SECONDS + cpuSecondsOf(attempt)) / Math.max(1, durationOf(attempt) / 1000);
/** How many of these attempts, or how much of their weight, a usual node had at once. */
export const togetherOf = (
  attempts: readonly FinishedAttempt[],
  weightOf: (attempt: FinishedAttempt) => number = () => 1,
) => median([...byNode(attempts).values()].map((onNode) => peakOf(onNode, weightOf)));

/** History names no core counts. But if maps that ran together each got less than a core, they used all there were. */
function guessCores(job: FinishedJob): number {
  const maps = doneOf(job, 'map');
  const used = togetherOf(maps, coresUsedBy);
  const wereShort = togetherOf(maps) > 1 && median(maps.map(coresUsedBy)) < 1;
  return Math.max(1, Math.round(used), wereShort ? 0 : STOCK_CORES);
}

/** If maps had to wait, the job held all that it could get. Otherwise its configuration is the only hint. */
function guessNodeMb({ job, stages }: RunProfile, nodes: number): number {
  const ran = job.attempts.filter(({ node }) => node !== '');
  const heldMb = (peakOf(ran, ({ type }) => stages[type].containerMb) + applicationMasterMbOf(job)) / nodes;
  const mapsAtOnce = peakOf(stages.map.done, () => 1);
  const hadToWait = mapsAtOnce < job.maps && mapsAtOnce !== settingsOfRun(job)['maps-at-once'];
  const statedMb = numberSetting(job, KEY.nodeMb, -1);
  const hintMb = statedMb > 0 ? statedMb : schedulerLimitsOf(job.configuration).maximumMb;
  return Math.ceil(hadToWait ? heldMb : Math.max(heldMb, hintMb));
}

/** The cluster that the job ran on: what the user knows, and guesses for the rest. */
export function observedCluster(profile: RunProfile, known: Partial<Cluster>): Cluster {
  const { job } = profile;
  if (known.nodeMb !== undefined && lacksTaskSizes(profile))
    throw badInput(`--node-memory needs the size of the containers of ${job.id}; give its _conf.xml`);
  const nodes = known.nodes ?? Math.max(1, byNode(job.attempts.filter(({ node }) => node !== '')).size);
  return { nodes, cores: known.cores ?? guessCores(job), nodeMb: known.nodeMb ?? guessNodeMb(profile, nodes) };
}
