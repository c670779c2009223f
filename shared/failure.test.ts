import { describe, expect, it } from 'vitest';
import { classifyFailure, memoryKillOf } from './failure.js';

const STOPPED = 'Container killed on request. Exit code is 143\nContainer exited with a non-zero exit code 143';
const KILL_2 = `Container [pid=7,containerID=container_1_0001_01_000002] is running beyond physical memory limits. Current usage: 2.1 GB of 2 GB physical memory used; 3.9 GB of 4.2 GB virtual memory used. Killing container.\n${STOPPED}`;
const KILL_3 = `Container [pid=7,containerID=container_1_0001_01_000002] is running 10485760B beyond the 'PHYSICAL' memory limit. Current usage: 1.0 GB of 1 GB physical memory used; 2.6 GB of 2.1 GB virtual memory used. Killing container.\n${STOPPED}`;
const VIRTUAL = `Container [pid=7] is running beyond virtual memory limits. Current usage: 310.5 MB of 1 GB physical memory used; 5.8 GB of 2.1 GB virtual memory used. Killing container.`;
const launchFailure = (code: number, tail = '') =>
  `Exception from container-launch.\nContainer id: container_1_0001_01_000002\nExit code: ${code}\n\nContainer exited with a non-zero exit code ${code}. Error file: prelaunch.err.\n${tail}`;
const SHUFFLE = 'Error: org.apache.hadoop.mapreduce.task.reduce.Shuffle$ShuffleError: error in shuffle in fetcher#2\n';
const HALTING = 'Halting due to Out Of Memory Error...\n';
const IN_HANDLER = 'Exception: java.lang.OutOfMemoryError thrown from the UncaughtExceptionHandler in thread "Timer"\n';
const NO_THREAD = 'java.lang.OutOfMemoryError: unable to create native thread: possibly out of memory\n';

describe('classifyFailure', () => {
  it.each([
    ['off-heap', KILL_2],
    ['off-heap', KILL_3],
    ['off-heap', 'Error: Cannot reserve 1048576 bytes of direct buffer memory (allocated: 9, limit: 9)'],
    ['virtual', VIRTUAL],
    ['heap', `Error: Java heap space\n${STOPPED}`],
    ['heap', launchFailure(3)],
    ['heap', launchFailure(3, 'Terminating due to java.lang.OutOfMemoryError: Java heap space')],
    ['heap', launchFailure(255, HALTING)],
    ['heap', launchFailure(255, IN_HANDLER)],
    ['heap', launchFailure(1, IN_HANDLER + HALTING)],
    ['off-heap', launchFailure(255, `java.lang.OutOfMemoryError: Metaspace\n${HALTING}`)],
    ['off-heap', launchFailure(255, `${HALTING}java.lang.OutOfMemoryError: Direct buffer memory`)],
    ['unknown', launchFailure(255, NO_THREAD + HALTING)],
    ['unknown', launchFailure(255, `${HALTING}java.lang.OutOfMemoryError: unable to create new native thread`)],
    ['unknown', launchFailure(255)],
    ['gc-overhead', launchFailure(87, IN_HANDLER)],
    ['gc-overhead', 'Error: GC overhead limit exceeded'],
    ['gc-overhead', launchFailure(87)],
    ['shuffle', `${SHUFFLE}Caused by: java.lang.OutOfMemoryError: Java heap space`],
    ['disk', `${SHUFFLE}Caused by: org.apache.hadoop.util.DiskChecker$DiskErrorException: Could not find any`],
    ['fetch', `${SHUFFLE}Caused by: java.io.IOException: Exceeded MAX_FAILED_UNIQUE_FETCHES; bailing-out.`],
    [
      'shuffle-setting',
      'Error: java.lang.RuntimeException: Invalid configuration: maxSingleShuffleLimit should be less than mergeThreshold',
    ],
    ['sort-buffer', 'Error: java.io.IOException: Invalid "mapreduce.task.io.sort.mb": 2048'],
    [
      'sort-buffer',
      'java.lang.OutOfMemoryError: Java heap space\n\tat org.apache.hadoop.mapred.MapTask$MapOutputBuffer.init(MapTask.java:1)',
    ],
    ['jvm-flag', launchFailure(1, "Unrecognized VM option 'UseParNewGC'")],
    ['timeout', `AttemptID:attempt_1_0001_m_000000_0 Timed out after 600 secs\n${STOPPED}`],
    ['preempted', 'Reducer preempted to make room for pending map attempts'],
    ['node-lost', 'Container released on a *lost* node'],
    ['request-too-large', 'The required MAP capability is more than the supported max container capability'],
    ['request-too-large', 'REDUCE capability required is more than the supported max container capability'],
    ['speculation', 'Speculation: attempt_1_0001_r_000077_0 succeeded first!'],
    ['user-code', 'Error: java.lang.RuntimeException: PipeMapRed.waitOutputThreads(): subprocess failed with code 3'],
    ['unknown', launchFailure(30)],
    ['unknown', launchFailure(137)],
    ['unknown', STOPPED],
    ['unknown', ''],
  ])('finds %s in case %#', (cause, diagnostics) => {
    expect(classifyFailure(diagnostics)).toBe(cause);
  });
});

describe('memoryKillOf', () => {
  it('reads the limit that was broken', () => {
    expect(memoryKillOf(KILL_2)).toEqual({ kind: 'physical', usedMb: 2150, limitMb: 2048 });
    expect(memoryKillOf(VIRTUAL)).toEqual({ kind: 'virtual', usedMb: 5939, limitMb: 2150 });
  });

  it('prefers the exact excess to the rounded usage', () => {
    expect(memoryKillOf(KILL_3)).toEqual({ kind: 'physical', usedMb: 1034, limitMb: 1024 });
  });

  it('has nothing to say of other failures', () => {
    expect(memoryKillOf('Error: Java heap space')).toBeUndefined();
  });
});
