import { describe, expect, test } from 'vitest';
import { MAP_RULES } from '../../engines/mapreduce/map-rules.js';
import { experimentsUnder } from './experiments.js';

describe("another try of the job's own settings", () => {
  const experiment = experimentsUnder(MAP_RULES).find(({ rule }) => rule === 'own-settings');
  const own = { cpuMs: 10_000, durationMs: 12_000, inputBytes: 1000, meanContainerMb: 1024 };
  const lighter = { ...own, cpuMs: 8000, durationMs: 10_000, meanContainerMb: 512 };
  const challenge = (ours, costAgainstOwn = 1.5) =>
    experiment.challenge({ sizing: { preferences: {} }, successes: [ours], ownSuccesses: [own], costAgainstOwn });

  test.each([
    ['more CPU time', { cpuMs: 11_000 }],
    ['more time', { durationMs: 13_000 }],
    ['a larger container', { meanContainerMb: 1536 }],
  ])('is made where ours cost more and take %s', (_, change) => {
    expect(challenge({ ...lighter, ...change }).preferences.untuned).toBe(true);
    expect(challenge({ ...lighter, ...change }, 1)).toBeUndefined();
  });

  test('is not made on the estimated cost alone', () => {
    expect(challenge(lighter)).toBeUndefined();
  });

  test('is not made because our tasks had larger splits', () => {
    expect(challenge({ ...lighter, cpuMs: 16_000, durationMs: 20_000, inputBytes: 2000 })).toBeUndefined();
  });
});
