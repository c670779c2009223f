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
