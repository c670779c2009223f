import { groupBy } from '../../../shared/group-by.js';
import { maximum, median } from '../../../shared/statistics.js';
import { withRange } from '../harness/ratios.js';
import type { ArmName } from './arms.js';
import type { Case, Experiment } from './experiments.js';
import type { Figures } from './figures.js';
import { labelOf, type Run } from './results.js';

export const AMOUNTS = [
  { title: 'Seconds', amount: 'seconds' },
  { title: 'GB-seconds', amount: 'gbSeconds' },
  { title: "Tasks' GB-seconds", amount: 'taskGbSeconds' },
  { title: 'CPU seconds', amount: 'cpuSeconds' },
  { title: 'Spilled records', amount: 'spilledRecords' },
] as const;
export type Amount = (typeof AMOUNTS)[number]['amount'];

/** One case's rounds. */
export class Series {
  constructor(
    readonly experiment: string,
    readonly benchCase: Case,
    private readonly rounds: Run[][],
    /** All on this site at this size, in any experiment. */
    private readonly untunedSeconds: number[],
  ) {}

  /** An arm that was run again for the sake of its follower counts as it first ran. */
  private find(round: Run[], arm: ArmName): Figures | undefined {
    return round.find((run) => run.arm === arm)?.figures;
  }

  figures(arm: ArmName): Figures[] {
    return this.rounds.flatMap((round) => this.find(round, arm) ?? []);
  }

  /** To the baseline's run of the same round. */
  ratiosBy(arm: ArmName, valueOf: (run: Figures) => number, baseline: ArmName = 'defaults'): number[] {
    return this.rounds.flatMap((round) => {
      const [run, base] = [this.find(round, arm), this.find(round, baseline)];
      return run && base && valueOf(base) > 0 ? [valueOf(run) / valueOf(base)] : [];
    });
  }

  ratios(arm: ArmName, amount: Amount, baseline?: ArmName): number[] {
    return this.ratiosBy(arm, (run) => run[amount], baseline);
  }

  /** Each command's time against its untuned self, for each round. */
  commandRatios(arm: ArmName): number[][] {
    return this.benchCase.entries.map((_, index) => this.ratiosBy(arm, ({ commands }) => commands[index]!.seconds));
  }

  /** The longest untuned time over the shortest. It takes two untuned runs. */
  get noise(): number | undefined {
    return this.untunedSeconds.length < 2 ? undefined : maximum(this.untunedSeconds) / Math.min(...this.untunedSeconds);
  }

  describeRatio(arm: ArmName, amount: Amount): string {
    const ratios = this.ratios(arm, amount);
    if (ratios.length === 0) return '';
    const isNoise = amount === 'seconds' && Math.abs(Math.log(median(ratios))) < Math.log(this.noise ?? 1);
    return `${withRange(ratios)}${isNoise ? ' ~' : ''}`;
  }
}

/** One for each case, whether or not it has run. */
export function seriesOf(runs: readonly Run[], experiments: readonly Experiment[]): Series[] {
  return experiments.flatMap((experiment) =>
    experiment.cases.map((benchCase) => {
      const own = runs.filter(({ label }) => label === labelOf(experiment, benchCase));
      const alike = experiments.filter(({ site }) => site === experiment.site).map((one) => labelOf(one, benchCase));
      const untuned = runs.filter(({ label, arm }) => arm === 'defaults' && alike.includes(label));
      const untunedSeconds = untuned.flatMap(({ figures }) => figures?.seconds ?? []);
      return new Series(experiment.name, benchCase, [...groupBy(own, ({ round }) => round).values()], untunedSeconds);
    }),
  );
}
