import { expect, test } from 'vitest';
import { SCHEDULER_KEY, schedulerLimitsOf } from './scheduler.js';

test.each([
  ['Capacity', ' 512 ', 512, 512],
  ['Capacity', '0x100', 256, 256],
  ['Capacity', '0', 1024, 1024],
  ['Capacity', '512m', 1024, 1024],
  ['Fair', '0', 1, 1024],
  ['Fair', '-1', 1024, 1024],
])('the %s Scheduler reads a minimum of "%s" as %i MB, with a step of %i', (name, given, minimumMb, stepMb) => {
  const properties = { [SCHEDULER_KEY.scheduler]: `x.${name}Scheduler`, [SCHEDULER_KEY.minimumMb]: given };
  expect(schedulerLimitsOf(properties)).toMatchObject({ minimumMb, stepMb });
});
