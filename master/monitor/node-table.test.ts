import { expect, test } from 'vitest';
import { StreamSamplesRequest } from '../../shared/generated/mronline/v1/telemetry.js';
import { NodeTable } from './node-table.js';

const summary = (sequence: number, rssMb: number[], threadsPerCore = 1, nextSummaryMs = 1000) =>
  StreamSamplesRequest.create({
    node: 'a:1',
    sequence,
    nextSummaryMs,
    host: { cores: 2 },
    containers: [{ containerId: 'c', cpuCores: 0.5, rssMb, threadsPerCore }],
  });

test('summaries become peaks and means by sample; repeated and late ones are dropped', () => {
  const nodes = new NodeTable();
  const batches = [summary(1, [100], 6), summary(3, [300, 200, 200], 2), summary(3, [999]), summary(2, [999])];
  expect(batches.map((batch) => nodes.add(batch, 0) !== undefined)).toEqual([true, true, false, false]);
  // (6 + 3 × 2) / 4 threads for each core.
  expect(nodes.usageOf('c')).toMatchObject({ cpuCores: 0.5, peakRssMb: 300, meanRssMb: 200, contention: 3 });
});

test("an agent's batches count from 1 again after its restart, but not after a new connection", () => {
  const nodes = new NodeTable();
  const takesFirstBatch = (runId: string) => {
    nodes.greet(StreamSamplesRequest.create({ node: 'a:1', runId }), 0);
    return nodes.add(summary(1, [100]), 0) !== undefined;
  };
  expect(['first', 'first', 'second'].map(takesFirstBatch)).toEqual([true, false, true]);
});

test.each([1000, 5000])('an agent that is 4 s late with a summary due in %i ms is quiet, and left out', (dueMs) => {
  const nodes = new NodeTable();
  nodes.add(summary(1, [100], 1, dueMs), 0);
  nodes.sweep(dueMs + 4000);
  expect(nodes.nodeLoads).toHaveLength(1);
  nodes.sweep(dueMs + 4001);
  expect(nodes.nodeLoads).toEqual([]);
  expect([...nodes.readings(dueMs + 4001)]).toMatchObject([{ host: { node: 'a:1', quiet: true } }]);
});

test('samples follow their container when its place in the batch changes, and start afresh once it was forgotten', () => {
  const nodes = new NodeTable();
  const send = (second: number, ...sizes: [string, number][]) => {
    const containers = sizes.map(([containerId, rssMb]) => ({ containerId, rssMb: [rssMb] }));
    nodes.add(
      { ...summary(second, []), containers: StreamSamplesRequest.create({ containers }).containers },
      second * 1000,
    );
  };
  send(1, ['first', 900], ['second', 100]);
  send(2, ['second', 200]);
  expect(['first', 'second'].map((id) => nodes.usageOf(id)!.recentRssMb)).toEqual([[900], [100, 200]]);
  nodes.sweep(60_000);
  send(61, ['second', 300]);
  expect(['first', 'second'].map((id) => nodes.usageOf(id)?.recentRssMb)).toEqual([undefined, [300]]);
});
