import { expect, test } from 'vitest';
import { recurringJobs } from '../loop/knowledge/recurring.fixture.js';
import { testCore } from '../loop/core.fixture.js';
import { SimulatedJob, simulate } from '../loop/simulated-job.fixture.js';

const QUICK = { reduces: 0, cores: 16, nodeMb: 16_384, cpuMs: () => 2000 };
const rules = (detail: { decisions: { rule: string }[] }) => detail.decisions.map(({ rule }) => rule);

test("settings that turn slow are compared with the job's own, however long ago those ran", () => {
  const job = simulate({
    ...QUICK,
    maps: 900,
    cpuMs: ({ index, settings }) => (index > 600 && settings.collector > 0 ? 6000 : 2000),
  });
  job.run();
  expect(job.launched[600]!.settings.collector).toBeGreaterThan(0);
  expect(job.launched.at(-1)!.settings.collector).toBe(0);
});

test.each([
  ["its nodes' disks", 20, 'No space left on device'],
  ['a rare error of its own', 200, 'Error: java.net.SocketException: Connection reset'],
])('deaths from %s neither end the tuning of a job nor enlarge its containers', (_, every, diagnostics) => {
  const job = simulate({
    ...QUICK,
    maps: 900,
    failsWith: ({ index, attempt }) => (index % every === every - 1 && attempt === 0 ? diagnostics : undefined),
  });
  const detail = job.run();
  expect(detail.forgivenAttempts).toBeGreaterThan(3);
  expect(rules(detail)).not.toContain('trials-ended');
  const [early, late] = [18, 890].map((index) => job.launched.find((task) => task.index === index)!.settings);
  expect(late!.collector).toBe(early!.collector);
  expect(late!.containerMb).toBeLessThanOrEqual(early!.containerMb);
});

test('jobs share the spare cores, and do not each take them all', () => {
  const { core, clock } = testCore();
  const spec = { maps: 400, reduces: 0, cores: 20, nodeMb: 65_536, cpuMs: () => 60_000 };
  const jobs = [1, 2, 3, 4].map((job) => new SimulatedJob(core, { ...spec, id: `job_1800000000000_000${job}` }, clock));
  for (const job of jobs) {
    job.neighbours = jobs.filter((other) => other !== job);
    // Each has a queue of its own, with room for two containers of its own size.
    job.queueMb = 2048;
  }
  let most = 0;
  const taskSteps = jobs.map(() => 0);
  for (let step = 0; step < 600; step++) {
    for (const job of jobs) job.step();
    for (const [at, { running }] of jobs.entries()) taskSteps[at]! += running.length;
    most = Math.max(most, jobs.flatMap(({ running }) => running.filter(({ doneMs }) => doneMs < 57_000)).length);
  }
  // 80% of 20 cores, without the tasks whose successors have been asked for.
  expect(most).toBeLessThanOrEqual(16);
  // Untuned, each would run two.
  for (const steps of taskSteps) expect(steps / 600).toBeGreaterThan(2.5);
});

test('a rescued map whose output is lost runs again with what rescued it', () => {
  const job = simulate({
    ...QUICK,
    maps: 700,
    reduces: 1,
    outputMb: 20,
    programHeapMb: ({ type, index }) => (type === 'map' && index === 0 ? 1100 : 30),
  });
  job.run(({ launched }) => launched.length > 650);
  job.loseOutput(0);
  job.run();
  const heaps = job.launched.filter(({ type, index }) => type === 'map' && index === 0).map(({ settings }) => settings);
  expect(heaps.map(({ heapMb }) => heapMb)).toEqual([820, 1640, 1640]);
});

test("a run in larger containers is not taken for a rescue, which would lift the limit of the job's own size", async () => {
  const { run, call } = recurringJobs();
  const spec = { reduces: 0, programHeapMb: () => 600 };
  const choose = (body: object) => call('POST', `recurring/${recurringId}/choices`, body);
  const { recurringId } = run(spec);
  await choose({ pin: { 'mapreduce.map.memory.mb': '2048' } });
  run(spec);
  await choose({ release: ['mapreduce.map.memory.mb'] });
  for (const { settings } of run(spec).launched)
    expect([settings.containerMb <= 1024, settings.heapMb]).toEqual([true, 820]);
});
