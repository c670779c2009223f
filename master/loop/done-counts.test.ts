import { expect, test } from 'vitest';
import { attempts, jobOf } from '../offline/history/history.fixture.js';
import { importedJob } from '../offline/history/imported-job.js';
import { simulate } from './simulated-job.fixture.js';

test('a map that failed for good is not done', () => {
  const job = simulate({ maps: 3, failsWith: ({ index }) => (index === 0 ? 'Error: bad record' : undefined) });
  expect(job.run()).toMatchObject({ state: 'FAILED', completedMaps: 0 });
});

test('an imported task is done once, however many of its attempts succeeded, and a cut-off attempt does not run', () => {
  const [won, failed, cutOff] = attempts('map', 3);
  const all = [won!, { ...won!, id: won!.id.replace(/1$/, '2') }, { ...failed!, state: 'FAILED' as const }];
  const imported = importedJob({ ...jobOf([...all, { ...cutOff!, state: 'INCOMPLETE' }]), maps: 3, state: 'KILLED' });
  expect(imported.summary.completedMaps).toBe(1);
  expect(imported.attempts.map(({ state }) => state)).toEqual(['succeeded', 'succeeded', 'failed', 'unknown']);
});
