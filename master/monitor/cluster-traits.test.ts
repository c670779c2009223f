import { expect, test } from 'vitest';
import { JobDescription } from '../../shared/generated/mronline/v1/hook.js';
import { clusterTraits } from './cluster-traits.js';

const job = JobDescription.create({ maximumContainerMb: 8192, maximumVcores: 4, hadoopVersion: '3.4.2' });

test('stock YARN has a 1024 MB step and kills nothing', () => {
  expect(clusterTraits({}, job)).toEqual({
    limits: { minimumMb: 1024, stepMb: 1024, maximumMb: 8192, maximumVcores: 4 },
    schedulesVcores: false,
    enforcesMemory: false,
    killsOneProcess: false,
    virtualRatio: undefined,
    growsContainers: true,
    nodeMb: 8192,
  });
});

test("the Fair Scheduler's step is its own key, not its minimum", () => {
  const fair = {
    'yarn.resourcemanager.scheduler.class': 'x.FairScheduler',
    'yarn.scheduler.minimum-allocation-mb': '128',
  };
  expect(clusterTraits(fair, job)).toMatchObject({ limits: { minimumMb: 128, stepMb: 1024 }, growsContainers: false });
  const withUnit = { ...fair, 'yarn.resource-types.memory-mb.increment-allocation': '2 Gi' };
  expect(clusterTraits(withUnit, job).limits.stepMb).toBe(2048);
});

test('with polling on, both memory checks are active by default', () => {
  expect(clusterTraits({ 'yarn.nodemanager.resource.memory.enforced': ' FALSE ' }, job)).toMatchObject({
    enforcesMemory: true,
    virtualRatio: 2.1,
  });
});

test.each([
  ['3.3.6', false],
  ['3.3.6-amzn-5', true],
  ['3.3.7', true],
  ['3.5.0', false],
  ['3.1.1.7.1.9.0-387', true],
  ['3.4.20', true],
  ['3.5.1', true],
])('Hadoop %s is taken to check memory by default: %s', (hadoopVersion, checks) => {
  expect(clusterTraits({}, { ...job, hadoopVersion }).enforcesMemory).toBe(checks);
});

test("a node's own site files count where they are stricter than the ResourceManager's", () => {
  const nodeProperties = { 'yarn.nodemanager.resource.memory.enabled': 'true' };
  expect(clusterTraits({}, { ...job, nodeProperties })).toMatchObject({ enforcesMemory: true, killsOneProcess: true });
});

test('no scheduler but the Capacity Scheduler is asked to resize', () => {
  expect(clusterTraits({ 'yarn.resourcemanager.scheduler.class': 'x.FifoScheduler' }, job).growsContainers).toBe(false);
});
