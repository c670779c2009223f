import fc from 'fast-check';
import { CholeskyDecomposition, Matrix } from 'ml-matrix';
import { describe, expect, it } from 'vitest';
import { createRandom, normal } from '../../../shared/random.js';
import { mean as meanOf, sum } from '../../../shared/statistics.js';
import { GaussianProcess } from './gaussian-process.js';
import { covariance, siteOf } from './kernel.js';
import { improveFit, priorFit } from './kernel-fit.js';
import { chanceBelow, expectedGain, meanAbove } from './normal-tail.js';

function wavy(count, seed) {
  const random = createRandom(seed);
  return Array.from({ length: count }, () => {
    const point = [random(), random()];
    return { point, value: Math.sin(6 * point[0]) + 0.2 * normal(random) };
  });
}

/** By the textbook and a library's algebra, up to a constant: -yᵀK⁻¹y / 2 - log det L. */
function logLikelihood(kernel, samples) {
  const sites = samples.map(({ point }) => siteOf(kernel, point));
  const shared = new Matrix(sites.map((one) => sites.map((other) => covariance(kernel, one, other))));
  const cholesky = new CholeskyDecomposition(shared.add(Matrix.eye(sites.length, sites.length, kernel.noise ** 2)));
  const values = samples.map(({ value }) => value);
  const centred = Matrix.columnVector(values).sub(meanOf(values));
  return -centred.dot(cholesky.solve(centred)) / 2 - sum(cholesky.lowerTriangularMatrix.diag().map(Math.log));
}

describe('GaussianProcess', () => {
  it('matches the closed form for two unrelated observations', () => {
    // Neither point has a bend, so only the level relates them.
    const [low, high] = [-1, 1].map((side) => [(1 + side / Math.sqrt(3)) / 2]);
    const samples = [
      { point: low, value: 1 },
      { point: high, value: -1 },
    ];
    const kernel = { lengths: [0.01], trends: [0], signal: 1, noise: 1 };
    const { mean, variance } = new GaussianProcess(kernel, samples).predict(low);
    // K = [[2.25, 0.25], [0.25, 2.25]] and k = [1.25, 0.25], so K⁻¹k = [0.55, 0.05].
    expect(mean).toBeCloseTo(0.55 - 0.05, 9);
    expect(variance).toBeCloseTo(1.25 - (0.55 * 1.25 + 0.05 * 0.25), 9);
  });

  it('grows surer near a pending point and keeps its mean', () => {
    const model = new GaussianProcess(priorFit(2), wavy(5, 1));
    const before = model.predict([0.5, 0.5]);
    model.observe([0.52, 0.5]);
    const after = model.predict([0.5, 0.5]);
    expect(after.mean).toBeCloseTo(before.mean, 9);
    expect(after.variance).toBeLessThan(before.variance / 2);
    expect(model.refresh(before)).toEqual(after);
  });

  it('gives the same mean by the short way, also after a later observation', () => {
    const model = new GaussianProcess(priorFit(2), wavy(9, 1));
    expect(model.meanAt([0.1, 0.9])).toBeCloseTo(model.predict([0.1, 0.9]).mean, 9);
    model.observe([0.2, 0.8], 3);
    expect(model.meanAt([0.1, 0.9])).toBeCloseTo(model.predict([0.1, 0.9]).mean, 9);
  });

  it('carries a slope on beyond its samples', () => {
    const samples = wavy(12, 1).map(({ point: [x, y] }) => ({ point: [0.5 + x / 2, y], value: 1 + x }));
    // The value is twice the first coordinate, and no sample is below 1.
    expect(new GaussianProcess(improveFit(priorFit(2), samples, 20), samples).meanAt([0, 0.5])).toBeLessThan(0.5);
  });

  it('has the gradient that finite differences give', () => {
    const logs = fc.array(fc.double({ min: -2.5, max: 1, noNaN: true }), { minLength: 6, maxLength: 6 });
    const property = fc.property(logs, fc.nat(), (at, seed) => {
      const samples = wavy(12, seed);
      const kernelAt = (axis, shift) => {
        const values = at.map((log, index) => Math.exp(log + (index === axis ? shift : 0)));
        const [signal, noise] = values.slice(4);
        return { lengths: values.slice(0, 2), trends: values.slice(2, 4), signal, noise };
      };
      for (const [axis, slope] of new GaussianProcess(kernelAt(0, 0), samples).gradient().entries()) {
        expect(slope).toBeCloseTo(
          (logLikelihood(kernelAt(axis, 1e-5), samples) - logLikelihood(kernelAt(axis, -1e-5), samples)) / 2e-5,
          3,
        );
      }
    });
    fc.assert(property, { seed: 1, numRuns: 30 });
  });

  it('learns the noise, and which dimension matters', () => {
    const { lengths, noise } = improveFit(priorFit(2), wavy(80, 1), 25);
    expect(noise).toBeCloseTo(0.2, 1);
    expect(lengths[1]).toBeGreaterThan(lengths[0] * 4);
  });
});

describe('the normal tail', () => {
  it('agrees with tabulated values', () => {
    expect(chanceBelow(1.959964)).toBeCloseTo(0.975, 6);
    expect(chanceBelow(-5) / 2.866516e-7).toBeCloseTo(1, 4);
    expect(meanAbove(0)).toBeCloseTo(Math.sqrt(2 / Math.PI), 6);
    expect(meanAbove(-1)).toBeCloseTo(0.2876, 4);
    expect(meanAbove(100)).toBeCloseTo(100.01, 4);
    expect(expectedGain(-2, 2)).toBeCloseTo(2 * 0.083315, 5);
  });
});
