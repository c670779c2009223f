import { maximum, median } from '../../../shared/statistics.js';
import { withRange } from '../harness/ratios.js';
import type { ArmName } from './arms.js';
import { type Experiment, labelOf } from './experiments.js';
import type { Figures } from './figures.js';
import type { JobName } from './jobs.js';
import { type Run, roundsOf } from './results.js';

export const AMOUNTS = [
  { title: 'Seconds', amount: 'seconds' },
  { title: 'GB-seconds', amount: 'gbSeconds' },
  { title: 'CPU seconds', amount: 'cpuSeconds' },
  { title: 'Spilled records', amount: 'spilledRecords' },
] as const;
export const SHARES = [
  { title: 'CPU use', share: 'cpuUseShare' },
  { title: 'Resident', share: 'residentShare' },
  { title: 'Live heap', share: 'liveHeapShare' },
] as const;
export type Amount = (typeof AMOUNTS)[number]['amount'];
type Share = (typeof SHARES)[number]['share'];

/** An arm's timed run, or its test run. */
export type Step = Pick<Run, 'arm' | 'isTestRun'>;

export function stepsOf(arms: ArmName[]): Step[] {
  return arms.flatMap((arm) => [true, false].map((isTestRun) => ({ arm, isTestRun })));
}

export function titleOf({ arm, isTestRun }: Step): string {
  return isTestRun ? `${arm}'s test run` : arm;
}

/** One job's rounds in one case. */
export class Series {
  constructor(
    readonly label: string,
    readonly isHeadline: boolean,
    readonly job: JobName,
    readonly arms: ArmName[],
    readonly rounds: Run[][],
  ) {}

  private find(round: Run[], arm: ArmName, isTestRun: boolean): Figures | undefined {
    return round.find((run) => run.job === this.job && run.arm === arm && run.isTestRun === isTestRun)?.figures;
  }

  figures(arm: ArmName, isTestRun = false): Figures[] {
    return this.rounds.flatMap((round) => this.find(round, arm, isTestRun) ?? []);
  }

  shares(arm: ArmName, share: Share, isTestRun = false): number[] {
    return this.figures(arm, isTestRun).flatMap((run) => run[share] ?? []);
  }

  /** To the baseline's run of the same round. */
  ratios(arm: ArmName, amount: Amount, isTestRun = false, baseline: ArmName = 'defaults'): number[] {
    return this.rounds.flatMap((round) => {
      const [run, base] = [this.find(round, arm, isTestRun), this.find(round, baseline, false)];
      return run && base?.[amount] ? [run[amount] / base[amount]] : [];
    });
  }

  describeRatio(arm: ArmName, amount: Amount, isTestRun: boolean): string {
    const ratios = this.ratios(arm, amount, isTestRun);
    if (ratios.length === 0) return '';
    const noise = this.ratios('defaults-again', amount).map((ratio) => Math.abs(Math.log(ratio)));
    const isNoise = noise.length > 0 && Math.abs(Math.log(median(ratios))) <= maximum(noise);
    return `${withRange(ratios)}${isNoise ? ' ~' : ''}`;
  }
}

export function seriesOf(runs: readonly Run[], experiments: readonly Experiment[]): Series[] {
  return experiments.flatMap((experiment) =>
    experiment.cases.flatMap((benchCase) => {
      const label = labelOf(experiment, benchCase);
      const rounds = roundsOf(runs, label, benchCase);
      if (rounds.length === 0) return [];
      return benchCase.jobs.map(
        (job) => new Series(label, experiment.name === 'headline', job, benchCase.arms, rounds),
      );
    }),
  );
}
