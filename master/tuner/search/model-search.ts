import { promisingPoints } from './acquisition.js';
import type { GaussianProcess } from './gaussian-process.js';
import { priorFit } from './kernel-fit.js';
import { eligiblePoints, type History, type MeasuredPoint, madeSafe, rankedBy, type SearchMethod } from './method.js';
import { type Box, boxAround, isInside, latinHypercube, samePoint } from './sampling.js';
import type { Best, Point } from './search.js';
import { type Kernels, logCostModel, refitted, survivalModel } from './surrogate.js';

/** Stores keep this from one release to the next. */
interface ModelMemory {
  kernels: Kernels;
  /** How many outcomes there were at the last fit. */
  fitted: number;
  /** The opening design's points that are not yet asked. */
  opening: Point[];
}

/** More at once would be chosen blind. */
const MOST_PENDING = 24;
/** The most of all trials that re-tests may take, and the expected gain over the pick that earns one. */
const RETEST_SHARE = 0.25;
const LEAST_GAIN = 0.005;
/** The trust region opens to the whole bounds after this many times the opening's trials, while none goes wrong. */
const OPENINGS_TO_TRUST = 2;
/** Each failed or killed trial among the latest few shrinks the trust region by this factor. */
const SETBACK_SHRINK = 0.8;
const SETBACK_MEMORY = 8;

function blankMemory(dimensions: number): ModelMemory {
  const prior = priorFit(dimensions);
  return { kernels: { cost: prior, survival: prior }, fitted: 0, opening: [] };
}

/** Points are ranked by the model, and not by their own measurements. */
function ranking(model: GaussianProcess, eligible: readonly MeasuredPoint[]): Best[] {
  return rankedBy(eligible, (point) => Math.exp(model.meanAt(point)));
}

/**
 * Bayesian optimisation of log cost in a trust region. After a small opening design it either re-tests a point that
 * looks better than the pick, or tries the points of greatest expected gain.
 */
export function modelSearch(history: History, saved: unknown): SearchMethod {
  const { outcomes, pending, seeds, random } = history;
  const dimensions = history.bounds.length;
  const memory = (saved as ModelMemory | undefined) ?? blankMemory(dimensions);
  const openingSize = dimensions + 2;

  /** One lucky measurement never displaces the incumbent. */
  function promoted(ranked: readonly Best[]): Best | undefined {
    const [incumbent] = seeds;
    return ranked.find(({ point, measurements }) => measurements > 1 || (incumbent && samePoint(point, incumbent)));
  }

  function trustRegion(centre: Point | undefined): Box {
    if (!centre) return history.bounds;
    const setbacks = outcomes.slice(-SETBACK_MEMORY).filter(({ result }) => result.kind !== 'measured').length;
    const trusted = setbacks === 0 && outcomes.length >= OPENINGS_TO_TRUST * openingSize;
    return trusted ? history.bounds : boxAround(centre, SETBACK_SHRINK ** setbacks, history.bounds);
  }

  function takeOpening(count: number, region: Box): Point[] {
    memory.opening = memory.opening.filter((point) => isInside(point, region));
    if (memory.opening.length < count) {
      const size = Math.max(count, openingSize - outcomes.length - pending.size);
      memory.opening = latinHypercube(size, size, region, random);
    }
    return memory.opening.splice(0, count).flatMap((point) => madeSafe(point, region, history));
  }

  function retest(ranked: readonly Best[]): Point | undefined {
    const waiting = [...pending.values()];
    const retests = ranked.filter(({ measurements }) => measurements > 1).length;
    if (retests > RETEST_SHARE * outcomes.length) return undefined;
    const costToBeat = (promoted(ranked)?.estimatedCost ?? Infinity) * (1 - LEAST_GAIN);
    const challenger = ranked.find(({ point }) => isInside(point, history.bounds));
    if (!challenger || challenger.estimatedCost >= costToBeat) return undefined;
    return waiting.some((point) => samePoint(point, challenger.point)) ? undefined : challenger.point;
  }

  return {
    propose(asked) {
      const count = Math.min(asked, MOST_PENDING - pending.size);
      if (count <= 0) return [];
      const unopened = Math.max(openingSize - outcomes.length - pending.size, 0);
      const eligible = eligiblePoints(history);
      if (unopened >= count || eligible.length < 2) return takeOpening(count, trustRegion(seeds[0]));
      memory.kernels = refitted(memory.kernels, outcomes, outcomes.length - memory.fitted);
      memory.fitted = outcomes.length;
      const model = logCostModel(memory.kernels, outcomes);
      const ranked = ranking(model, eligible);
      const again = retest(ranked);
      const points = [...takeOpening(unopened, trustRegion(seeds[0])), ...(again ? [again] : [])];
      if (points.length === count) return points;
      const leader = ranked[0]?.point ?? [];
      const survival = survivalModel(memory.kernels, outcomes);
      const running = [...pending.values(), ...points];
      const prospect = { model, survival, leader, region: trustRegion(leader), running };
      points.push(...promisingPoints(count - points.length, prospect, history));
      // Narrowed bounds can leave no safe point near the leader.
      return points.length > 0 ? points : takeOpening(count, history.bounds);
    },
    best() {
      const ranked = ranking(logCostModel(memory.kernels, outcomes), eligiblePoints(history));
      return promoted(ranked) ?? ranked[0];
    },
    save: () => memory,
  };
}
