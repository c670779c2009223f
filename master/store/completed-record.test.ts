import { expect, test } from 'vitest';
import { sum } from '../../shared/statistics.js';
import { gbSeconds } from '../../shared/units.js';
import { commandsOf } from '../cli/in-process.fixture.js';
import { register as showJob } from '../cli/job.js';
import { register as listJobs } from '../cli/jobs.js';
import { typical } from '../domain/attempt-groups.js';
import { exportSettings } from '../engines/mapreduce/export/export-settings.js';
import { detailOf } from '../loop/core.fixture.js';
import { SimulatedJob, simulate } from '../loop/simulated-job.fixture.js';
import type { FinishedJob } from '../offline/history/finished-job.js';
import { attempts, JOB_ID, jobOf } from '../offline/history/history.fixture.js';
import { importedJob } from '../offline/history/imported-job.js';
import { serveHttp } from '../server/http.fixture.js';
import { recordUnseenState } from './unseen-end.js';

const mronline = commandsOf(showJob, listJobs);
const TUNED = { 'mronline.mode': 'conservative' };
const [MAPS, LATER_MB, LATER_MS] = [16, 768, 10_000];

/** A job of 1024 MB maps that succeeded while the master was down. Those that it missed had 768 MB for 10 s each. */
async function endedUnseen(properties: Record<string, string> = TUNED, description = {}) {
  const { core, clock, url, get } = await serveHttp();
  const job = new SimulatedJob(core, { id: JOB_ID, maps: MAPS, reduces: 0, properties, description }, clock);
  job.run(({ launched }) => launched.length > 8);
  for (let step = 0; step < 4; step++) job.step();
  const heardMs = clock.nowMs;
  core.jobs.sweep(heardMs + 121_000);
  recordUnseenState(core, JOB_ID, { state: 'SUCCEEDED', endMs: heardMs + 60_000 });
  const before = detailOf(core, JOB_ID)!;
  const ran = attempts('map', MAPS).map((map) => {
    const id = map.id.replace(/_1$/, '_0');
    const heard = before.attempts.find((one) => one.id === id);
    const startMs = heard?.startMs ?? heardMs + 20_000;
    const durationMs = heard?.state === 'succeeded' ? heard.durationMs : heard ? heardMs + 5000 - startMs : LATER_MS;
    const counters = { ...map.counters, SPILLED_RECORDS: 7 };
    const sizeMb = heard ? (heard.meanContainerMb ?? heard.containerMb) : LATER_MB;
    return { told: { ...map, id, startMs, finishMs: startMs + durationMs, counters }, durationMs, sizeMb };
  });
  const counters = {
    MILLIS_MAPS: sum(ran.map(({ durationMs }) => durationMs)),
    MB_MILLIS_MAPS: sum(ran.map(({ durationMs, sizeMb }) => durationMs * sizeMb)),
  };
  const whole = { counters, launchMs: before.startMs + 15_000, finishMs: heardMs + 60_000 };
  const told = ran.map((one) => one.told);
  const add = async (rest: Partial<FinishedJob> = {}) => {
    await core.history.add(importedJob(jobOf(told, properties, { ...whole, ...rest })), clock.nowMs);
    return detailOf(core, JOB_ID)!;
  };
  const show = async (...args: string[]) => (await mronline(...args, '--url', url)).stdout;
  return { before, add, show, get, hadoopGbSeconds: gbSeconds(1, counters.MB_MILLIS_MAPS) };
}

test('totals are marked as partial wherever they are shown, until history supplies the attempts', async () => {
  const { before, add, show, get } = await endedUnseen();
  const marks = async () => [
    /\nAt least \d+ of 16 maps.*\nAt least \d+ GB-seconds/.test(await show('job', JOB_ID)),
    /at least \d+\/16 .* at least \d+ /.test(await show('jobs')),
    (await get('pages/jobs')).total.partial === true,
  ];
  expect(await marks()).toEqual([true, true, true]);
  expect((await add({ attempts: [], notes: ['The server withheld its attempts.'] })).taskGbSeconds).toBe(
    before.taskGbSeconds,
  );
  expect(await marks()).toEqual([true, true, true]);
  await add({ notes: ['A line was damaged.'] });
  expect(await marks()).toEqual([false, false, false]);
});

test('an ApplicationMaster that shrank is charged at its own size for the time in which nobody heard it', async () => {
  const [kept, shrunk] = [
    await endedUnseen(TUNED, { applicationMasterMb: 1024 }),
    await endedUnseen(TUNED, { applicationMasterMb: 1024, applicationMaster: { attempt: 1, givesMemoryBack: true } }),
  ];
  const atOwnSize = (job) =>
    (job.gbSeconds - job.taskGbSeconds + (job.applicationMasterSavedGbSeconds ?? 0)) / job.durationMs;
  const after = await shrunk.add();
  expect(after.applicationMasterSavedGbSeconds).toBe(shrunk.before.applicationMasterSavedGbSeconds);
  expect(atOwnSize(after) / atOwnSize(await kept.add())).toBeCloseTo(1, 1);
  expect(await shrunk.show('job', JOB_ID)).toMatch(
    /\d+ by the ApplicationMaster \(about \d+ less than at its own size, last seen with 512 MB\)/,
  );
});

test("the completed totals are Hadoop's and the attempts' own, and a fuller import adds nothing twice", async () => {
  const { before, add, hadoopGbSeconds } = await endedUnseen();
  const after = await add({ notes: ['A line was damaged.'] });
  const total = (figure) => sum(after.attempts.map(figure));
  const idle = after.idleGbSeconds!;
  expect(idle).toBeGreaterThan(0);
  expect(after.taskGbSeconds - idle).toBeCloseTo(hadoopGbSeconds, 0);
  expect(after.taskGbSeconds - idle).toBeCloseTo(
    total((one) => gbSeconds(one.meanContainerMb ?? one.containerMb, one.durationMs)),
  );
  expect(after.ownSizeGbSeconds - idle).toBeCloseTo(total(({ durationMs }) => durationMs / 1000));
  expect(after.spilledRecords).toBe(before.spilledRecords + 7 * (MAPS - before.completedMaps));
  expect(after.durationMs).toBe(before.durationMs);
  const masterGb = (before.gbSeconds - before.taskGbSeconds) / ((before.lastHeardMs! - before.startMs) / 1000);
  expect(after.gbSeconds - after.taskGbSeconds).toBeGreaterThanOrEqual((masterGb * after.durationMs) / 1000);
  // Each has a peak of 700 MB. Those that were running went on for 5 s.
  const running = before.attempts.length - before.completedMaps;
  const unheardMs = 5000 * running + LATER_MS * (MAPS - before.attempts.length);
  expect(after.residentGbSeconds - before.residentGbSeconds).toBeCloseTo(gbSeconds(700, unheardMs));

  const again = await add();
  for (const field of ['gbSeconds', 'taskGbSeconds', 'residentGbSeconds', 'spilledRecords'])
    expect(again[field]).toBeCloseTo(after[field]);
});

test("attempts that the master missed have unknown settings, and are not counted as the job's own", async () => {
  const { before, add, show, get } = await endedUnseen();
  const { attempts: all } = await add();
  const missed = MAPS - before.attempts.length;
  expect(all.filter(({ settingsUnknown }) => settingsUnknown)).toHaveLength(missed);
  expect(all.filter(({ completedByHistory }) => completedByHistory)).toHaveLength(MAPS - before.completedMaps);
  expect(await show('job', JOB_ID)).toMatch(new RegExp(`\nmap +unknown +${missed} +- +700 +700 +- +- `));
  expect(await show('job', JOB_ID)).toContain('The maps with known settings had containers of');
  const { groups } = await get(`pages/jobs/${JOB_ID}`);
  expect(groups.at(-1)).toMatchObject({ label: 'unknown', attempts: missed, containerMb: 0, peakRssMb: 700 });
});

test("those of a job that was only watched had the job's own", async () => {
  const { add, show } = await endedUnseen({ 'mronline.mode': 'observe' });
  await add();
  expect(await show('job', JOB_ID)).toMatch(/\nmap +the job's own +16 +1024 /);
});

test('nothing is exported for tasks of which some were missed, with their history or without', async () => {
  const { before, add } = await endedUnseen();
  for (const job of [before, await add()])
    expect(exportSettings(job, 'flags')).toMatchObject({
      properties: {},
      notes: { 0: expect.stringContaining('did not see all of them end') },
    });
});

test('a median leaves out what is unknown', () => {
  const [attempt] = simulate({ maps: 1 }).run().attempts;
  const heaps = (...sizesMb: number[]) =>
    typical(
      sizesMb.map((heapMb) => ({ ...attempt!, heapMb })),
      ({ heapMb }) => heapMb,
    );
  expect([heaps(1639, 1639, 0, 0), heaps(0, 0)]).toEqual([1639, 0]);
});

test.each([{}, { MILLIS_MAPS: 1000, MB_MILLIS_MAPS: 1_024_000 }])(
  'mronline job does not send its reader to itself (counters: %j)',
  async (counters) => {
    const history = importedJob(jobOf(attempts('map', 4), TUNED, { counters }));
    const [watching, importing] = [await serveHttp(), await serveHttp()];
    new SimulatedJob(watching.core, { id: JOB_ID }, watching.clock).run();
    const shown: string[] = [];
    for (const { core, url } of [watching, importing]) {
      await core.history.add(history, 0);
      shown.push((await mronline('job', JOB_ID, '--url', url)).stdout);
    }
    expect(shown.join()).not.toContain('"mronline job');
    expect(shown.map((text) => text.includes(history.sizeNote!))).toEqual([false, true]);
    expect(shown[1]).toMatch(/\nmap +unknown +4 /);
  },
);
