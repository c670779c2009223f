import { correlation } from '../../../shared/statistics.js';
import { costOf, type History, lowestMeasured, type SearchMethod, madeSafe } from './method.js';
import { type Box, boxAround, isInside, latinHypercube, unitBox } from './sampling.js';
import type { Outcome, Point } from './search.js';

/** The paper's symbols are in brackets. Neighbourhoods are sides of a box, as shares of the bounds. */
const DEFAULT_CONSTANTS = {
  intervals: 24, // [k]
  globalSamples: 24, // [m]
  localSamples: 16, // [n]
  smallestNeighbourhood: 0.1, // [Nt]
  shrinkFactor: 0.75, // [f]
  globalRounds: 5, // [g]
  /** Where each local phase starts. The paper gives no value. */
  firstNeighbourhood: 0.5,
  /** How far sampling leans towards the cheaper end of a dimension; 0 is not at all. The paper gives no value. */
  weighting: 2,
};
export type HillClimbConstants = typeof DEFAULT_CONSTANTS;

interface Climb {
  phase: 'first' | 'local' | 'global';
  neighbourhood: number;
  /** The paper's `global_search`, which starts at 1. */
  globalRound: number;
  /** Outcomes from this index on belong to the current batch. */
  batchStart: number;
  /** Drawn for the current batch and not yet asked. */
  unasked: Point[];
}

/** Pearson's correlation of each dimension with cost, over what was measured inside the box. */
function correlations(outcomes: readonly Outcome[], box: Box): number[] {
  const rows = outcomes.filter(({ point, result }) => result.kind === 'measured' && isInside(point, box));
  const along = (dimension: number) => rows.map(({ point }) => point[dimension] ?? 0);
  return box.map((_, dimension) => (rows.length < 3 ? 0 : correlation(along(dimension), rows.map(costOf))));
}

/** The quantile function of a density proportional to exp(-rate * x) between 0 and 1. */
function tilted(share: number, rate: number): number {
  return rate === 0 ? share : -Math.log1p(share * Math.expm1(-rate)) / rate;
}

/**
 * Algorithm 1 of MRONLINE (Li et al., HPDC 2014). It samples in batches, waits for each whole batch, and takes every
 * measurement at its word, so its current configuration is always the lowest measured.
 */
export function hillClimb(history: History, saved: unknown, given: Partial<HillClimbConstants> = {}): SearchMethod {
  const constants = { ...DEFAULT_CONSTANTS, ...given };
  const climb = (saved as Climb | undefined) ?? {
    phase: 'first',
    neighbourhood: constants.firstNeighbourhood,
    globalRound: 1,
    batchStart: 0,
    unasked: [],
  };
  const beforeBatch = () => lowestMeasured({ ...history, outcomes: history.outcomes.slice(0, climb.batchStart) });

  function stillToAsk(): number {
    const { globalSamples, localSamples } = constants;
    const size = { first: globalSamples + history.seeds.length, local: localSamples, global: globalSamples };
    return size[climb.phase] - (history.outcomes.length - climb.batchStart) - history.pending.size;
  }

  function endBatch(): void {
    const costBefore = beforeBatch()?.estimatedCost ?? Infinity;
    const improved = (lowestMeasured(history)?.estimatedCost ?? Infinity) < costBefore;
    if (climb.phase === 'local') {
      if (!improved) climb.neighbourhood *= constants.shrinkFactor;
      if (climb.neighbourhood <= constants.smallestNeighbourhood) climb.phase = 'global';
    } else if (improved) {
      climb.phase = 'local';
      climb.neighbourhood = constants.firstNeighbourhood;
    } else {
      climb.phase = 'global';
      climb.globalRound++;
    }
    climb.batchStart = history.outcomes.length;
    climb.unasked = [];
  }

  /** Intervals of equal probability under a density that leans towards the cheaper end of each dimension. */
  function weightedSample(count: number, box: Box): Point[] {
    const rates = correlations(history.outcomes, box).map((strength) => strength * constants.weighting);
    return latinHypercube(count, constants.intervals, unitBox(box.length), history.random).map((shares) =>
      box.map(({ lower, upper }, index) => lower + tilted(shares[index] ?? 0, rates[index] ?? 0) * (upper - lower)),
    );
  }

  return {
    propose(count) {
      if (stillToAsk() <= 0 && history.pending.size === 0) endBatch();
      const wanted = Math.min(count, stillToAsk());
      if (wanted <= 0 || climb.globalRound >= constants.globalRounds) return [];
      const centre = climb.phase === 'local' ? beforeBatch()?.point : undefined;
      const box = centre ? boxAround(centre, climb.neighbourhood, history.bounds) : history.bounds;
      // Withdrawn trials leave too few, and narrowed bounds leave some outside.
      climb.unasked = climb.unasked.filter((point) => isInside(point, box));
      if (climb.unasked.length < wanted)
        climb.unasked.push(...weightedSample(stillToAsk() - climb.unasked.length, box));
      return climb.unasked.splice(0, wanted).flatMap((point) => madeSafe(point, box, history));
    },
    best: () => lowestMeasured(history),
    save: () => climb,
  };
}
