import fc from 'fast-check';
import { expect, it } from 'vitest';
import { JobDescription } from '../../../shared/generated/mronline/v1/hook.js';
import { steadyName } from './identity.js';
import { jobProfile } from './job-profile.js';

function kind(given: Partial<JobDescription>) {
  const description = JobDescription.create({ user: 'etl', name: 'sales', ...given });
  return jobProfile('job_1_0001', description).kind;
}

it('takes dates, times and ids out of a name', () => {
  const date = fc.date({ min: new Date(0), max: new Date(4e12), noInvalidDate: true });
  const names = fc
    .tuple(date, fc.uuid(), fc.nat())
    .map(([day, uuid, serial]) => [
      `sales ${day.toISOString()} load`,
      `sales ${day.toUTCString()} load`,
      `Sales${day.toISOString().slice(0, 10).replaceAll('-', '')}_load`,
      `sales-${uuid}-load-${serial}`,
      `sales/${uuid.slice(0, 8)}/load`,
    ]);
  fc.assert(
    fc.property(names, (spellings) => {
      expect(new Set(spellings.map(steadyName))).toEqual(new Set(['sales load']));
    }),
    { seed: 7 },
  );
});

it('keeps users, programs, steps and Hive stages apart', () => {
  const hive = (stage: string, query: string) => ({
    properties: { 'mapreduce.workflow.node.name': stage },
    digests: { 'hive.query.string': query },
  });
  const jobs: Partial<JobDescription>[] = [
    {},
    { user: 'other' },
    { name: 'returns' },
    { name: 'sales step 1' },
    { name: 'sales step 2' },
    { properties: { 'mapreduce.job.map.class': 'a.Step1' } },
    { properties: { 'mapreduce.job.map.class': 'a.Step2' } },
    { digests: { 'stream.map.streamprocessor': 'aa' } },
    { properties: { 'mronline.name': 'n' } },
    { properties: { 'mronline.name': 'n' }, user: 'other' },
    hive('Stage-1', 'aa'),
    hive('Stage-2', 'aa'),
    hive('Stage-1', 'bb'),
  ];
  expect(new Set(jobs.map(kind)).size).toBe(jobs.length);
  expect(kind({ ...hive('Stage-1', 'aa'), name: 'select a...ere day=9' })).toBe(kind(hive('Stage-1', 'aa')));
});

it("goes by the user's name for a job, whatever its own name and script", () => {
  const properties = { 'mronline.name': 'n' };
  expect(kind({ properties, name: 'x', digests: { 'hive.query.string': 'aa' } })).toBe(kind({ properties }));
});
