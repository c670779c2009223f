import { describe, expect, it } from 'vitest';
import { createRandom } from '../../../shared/random.js';
import { mean } from '../../../shared/statistics.js';
import released from './released-state.fixture.json' with { type: 'json' };
import { bowl, drive, exactly, measured, noisily, START, searchOf } from './search.fixture.js';

const SEEDS = [1, 2, 3, 4, 5, 6];
const seeded = (seed, name = 'model') => searchOf(name, { random: createRandom(seed) });
const distance = (one, other) => Math.hypot(...one.map((value, index) => value - other[index]));

describe('the model-based search', () => {
  it('under noise picks better than Algorithm 1, and does not report its luckiest measurement', () => {
    const picks = (name) =>
      SEEDS.map((seed) => {
        const search = seeded(seed, name);
        drive(search, 40, noisily(0.15, seed));
        return search.best();
      });
    const excess = (bests) => mean(bests.map(({ point }) => bowl(point) - 1));
    const optimism = (bests) => mean(bests.map(({ point, estimatedCost }) => bowl(point) / estimatedCost - 1));
    const [model, climb] = [picks('model'), picks('hill-climb')];
    expect(excess(model)).toBeLessThan(excess(climb));
    expect(optimism(model)).toBeLessThan(optimism(climb) / 2);
  });

  it('promotes nothing that it has not measured twice', () => {
    const search = seeded(1);
    for (let trial = 0; trial < 30; trial++) {
      drive(search, 1);
      const { point, measurements } = search.best();
      if (measurements < 2) expect(point).toEqual(START);
    }
    expect(search.best().point).not.toEqual(START);
  });

  it('crosses the range and promotes what it finds within three waves of 8', () => {
    const slope = ([first]) => Math.exp(2 * first);
    for (const seed of SEEDS) {
      const search = searchOf('model', { dimensions: 5, seeds: [Array(5).fill(0.9)], random: createRandom(seed) });
      drive(search, 24, (point) => measured(slope(point)), 8);
      expect(slope(search.best().point)).toBeLessThan(1.1);
      expect(search.best().measurements).toBeGreaterThan(1);
    }
  });

  it('keeps within half of each range of the incumbent in its first wave', () => {
    const points = SEEDS.flatMap((seed) => drive(seeded(seed), 24, exactly, 24));
    expect(Math.min(...points.flat())).toBeGreaterThanOrEqual(0.3);
  });

  it('goes on from a state that release 4faf208 saved', () => {
    const search = searchOf('model', { state: released });
    expect(search.best().measurements).toBeGreaterThan(1);
    expect(drive(search, 24)[0]).toEqual(released.unfinished[0]);
    expect(search.save().outcomes).toHaveLength(released.outcomes.length + 24);
    expect(bowl(search.best().point)).toBeLessThan(1.05);
  });

  it('keeps the incumbent when a lucky point loses its re-test', () => {
    const lucky = [0.2, 0.2, 0.2];
    const search = searchOf('model', { seeds: [START, lucky] });
    const luckyCosts = [0.7];
    const run = (point) =>
      measured(distance(point, lucky) === 0 ? (luckyCosts.pop() ?? 2) : 1 + distance(point, START));
    expect(drive(search, 14, run, 1).filter((point) => distance(point, lucky) === 0).length).toBeGreaterThan(1);
    expect(distance(search.best().point, START)).toBeLessThan(0.2);
  });

  it('spreads trials that are pending together', () => {
    const spacing = (forget) =>
      mean(
        SEEDS.map((seed) => {
          const search = seeded(seed);
          drive(search, 16, noisily(0.02, seed));
          search.ask(1);
          const [first] = search.ask(1);
          if (forget) search.tell(first.id, { kind: 'withdrawn' });
          return distance(first.point, search.ask(1)[0].point);
        }),
      );
    expect(spacing(false)).toBeGreaterThan(spacing(true) * 1.3);
  });

  it('learns where trials die, and settles near that edge', () => {
    // Cost falls all the way to the cliff at 0.5, where the best survivor costs 1.16.
    const dies = ([first]) => first < 0.5;
    const runs = SEEDS.map((seed) => {
      const search = seeded(seed);
      const points = drive(search, 48, (point) => (dies(point) ? { kind: 'failed' } : exactly(point)));
      return { deaths: points.filter(dies).length, cost: bowl(search.best().point) };
    });
    expect(mean(runs.map(({ deaths }) => deaths))).toBeLessThan(7);
    expect(mean(runs.map(({ cost }) => cost))).toBeLessThan(1.3);
  });

  it('reads a kill as a lower bound, even one below every finished cost', () => {
    const isSlow = ([first]) => first < 0.25;
    const kills = SEEDS.map((seed) => {
      const run = (point) => (isSlow(point) ? { kind: 'killed', costAtLeast: 0.2 } : exactly(point));
      const search = seeded(seed);
      drive(search, 40, run);
      return search.best();
    });
    expect(mean(kills.map(({ point }) => bowl(point)))).toBeLessThan(1.1);
    expect(mean(kills.map(({ estimatedCost }) => estimatedCost))).toBeCloseTo(1.03, 1);
  });

  it('leaves a region where trials are killed for being slow', () => {
    const isSlow = ([first]) => first < 0.5;
    const run = (point) => (isSlow(point) ? { kind: 'killed', costAtLeast: 5 } : exactly(point));
    const kills = SEEDS.map((seed) => drive(seeded(seed), 40, run).filter(isSlow).length);
    expect(mean(kills)).toBeLessThan(10);
  });
});
