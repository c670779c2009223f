import { normal, type Random } from '../../../../../shared/random.js';
import { clamp, quantile } from '../../../../../shared/statistics.js';
import { boxAround, uniformPoint, unitBox } from '../../../../tuner/search/sampling.js';
import type { Point } from '../../../../tuner/search/search.js';

/** A point of the unit cube that was tried. One that failed costs Infinity. */
export interface TriedPoint {
  point: Point;
  cost: number;
}

export interface Sampling {
  dimensions: number;
  /** In the order tried. The first `opening` of them were spread over the whole cube. */
  samples: readonly TriedPoint[];
  opening: number;
  random: Random;
}

/** It keeps no state, so the samples alone resume a search. */
type Sampler = (sampling: Sampling) => Point;

const FIRST_SIDE = 0.7;
const SHRINK = 0.65;
const SMALLEST_SIDE = 0.1;
const PROMISING_SHARE = 0.2;

const byCost = (samples: readonly TriedPoint[]) => samples.toSorted((one, other) => one.cost - other.cost || 0);

const anywhere: Sampler = ({ dimensions, random }) => uniformPoint(unitBox(dimensions), random);

/**
 * Ye and Kalyanaraman's recursive random search. It samples a box around a promising point, moves the box to each
 * improvement and shrinks it after a row of misses. Once the box is small it explores until a sample is promising.
 */
const recursiveRandom: Sampler = (sampling) => {
  const { dimensions, samples, opening, random } = sampling;
  const missesToShrink = Math.ceil(opening / 3);
  const explored = samples.slice(0, opening);
  const promising = quantile(explored.map(({ cost }) => cost).filter(Number.isFinite), PROMISING_SHARE);
  let centre = byCost(explored).find(({ cost }) => Number.isFinite(cost));
  let [side, misses] = [FIRST_SIDE, 0];
  for (const sample of samples.slice(opening)) {
    if (!centre) {
      if (Number.isFinite(sample.cost) && !(sample.cost > promising)) [centre, side] = [sample, FIRST_SIDE];
    } else if (sample.cost < centre.cost) {
      [centre, misses] = [sample, 0];
    } else if (++misses === missesToShrink) {
      [side, misses] = [side * SHRINK, 0];
      if (side < SMALLEST_SIDE) centre = undefined;
    }
  }
  return centre ? uniformPoint(boxAround(centre.point, side, unitBox(dimensions)), random) : anywhere(sampling);
};

const TOURNAMENT = 3;
/** How far a child's gene may lie beyond its parents', as a share of the distance between them. */
const BLEND_REACH = 0.25;
const MUTATION_SPREAD = 0.25;

/** A steady-state genetic algorithm: the fittest so far breed by tournament, blend crossover and mutation. */
const genetic: Sampler = (sampling) => {
  const { dimensions, samples, opening, random } = sampling;
  const population = byCost(samples.filter(({ cost }) => Number.isFinite(cost))).slice(0, opening);
  if (population.length < 2) return anywhere(sampling);
  const winner = (among: readonly TriedPoint[]) =>
    among[Math.floor(Math.min(...Array.from({ length: TOURNAMENT }, random)) * among.length)] as TriedPoint;
  const mother = winner(population);
  const father = winner(population.filter((sample) => sample !== mother));
  return mother.point.map((gene, index) => {
    const share = random() * (1 + 2 * BLEND_REACH) - BLEND_REACH;
    const mutation = random() < 1 / dimensions ? MUTATION_SPREAD * normal(random) : 0;
    return clamp(gene + share * ((father.point[index] ?? gene) - gene) + mutation, 0, 1);
  });
};

export const SAMPLERS = { rrs: recursiveRandom, genetic, random: anywhere };
export type SamplerName = keyof typeof SAMPLERS;
export const SAMPLER_NAMES = Object.keys(SAMPLERS) as SamplerName[];

const CHEAP_OPENING = 44;
const CHEAP_SAMPLES = 400;

/** The lowest point that either smart search finds of a cost that is cheap to ask for. */
export function minimise(dimensions: number, costOf: (point: Point) => number, random: Random): TriedPoint {
  const searches = [recursiveRandom, genetic].flatMap((sampler) => {
    const samples: TriedPoint[] = [];
    while (samples.length < CHEAP_SAMPLES) {
      const propose = samples.length < CHEAP_OPENING ? anywhere : sampler;
      const point = propose({ dimensions, samples, opening: CHEAP_OPENING, random });
      samples.push({ point, cost: costOf(point) });
    }
    return samples;
  });
  return byCost(searches)[0] as TriedPoint;
}

/** Whether the nearest point that was tried failed. */
export function isNearFailure(samples: readonly TriedPoint[], point: Point): boolean {
  let nearest = { distance: Infinity, cost: 0 };
  for (const sample of samples) {
    const distance = Math.hypot(...point.map((value, index) => value - (sample.point[index] ?? 0)));
    if (distance < nearest.distance) nearest = { distance, cost: sample.cost };
  }
  return nearest.cost === Infinity;
}
