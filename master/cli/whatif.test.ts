import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { attempts, jobOf } from '../offline/history/history.fixture.js';
import { historyOf } from '../offline/history/jhist/writer.fixture.js';
import { serveHttp } from '../server/http.fixture.js';
import { register as importJobs } from './import.js';
import { commandsOf } from './in-process.fixture.js';
import { register as model } from './model.js';
import { register as recommend } from './recommend.js';
import { register as whatIf } from './whatif.js';

const mronline = commandsOf(importJobs, model, recommend, whatIf);

test("whatif, recommend and model read the master's record", async () => {
  const { directory, url } = await serveHttp();
  for (let reducers = 1; reducers <= 12; reducers++) {
    const tasks = [...attempts('map', 4), ...attempts('reduce', reducers, { seconds: Math.round(600 / reducers) })];
    const job = jobOf(tasks, {}, { id: `job_1700000000000_${1000 + reducers}` });
    writeFileSync(join(directory, `${job.id}.jhist`), Buffer.concat([...historyOf('binary', job)]));
  }
  const json = async (...words: string[]) => JSON.parse((await mronline(...words, '--url', url, '--json')).stdout);
  await json('import', directory);

  const id = 'job_1700000000000_1001';
  const { observed, predicted } = await json('whatif', id, '--set', 'reducers=2');
  // 120 s of maps, and then 600 s for one reducer or about 300 s for each of two.
  expect([observed.seconds, predicted.seconds]).toEqual([720, expect.closeTo(420, -1.5)]);
  expect((await json('whatif', join(directory, `${id}.jhist`), '--set', 'reducers=2')).predicted).toEqual(predicted);

  const advice = await json('recommend', 'master', '--model', 'mlr-q', '--vary', 'reducers');
  expect(advice).toMatchObject({ basis: 'model', runs: 12 });
  expect(advice.settings.reducers).toBeGreaterThan(8);
  expect(await json('model', 'train', 'master', '--model', 'mlr', '--out', join(directory, 'm.json'))).toMatchObject({
    rows: 12,
    parameters: ['reduces'],
  });
});
