import type { SchedulerLimits } from '../../shared/constraints.js';
import { sum } from '../../shared/statistics.js';
import { counted } from '../../shared/text.js';
import { formatPercent, gbSeconds } from '../../shared/units.js';
import type { Attempt } from '../domain/attempt.js';
import { type Forecast, noSaving } from '../domain/forecast.js';
import { type PerStage, type Stage, watchedForMode } from '../domain/job.js';
import type { Situation } from '../domain/situation.js';
import { FINE_LIMITS, forecastOf, StageUse } from './forecast.js';
import { containerFor, keepsSizeBecause, ownContainerMb, peakChargedMb } from './reservation.js';
import { PEAK_MARGIN } from './usual.js';

/** What the ended attempts of one stage held, and what they need have. */
export class SizeAccount {
  attempts = 0;
  /** To less than the job's own size. */
  resized = false;
  grew = false;
  /** Whether any started with settings of ours, without which a container is never resized. */
  wasOurs = false;
  reservedGbSeconds = 0;
  /** Of attempts whose memory was sampled; with this scheduler's steps, and with fine ones. */
  readonly spare = { measured: false, gbSeconds: 0, fineGbSeconds: 0 };
  readonly use = new StageUse();

  add(situation: Situation, attempt: Attempt): void {
    const { cluster } = situation;
    const { stage, meanContainerMb, durationMs, peakRssMb } = attempt;
    const ownMb = ownContainerMb(situation, stage);
    const spareGbSeconds = (limits: SchedulerLimits) =>
      gbSeconds(
        Math.max(0, meanContainerMb - containerFor({ limits }, peakChargedMb(cluster, attempt) * PEAK_MARGIN)),
        durationMs,
      );
    this.attempts++;
    this.use.add(attempt, attempt.state === 'succeeded');
    this.wasOurs ||= attempt.choice !== undefined;
    this.resized ||= meanContainerMb < ownMb;
    this.grew ||= meanContainerMb > ownMb;
    this.reservedGbSeconds += gbSeconds(meanContainerMb, durationMs);
    if (peakRssMb === 0) return;
    this.spare.measured = true;
    this.spare.gbSeconds += spareGbSeconds(cluster.limits);
    this.spare.fineGbSeconds += spareGbSeconds({ ...cluster.limits, ...FINE_LIMITS });
  }
}

function reasonFor(situation: Situation, stage: Stage, { spare, wasOurs }: SizeAccount): string {
  const { cluster, job } = situation;
  const kept = keepsSizeBecause(situation, stage);
  if (kept) return kept;
  if (!spare.measured) return 'no agent sampled the memory of its tasks';
  if (spare.fineGbSeconds === 0 && !cluster.virtualRatio) return 'its tasks use the containers that they have';
  if (spare.gbSeconds === 0 && spare.fineGbSeconds > 0)
    return `the scheduler hands out containers in steps of ${Math.max(cluster.limits.stepMb, cluster.limits.minimumMb)} MB`;
  if (cluster.virtualRatio) return "YARN's check of virtual memory counts the whole of -Xmx, which mronline keeps";
  if (job.options.mode === 'aggressive') return "its tasks were the test run's baseline, with the job's own settings";
  if (cluster.growsContainers && !wasOurs)
    return "its tasks started with nothing of mronline's, as they do while it is paused or out of reach";
  if (cluster.growsContainers) return 'its tasks ended, or needed their memory, before their containers could shrink';
  return cluster.enforcesMemory
    ? 'this scheduler cannot resize a running container, so a smaller one needs a measured task and a wide margin'
    : 'this scheduler cannot resize a running container, and its tasks started before one had been measured';
}

/** Each task is taken to have had from its start the size that its peak needed. A tuned one may need less. */
function describeSaving(accounts: readonly SizeAccount[]): string {
  const [spare, fine] = (['gbSeconds', 'fineGbSeconds'] as const).map((figure) =>
    sum(accounts.map((account) => account.spare[figure])),
  );
  const reserved = sum(accounts.map(({ reservedGbSeconds }) => reservedGbSeconds));
  const amount = (saved: number) =>
    `about ${counted(Math.round(saved), 'GB-second')} in the tasks that were seen to end, or ${formatPercent(saved / reserved)} of what those reserved`;
  if (spare) return ` Resizing would have saved ${amount(spare)}.`;
  if (fine) return ` With steps of ${FINE_LIMITS.stepMb} MB, resizing would have saved ${amount(fine)}.`;
  return accounts.some((account) => account.spare.measured) ? ' Resizing would have saved nothing.' : '';
}

/**
 * For the stages of which some attempts have ended, all at the job's own size or more. `leftAloneBecause` is a
 * reason that holds for the whole job.
 */
export function describeNotResized(
  situation: Situation,
  accountOf: PerStage<SizeAccount>,
  leftAloneBecause: string | undefined,
  applicationMasterShrank: boolean,
): string | undefined {
  const ran = situation.job.stages.filter((stage) => accountOf(stage).attempts > 0);
  const kept = ran.filter((stage) => !accountOf(stage).resized);
  const reasons = kept.map((stage) => leftAloneBecause ?? reasonFor(situation, stage, accountOf(stage)));
  if (kept.length === 0) return undefined;
  const plurals = kept.map(({ plural }) => plural);
  const subject =
    kept.length === ran.length && !applicationMasterShrank ? 'This job is' : `This job's ${plurals.join(' and ')} are`;
  const because =
    new Set(reasons).size === 1
      ? reasons[0]
      : reasons.map((reason, at) => `for its ${plurals[at] ?? ''}, ${reason}`).join('; ');
  const exceptUp = kept.some((stage) => accountOf(stage).grew) ? ', except to grow' : '';
  return `${subject} not resized${exceptUp}: ${because ?? ''}.${describeSaving(kept.map(accountOf))}`;
}

/** For a job that has succeeded untuned. Its mode, a pause or a rollout would not stand in the way another time. */
export function forecastOfWatched(
  situation: Situation,
  accountOf: PerStage<SizeAccount>,
  durationMs: number,
): Forecast {
  const { stages, options, watchOnlyBecause } = situation.job;
  if (watchOnlyBecause !== undefined && watchOnlyBecause !== watchedForMode(options.mode))
    return noSaving(watchOnlyBecause);
  return forecastOf(
    situation,
    stages.map((stage) => ({ stage, use: accountOf(stage).use })),
    { durationMs, nodes: situation.clusterNodes },
  );
}
