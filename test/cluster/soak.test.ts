import { expect, test } from 'vitest';
import { sum } from '../../shared/statistics.js';
import { generateJobs } from '../soak/generated-jobs.js';
import { SITES, type SiteName, soak } from '../soak/sites.js';

const JOBS_A_SITE = 3;
const jobs = generateJobs(7, 4 * JOBS_A_SITE);

// The short form of `npm run soak`.
test.each(Object.keys(SITES) as SiteName[])('generated jobs lose nothing to tuning: %s', async (site) => {
  const first = Object.keys(SITES).indexOf(site) * JOBS_A_SITE;
  const outcomes = await soak(site, jobs.slice(first, first + JOBS_A_SITE));
  expect(outcomes.flatMap(({ faults, lost }) => [...faults, ...lost])).toEqual([]);
  const total = (figure: 'taskGbSeconds' | 'ownSizeGbSeconds' | 'grown' | 'held') =>
    sum(outcomes.map((one) => one[figure]));
  expect(total('taskGbSeconds')).toBeLessThan(total('ownSizeGbSeconds'));
  expect(total('grown') > 0).toBe(SITES[site].scheduler === 'capacity');
  expect(total('held') > 0).toBe(site === 'capacity-enforced');
});
