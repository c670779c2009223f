import { expect, test } from 'vitest';
import { classifyFailure } from './failure.js';
import { describeHarm, errorIdOf } from './harm.js';

const death = (id: string, diedUnderOurSettings: boolean, diagnostics: string) => ({
  id,
  diedUnderOurSettings,
  cause: classifyFailure(diagnostics),
  errorId: errorIdOf(diagnostics),
});
const EXISTS = 'Error: org.apache.hadoop.fs.FileAlreadyExistsException: /side/a-m-00006 already exists';
const bug = (row: number) => `Error: java.lang.IllegalStateException: row ${row} has no price`;

test.each([
  ['Error: Java heap space', /a_0 ran out of heap under mronline's settings\./],
  ["Container is running beyond the 'PHYSICAL' memory limit.", /a_0 outgrew its container/],
  ['Error: java.io.IOException: Broken pipe', /a_0 died under/],
])('a death under our settings is owned when later attempts end otherwise: %s', (diagnostics, words) => {
  expect(describeHarm([death('a_0', true, diagnostics), death('a_1', false, EXISTS)])).toMatch(words);
});

test('a death is owned when there was no later attempt to compare it with', () => {
  expect(describeHarm([death('a_0', true, bug(7))])).toMatch(/^Tuning may have failed this job/);
});

test.each([
  ["the same error under the job's own settings", [death('a_0', true, bug(7)), death('a_1', false, bug(9))]],
  ['a fault of the node', [death('a_0', true, 'No space left on device'), death('b_0', false, bug(7))]],
  ['no death under our settings', [death('a_0', false, 'Error: Java heap space')]],
])('tuning is not blamed after %s', (_, deaths) => {
  expect(describeHarm(deaths)).toBeUndefined();
});

test('exit codes tell errors apart', () => {
  expect(errorIdOf('Exit code: 1')).not.toBe(errorIdOf('Exit code: 137'));
});
