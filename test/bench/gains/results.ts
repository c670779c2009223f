import type { ArmName } from './arms.js';
import type { Case, Experiment } from './experiments.js';
import type { Figures } from './figures.js';

/** One arm of a case, in one round. */
export interface Run {
  /** The experiment and the case. */
  label: string;
  /** From 1. */
  round: number;
  arm: ArmName;
  /** One or the other. */
  figures?: Figures;
  problem?: string;
}

/** It names the size, so that runs of `--quick` are never compared with others. */
export function labelOf(experiment: Pick<Experiment, 'name'>, { name, size }: Case): string {
  return `${experiment.name}: ${name}, ${size.maps} ${size.maps === 1 ? 'map' : 'maps'}`;
}
