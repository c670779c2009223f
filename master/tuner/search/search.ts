import type { Random } from '../../../shared/random.js';

/** One coordinate from 0 to 1 for each dimension. The caller turns points into settings. */
export type Point = readonly number[];

export interface Trial {
  id: number;
  point: Point;
}

/** Costs are positive, lower is better, and the caller has already normalised them for input size and node load. */
export type TrialResult =
  | { kind: 'measured'; cost: number }
  /** Died of its settings. */
  | { kind: 'failed' }
  /** Stopped early, when it had already cost this much. */
  | { kind: 'killed'; costAtLeast: number }
  /** Never ran, or ended for a reason that says nothing about its settings. */
  | { kind: 'withdrawn' };

export interface Best {
  point: Point;
  estimatedCost: number;
  /** How often this very point was measured. */
  measurements: number;
}

/** Both ends included. */
export interface Interval {
  lower: number;
  upper: number;
}

export interface Outcome {
  point: Point;
  result: Exclude<TrialResult, { kind: 'withdrawn' }>;
}

/** Plain JSON. `method` belongs to the search that wrote it. */
export interface SearchState {
  name: string;
  bounds: Interval[];
  nextId: number;
  outcomes: Outcome[];
  /** Points that were pending when the state was saved. They are asked first. */
  unfinished: Point[];
  method: unknown;
}

/** The paper's symbols are in brackets. Neighbourhoods are sides of a box, as shares of the bounds. */
export interface HillClimbConstants {
  /** [k] */
  intervals: number;
  /** [m] */
  globalSamples: number;
  /** [n] */
  localSamples: number;
  /** [Nt] */
  smallestNeighbourhood: number;
  /** [f] */
  shrinkFactor: number;
  /** [g] */
  globalRounds: number;
  /** Where each local phase starts. The paper gives no value. */
  firstNeighbourhood: number;
  /** How far sampling leans towards the cheaper end of a dimension; 0 is not at all. The paper gives no value. */
  weighting: number;
}

export interface SearchOptions {
  dimensions: number;
  random: Random;
  /** What can be computed or is already known. They are tried first, and the first is the incumbent. */
  seeds?: readonly Point[];
  /** No point that this refuses is ever asked. Its answers may change as the caller learns. */
  isSafe?: (point: Point) => boolean;
  /** The search is done after this many results, those of earlier runs included. The default is 150. */
  maxTrials?: number;
  /** From `save()` of a search with the same name and dimensions. */
  state?: SearchState;
  /** In place of a state, for a caller that keeps its own record of trials. */
  outcomes?: readonly Outcome[];
  /** How many trials `rrs` and `genetic` spread over the whole bounds before they close in. */
  openingTrials?: number;
  hillClimb?: Partial<HillClimbConstants>;
}

/** Minimises a noisy cost on the unit cube. The caller runs the trials, any number at once. */
export interface Search {
  /** Nothing is pending, and either the budget is spent or the last `ask` found the method ended or no point safe. */
  readonly done: boolean;
  /** Up to `count` trials: fewer or none while the search waits for results, and none once it is done. */
  ask(count: number): Trial[];
  /** Results may come in any order. One for a trial that is not pending (late or repeated) is dropped. */
  tell(id: number, result: TrialResult): void;
  /** The pick so far: a measured point that is still safe and has never failed. It may lie outside narrowed bounds. */
  best(): Best | undefined;
  /** Keeps later trials within these bounds as well as the earlier ones. Bounds never widen or become empty. */
  narrow(dimension: number, lower: number, upper: number): void;
  save(): SearchState;
}
