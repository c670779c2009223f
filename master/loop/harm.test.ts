import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { register as diagnose } from '../cli/diagnose.js';
import { commandsOf } from '../cli/in-process.fixture.js';
import { register as showJob } from '../cli/job.js';
import { register as listJobs } from '../cli/jobs.js';
import { attempts, JOB_ID, jobOf } from '../offline/history/history.fixture.js';
import { importedJob } from '../offline/history/imported-job.js';
import { historyOf } from '../offline/history/jhist/writer.fixture.js';
import { serveHttp } from '../server/http.fixture.js';
import { recurringJobs, type Spec } from './knowledge/recurring.fixture.js';
import { detailOf, testCore } from './core.fixture.js';
import { SimulatedJob, simulate } from './simulated-job.fixture.js';

const mronline = commandsOf(showJob, listJobs, diagnose);
const EXISTS = 'Error: org.apache.hadoop.fs.FileAlreadyExistsException: /side/a-m-00003 already exists';
const OWNED = /^Tuning may have failed this job: attempt_\w+_m_000003_\d ran out of heap under mronline's settings\./;

/** Its fourth map dies of our larger sort buffer, and leaves a file that fails every later attempt. */
const FRAGILE: Spec = {
  maps: 8,
  failsWith({ type, index, attempt, settings }) {
    if (type !== 'map' || index !== 3) return undefined;
    if (attempt > 0) return EXISTS;
    return settings.sortMb > 100 ? 'Error: Java heap space' : undefined;
  },
};

const untouched = (launched: SimulatedJob['launched']) => launched.every(({ configuration }) => !configuration);

describe('a job that fails after a death under our settings', () => {
  test('is shown as such first, is counted, and has no saving and no settings to copy', async () => {
    const job = simulate(FRAGILE);
    const detail = job.run();
    expect(detail).toMatchObject({ state: 'FAILED', ownSizeGbSeconds: detail.taskGbSeconds, settings: { best: {} } });
    const { url, server } = await serveHttp(job.master);
    expect((await mronline('job', detail.id, '--url', url)).stdout).toMatch(OWNED);
    expect((await mronline('jobs', '--url', url)).stdout).toContain('FAILED, perhaps by tuning');
    expect((await server.inject('/metrics')).body).toContain('\nmronline_harmed_jobs 1\n');
  });

  test('is only watched from then on, until it is forgotten', async () => {
    const { run, call } = recurringJobs();
    const { id, recurringId } = run(FRAGILE);
    for (const later of [run(FRAGILE), run(FRAGILE)]) {
      expect([later.state, untouched(later.launched)]).toEqual(['SUCCEEDED', true]);
      expect(later.notResized).toContain(`its run ${id} died under mronline's settings`);
    }
    await call('DELETE', `recurring/${recurringId}`);
    expect(untouched(run().launched)).toBe(false);
  });

  test.each(['master', 'ApplicationMaster'])('is still known as such after a restart of its %s', (restarted) => {
    let job: SimulatedJob = simulate(FRAGILE);
    const { directory } = (job as ReturnType<typeof simulate>).master;
    job.run(({ launched }) => launched.some(({ report }) => report.forgiven));
    if (restarted === 'master') job.core = testCore(directory).core;
    else job = job.withNewApplicationMaster();
    job.spec.failsWith = ({ index }) => (index === 3 ? EXISTS : undefined);
    expect(job.run().harm).toMatch(/^Tuning may have failed this job: attempt_\w+_m_000003_0 ran out of heap/);
  });

  test('claims no saving by its ApplicationMaster either', () => {
    const record = simulate({ ...FRAGILE, description: { applicationMaster: { attempt: 1 } } }).run();
    expect(record).toMatchObject({ harm: expect.stringMatching(OWNED), applicationMasterMb: 512 });
    expect(record.applicationMasterSavedGbSeconds).toBeUndefined();
  });

  test('protects its next run even if no master saw it end', () => {
    const job = simulate(FRAGILE);
    job.run(({ launched }) => launched.some(({ report }) => report.forgiven));
    const { core } = testCore(job.master.directory);
    const next = new SimulatedJob(core, { ...FRAGILE, id: 'job_1800000000000_0002' }, job.clock);
    expect([next.run().state, untouched(next.launched)]).toEqual(['SUCCEEDED', true]);
  });

  test('is diagnosed as such from its history alone', async () => {
    const ours = 'Error: Java heap space, It ran with settings from mronline.';
    const died = attempts('map', 4, (index) => ({
      id: `${JOB_ID.replace('job', 'attempt')}_m_000003_${index}`,
      error: index === 0 ? ours : EXISTS,
    }));
    const job = jobOf([...attempts('map', 3), ...died], {}, { state: 'FAILED' });
    const { directory } = testCore();
    writeFileSync(join(directory, 'failed.jhist'), Buffer.concat([...historyOf('binary', job)]));
    const [report] = JSON.parse((await mronline('diagnose', join(directory, 'failed.jhist'), '--json')).stdout).jobs;
    expect(report.findings[0].message).toMatch(OWNED);
    expect(JSON.stringify(report.findings)).not.toMatch(/job's own code/);
    expect(importedJob(job).summary.harm).toMatch(OWNED);
  });
});

test.each<[string, Spec]>([
  ['a death that the next attempt survives', { programHeapMb: ({ index }) => (index === 3 ? 620 : 30) }],
  [
    'a bug of its own',
    { failsWith: ({ index }) => (index === 3 ? 'Error: java.lang.ArithmeticException' : undefined) },
  ],
])('a job is tuned again after %s', (_, spec) => {
  const { run } = recurringJobs();
  const { forgivenAttempts, harm } = run({ ...spec, maps: 8 });
  expect([forgivenAttempts, harm]).toEqual([1, undefined]);
  expect(untouched(run().launched)).toBe(false);
});

test('a job that fails of its own bug is shown to have failed with its own settings', async () => {
  const job = simulate({
    maps: 8,
    failsWith: ({ index }) => (index === 3 ? 'Error: java.lang.ArithmeticException' : undefined),
  });
  const { id } = job.run();
  const { url } = await serveHttp(job.master);
  expect((await mronline('job', id, '--url', url)).stdout).toContain(
    "3 attempts failed with the job's own settings (user-code)",
  );
});

test('a rescue is not blamed for getting a task as far as a bug of its own', () => {
  const failsWith = () => 'Error: java.lang.ArithmeticException';
  const detail = simulate({ maps: 1, reduces: 0, programHeapMb: () => 900, failsWith }).run();
  expect([detail.state, detail.attempts[1]!.heapMb, detail.harm]).toEqual(['FAILED', 1640, undefined]);
});

test.each(['master', 'ApplicationMaster'])('a stop after deaths outlasts a restart of the %s', (restarted) => {
  const dies = ({ settings }) => (settings.collector > 0 ? 'Error: Java heap space' : undefined);
  const first = simulate({ maps: 40, reduces: 0, failsWith: dies });
  let job: SimulatedJob = first;
  const stopped = () => detailOf(job.core, job.spec.id)?.decisions.some(({ rule }) => rule === 'trials-ended');
  job.run(() => stopped() === true);
  if (restarted === 'master') job.core = testCore(first.master.directory).core;
  else job = job.withNewApplicationMaster();
  const before = job.launched.length;
  job.run();
  expect(job.launched.length - before).toBeGreaterThan(20);
  expect(untouched(job.launched.slice(before))).toBe(true);
});
