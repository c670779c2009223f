import { expect, test } from 'vitest';
import { StreamSamplesRequest } from '../../shared/generated/mronline/v1/telemetry.js';
import type { AttemptView, JobSummary } from '../domain/views.js';
import type { Core } from '../loop/core.js';
import { SimulatedJob } from '../loop/simulated-job.fixture.js';
import { sampleApplications } from '../monitor/application-sampler.js';
import { importedJob } from '../offline/history/imported-job.js';
import { CostReport } from '../offline/report/cost-report.js';
import { about, wastefulJob } from '../offline/report/report.fixture.js';
import { Groups } from '../offline/report/totals.js';
import { ApplicationStore } from '../store/application-store.js';
import { serveHttp } from './http.fixture.js';

const HOUR = 3600;
const { summary, own, attempts } = importedJob(wastefulJob(0));

function save({ store }: Core, job: Partial<JobSummary>, stored: AttemptView[] = []): void {
  const tuned = { ...summary, imported: undefined, forecast: undefined, mode: 'conservative' as const, ...job };
  store.save({ summary: tuned, settings: { own, best: {} }, attempts: stored, configurations: [], decisions: [] });
}

test('it tells apart what was saved, what retries and test runs cost, and harm', async () => {
  const { core, get } = await serveHttp();
  const lost = { ...attempts[0]!, state: 'forgiven' as const, containerMb: 2048, meanContainerMb: 512 };
  save(core, { id: 'job_1_0001', taskGbSeconds: 1.5 * HOUR, forgivenAttempts: 1 }, [lost]);
  save(core, { id: 'job_1_0002', taskGbSeconds: HOUR, mode: 'aggressive' });
  save(core, { id: 'job_1_0003', taskGbSeconds: HOUR, state: 'FAILED', harm: 'Tuning may have failed this job.' });
  save(core, { id: 'job_1_0004', state: 'RUNNING' });
  save(core, { id: 'job_1_0005', leftAloneBecause: 'tuning is paused' });
  expect(CostReport.parse(await get('report'))).toMatchObject({
    all: { count: 4, savedGbHours: about(2.5) },
    untuned: { count: 1 },
    tuned: { count: 2, savedGbHours: about(2.5), retryGbHours: 0.5 },
    testRuns: { count: 1, reservedGbHours: about(5) },
    harmed: [{ id: 'job_1_0003', reservedGbHours: about(5) }],
  });
});

test("the totals saved of the report and the dashboard count an ApplicationMaster's", async () => {
  const { core, get } = await serveHttp();
  save(core, { id: 'job_1_0001', applicationMasterSavedGbSeconds: 2 * HOUR });
  save(core, { id: 'job_1_0002', taskGbSeconds: summary.taskGbSeconds - HOUR });
  expect((await get('report')).tuned.savedGbHours).toBeCloseTo(3);
  expect((await get('pages/jobs')).total.savedGbSeconds).toBeCloseTo(3 * HOUR);
});

test('a watched job has a forecast and a tuned one a saving, unless the hook could not tune it', async () => {
  const { core, clock, get } = await serveHttp();
  const properties = { 'mronline.mode': 'observe' };
  new SimulatedJob(core, { id: 'job_1800000000000_0001', properties }, clock).run();
  const description = { watchOnlyReason: 'the job uses opportunistic containers' };
  new SimulatedJob(core, { id: 'job_1800000000000_0002', properties, description }, clock).run();
  new SimulatedJob(core, { id: 'job_1800000000000_0003' }, clock).run();
  const { untuned, tuned, wouldResize, notResized } = await get('report');
  expect([untuned.count, wouldResize, tuned.count]).toEqual([2, 1, 1]);
  expect(notResized).toMatchObject([{ name: description.watchOnlyReason, count: 1 }]);
  expect(untuned.wouldSaveGbHours).toBeLessThan(untuned.unusedGbHours / 2);
  expect(tuned.savedGbHours).toBeGreaterThan(0);
});

test('every job is counted, over several pages', async () => {
  const { core, get } = await serveHttp();
  core.store.atomically(() => {
    for (let number = 1000; number < 1450; number++) save(core, { id: `job_1_${number}` });
  });
  expect((await get('report')).all.count).toBe(450);
});

test("other applications are sampled, and one that has a job or an imported DAG is left to the jobs' figures", async () => {
  const { core, get } = await serveHttp();
  const containers = ['0001_01_000001', '0001_01_000002', '0002_01_000001'].map((numbers) => ({
    containerId: `container_e01_1_${numbers}`,
    rssMb: [256],
  }));
  const batch = StreamSamplesRequest.create({ node: 'a:1', sequence: 1, nextSummaryMs: 1000, containers });
  core.nodes.add(batch, core.now());
  const running = ['0001', '0002', '0003', '1000', '10001', '0006'].map((number) => ({
    id: `application_1_${number}`,
    name: 'stream',
    applicationType: 'SPARK',
    user: 'web',
    queue: 'root.default',
    allocatedMB: number === '0006' ? -1 : 2048,
    runningContainers: 2,
  }));
  const uses = sampleApplications(running, core.nodes.readings(core.now()), []);
  const applications = new ApplicationStore(core.database);
  const later = core.now() + 2 * HOUR * 1000;
  for (const timeMs of [core.now(), core.now(), later]) applications.add(uses, timeMs);
  save(core, { id: 'job_1_0003' });
  save(core, { id: 'dag_1_10001_2', engine: 'tez', imported: true });

  // Three samples of 10 s. Only the first application has an agent for each of its containers.
  const { total, mostUnused } = (await get('report')).otherApplications;
  expect(mostUnused.map(({ name }: { name: string }) => name)).toEqual(
    ['0001', '0002', '1000'].map((number) => `application_1_${number} stream`),
  );
  expect(total.reservedGbHours * HOUR).toBeCloseTo(3 * 2 * 30);
  expect(total.measuredGbHours * HOUR).toBeCloseTo(2 * 30);
  expect(total.usedGbHours * HOUR).toBeCloseTo(0.5 * 30);
  expect((await get(`report?sinceMs=${later}`)).otherApplications.total.usedGbHours * HOUR).toBeCloseTo(0.5 * 10);
  expect((await get('report?user=etl')).otherApplications.total.count).toBe(0);
  applications.prune(0, later);
  expect((await get('report')).otherApplications.total.usedGbHours * HOUR).toBeCloseTo(0.5 * 10);
});

test('a Tez session is sampled between its queries, with the containers that they left', async () => {
  const { core, get } = await serveHttp();
  const containers = [{ containerId: 'container_1_0001_01_000002', rssMb: [512] }];
  const batch = StreamSamplesRequest.create({ node: 'a:1', sequence: 1, nextSummaryMs: 1000, containers });
  core.nodes.add(batch, core.now())![0]!.handOver('dag_1_0001_1', 'attempt_1_0001_1_00_000001_0');
  save(core, { id: 'dag_1_0001_1', engine: 'tez' });
  const session = { id: 'application_1_0001', name: 'HIVE', applicationType: 'TEZ', user: 'hive', queue: 'default' };
  const running = [{ ...session, allocatedMB: 2048, runningContainers: 1 }];
  for (const jobIds of [['dag_1_0001_1'], []]) {
    const uses = sampleApplications(running, core.nodes.readings(core.now()), jobIds);
    new ApplicationStore(core.database).add(uses, core.now());
  }
  // One sample of 10 s.
  expect((await get('report')).otherApplications.types).toMatchObject([
    { name: 'TEZ', reservedGbHours: expect.closeTo(20 / HOUR, 6), usedGbHours: expect.closeTo(5 / HOUR, 6) },
  ]);
});

test('totals by name stay bounded, and keep those that waste most', () => {
  const groups = new Groups(10);
  for (let index = 0; index < 1000; index++) {
    groups.add({ count: 1, unusedGbHours: 1 }, `once ${index}`);
    if (index % 100 === 0) groups.add({ count: 1, unusedGbHours: 2 }, 'nightly');
  }
  expect(groups.ranked({}).length).toBeLessThanOrEqual(10);
  expect(groups.ranked({})[0]).toMatchObject({ name: 'nightly', count: 10 });
});
