import type { Example } from './learner.js';
import { type Products, sumProducts } from './least-squares.js';

/** The product of two inputs, by index. ONE in either place stands for the constant 1. */
export type Term = readonly [number, number];
const ONE = -1;

export function termValue(term: Term, inputs: Float64Array): number {
  return (term[0] === ONE ? 1 : (inputs[term[0]] ?? 0)) * (term[1] === ONE ? 1 : (inputs[term[1]] ?? 0));
}

/** The intercept, then each input. */
export function linearTerms(width: number): Term[] {
  return Array.from({ length: width + 1 }, (_, index) => [index - 1, ONE]);
}

/** The square of an input with two values is a line through them, and would add nothing. */
export function squareTerms(samples: readonly Example[], width: number): Term[] {
  return Array.from({ length: width }, (_, input): Term => [input, input]).filter(
    ([input]) => new Set(samples.map(({ inputs }) => inputs[input])).size > 2,
  );
}

export function termProducts(samples: readonly Example[], terms: readonly Term[]): Products {
  return sumProducts(samples, terms.length + 1, ({ inputs, target }, vector) => {
    for (let index = 0; index < terms.length; index++) vector[index] = termValue(terms[index] as Term, inputs);
    vector[terms.length] = target;
  });
}
