import { expect, test } from 'vitest';
import { ON_HADOOP_2 } from '../../domain/forecast.js';
import { USUAL_IDLE_MS } from '../../domain/held-times.js';
import { attempts, type AttemptSketch, jobOf, MB } from '../history/history.fixture.js';
import { profileOf } from '../history/run-profile.js';
import { type ClusterFacts, forecastFromHistory } from './history-forecast.js';

const FAIR = { 'yarn.resourcemanager.scheduler.class': 'FairScheduler' };
const FAIR_STEP = 'yarn.scheduler.increment-allocation-mb';
const LAX = { 'yarn.nodemanager.pmem-check-enabled': 'false', 'yarn.nodemanager.vmem-check-enabled': 'false' };
const KILLS = { 'yarn.nodemanager.vmem-check-enabled': 'false' };

const TASKS_ONLY = { 'mronline.resize-master': 'false' };

const heldFor = (seconds: number) => ({ seconds: seconds - USUAL_IDLE_MS / 1000 });

/** Two waves of two maps of 700 MB, in containers of 4 GB. The first runs for 120 s, and the second is held for 121. */
function forecast(properties: Record<string, string | number>, facts?: ClusterFacts, sketch: AttemptSketch = {}) {
  const maps = attempts('map', 4, (index) => ({ ...(index >= 2 && { at: 120, ...heldFor(121) }), ...sketch }));
  return forecastFromHistory(
    profileOf(jobOf(maps, { 'mapreduce.map.memory.mb': 4096, ...TASKS_ONLY, ...properties })),
    facts,
  );
}

// 700 MB x 1.1 / 0.92 is 837 MB: 1024 at the stock step, and 896 at a fine one. The first wave shrinks to that after 5 s.
// The second holds 256 MB less, and so fits in 640.
const SHRUNK_SECONDS = 2 * 115 + 2 * 121;

test('containers shrink to the step above the largest peak, and a finer step adds to that', () => {
  expect(forecast(LAX)).toEqual({
    gbSeconds: 3 * SHRUNK_SECONDS,
    possibleGbSeconds: 0,
    finerStepGbSeconds: (230 + 3 * 242) / 8,
  });
});

test('a container of one step saves nothing', () => {
  expect(forecast({ ...LAX, 'mapreduce.map.memory.mb': 1024 })).toMatchObject({
    gbSeconds: 0,
    finerStepGbSeconds: (3 * 242) / 8,
    keptBecause: expect.stringContaining('steps of 1024 MB'),
  });
});

test('under the Fair Scheduler the first wave keeps its size', () => {
  expect(forecast({ ...LAX, ...FAIR }).gbSeconds).toBe(3 * 242);
  expect(forecast({ ...LAX, ...FAIR }, {}, { at: 0 }).keptBecause).toContain('all start at once');
});

test('where YARN kills for memory, unread code makes a saving possible and no more', () => {
  expect(forecast(KILLS)).toMatchObject({ gbSeconds: 0, possibleGbSeconds: 3 * SHRUNK_SECONDS });
  expect(forecast({ ...KILLS, 'mronline.repeatable': 'true' }).gbSeconds).toBe(3 * SHRUNK_SECONDS);
  // No less than half of its own size.
  expect(forecast({ ...KILLS, ...FAIR, 'mronline.repeatable': 'true' })).toMatchObject({
    gbSeconds: 0,
    possibleGbSeconds: 2 * 242,
  });
});

test.each([
  [{ 'mapred.mapper.class': 'org.apache.hadoop.streaming.PipeMapper' }, 'streaming command'],
  [{ 'sqoop.mapreduce.export.table.class': 'orders', 'mronline.repeatable': 'true' }, 'Sqoop export'],
  [{ 'mapreduce.map.maxattempts': 1 }, 'maxattempts is 1'],
  [{ 'mapreduce.map.resource.memory-mb': 4096 }, 'mapreduce.*.resource'],
  [{ 'mronline.pin': 'mapreduce.map.memory.mb' }, 'pinned'],
])('a job with %o is not resized there', (properties, reason) => {
  expect(forecast({ ...KILLS, ...properties })).toEqual({
    gbSeconds: 0,
    possibleGbSeconds: 0,
    finerStepGbSeconds: 0,
    keptBecause: expect.stringContaining(reason),
  });
});

test("the release, and the ResourceManager's settings, outrank a job's copy of the site files", () => {
  const counters = { PEAK_VIRTUAL_BYTES: 8000 * MB };
  expect(forecast({}, {}, { counters }).keptBecause).toContain('virtual memory');
  expect(forecast({}, { hadoopVersion: '3.4.2' }, { counters }).gbSeconds).toBe(3 * SHRUNK_SECONDS);
  const properties = { ...LAX, 'yarn.scheduler.minimum-allocation-mb': '2048' };
  expect(forecast({}, { properties }, { counters }).gbSeconds).toBe(2 * SHRUNK_SECONDS);
});

test('a task that outlived the virtual limit shows that it is not checked', () => {
  const counters = { PEAK_VIRTUAL_BYTES: 9000 * MB };
  expect(forecast({}, {}, { counters })).toMatchObject({ gbSeconds: 0, possibleGbSeconds: 3 * SHRUNK_SECONDS });
  const strict = { 'yarn.nodemanager.resource.memory.enforced': 'true' };
  expect(forecast(strict, {}, { counters }).gbSeconds).toBe(3 * SHRUNK_SECONDS);
});

test('nothing is forecast for a job that failed, or whose memory is unknown', () => {
  expect(forecast(LAX, {}, { error: 'Error: Java heap space' }).keptBecause).toContain('did not succeed');
  expect(forecast(LAX, {}, { counters: { PEAK_PHYSICAL_BYTES: 0 } }).keptBecause).toContain('not recorded');
});

test("a task's garbage is taken off its peak, up to a limit, unless it may have filled its heap", () => {
  const fine = { ...LAX, ...FAIR, 'yarn.scheduler.minimum-allocation-mb': 128, [FAIR_STEP]: 128 };
  const laterMb = (peakMb: number, properties = {}) => {
    const counters = { PEAK_PHYSICAL_BYTES: peakMb * MB, MAP_OUTPUT_BYTES: 500 * MB };
    return 4096 - (1024 * forecast({ ...fine, ...properties }, {}, { counters }).gbSeconds) / 242;
  };
  // With no reducers there is no sort buffer: 180 MB and a margin. Then (1000 x 1.1 - 256) / 0.92, and 1100 / 0.92.
  expect(laterMb(350)).toBe(256);
  expect(laterMb(1000)).toBe(1024);
  expect(laterMb(1000, { 'mapreduce.map.java.opts': '-Xmx1000m' })).toBe(1280);
  expect(laterMb(1000, { 'mapreduce.map.java.opts': '-XX:+UseG1GC' })).toBe(1280);
});

test('a reducer starts at a measured size, and only once the last map has', () => {
  const maps = attempts('map', 3, (index) => ({ at: 120 * index }));
  const reducer = attempts('reduce', 1, { at: 130, ...heldFor(271), counters: { REDUCE_SHUFFLE_BYTES: 600 * MB } });
  const saved = (containerMb: number) => {
    const sizes = { 'mapreduce.map.memory.mb': 1024, 'mapreduce.reduce.memory.mb': containerMb };
    return forecastFromHistory(profileOf(jobOf([...maps, ...reducer], { ...LAX, ...FAIR, ...sizes }))).gbSeconds;
  };
  // Its fetching takes 10 s, so it is due at 230 s: 100 s without its 4 GB, and then 171 s in 1 GB.
  expect(saved(4096)).toBe(4 * 100 + 3 * 171);
  expect(saved(1024)).toBe(0);
});

test('the ApplicationMaster counts where it is sure to shrink, and is possible where its JVM and committer decide', () => {
  const ofMaster = (properties: Record<string, string | number>) =>
    forecast({
      'mronline.resize-master': 'true',
      'yarn.app.mapreduce.am.resource.mb': 4096,
      'mronline.pin': 'mapreduce.map.memory.mb',
      ...properties,
    });
  // 3 GB for the job's four minutes.
  const saved: unknown = expect.closeTo(3 * 243, -1.5);
  const keptBecause: unknown = expect.stringContaining('pinned');
  expect(ofMaster(LAX)).toMatchObject({ gbSeconds: saved, possibleGbSeconds: 0, keptBecause });
  expect(ofMaster(KILLS)).toMatchObject({ gbSeconds: 0, possibleGbSeconds: saved });
  for (const properties of [{}, { ...LAX, ...FAIR }, { ...KILLS, 'mapreduce.map.maxattempts': 1 }])
    expect(ofMaster(properties)).toMatchObject({ gbSeconds: 0, possibleGbSeconds: 0 });
});

test('a job of Hadoop 2 would save nothing until the cluster is upgraded', () => {
  const counters = { PEAK_PHYSICAL_BYTES: 0, PHYSICAL_MEMORY_BYTES: 700 * MB };
  const leftAlone = { gbSeconds: 0, possibleGbSeconds: 3 * SHRUNK_SECONDS, keptBecause: ON_HADOOP_2 };
  expect(forecast(LAX, {}, { counters })).toMatchObject(leftAlone);
  expect(forecast(LAX, { hadoopVersion: '2.10.2' })).toMatchObject(leftAlone);
  expect(forecast(LAX, { hadoopVersion: '3.4.2' }, { counters }).gbSeconds).toBe(3 * SHRUNK_SECONDS);
});

test('a history that was cut short is not said to have failed', () => {
  const cut = jobOf(attempts('map', 1), LAX, { state: 'INCOMPLETE' });
  expect(forecastFromHistory(profileOf(cut)).keptBecause).toBe('its record stops before its end');
});
