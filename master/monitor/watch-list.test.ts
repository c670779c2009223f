import { expect, test } from 'vitest';
import { MOST_WATCHED_NODES, WatchList } from './watch-list.js';

test('every node of a small cluster is watched, unless that is switched off', () => {
  const watches = (size: number, smallClusterNodes?: number) => new WatchList({ size }, smallClusterNodes).has('a', 0);
  expect([watches(50), watches(51), watches(51, 100), watches(0, 0)]).toEqual([true, false, true, false]);
});

test('a watch lapses 15 s after it was last asked for', () => {
  const list = new WatchList({ size: 1000 });
  list.watch(['a', 'b'], 0);
  list.watch(['b'], 10_000);
  const watchedAt = (nowMs: number) => ['a', 'b', 'c'].filter((node) => list.has(node, nowMs));
  expect([14_999, 15_000, 25_000].map(watchedAt)).toEqual([['a', 'b'], ['b'], []]);
});

test('a full list keeps the first of those asked for, and gives up the last of them first', () => {
  const list = new WatchList({ size: 1000 });
  const nodes = Array.from({ length: 1000 }, (_, nth) => `node-${nth}`);
  const watched = () => nodes.filter((node) => list.has(node, 0));
  list.watch(['node-0', ...nodes], 0);
  expect(watched()).toEqual(nodes.slice(0, MOST_WATCHED_NODES));
  list.watch(['node-999'], 0);
  expect(watched()).toEqual([...nodes.slice(0, MOST_WATCHED_NODES - 1), 'node-999']);
});
