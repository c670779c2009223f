import { expect, test } from 'vitest';
import { StreamSamplesRequest } from '../../shared/generated/mronline/v1/telemetry.js';
import { NodeTable } from './node-table.js';

const tick = (sequence: number, cpuMs: number, rssMb: number) =>
  StreamSamplesRequest.create({
    node: 'a:1',
    sequence,
    timeMs: sequence * 1000,
    runnableThreads: 6,
    host: { cores: 2 },
    containers: [{ containerId: 'c', cpuMs, rssBytes: rssMb * 2 ** 20 }],
  });

test('samples become rates and peaks; repeated and late ones are dropped', () => {
  const nodes = new NodeTable();
  for (const sample of [tick(1, 0, 100), tick(3, 1000, 300), tick(3, 1000, 300), tick(2, 900, 999)])
    nodes.add(sample, 0);
  expect(nodes.usageOf('c')).toMatchObject({ cpuCores: 0.5, peakRssMb: 300, meanRssMb: 200, contention: 3 });
});

test('a quiet agent is shown as such, and left out of tuning', () => {
  const nodes = new NodeTable();
  nodes.add(tick(1, 0, 100), 0);
  nodes.sweep(4000);
  expect(nodes.nodeLoads).toHaveLength(1);
  nodes.sweep(6000);
  expect(nodes.nodeLoads).toEqual([]);
  expect([...nodes.readings(6000)]).toMatchObject([{ host: { node: 'a:1', quiet: true } }]);
});

test('samples follow their container when its place in the tick changes, and start afresh once it was forgotten', () => {
  const nodes = new NodeTable();
  const send = (second: number, ...containers: [string, number][]) => {
    const samples = containers.map(([containerId, rssMb]) => ({ containerId, rssBytes: rssMb * 2 ** 20 }));
    const timeMs = second * 1000;
    nodes.add(StreamSamplesRequest.create({ node: 'a:1', sequence: second, timeMs, containers: samples }), timeMs);
  };
  send(1, ['first', 900], ['second', 100]);
  send(2, ['second', 200]);
  expect(['first', 'second'].map((id) => nodes.usageOf(id)!.recentRssMb)).toEqual([[900], [100, 200]]);
  nodes.sweep(60_000);
  send(61, ['second', 300]);
  expect(['first', 'second'].map((id) => nodes.usageOf(id)?.recentRssMb)).toEqual([undefined, [300]]);
});
