import { expect, test } from 'vitest';
import { TaskReport } from '../../shared/generated/mronline/v1/hook.js';
import { PlayedSession } from '../engines/tez/session.fixture.js';
import { simulate } from '../loop/simulated-job.fixture.js';
import { serveHttp } from '../server/http.fixture.js';
import { commandsOf } from './in-process.fixture.js';
import { register } from './job.js';

/** With no real memory to spare, no task starts before the one that it replaces has ended. */
const ROOMY = { ownMb: 3072, nodeMb: 8192, availableMb: 1700 };

async function shown(master: Parameters<typeof serveHttp>[0], id: string) {
  const { url } = await serveHttp(master);
  return (await commandsOf(register)('job', id, '--url', url)).stdout;
}

async function run(spec: Parameters<typeof simulate>[0]) {
  const job = simulate(spec);
  const detail = job.run();
  return { detail, text: await shown(job.master, job.spec.id) };
}

test('a summary of what the attempts had comes before any table', async () => {
  const { text } = await run({ ...ROOMY, maps: 10 });
  expect(text.split('\n\n')[1]?.split('\n')).toEqual([
    "Maps had containers of 467 MB on average, against the job's own 3072 MB. The largest peak was 320 MB. Up to 2 ran at once.",
    'In 8 of 10 attempts, the sort buffer was set to 160 MB, against 100 MB.',
    expect.stringMatching(/^Reducers had containers of \d+ MB, against the job's own 3072 MB\./),
    expect.stringMatching(/^In every attempt, the shuffle buffer was set to [\d.]+% of the heap, against 70%/),
    'No attempt failed, and no task ran twice.',
  ]);
  expect(text).not.toMatch(/vcores|inmem\.threshold does/);
});

test('a trial has one name in the decisions and in the table', async () => {
  const properties = { 'yarn.scheduler.minimum-allocation-mb': '1024' };
  const { text } = await run({ ...ROOMY, maps: 10, combinedShare: 0.05, properties });
  expect(text).toMatch(/^map +smaller-sort-buffer-1 +2 /m);
  expect(text).toContain('Trial smaller-sort-buffer-1 is to give 2 maps');
  expect(text).toContain(
    'Trial smaller-sort-buffer-1 is dropped: its 2 tasks cost the same as those with the computed settings',
  );
});

test.each([
  ['is only watched', { maps: 10, properties: { 'mronline.mode': 'observe' } }],
  [
    'starts all its maps at once where no container can be resized',
    { maps: 2, properties: { 'yarn.resourcemanager.scheduler.class': 'FairScheduler' } },
  ],
])('a job that %s is not said to have had smaller maps', async (_, spec) => {
  const { text } = await run({ ...ROOMY, ...spec });
  expect(text).toContain("Maps had containers of the job's own size, 3072 MB.");
  expect(text).not.toMatch(/New maps start|own, resized/);
});

test('the largest peak stands beside the median, and an unknown figure is no 0', async () => {
  const { text } = await run({
    maps: 5,
    outsideHeapMb: ({ index }) => (index === 4 ? 430 : 130),
    properties: { 'mronline.mode': 'observe' },
  });
  // Attempts, container, median peak, largest peak, heap, and a live heap that only a tuned task reports.
  expect(text).toMatch(/^map +the job's own +5 +1024 +260 +560 +820 +- /m);
});

test.each([
  [2, true],
  [0, false],
])('with %i reducers, that buffers cannot be changed in running maps is said: %s', (reduces, isSaid) => {
  const job = simulate({ reduces });
  job.run(({ launched }) => (launched[0]?.ranMs ?? 0) >= 2000);
  const { attemptId } = job.launched[0]!.report;
  job.core.jobs.taskReport(
    TaskReport.create({ attemptId, caller: { userId: 0 }, liveChangesOffReason: 'no buffer was found' }),
  );
  expect(job.run().decisions.some(({ rule }) => rule === 'live-changes-off')).toBe(isSaid);
});

test('the decisions of a large job with many deaths take few lines', async () => {
  const { detail, text } = await run({
    maps: 150,
    failsWith: ({ type, index, attempt }) =>
      type === 'map' && index % 3 === 0 && attempt === 0 ? 'Error: Java heap space' : undefined,
  });
  const rows = text.split('\n\n').find((section) => /^TASKS +AT +DECISION/.test(section));
  expect(detail.decisions.length).toBeGreaterThan(40);
  expect(rows?.split('\n').length).toBeLessThan(20);
  expect(rows).toMatch(/Each of \d+ attempts ran out of heap.*\(\d+ times, the last at /);
});

test.each([
  ['beside it for a while', 3],
  ['just before its end', 0],
])("a speculative attempt on Tez that was killed %s is not the job's own", async (_, seconds) => {
  const session = new PlayedSession().submit();
  const first = session.start('map1', 0);
  session.use(first, 400, 400);
  const copy = session.start('map1', 0, { attempt: 1, container: 3 });
  session.use(first, ...Array<number>(seconds).fill(400));
  session.succeed(first);
  session.report({ attempts: [{ ...copy.running, state: 'KILLED', finishMs: session.master.clock.nowMs + 1 }] });
  session.report({ finalState: 'KILLED' });
  const text = await shown(session.master, session.dagId);
  expect(text).toMatch(/^Map 1 +speculative +1 /m);
  expect(text).toContain('Of 2 attempts, 1 was killed. Of the same attempts, 1 was speculative.');
  expect(text).not.toContain("the job's own");
});

test('an attempt that the scheduler took back is said to have been preempted', async () => {
  const session = new PlayedSession().submit();
  const task = session.start('map1', 0);
  session.use(task, 400, 400);
  const end = {
    state: 'KILLED',
    finishMs: session.master.clock.nowMs,
    diagnostics: 'Container preempted by scheduler',
  };
  session.report({ attempts: [{ ...task.running, ...end }] });
  session.report({ finalState: 'KILLED' });
  expect(await shown(session.master, session.dagId)).toContain('Of 1 attempt, 1 was preempted.');
});

test('a retry on Tez is not taken for a speculative attempt', async () => {
  const session = new PlayedSession().submit();
  const first = session.start('map1', 0);
  session.use(first, 400, 400);
  session.fail(first, 'Error: no file');
  session.succeed(session.start('map1', 0, { attempt: 1, container: 3 }));
  session.report({ finalState: 'KILLED' });
  expect(await shown(session.master, session.dagId)).toContain(
    'Of 2 attempts, 1 failed. Of the same attempts, 1 was a retry.',
  );
});
