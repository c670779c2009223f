import { describe, expect, it } from 'vitest';
import { Tool } from '../../shared/generated/mronline/v1/evidence.js';
import { PLAIN_EVIDENCE } from '../engines/mapreduce/cautions.fixture.js';
import { restarted } from './core.fixture.js';
import { simulate } from './simulated-job.fixture.js';

const OWN_MB = 6144;
const PLAIN = { attempt: 1, givesMemoryBack: true, sizedAsResource: false, commitsToHdfs: true };
const ENFORCED = {
  'yarn.nodemanager.resource.memory.enforced': 'false',
  'yarn.nodemanager.vmem-check-enabled': 'false',
};
const FAIR = {
  'yarn.resourcemanager.scheduler.class': 'org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler',
};
const TIMELINE = { 'yarn.timeline-service.enabled': 'true', 'yarn.timeline-service.version': '1.5f' };
const logPolicy = (name) => ({
  'yarn.nodemanager.log-aggregation.policy.class': `org.apache.hadoop.yarn.server.nodemanager.containermanager.logaggregation.${name}LogAggregationPolicy`,
});

function jobWith({ traits = {}, properties = {}, description = {}, ...spec } = {}) {
  return simulate({
    ...spec,
    properties,
    description: {
      applicationMasterMb: OWN_MB,
      maximumContainerMb: 12_288,
      applicationMaster: { ...PLAIN, ...traits },
      ...description,
    },
  });
}

function started(given) {
  const job = jobWith(given);
  const { decisions } = job.run(
    ({ launched, clock }) => launched.length > 0 && clock.nowMs > launched[0].report.startMs,
  );
  return { job, told: decisions.findLast(({ rule }) => rule === 'application-master')?.message };
}

function committedBy(name) {
  const output = { ...PLAIN_EVIDENCE.reduces.output, committerClasses: [name] };
  return { evidence: { ...PLAIN_EVIDENCE, reduces: { ...PLAIN_EVIDENCE.reduces, output } } };
}

const DOUBTS = {
  'G1 collector': { traits: { givesMemoryBack: false } },
  'other than HDFS': { traits: { commitsToHdfs: false } },
  ParquetOutputCommitter: { description: committedBy('org.apache.parquet.hadoop.ParquetOutputCommitter') },
  "Pig's storers": { description: { evidence: { ...PLAIN_EVIDENCE, tool: Tool.TOOL_PIG } } },
  'could not be found out': { description: { evidence: undefined } },
  'must not run twice': { properties: { 'mapreduce.map.maxattempts': '1' } },
  'mapreduce.am.max-attempts is 1': { properties: { 'mapreduce.am.max-attempts': '1' } },
  speculator: { properties: { 'yarn.app.mapreduce.am.job.speculator.class': 'com.example.Guess' } },
};

describe("the ApplicationMaster's container", () => {
  it.each([{}, ENFORCED, TIMELINE, logPolicy('AllContainer')])(
    'shrinks with no flag, and the decision gives the size that it has',
    (properties) => {
      const { job, told } = started({ properties });
      expect(job.policy.applicationMaster).toMatchObject({ containerMb: 512, ownMb: OWN_MB, collects: true });
      expect(job.policy.applicationMaster.enforced).toBe(properties === ENFORCED);
      expect(told).toContain("has 512 MB in place of the job's 6144 MB");
    },
  );

  it.each(Object.entries(DOUBTS))('shrinks only where YARN cannot kill it, given a doubt: %s', (words, doubt) => {
    expect(started(doubt).job.returned.mb).toBe(OWN_MB - 512);
    const { job, told } = started({ ...doubt, properties: { ...ENFORCED, ...doubt.properties } });
    expect(job.policy.applicationMaster).toBeUndefined();
    expect(told).toContain(words);
  });

  it.each(['yarn.resourcemanager.am.max-attempts', 'yarn.resourcemanager.am.global.max-attempts'])(
    'keeps its size where YARN could kill it, if only the ResourceManager knows that %s is 1',
    (key) => {
      const job = jobWith({ properties: ENFORCED });
      job.core = restarted(job.core, { clusterProperties: () => ({ ...ENFORCED, [key]: '1' }) });
      const { decisions } = job.run();
      expect(job.returned.mbMs).toBe(0);
      expect(decisions.findLast(({ rule }) => rule === 'application-master')?.message).toContain(`${key} is 1`);
    },
  );

  it.each([
    ['virtual memory', { properties: { 'yarn.nodemanager.resource.memory.enforced': 'false' } }],
    ['cgroup', { properties: { 'yarn.nodemanager.resource.memory.enabled': 'true' } }],
    ['has died', { traits: { attempt: 2 } }],
    ['resource types', { traits: { sizedAsResource: true } }],
    ['its log', { description: { nodeProperties: logPolicy('AMOrFailedContainer') } }],
    ['its log', { properties: logPolicy('AMOnly') }],
    ['Timeline Service v2', { properties: { ...TIMELINE, 'yarn.timeline-service.version': '2.0f' } }],
    ['Timeline Service v2', { properties: { ...TIMELINE, 'yarn.timeline-service.versions': '1.5f, 2.0f' } }],
    ['AMRMProxy', { description: { nodeProperties: { 'yarn.nodemanager.amrmproxy.enabled': 'true' } } }],
    ['is final', { description: { finalKeys: ['yarn.app.mapreduce.am.resource.mb'] } }],
  ])('keeps its size, and says why: %s', (words, given) => {
    const { job, told } = started(given);
    expect(job.policy.applicationMaster).toBeUndefined();
    expect(told).toContain(words);
  });

  it.each([{ 'mronline.resize-master': 'false' }, { 'mronline.mode': 'observe' }, FAIR])(
    'is left alone under %j',
    (properties) => {
      expect(started({ properties }).job.policy.applicationMaster).toBeUndefined();
    },
  );

  describe('after --size-master', () => {
    function toldOf(askedMb, site) {
      const { decisions } = jobWith({
        traits: { givesMemoryBack: false },
        description: { applicationMasterMb: askedMb },
        properties: { ...site, 'mronline.run.sized-master': '768 for 4096' },
      }).run();
      return decisions.flatMap(({ rule, message }) => (rule.endsWith('application-master') ? message : []));
    }
    const STARTED = expect.stringContaining("started with 768 MB in place of the site's 4096 MB");

    it.each([ENFORCED, { ...FAIR, 'yarn.scheduler.increment-allocation-mb': '128' }])(
      "is not said to have the job's own size",
      (site) => {
        expect(toldOf(768, site)).toEqual([STARTED]);
      },
    );

    it('shrinks further where YARN cannot kill it', () => {
      expect(toldOf(768, {})).toEqual([
        STARTED,
        expect.stringContaining('512 MB in place of the 768 MB that it started'),
      ]);
    });

    it("has the job's own size if a script overrode the flag's", () => {
      expect(toldOf(2048, ENFORCED)).toEqual([expect.stringContaining("is to have the job's own 2048 MB")]);
    });
  });

  it('has room for the records of all its tasks from the start, however many counters they may have', () => {
    const sizeMb = (maps, counters = '120') =>
      started({ maps, properties: { 'mapreduce.job.counters.max': counters } }).job.policy.applicationMaster
        ?.containerMb;
    expect([sizeMb(10_000), sizeMb(10_000, '1000'), sizeMb(10_000, '10000')]).toEqual([1280, 3968, undefined]);
  });

  it('lets no more tasks run at once than untuned, where they reach outside the cluster', () => {
    const job = jobWith({ nodeMb: 2048, cores: 16, description: { staysInCluster: false } });
    let most = 0;
    job.run(({ running }) => {
      most = Math.max(most, running.filter(({ type }) => type === 'map').length);
      return false;
    });
    expect([job.returned.mbMs > 0, most]).toEqual([true, 2]);
  });
});

describe("a job's cost", () => {
  const masterGbSeconds = ({ gbSeconds, taskGbSeconds }) => gbSeconds - taskGbSeconds;

  it('counts the ApplicationMaster at each size for as long as it had it, across a restart of the master', () => {
    const job = jobWith();
    job.run(({ launched }) => launched.length > 4);
    job.core = restarted(job.core);
    const record = job.run();
    expect(record.applicationMasterMb).toBe(512);
    expect(masterGbSeconds(record) + record.applicationMasterSavedGbSeconds).toBeCloseTo(
      (6 * record.durationMs) / 1000,
    );
    expect(record.applicationMasterSavedGbSeconds).toBeCloseTo(job.returned.mbMs / 1024 / 1000);
  });

  it('does not call the job unresized where only its tasks kept their size', () => {
    const properties = { 'mronline.pin': 'mapreduce.map.memory.mb,mapreduce.reduce.memory.mb' };
    expect(jobWith({ properties }).run().notResized).toMatch(/^This job's maps and reducers are not resized/);
  });

  it('is forecast for a watched job to fall by about what the tuned ApplicationMaster saves', () => {
    const forecastUnder = (properties) => jobWith({ properties: { 'mronline.mode': 'observe', ...properties } }).run();
    const [watched, without] = [forecastUnder({}), forecastUnder({ 'mronline.resize-master': 'false' })];
    const tuned = jobWith().run();
    const forecastPerMs = (watched.forecast.gbSeconds - without.forecast.gbSeconds) / watched.durationMs;
    expect(forecastPerMs / (tuned.applicationMasterSavedGbSeconds / tuned.durationMs)).toBeCloseTo(1, 0);
  });

  it('keeps what an ApplicationMaster saved before it died', () => {
    const first = jobWith();
    const { applicationMasterSavedGbSeconds } = first.run(({ launched }) => launched.length > 4);
    const second = first.withNewApplicationMaster();
    second.description.applicationMaster.attempt = 2;
    const record = second.run();
    expect(applicationMasterSavedGbSeconds).toBeGreaterThan(0);
    expect(record.applicationMasterSavedGbSeconds).toBeCloseTo(first.returned.mbMs / 1024 / 1000, -1);
    expect(record.applicationMasterMb).toBeUndefined();
  });
});
