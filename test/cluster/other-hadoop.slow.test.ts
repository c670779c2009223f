import { once } from 'node:events';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { json } from 'node:stream/consumers';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { fetchHadoop, findJavaHome } from '../../deploy/sandbox/downloads.js';
import { LIGHT_JVM_FLAGS } from '../../deploy/sandbox/shell.js';
import { defines } from '../../shared/defines.js';
import { TaskReport } from '../../shared/generated/mronline/v1/hook.js';
import { HOOK_JAR_FILE, TEST_JOBS_JAR } from '../../shared/package-files.js';
import { configuration } from './task-side.fixture.js';

const FACTOR = 'mapreduce.task.io.sort.factor';

/** Runs a task where Hadoop has another name for one field or method, checks its work, and gives its last report. */
async function runTask(letter: string, renamed: string) {
  const directory = await mkdtemp(join(tmpdir(), 'mronline-other-'));
  const reports: TaskReport[] = [];
  const server = createServer((request, response) => {
    void json(request).then((body) => {
      reports.push(TaskReport.fromJSON(body));
      response.end('{}');
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(async () => {
    server.close().closeAllConnections();
    await rm(directory, { recursive: true });
  });
  await writeFile(join(directory, 'relay.port'), `${(server.address() as AddressInfo).port}\n`);

  const classPath = [HOOK_JAR_FILE, TEST_JOBS_JAR, join(await fetchHadoop({}), '*')].join(delimiter);
  const launch = defines({ ...configuration('tuned', { [FACTOR]: 7 }), 'mronline.live': true });
  const main = ['mronline.hook.mapreduce.task.OtherHadoop', `attempt_1700000000000_0001_${letter}_000000_0`, renamed];
  await execa(join(await findJavaHome(), 'bin', 'java'), [...LIGHT_JVM_FLAGS, ...launch, '-cp', classPath, ...main], {
    cwd: directory,
    env: { MRONLINE_AGENT_DIR: directory },
  });
  expect(await readFile(join(directory, 'out', 'part-r-00000'), 'utf8')).toMatch(/^0\t1000 \w+\n$/);
  const report = reports.at(-1)!;
  expect(report.properties[FACTOR]).toBe('7');
  return report;
}

test.each([
  ['m', 'sortBuffer'],
  ['r', 'shuffle'],
])('live changes are on in an %s task where Hadoop is as expected', async (letter, state) => {
  const report = await runTask(letter, 'nothingOfHadoops');
  expect(report).toMatchObject({ liveChangesOffReason: '', [state]: expect.any(Object) });
});

test.each([
  ['m', 'softLimit'],
  ['r', 'mergeThreshold'],
  ['r', 'createMergeManager'],
  ['r', 'reserve'],
])('they alone switch off, and say so, in an %s task where Hadoop has renamed %s', async (letter, renamed) => {
  const { liveChangesOffReason, sortBuffer, shuffle } = await runTask(letter, renamed);
  expect(liveChangesOffReason).toMatch(new RegExp(`internals differ.*${renamed}`));
  expect(sortBuffer ?? shuffle).toBeUndefined();
});
