import { normal } from '../../../shared/random.js';
import { cheapestFirst, type History } from './method.js';
import { clampInto } from './sampling.js';
import type { Point } from './search.js';

const TOURNAMENT = 3;
/** How far a child's gene may lie beyond its parents', as a share of the distance between them. */
const BLEND_REACH = 0.25;
const MUTATION_SPREAD = 0.25;

/** A steady-state genetic algorithm: the fittest so far breed by tournament, blend crossover and mutation. */
export function childOfFittest({ bounds, outcomes, openingTrials, random }: History): Point | undefined {
  const population = cheapestFirst(outcomes).slice(0, openingTrials);
  if (population.length < 2) return undefined;
  const winner = <Member>(among: readonly Member[]) =>
    among[Math.floor(Math.min(...Array.from({ length: TOURNAMENT }, random)) * among.length)] as Member;
  const mother = winner(population);
  const father = winner(population.filter((outcome) => outcome !== mother));
  const child = mother.point.map((gene, index) => {
    const share = random() * (1 + 2 * BLEND_REACH) - BLEND_REACH;
    const mutation = random() < 1 / bounds.length ? MUTATION_SPREAD * normal(random) : 0;
    return gene + share * ((father.point[index] ?? gene) - gene) + mutation;
  });
  return clampInto(child, bounds);
}
