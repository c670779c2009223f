import type { Example } from './learner.js';
import { addScaled, type Products } from './least-squares.js';

/** The product of two inputs, by index. ONE in either place stands for the constant 1. */
export type Term = readonly [number, number];
const ONE = -1;

export function termValue(term: Term, inputs: Float64Array): number {
  return (term[0] === ONE ? 1 : (inputs[term[0]] ?? 0)) * (term[1] === ONE ? 1 : (inputs[term[1]] ?? 0));
}

/** The intercept, then each of these inputs. */
export function linearTerms(inputs: Iterable<number>): Term[] {
  return [ONE, ...inputs].map((input) => [input, ONE]);
}

/** The square of an input with two values is a line through them, and would add nothing. */
export function squareTerms(samples: readonly Example[], width: number): Term[] {
  return Array.from({ length: width }, (_, input): Term => [input, input]).filter(
    ([input]) => new Set(samples.map(({ inputs }) => inputs[input])).size > 2,
  );
}

export function termProducts(samples: readonly Example[], terms: readonly Term[]): Products {
  const size = terms.length + 1;
  const products = Array.from({ length: size }, () => new Float64Array(size));
  const vector = new Float64Array(size);
  for (const { inputs, target } of samples) {
    for (let index = 0; index < terms.length; index++) vector[index] = termValue(terms[index] as Term, inputs);
    vector[terms.length] = target;
    for (let i = 0; i < size; i++) addScaled(products[i] as Float64Array, vector, vector[i] ?? 0, i + 1);
  }
  products.forEach((row, i) => {
    for (let j = i + 1; j < size; j++) row[j] = products[j]?.[i] ?? 0;
  });
  return products;
}
