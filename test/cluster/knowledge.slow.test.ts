import { randomUUID } from 'node:crypto';
import { expect, it } from 'vitest';
import type { RecurringDetail } from '../../master/domain/recurring-views.js';
import { freshPath, sharedCluster, tuned } from './cluster.fixture.js';

it('keeps what a job has learned over five runs, and starts its tasks and ApplicationMaster in smaller containers', async () => {
  const cluster = await sharedCluster();
  // Letters only: digits would be taken for a date, and an earlier test's job for this one.
  const word = `q${randomUUID().replace(/[\d-]/g, '')}`;
  const stem = freshPath('knowledge');
  const input = await cluster.writeInput(['to be or not to be\n'.repeat(100_000)]);

  async function run(date: string) {
    const wordCount = cluster.example('wordcount', input, `${stem}/${date}`);
    const { jobId } = await cluster.succeed(tuned(wordCount, ['--name', word, '--size-master']));
    // The ApplicationMaster reports its end before it gives its container back.
    await cluster.usage(jobId);
    const [applicationMaster, map] = await cluster.containers(jobId);
    return {
      jobId,
      applicationMasterMb: applicationMaster!.memoryMb,
      mapMb: map!.memoryMb,
      output: await cluster.readOutput(`${stem}/${date}`),
    };
  }
  const first = await run('2026-01-31');
  const later = [];
  for (const day of [1, 2, 3, 4]) later.push(await run(`2026-02-0${day}`));

  const { runs } = await cluster.master<RecurringDetail>(`/api/v1/recurring/${first.jobId}`);
  expect(runs).toMatchObject([
    { id: first.jobId, usedLessons: false, outcome: 'learned' },
    ...later.map(({ jobId }) => ({ id: jobId, usedLessons: true, outcome: 'learned' })),
  ]);
  for (const { output, mapMb, applicationMasterMb } of later) {
    expect([output, mapMb < 1024, applicationMasterMb < first.applicationMasterMb]).toEqual([first.output, true, true]);
  }
});
