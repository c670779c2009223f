import { expect, test } from 'vitest';
import type { Situation } from '../domain/situation.js';
import { MAP_STAGE, REDUCE_STAGE } from '../engines/mapreduce/job.fixture.js';
import { HotSpots } from './hot-spots.js';

const node = (host: string, containerCores: number, busyCores = containerCores) => ({
  node: `${host}:1`,
  host,
  machine: host,
  cores: 4,
  containerCores,
  cpuBusyShare: busyCores / 4,
});

/** The hosts avoided at each of these seconds. */
function avoidedAt(seconds: number[], nodes: object[], running: object[] = []) {
  const hotSpots = new HotSpots(() => undefined);
  const progress = [
    { stage: MAP_STAGE, waiting: 5, running, ended: [] },
    { stage: REDUCE_STAGE, running: [], ended: [] },
  ];
  return seconds.map((second) =>
    hotSpots.hostsToAvoid({ nowMs: second * 1000, nodes, progress } as unknown as Situation, true),
  );
}

const onCoolNode = [{ node: 'b:1', cpuCores: 1 }];

test.each([
  ['other jobs', node('a', 4)],
  ['work outside YARN', node('a', 0, 4)],
])('a node that %s keep full is avoided once it has stayed so', (_, hot) => {
  expect(avoidedAt([0, 2, 6], [hot, node('b', 1)], onCoolNode)).toEqual([[], [], ['a']]);
});

test("a node that the job's own tasks fill is not", () => {
  expect(avoidedAt([0, 6], [node('a', 4), node('b', 0)], [{ node: 'a:1', cpuCores: 3.5 }])).toEqual([[], []]);
});

test('nothing is avoided when every node is as busy', () => {
  expect(avoidedAt([0, 6], [node('a', 4), node('b', 4)])).toEqual([[], []]);
});

test('a job that gets nothing elsewhere is let back on', () => {
  expect(avoidedAt([0, 4, 6, 8, 12, 20], [node('a', 4), node('b', 0)])).toEqual([[], [], ['a'], ['a'], [], []]);
});
