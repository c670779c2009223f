// Cases built after public reports of MapReduce jobs in trouble. The fifteenth is in server/server.test.ts.
import { expect, it } from 'vitest';
import type { TaskType } from '../../../shared/mapreduce/ids.js';
import { diagnose, diagnoseError } from './diagnose.js';
import { attempts, jobOf, MB } from './history.fixture.js';

const STOPPED = 'Container killed on request. Exit code is 143\nContainer exited with a non-zero exit code 143';
const TASK_JVM = 'java -Dtoken=hunter2 org.apache.hadoop.mapred.YarnChild 192.0.2.1 4000 attempt_1_0001_m_000000_0 2';

function killNotice(kind: string, physical: string, virtual: string, child = '') {
  return `Container [pid=10,containerID=container_1_0001_01_000002] is running beyond ${kind} memory limits. Current usage: ${physical} physical memory used; ${virtual} virtual memory used. Killing container.
Dump of the process-tree for container_1_0001_01_000002 :
\t|- PID PPID PGRPID SESSID CMD_NAME USER_MODE_TIME(MILLIS) SYSTEM_TIME(MILLIS) VMEM_USAGE(BYTES) RSSMEM_USAGE(PAGES) FULL_CMD_LINE
${child}\n${STOPPED}`;
}

function firstFinding(type: TaskType, error: string, configuration: Record<string, string | number> = {}) {
  const others = type === 'map' ? attempts('reduce', 1, { state: 'KILLED', seconds: 0 }) : attempts('map', 1);
  const settings = { 'yarn.scheduler.minimum-allocation-mb': 1024, ...configuration };
  return diagnose(jobOf([...attempts(type, 1, { error }), ...others], settings))[0];
}

const sized = (type: TaskType, containerMb: number, heapMb: number) => ({
  [`mapreduce.${type}.memory.mb`]: String(containerMb),
  [`mapreduce.${type}.java.opts`]: `-Xmx${heapMb}m`,
});
const SHUFFLE_BUFFER = 'mapreduce.reduce.shuffle.input.buffer.percent';
const SORT_BUFFER = 'mapreduce.task.io.sort.mb';

it('1: a heap as large as its container gets room beside it', () => {
  const notice = killNotice('physical', '1.0 GB of 1 GB', '2.0 GB of 2.1 GB');
  expect(firstFinding('map', notice, sized('map', 1024, 1024))).toMatchObject({
    rule: 'failure-off-heap',
    severity: 'error',
    settings: sized('map', 2048, 1024),
  });
});

it('a heap as large as the largest container is lowered', () => {
  const notice = killNotice('physical', '8.0 GB of 8 GB', '9.0 GB of 16.8 GB');
  expect(firstFinding('map', notice, sized('map', 8192, 8192))?.settings).toEqual(sized('map', 8192, 6553));
});

it('a job whose configuration is missing is advised no larger a container', () => {
  const notice = killNotice('physical', '300 MB of 256 MB', '1.0 GB of 2.1 GB');
  const known = firstFinding('map', notice, { ...sized('map', 256, 128), 'yarn.scheduler.minimum-allocation-mb': 128 });
  expect(known?.settings).toEqual(sized('map', 512, 128));
  const [unknown] = diagnose({ ...jobOf(attempts('map', 1, { error: notice })), configuration: {} });
  expect(unknown?.settings).toEqual({ 'mapreduce.map.memory.mb': '512' });
});

it("2: a codec's native buffers get room outside the heap", () => {
  const notice = killNotice('physical', '4.0 GB of 4 GB', '5.9 GB of 20 GB');
  expect(firstFinding('map', notice, sized('map', 4096, 3277))?.settings).toEqual(sized('map', 8192, 3277));
});

it("3: a streaming task's child process is named, and no command line is kept", () => {
  const tree = `\t|- 11 10 10 10 (java) 900 40 2600000000 60000 ${TASK_JVM}\n\t|- 12 11 10 10 (java) 900 40 4080000000 230400 java -jar tool.jar`;
  const finding = firstFinding('map', killNotice('physical', '1.1 GB of 1 GB', '6.2 GB of 21 GB', tree));
  expect(finding).toMatchObject({
    advice: expect.stringContaining('task started held 900 MB'),
    settings: sized('map', 2048, 820),
  });
  expect(JSON.stringify(finding)).not.toContain('hunter2');
});

it('4: a kill for virtual memory is not taken for a lack of memory', () => {
  expect(firstFinding('map', killNotice('virtual', '400 MB of 1 GB', '5.8 GB of 2.1 GB'))).toMatchObject({
    rule: 'failure-virtual',
    // 5.8 GB x 1.25 / 2.1 is about 3.5 GB.
    settings: sized('map', 4096, 820),
    clusterSettings: { 'yarn.nodemanager.vmem-check-enabled': 'false' },
  });
});

it('5: a killed ApplicationMaster is sized, and not the tasks', () => {
  const notice = killNotice('physical', '1.1 GB of 1 GB', '2.0 GB of 2.1 GB');
  const [finding] = diagnoseError(
    `Application application_1_0001 failed 2 times due to AM Container for appattempt_1_0001_000002 exited with  exitCode: -104\nDiagnostics: ${notice}`,
  );
  expect(finding).toMatchObject({ rule: 'failure-off-heap', message: expect.stringContaining('ApplicationMaster') });
  expect(finding?.settings).toEqual({ 'yarn.app.mapreduce.am.resource.mb': '2048' });
});

it('an ApplicationMaster that was killed in a small container is not given a heap', () => {
  const notice = killNotice('physical', '558.5 MB of 256 MB', '2.0 GB of 537.6 MB');
  const [finding] = diagnoseError(
    `Application application_1_0001 failed 1 times due to AM Container for appattempt_1_0001_000001 exited with  exitCode: -104\nDiagnostics: ${notice}`,
  );
  // 559 x 1.15.
  expect(finding?.settings).toEqual({ 'yarn.app.mapreduce.am.resource.mb': '643' });
});

it('6: a reducer that outgrew its container gets a larger one', () => {
  const notice = killNotice('physical', '2.1 GB of 2 GB', '3.9 GB of 4.2 GB');
  expect(firstFinding('reduce', notice, sized('reduce', 2048, 1638))?.settings).toEqual(sized('reduce', 4096, 1638));
});

it("7: heap exhausted in the shuffle, in the first MapReduce's words, leaves headroom", () => {
  const error =
    'Error: java.lang.OutOfMemoryError: Java heap space\n\tat org.apache.hadoop.mapred.ReduceTask$ReduceCopier$MapOutputCopier.shuffleInMemory(ReduceTask.java:1)';
  expect(firstFinding('reduce', error, sized('reduce', 2048, 1024))).toMatchObject({
    rule: 'failure-shuffle',
    settings: { [SHUFFLE_BUFFER]: '0.35' },
  });
});

it('8: a fetcher out of heap gets lower shares, not more memory', () => {
  const error =
    'Error: org.apache.hadoop.mapreduce.task.reduce.Shuffle$ShuffleError: error in shuffle in fetcher#7\nCaused by: java.lang.OutOfMemoryError: Java heap space';
  expect(
    firstFinding('reduce', error, { [SHUFFLE_BUFFER]: 0.9, 'mapreduce.reduce.shuffle.parallelcopies': 10 })?.settings,
  ).toEqual({
    [SHUFFLE_BUFFER]: '0.45',
    'mapreduce.reduce.shuffle.memory.limit.percent': '0.15',
  });
});

it('9: a sort buffer of 2048 MB is capped', () => {
  const error = `Error: java.io.IOException: Invalid "${SORT_BUFFER}": 2048`;
  expect(firstFinding('map', error, { ...sized('map', 8192, 6553), [SORT_BUFFER]: 2048 })?.settings).toEqual({
    [SORT_BUFFER]: '2047',
  });
});

it('10: a sort buffer that does not fit beside a profiler gets more heap, with or without a stack trace', () => {
  const stack = '\n\tat org.apache.hadoop.mapred.MapTask$MapOutputBuffer.init(MapTask.java:1)';
  for (const error of ['Error: Java heap space', `java.lang.OutOfMemoryError: Java heap space${stack}`]) {
    expect(firstFinding('map', error, sized('map', 1024, 200))).toMatchObject({
      rule: 'failure-sort-buffer',
      settings: sized('map', 2048, 400),
    });
  }
});

it("11: a request above the scheduler's maximum is brought within it", () => {
  const [finding] = diagnoseError(
    'org.apache.hadoop.yarn.exceptions.InvalidResourceRequestException: Invalid resource request, requested memory < 0, or requested memory > max configured, requestedMemory=1536, maxMemory=1024',
  );
  expect(finding).toMatchObject({
    rule: 'failure-request-too-large',
    // The error does not show the options that a whole value would replace.
    advice: expect.stringMatching(/am.resource.mb=1024, and \S+command-opts to the job's own .* -Xmx819m\.$/),
    settings: {},
  });
});

it("12: a cluster's oversized defaults are sized for the job", () => {
  const counters = { PEAK_PHYSICAL_BYTES: 1100 * MB };
  const all = [...attempts('map', 40, { counters }), ...attempts('reduce', 10, { counters })];
  expect(diagnose(jobOf(all, { ...sized('map', 6144, 5222), ...sized('reduce', 8192, 6962) }))).toMatchObject([
    { rule: 'oversized-containers', settings: sized('map', 2048, 1638), saving: { gbSeconds: 40 * 120 * 4 } },
    { rule: 'oversized-containers', settings: sized('reduce', 2048, 1638), saving: { gbSeconds: 10 * 120 * 6 } },
  ]);
});

it('13: two reducers with all the work are skew, which more reducers will not help', () => {
  const reducers = attempts('reduce', 24, (index) =>
    index < 2
      ? { seconds: 1800, counters: { REDUCE_SHUFFLE_BYTES: 9000 * MB } }
      : { seconds: 5, counters: { REDUCE_SHUFFLE_BYTES: 48 } },
  );
  expect(diagnose(jobOf([...attempts('map', 8), ...reducers]))).toMatchObject([
    {
      rule: 'data-skew',
      message: '2 of 24 reducers got 100% of the data.',
      advice: expect.stringContaining('More reducers will not help'),
    },
  ]);
});

it('14: exit code 143 after a time-out is not about memory', () => {
  const finding = firstFinding('map', `AttemptID:attempt_1_0001_m_000000_0 Timed out after 600 secs\n${STOPPED}`);
  expect(finding?.rule).toBe('failure-timeout');
  expect(finding?.settings).toEqual({ 'mapreduce.task.timeout': '1800000' });
});
