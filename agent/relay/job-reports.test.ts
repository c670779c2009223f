import { expect, test } from 'vitest';
import { JobReport, Receipt } from '../../shared/generated/mronline/v1/hook.js';
import { Outcome, type RelayedReport } from '../../shared/generated/mronline/v1/telemetry.js';
import { JOB } from '../agent.fixture.js';
import { JobReports } from './job-reports.js';
import type { Refusal } from './refusal.js';

function setUp() {
  const sent: RelayedReport[] = [];
  const reports = new JobReports({ connected: () => true, sendOnce: ({ jobReport }) => void sent.push(jobReport!) });
  /** Gives the status that the hook gets. */
  const relay = (fields: Parameters<typeof JobReport.create>[0], hasLeft = () => false) =>
    reports.relay(JobReport.create({ jobId: JOB, ...fields }), hasLeft).then(
      () => 200,
      (refusal: unknown) => (refusal as Refusal).httpStatus,
    );
  const answer = (at: number) => reports.settle(Outcome.create({ id: sent[at]!.id, receipt: Receipt.create() }));
  return { reports, relay, answer, sequences: () => sent.map(({ report }) => report?.sequence) };
}

test('a job has one report at the master, and only its newest follows', async () => {
  const { relay, answer, sequences } = setUp();
  const statuses = [1, 2, 3].map((sequence) => relay({ sequence }));
  expect(sequences()).toEqual([1]);
  answer(0);
  answer(1);
  expect([await Promise.all(statuses), sequences()]).toEqual([
    [200, 503, 200],
    [1, 3],
  ]);
});

test('neither another job nor another user holds a report up', () => {
  const { relay, sequences } = setUp();
  void relay({ sequence: 1, caller: { userId: 1 } });
  void relay({ sequence: 2, caller: { userId: 2 } });
  void relay({ sequence: 3, caller: { userId: 1 }, jobId: 'job_1_0001' });
  expect(sequences()).toEqual([1, 2, 3]);
});

test.each([
  ['', [1]],
  ['SUCCEEDED', [1, 2]],
])("a report whose caller has gone is sent only if it is the job's last: %j", (finalState, expected) => {
  const { relay, answer, sequences } = setUp();
  void relay({ sequence: 1 });
  void relay({ sequence: 2, finalState }, () => true);
  answer(0);
  expect(sequences()).toEqual(expected);
});

test('a lost stream fails every call, and holds up no later one', async () => {
  const { reports, relay, sequences } = setUp();
  const statuses = [1, 2].map((sequence) => relay({ sequence }));
  reports.loseAll();
  void relay({ sequence: 3 });
  expect([await Promise.all(statuses), sequences()]).toEqual([
    [503, 503],
    [1, 3],
  ]);
});
