import { describe, expect, test } from 'vitest';
import { maximum, sum } from '../../shared/statistics.js';
import { testCore } from '../loop/core.fixture.js';
import { SimulatedJob, simulate } from '../loop/simulated-job.fixture.js';

/** Untuned, one task fits, on two cores. */
const SHORT_OF_MEMORY = { ownMb: 3072, nodeMb: 4096, maps: 8, reduces: 4, outputMb: 20 };
const WATCHED = { 'mronline.mode': 'observe' };

const reportsOf = (job: SimulatedJob, type: string) =>
  job.launched.filter((task) => task.type === type).map(({ report }) => report);
/** A simulated task starts as soon as it is asked for, so it overlaps by up to this with the one that it replaces. */
const HANDOVER_MS = 3500;

/** How many tasks of that type run at once on average, to the nearest task. */
function meanAtOnce(job: SimulatedJob, type: string) {
  const reports = reportsOf(job, type);
  const spanMs = maximum(reports.map(({ finishMs }) => finishMs)) - reports[0]!.startMs;
  return Math.round(sum(reports.map(({ startMs, finishMs }) => finishMs - startMs)) / spanMs);
}

/** How many reducers start together, in each wave. */
function wavesOf(job: SimulatedJob) {
  const startsMs = reportsOf(job, 'reduce').map(({ startMs }) => startMs);
  const firsts = [...startsMs.keys()].filter((at) => at === 0 || startsMs[at]! - startsMs[at - 1]! > HANDOVER_MS);
  return firsts.map((first, wave) => (firsts[wave + 1] ?? startsMs.length) - first);
}

function ran(spec: Parameters<typeof simulate>[0], otherCores = 0) {
  const job = simulate(spec);
  job.otherCores = otherCores;
  job.run();
  return job;
}

describe('where memory lets only one task run untuned', () => {
  test('a second takes the idle core beside the daemons, from the start of the reducers', () => {
    const job = ran(SHORT_OF_MEMORY, 0.6);
    expect([meanAtOnce(job, 'map'), meanAtOnce(job, 'reduce')]).toEqual([2, 2]);
    expect(reportsOf(job, 'reduce')[1]!.startMs).toBeLessThanOrEqual(reportsOf(job, 'map').at(-1)!.finishMs);
  });

  test('tasks too short to show in samples are judged by those that have ended', () => {
    expect(meanAtOnce(ran({ ...SHORT_OF_MEMORY, cpuMs: () => 5000 }), 'map')).toBe(2);
  });

  test.each([
    ['something else uses that core', {}, 1],
    ['the job reaches outside the cluster', { description: { staysInCluster: false } }, 0],
    ['the node has no real memory to spare', { availableMb: 1700 }, 0],
  ])('there is no second if %s', (_, spec, otherCores) => {
    const job = ran({ ...SHORT_OF_MEMORY, ...spec }, otherCores);
    expect([meanAtOnce(job, 'map'), wavesOf(job)]).toEqual([1, [1, 1, 1, 1]]);
  });

  test('reducers whose need is only guessed start at most twice as many as untuned, however many cores idle', () => {
    expect(wavesOf(ran({ ...SHORT_OF_MEMORY, cores: 16, reduces: 8 }))[0]).toBe(2);
  });
});

test('the next task is asked for before one ends, even where no more would fit untuned', () => {
  const maps = reportsOf(ran({ ownMb: 3072, nodeMb: 6144, maps: 8 }), 'map');
  for (const index of [4, 5, 6, 7]) {
    const leadMs = maps[index - 2]!.finishMs - maps[index]!.startMs;
    expect(leadMs).toBeGreaterThan(0);
    expect(leadMs).toBeLessThanOrEqual(HANDOVER_MS);
  }
});

describe('reducers with room for all', () => {
  test('run one a core from the first', () => {
    expect(wavesOf(ran({ nodeMb: 8192, reduces: 4 }))).toEqual([2, 2]);
  });

  test('leave no odd one to run alone', () => {
    expect(wavesOf(ran({ nodeMb: 8192, reduces: 5 }))).toEqual([2, 3]);
  });

  test('all start if they turn out to wait more than they work', () => {
    const job = ran({ nodeMb: 8192, maps: 2, reduces: 6, demand: 0.1, cpuMs: () => 3000 });
    const reducers = reportsOf(job, 'reduce');
    expect(reducers[5]!.startMs).toBeLessThan(reducers[0]!.finishMs - 15_000);
  });
});

describe('in a queue of jobs whose tasks fill the memory', () => {
  /** When each ends. Three tasks fit beside two ApplicationMasters, and the next job starts as one ends. */
  function endsMs(properties: Record<string, string>) {
    const { core, clock } = testCore();
    const startMs = clock.nowMs;
    // Tuned tasks take 0.7 of the CPU time.
    const cpuMs = ({ settings }) => (settings.collector > 0 ? 7000 : 10_000);
    const spec = { nodeMb: 3072, maps: 16, reduces: 2, outputMb: 20, cpuMs, properties };
    const ends: number[] = [];
    let running: SimulatedJob[] = [];
    for (let started = 0; started < 4 || running.length > 0; ) {
      if (started < 4 && running.length < 2)
        running.push(new SimulatedJob(core, { ...spec, id: `job_1800000000000_000${++started}` }, clock));
      for (const job of running) job.neighbours = running.filter((other) => other !== job);
      for (const job of running) job.step();
      for (const {
        spec: { id },
      } of running.filter(({ finalState }) => finalState))
        ends[Number(id.at(-1)) - 1] = clock.nowMs - startMs;
      running = running.filter(({ finalState }) => !finalState);
    }
    return ends;
  }

  test('none is slowed by later ones that could run in the memory that it frees', () => {
    const untuned = endsMs(WATCHED);
    const ratios = endsMs({ 'mronline.knowledge': 'false' }).map((endMs, at) => endMs / untuned[at]!);
    expect(Math.max(...ratios)).toBeLessThanOrEqual(1.05);
    expect(ratios.at(-1)).toBeLessThan(0.8);
  });
});
