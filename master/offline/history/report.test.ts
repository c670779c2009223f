import { expect, test } from 'vitest';
import { learnRun } from '../whatif/what-if.js';
import { MASTER_AS_ASKED } from './cost.js';
import { attempts, jobOf } from './history.fixture.js';
import { importedJob } from './imported-job.js';
import { reportOn } from './report.js';

const TUNED = { 'mronline.resize-master': 'false', 'mronline.mode': 'conservative', 'mapreduce.map.memory.mb': 3072 };
const heldMb = (meanMb: number) => ({ MILLIS_MAPS: 1000, MB_MILLIS_MAPS: 1000 * meanMb });
const notesAfterTheFirst = (counters = {}) => reportOn(jobOf(attempts('map', 4), TUNED, { counters })).notes.slice(1);

test('the report on a tuned job says so if it was not resized, or if its history lacks its sizes', () => {
  expect(notesAfterTheFirst(heldMb(512))).toEqual([]);
  expect(notesAfterTheFirst(heldMb(3072))).toEqual([expect.stringContaining('not resized')]);
  expect(notesAfterTheFirst()).toEqual([expect.stringContaining("count them at the job's own size")]);
});

test('it says that the ApplicationMaster counts at its first size, wherever that may have shrunk', () => {
  const notesUnder = (properties = {}) => {
    const job = jobOf(attempts('map', 4), { ...TUNED, 'mronline.resize-master': 'true', ...properties });
    return [reportOn(job).notes, importedJob(job).notes, learnRun(job).assumptions].map((notes) =>
      notes.some((note) => note.includes(MASTER_AS_ASKED)),
    );
  };
  expect(notesUnder()).toEqual([true, true, true]);
  expect(notesUnder({ 'mronline.mode': 'observe' })).not.toContain(true);
  expect(notesUnder({ 'yarn.resourcemanager.scheduler.class': 'FairScheduler' })).not.toContain(true);
});

test('an uber job was not tuned, whatever its mode', () => {
  const job = jobOf(attempts('map', 1), TUNED, { uber: true });
  expect([reportOn(job).notes, importedJob(job).summary.mode]).toEqual([[], 'off']);
});
