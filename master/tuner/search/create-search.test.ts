import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { SEARCHES } from '../../../shared/job-options.js';
import { createRandom } from '../../../shared/random.js';
import { isInside } from './sampling.js';
import { bowl, drive, exactly, measured, START, searchOf } from './search.fixture.js';

describe.each([...SEARCHES, 'rrs', 'genetic'] as const)('the contract of a search: %s', (name) => {
  it('asks the seeds first and has no pick before a measurement', () => {
    const search = searchOf(name, { seeds: [START, START, [0, 1, 0.5]] });
    const trials = search.ask(3);
    expect(trials.slice(0, 2).map(({ point }) => point)).toEqual([START, [0, 1, 0.5]]);
    expect(search.best()).toBeUndefined();
    search.tell(trials[0].id, measured(7));
    expect(search.best()).toEqual({ point: START, estimatedCost: expect.closeTo(7), measurements: 1 });
  });

  it('improves on the incumbent and ends on its budget', () => {
    const search = searchOf(name, { maxTrials: 60 });
    expect(drive(search, 1000)).toHaveLength(60);
    expect(search.ask(1)).toEqual([]);
    expect(bowl(search.best().point)).toBeLessThan(1.25);
  });

  it('is not done while a trial is pending, and gives a withdrawn trial back to the budget', () => {
    const search = searchOf(name, { maxTrials: 2 });
    const [first, second, third] = search.ask(5);
    expect(third).toBeUndefined();
    search.tell(second.id, measured(1));
    expect(search.done).toBe(false);
    search.tell(first.id, { kind: 'withdrawn' });
    expect(drive(search, 10)).toEqual([START]);
  });

  it('repeats itself for a seed, however often the pick is read', () => {
    const watched = searchOf(name);
    const watching = (point) => {
      watched.best();
      return exactly(point);
    };
    const points = drive(searchOf(name), 30);
    expect(drive(watched, 30, watching)).toEqual(points);
    expect(drive(searchOf(name, { random: createRandom(2) }), 30)).not.toEqual(points);
  });

  it('goes on from saved JSON exactly as if it had not stopped, asking pending trials again', () => {
    let random = createRandom(1);
    const original = searchOf(name, { random: () => random() });
    drive(original, 29);
    original.narrow(1, 0, 0.95);
    const pending = original.ask(3);
    const resumed = searchOf(name, { random: createRandom(9), state: JSON.parse(JSON.stringify(original.save())) });
    expect(resumed.best()).toEqual(original.best());
    expect(drive(resumed, 3)).toEqual(pending.map(({ point }) => point));
    for (const { id, point } of pending) original.tell(id, exactly(point));
    random = createRandom(9);
    expect(drive(resumed, 20)).toEqual(drive(original, 20));
  });

  it('drops late and repeated results, and costs that are not positive numbers', () => {
    const search = searchOf(name);
    const [first, ...others] = search.ask(5);
    search.tell(first.id, measured(2));
    search.tell(first.id, measured(1));
    search.tell(99, measured(1));
    for (const [index, cost] of [0, -1, Number.NaN, Infinity].entries()) search.tell(others[index].id, measured(cost));
    expect(search.save()).toMatchObject({ outcomes: [{ point: START, result: measured(2) }], unfinished: [] });
  });

  it('never picks a point that failed, was only killed, or is no longer safe', () => {
    let isSafe = () => true;
    const search = searchOf(name, { isSafe: (point) => isSafe(point) });
    drive(search, 8, () => ({ kind: 'failed' }));
    drive(search, 8, () => ({ kind: 'killed', costAtLeast: 0.1 }));
    expect(search.best()).toBeUndefined();
    drive(search, 24);
    const { point } = search.best();
    const state = search.save();
    state.outcomes.push({ point, result: { kind: 'failed' } });
    expect(searchOf(name, { state }).best().point).not.toEqual(point);
    isSafe = (other) => other[0] !== point[0];
    expect(search.best().point).not.toEqual(point);
  });

  it('finds a tiny safe region around the incumbent, and ends when nothing is safe', () => {
    const isSafe = (point) => point.every((value) => Math.abs(value - 0.8) < 0.02);
    expect(drive(searchOf(name, { isSafe }), 30).filter(isSafe)).toHaveLength(30);
    const hopeless = searchOf(name, { isSafe: () => false });
    expect(hopeless.ask(4)).toEqual([]);
    expect(hopeless.done).toBe(true);
  });

  it('narrows down to a single value, and never widens', () => {
    const search = searchOf(name);
    drive(search, 12);
    search.narrow(0, 0.6, 0.7);
    search.narrow(0, 0, 1);
    search.narrow(0, 0.9, 1);
    expect(drive(search, 30).map(([first]) => first)).toEqual(Array(30).fill(0.7));
  });

  it('refuses a stray seed, an unknown dimension and the state of another search', () => {
    expect(() => searchOf(name, { seeds: [[0.5, 2, 0]] })).toThrow('[0.5, 2, 0] is not 3 numbers from 0 to 1');
    expect(() => searchOf(name).narrow(3, 0, 1)).toThrow('dimension 3');
    expect(() => searchOf(name, { dimensions: 2, seeds: [], state: searchOf(name).save() })).toThrow('3 dimensions');
  });

  it('stays safe, within bounds and able to go on, whatever the order of events', () => {
    const share = fc.double({ min: 0, max: 1, noNaN: true });
    const cost = fc.double({ min: 1e-6, max: 1e6, noNaN: true });
    const result = fc.oneof(
      cost.map(measured),
      fc.constant(measured(1)),
      cost.map((costAtLeast) => ({ kind: 'killed', costAtLeast })),
      fc.constantFrom({ kind: 'failed' }, { kind: 'withdrawn' }),
    );
    const step = fc.record({
      count: fc.integer({ min: 1, max: 5 }),
      results: fc.array(fc.tuple(fc.nat(), result), { maxLength: 6 }),
      narrowing: fc.option(fc.tuple(share, share), { freq: 2 }),
    });
    const isSafe = ([first]) => first > 0.2;
    const property = fc.property(fc.array(step, { minLength: 15, maxLength: 20 }), (steps) => {
      const search = searchOf(name, { isSafe });
      const pending = [];
      for (const { count, results, narrowing } of steps) {
        if (narrowing) search.narrow(2, narrowing[0] / 2, 1 - narrowing[1] / 2);
        const trials = search.ask(count);
        expect(trials.length).toBeLessThanOrEqual(count);
        for (const { point } of trials) expect(isSafe(point) && isInside(point, search.save().bounds)).toBe(true);
        pending.push(...trials);
        expect(pending).not.toEqual([]);
        for (const [pick, told] of results.slice(0, pending.length)) {
          search.tell(pending.splice(pick % pending.length, 1)[0].id, told);
        }
        expect(search.best()?.estimatedCost ?? 1).toBeGreaterThan(0);
      }
    });
    fc.assert(property, { seed: 1, numRuns: 15 });
  });
});
