import { normal, type Random } from '../../../shared/random.js';
import type { GaussianProcess, Posterior } from './gaussian-process.js';
import type { History } from './method.js';
import { chanceBelow, expectedGain } from './normal-tail.js';
import { type Box, clampInto, uniformPoint } from './sampling.js';
import type { Point } from './search.js';

export interface Prospect {
  model: GaussianProcess;
  /** Positive where trials survive. */
  survival: GaussianProcess | undefined;
  /** The measured point with the lowest expected cost. */
  leader: Point;
  region: Box;
  /** Points that are pending or about to be. */
  running: readonly Point[];
}

interface Candidate {
  prediction: Posterior;
  fate?: Posterior;
  /** Exact if it was appraised for the present choice, and otherwise taken as an upper bound. */
  worth: number;
  appraisedFor?: number;
}

const SCATTERED = 30;
const NEAR_LEADER = 40;
const REFINEMENTS = 3;
const PER_REFINEMENT = 15;
/** Shared out among the later points of a wave. */
const WAVE_REFINEMENT = 60;
/** Past this many outcomes each prediction is so dear that fewer candidates are drawn. */
const FULL_EFFORT_OUTCOMES = 48;
const STEP_SIZES = [0.04, 0.1, 0.25];
const DESCENT_STEPS = [0.5, 0.2, 0.1, 0.05];
/** The end of the descent may be unsafe, so its last few points are all candidates. */
const DESCENT_CANDIDATES = 6;
/** The model takes its fitted kernel for certain, and so is surer than it should be. */
const DOUBT = 1.5;
/** A wave with this much room tries the predicted best twice, if it should gain this much over the leader. */
const ROOM_FOR_PAIR = 4;
const LEAST_PAIR_GAIN = 0.01;
/** A point less likely to survive is tried only when there is no other. */
const LIKELY_SURVIVAL = 0.9;

/** Moves about half of the coordinates. Clamping puts points on the bounds, where the best setting often lies. */
function nudged(point: Point, region: Box, random: Random): Point {
  const size = STEP_SIZES[Math.floor(random() * STEP_SIZES.length)] ?? 0;
  const surely = Math.floor(random() * point.length);
  const moved = point.map((value, index) =>
    index === surely || random() < 0.5 ? value + size * normal(random) : value,
  );
  return clampInto(moved, region);
}

/** The way from the leader down the predicted cost, one coordinate at a time. */
function descent({ model, leader, region }: Prospect): Point[] {
  const path: Point[] = [];
  let point = clampInto(leader, region);
  let lowest = model.meanAt(point);
  for (const step of DESCENT_STEPS) {
    for (const [dimension, { lower, upper }] of region.entries()) {
      const from = point[dimension] ?? lower;
      for (const to of [Math.max(from - step, lower), Math.min(from + step, upper)]) {
        const moved = point.with(dimension, to);
        const mean = to === from ? lowest : model.meanAt(moved);
        if (mean >= lowest) continue;
        [point, lowest] = [moved, mean];
        path.push(point);
      }
    }
  }
  return path;
}

/** Chooses new points one by one, each as if those before it, and those pending, had come out as predicted. */
export function promisingPoints(count: number, prospect: Prospect, { outcomes, random, isSafe }: History): Point[] {
  const { model, survival, region, running } = prospect;
  const assumeRunning = (point: Point) => {
    model.observe(point);
    // Its survival is in doubt until it ends, which keeps a whole wave from taking the same risk.
    survival?.observe(point, 0);
  };
  for (const point of running) assumeRunning(point);
  const leader = model.predict(prospect.leader);
  const pool: Candidate[] = [];
  const chosen: Point[] = [];
  const effort = Math.min(1, FULL_EFFORT_OUTCOMES / outcomes.length);
  const drawn = (tries: number, draw: () => Point) => Array.from({ length: Math.ceil(tries * effort) }, draw);

  /** The leader's own cost is uncertain too, so the gain is that of the difference between the two. */
  function gain(prediction: Posterior): number {
    const { mean, variance } = model.refresh(prediction);
    const shared = model.covariance(prediction, model.refresh(leader));
    return expectedGain(leader.mean - mean, DOUBT * Math.sqrt(Math.max(variance + leader.variance - 2 * shared, 0)));
  }

  function survivalChance(candidate: Candidate): number {
    if (!survival) return 1;
    candidate.fate ??= survival.predict(candidate.prediction.point);
    const { mean, variance } = survival.refresh(candidate.fate);
    return chanceBelow(mean / Math.sqrt(variance + survival.kernel.noise ** 2));
  }

  function worth(candidate: Candidate): number {
    if (!isSafe(candidate.prediction.point)) return -Infinity;
    const chance = survivalChance(candidate);
    return chance < LIKELY_SURVIVAL ? chance - 1 : gain(candidate.prediction) * chance;
  }

  function consider(points: readonly Point[]): void {
    for (const prediction of points.map((point) => model.predict(point))) {
      pool.push({ prediction, worth: gain(prediction) });
    }
  }

  /** Risk lowers a candidate's worth, as other trials mostly do, so only one that might win is appraised in full. */
  function appraiseBest(): Candidate | undefined {
    let best: Candidate | undefined;
    for (const candidate of pool.sort((one, other) => other.worth - one.worth)) {
      const worthToBeat = best?.worth ?? -Infinity;
      if (candidate.worth <= worthToBeat) break;
      if (candidate.appraisedFor !== chosen.length) candidate.worth = worth(candidate);
      candidate.appraisedFor = chosen.length;
      if (candidate.worth > worthToBeat) best = candidate;
    }
    return best;
  }

  function predictedBest(): Candidate | undefined {
    return pool
      .filter(({ prediction }) => prediction.mean < leader.mean - LEAST_PAIR_GAIN)
      .sort((one, other) => one.prediction.mean - other.prediction.mean)
      .find((candidate) => worth(candidate) > 0);
  }

  function refine(tries: number): void {
    const from = appraiseBest()?.prediction.point ?? leader.point;
    consider(drawn(tries, () => nudged(from, region, random)));
  }

  function choose(candidate: Candidate): void {
    candidate.worth = -Infinity;
    chosen.push(candidate.prediction.point);
    assumeRunning(candidate.prediction.point);
  }

  consider(descent(prospect).slice(-DESCENT_CANDIDATES));
  consider(drawn(SCATTERED, () => uniformPoint(region, random)));
  consider(drawn(NEAR_LEADER, () => nudged(leader.point, region, random)));
  for (let round = 0; round < REFINEMENTS; round++) refine(PER_REFINEMENT);

  // Its re-test runs beside it, or it could not be promoted until a wave later.
  const hope = count >= ROOM_FOR_PAIR && predictedBest();
  if (hope) for (const candidate of [hope, hope]) choose(candidate);
  while (chosen.length < count) {
    if (chosen.length > 0) refine(Math.min(PER_REFINEMENT, Math.ceil(WAVE_REFINEMENT / count)));
    const next = appraiseBest();
    if (!next) break;
    choose(next);
  }
  return chosen;
}
