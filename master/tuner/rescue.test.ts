import { describe, expect, test, vi } from 'vitest';
import type { Field, TaskSettings } from '../../shared/catalogue.js';
import type { FailureCause } from '../../shared/failure.js';
import type { TaskType } from '../../shared/mapreduce/ids.js';
import type { Attempt } from '../domain/attempt.js';
import { progressOf } from '../domain/situation.js';
import { simulate } from '../loop/simulated-job.fixture.js';
import type { SimulatedTask } from '../loop/simulated-task.fixture.js';
import { rescueFor } from './rescue.js';

/** Runs a job whose tasks die, with these diagnostics, for as long as `dies` holds. */
function runDying(diagnostics: string, dies: (task: SimulatedTask) => boolean, spec: Parameters<typeof simulate>[0]) {
  const job = simulate({ ...spec, programHeapMb: (task) => (dies(task) ? 1e5 : 30) });
  const takeReport = job.core.jobs.report.bind(job.core.jobs);
  vi.spyOn(job.core.jobs, 'report').mockImplementation((request, ...rest) => {
    const attempts = request.attempts.map((report) => (report.diagnostics ? { ...report, diagnostics } : report));
    return takeReport({ ...request, attempts }, ...rest);
  });
  const detail = job.run();
  const settingsOf = (type: TaskType) => job.launched.filter((task) => task.type === type).map((task) => task.settings);
  return { ...detail, settingsOf, said: detail.decisions.find(({ rule }) => rule === 'rescue')?.message };
}

describe('a job', () => {
  test('whose reducer runs out of heap in the shuffle succeeds with half the buffer', () => {
    const job = runDying(
      'Error: Shuffle$ShuffleError: error in shuffle in fetcher#1\nCaused by: java.lang.OutOfMemoryError: Java heap space',
      ({ type, settings }) => type === 'reduce' && settings.shuffleBufferPercent !== 0.35,
      { maps: 1, reduces: 1 },
    );
    expect(job).toMatchObject({ state: 'SUCCEEDED', said: expect.stringMatching(/shuffle.*smaller shuffle buffer/) });
    expect(job.settingsOf('reduce').slice(-2)).toMatchObject([
      { containerMb: 1024, shuffleBufferPercent: 0.7, singleFetchPercent: 0.25 },
      { containerMb: 1024, shuffleBufferPercent: 0.35, singleFetchPercent: 0.15 },
    ]);
  });

  test('whose map is killed for virtual memory succeeds in a larger container with the same heap', () => {
    const job = runDying(
      "Container is running 700000000B beyond the 'VIRTUAL' memory limit. Killing container.",
      ({ settings }) => settings.heapMb + 2000 > settings.containerMb * 2.1,
      { maps: 1, reduces: 0, properties: { 'yarn.nodemanager.resource.memory.enforced': 'false' } },
    );
    expect(job).toMatchObject({ state: 'SUCCEEDED', said: expect.stringContaining('virtual memory') });
    expect(job.settingsOf('map').map(({ heapMb }) => heapMb)).toEqual([820, 820]);
  });
});

interface Death extends Partial<Attempt> {
  cause: FailureCause;
  type?: TaskType;
  own?: Partial<TaskSettings>;
  fixed?: Field[];
}

/** On a cluster with a step of 128 MB and containers of up to 4096. The job's own are 1024 MB, with a heap of 820. */
function retryAfter({ own: given, fixed = [], type = 'map', ...death }: Death) {
  const job = simulate({ nodeMb: 16_384, properties: { 'yarn.nodemanager.resource.memory.enforced': 'false' } });
  job.run(({ launched }) => launched.length > 0);
  job.step();
  const { situation } = job.core.jobs.find(job.spec.id)!;
  const { stage } = progressOf(situation, { id: type });
  const own = { ...stage.own, ...given };
  const died: Attempt = {
    ...situation.progress[0]!.running[0]!,
    stage: { ...stage, own, fixed: new Set(fixed) },
    state: 'failed',
    settings: own,
    peakRssMb: 0,
    ...death,
  };
  return rescueFor(situation, died, job.core.rescueLimits, () => {})?.settings;
}

test.each<[string, Death, Partial<TaskSettings>]>([
  // 1.25 * 5000 / 2.1 is 2976.
  ['the address space that was seen', { cause: 'virtual', peakVirtualMb: 5000 }, { containerMb: 3072, heapMb: 820 }],
  ['half as much again where none was seen', { cause: 'virtual', peakVirtualMb: 0 }, { containerMb: 1536 }],
  ['twice a container that was full', { cause: 'off-heap', peakRssMb: 1030 }, { containerMb: 2048, heapMb: 820 }],
  ['a container for a heap far above its own', { cause: 'off-heap', own: { heapMb: 2048 } }, { containerMb: 2560 }],
  [
    'more direct buffers where the container had room',
    { cause: 'off-heap', own: { heapMb: 256 }, peakRssMb: 450 },
    { containerMb: 1536, heapMb: 512 },
  ],
  // (800 + 24) * 1.75.
  ['a heap that holds the sort buffer', { cause: 'sort-buffer', own: { heapMb: 200, sortMb: 800 } }, { heapMb: 1442 }],
  [
    'more heap inside a container that is already the largest',
    { cause: 'heap', own: { containerMb: 4096, heapMb: 200 }, peakRssMb: 400 },
    { containerMb: 4096, heapMb: 400 },
  ],
  [
    // 1024 / 1.05, less a fifth of 1024.
    'only the heap that fits in a pinned container',
    { cause: 'heap', own: { heapMb: 500 }, fixed: ['containerMb'] },
    { containerMb: 1024, heapMb: 770 },
  ],
  [
    'more heap where the shuffle buffer is pinned',
    { cause: 'shuffle', type: 'reduce', fixed: ['shuffleBufferPercent'] },
    { heapMb: 1640, shuffleBufferPercent: 0.7 },
  ],
  [
    'more heap where the shuffle buffer is already tiny',
    { cause: 'shuffle', type: 'reduce', own: { shuffleBufferPercent: 0.02 } },
    { heapMb: 1640, shuffleBufferPercent: 0.02 },
  ],
])('a retry gets %s', (_, death, expected) => {
  expect(retryAfter(death)).toMatchObject(expected);
});

test.each<[string, Death]>([
  ['a heap that may not change', { cause: 'heap', fixed: ['heapMb'] }],
  ['a container that may not change', { cause: 'virtual', fixed: ['containerMb'] }],
  ['a sort buffer that Hadoop refuses', { cause: 'sort-buffer', own: { sortMb: 2048 } }],
  ["a bug of the job's own", { cause: 'user-code' }],
])('there is no rescue from %s', (_, death) => {
  expect(retryAfter(death)).toBeUndefined();
});

test('a rescued task keeps its size after a fault of its node, but not after one that the size may have caused', () => {
  const settings = retryAfter({ cause: 'heap' })!;
  const rescued = { settings, choice: { label: 'rescue', settings, forgivable: false } };
  expect(retryAfter({ ...rescued, cause: 'fetch' })).toEqual(settings);
  expect(retryAfter({ ...rescued, cause: 'jvm-flag' })).toBeUndefined();
});
