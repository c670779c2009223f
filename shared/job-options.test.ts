import { describe, expect, it } from 'vitest';
import { readJobOptions } from './job-options.js';

describe('readJobOptions', () => {
  it('tunes conservatively when the job says nothing', () => {
    expect(readJobOptions({})).toEqual({
      mode: 'conservative',
      goal: 'balanced',
      repeatable: false,
      pinned: [],
      useKnowledge: true,
      prefixSort: true,
      resizeMaster: true,
      classArchive: true,
      problems: [],
    });
  });

  it('reads padded values in any letter case, and pins by old or current name', () => {
    const options = readJobOptions({
      'mronline.mode': '\n Aggressive ',
      'mronline.goal': 'TIME',
      'mronline.name': ' Nightly sort ',
      'mronline.repeatable': 'True',
      'mronline.pin': 'io.sort.mb, mapreduce.task.io.sort.mb,\n mronline.map.heap.mb,mronline.map.huge-pages,',
      'mronline.knowledge': 'false',
      'mronline.prefix-sort': 'False',
      'mronline.resize-master': 'false',
      'mronline.class-archive': 'false',
      'mronline.search': 'hill-climb',
      'mronline.cost': 'equation-1',
      'mronline.run.id': 'r1',
      'mronline.run.command': 'c0ffee',
    });
    expect(options).toEqual({
      mode: 'aggressive',
      goal: 'time',
      name: 'Nightly sort',
      repeatable: true,
      pinned: ['mapreduce.task.io.sort.mb', 'mronline.map.heap.mb'],
      useKnowledge: false,
      prefixSort: false,
      resizeMaster: false,
      classArchive: false,
      search: 'hill-climb',
      cost: 'equation-1',
      runId: 'r1',
      commandKey: 'c0ffee',
      problems: [],
    });
  });

  it.each([
    ['mronline.mode', 'agressive', { mode: 'observe' }],
    ['mronline.goal', 'speed', { goal: 'balanced' }],
    ['mronline.repeatable', 'yes', { repeatable: false }],
    ['mronline.knowledge', 'no', { useKnowledge: false }],
    ['mronline.search', 'best', { search: undefined }],
    ['mronline.pin', 'sort.mb', { pinned: [] }],
  ])('falls to the cautious side and says so when %s is %s', (key, value, expected) => {
    const options = readJobOptions({ [key]: value });
    expect(options).toMatchObject(expected);
    expect(options.problems).toEqual([expect.stringMatching(`^${key} .*"${value}"`)]);
  });
});
