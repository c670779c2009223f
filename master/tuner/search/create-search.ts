import { badInput } from '../../../shared/errors.js';
import type { SearchName } from '../../../shared/job-options.js';
import type { Random } from '../../../shared/random.js';
import { clamp } from '../../../shared/statistics.js';
import { childOfFittest } from './genetic.js';
import { hillClimb, type HillClimbConstants } from './hill-climb.js';
import type { History, SearchMethod } from './method.js';
import { modelSearch } from './model-search.js';
import { randomSearch } from './random-search.js';
import { nearPromising } from './recursive-random.js';
import { isInside, samePoint, unitBox } from './sampling.js';
import type { Outcome, Point, Search, SearchState, Trial, TrialResult } from './search.js';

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

/** The winner of the comparison in docs/internals.md. */
export const DEFAULT_SEARCH: SearchName = 'model';

const DEFAULT_MAX_TRIALS = 150;
const DEFAULT_OPENING_TRIALS = 8;

/** A test run offers some of the methods, and autotune others. */
export type MethodName = SearchName | 'rrs' | 'genetic';

const METHODS: Record<MethodName, (history: History, saved: unknown, options: SearchOptions) => SearchMethod> = {
  model: modelSearch,
  'hill-climb': (history, saved, options) => hillClimb(history, saved, options.hillClimb),
  random: (history) => randomSearch(history),
  rrs: (history) => randomSearch(history, nearPromising),
  genetic: (history) => randomSearch(history, childOfFittest),
};

function checkOptions(name: MethodName, { dimensions, seeds = [], state }: SearchOptions): void {
  if (!Number.isInteger(dimensions) || dimensions < 1) throw badInput(`a search cannot have ${dimensions} dimensions`);
  const stray = seeds.find((seed) => seed.length !== dimensions || !isInside(seed, unitBox(dimensions)));
  if (stray) throw badInput(`the seed [${stray.join(', ')}] is not ${dimensions} numbers from 0 to 1`);
  if (state && (state.name !== name || state.bounds.length !== dimensions)) {
    throw badInput(
      `a saved ${state.name} search of ${state.bounds.length} dimensions cannot go on as a ${name} search of ${dimensions}`,
    );
  }
}

/** A cost with no logarithm, such as that of a task without input, says nothing about the settings. */
function hasUsableCost(result: TrialResult): boolean {
  const cost = result.kind === 'measured' ? result.cost : result.kind === 'killed' ? result.costAtLeast : 1;
  return cost > 0 && Number.isFinite(cost);
}

/** Keeps the books that every method needs: ids, pending trials, bounds, seeds and the budget. */
export function createSearch(name: MethodName, options: SearchOptions): Search {
  checkOptions(name, options);
  const { dimensions, random, isSafe = () => true, maxTrials = DEFAULT_MAX_TRIALS } = options;
  const { outcomes: known = [], openingTrials = DEFAULT_OPENING_TRIALS } = options;
  const state: SearchState = options.state
    ? structuredClone(options.state)
    : { name, bounds: unitBox(dimensions), nextId: 0, outcomes: [...known], unfinished: [], method: undefined };
  const { bounds, outcomes } = state;
  const seeds = (options.seeds ?? []).filter(
    (seed, index, all) => all.findIndex((other) => samePoint(seed, other)) === index,
  );
  const pending = new Map<number, Point>();
  const history = { bounds, outcomes, pending, seeds, openingTrials, random, isSafe };
  const method = METHODS[name](history, state.method, options);
  let ranDry = false;

  const isAllowed = (point: Point) => isInside(point, bounds) && isSafe(point);
  const isTried = (seed: Point) =>
    [...outcomes.map(({ point }) => point), ...pending.values()].some((point) => samePoint(point, seed));

  function ask(count: number): Trial[] {
    const wanted = Math.min(Math.floor(count), maxTrials - outcomes.length - pending.size);
    if (!(wanted > 0)) return [];
    const trials: Trial[] = [];
    const issue = (points: readonly Point[]) => {
      for (const point of points.slice(0, wanted - trials.length)) {
        trials.push({ id: state.nextId, point });
        pending.set(state.nextId++, point);
      }
    };
    state.unfinished = state.unfinished.filter(isAllowed);
    issue(state.unfinished.splice(0, wanted));
    issue(seeds.filter((seed) => isAllowed(seed) && !isTried(seed)));
    if (trials.length < wanted) issue(method.propose(wanted - trials.length));
    ranDry = pending.size === 0;
    return trials;
  }

  return {
    get done() {
      return pending.size === 0 && (ranDry || outcomes.length >= maxTrials);
    },
    ask,
    tell(id, result) {
      const point = pending.get(id);
      pending.delete(id);
      if (point && result.kind !== 'withdrawn' && hasUsableCost(result)) outcomes.push({ point, result });
    },
    best: () => method.best(),
    narrow(dimension, lower, upper) {
      const side = bounds[dimension];
      if (!side || Number.isNaN(lower + upper))
        throw badInput(`cannot narrow dimension ${dimension} to ${lower}..${upper}`);
      side.lower = clamp(lower, side.lower, side.upper);
      side.upper = clamp(upper, side.lower, side.upper);
    },
    save: () =>
      structuredClone({ ...state, unfinished: [...pending.values(), ...state.unfinished], method: method.save() }),
  };
}
