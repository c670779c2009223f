import { copyFileSync, linkSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { attempts, JOB_ID, jobOf } from '../offline/history/history.fixture.js';
import { historyOf } from '../offline/history/jhist/writer.fixture.js';
import { serveHttp } from '../server/http.fixture.js';
import { register as backup } from './backup.js';
import { register as diagnose } from './diagnose.js';
import { commandsOf } from './in-process.fixture.js';
import { register as model } from './model.js';

const mronline = commandsOf(backup, diagnose, model);
const REFUSAL = { code: 'bad-input', message: expect.stringContaining('would overwrite') };

async function files() {
  const { directory, url } = await serveHttp();
  const at = (name: string) => `${directory}/${name}`;
  mkdirSync(at('done/day'), { recursive: true });
  writeFileSync(at('done/day/a.jhist'), Buffer.concat([...historyOf('binary', jobOf(attempts('map', 2)))]));
  const include = '<include xmlns="http://www.w3.org/2001/XInclude" href="../../site.xml"/>';
  writeFileSync(at(`done/day/${JOB_ID}_conf.xml`), `<configuration>${include}</configuration>`);
  writeFileSync(at('site.xml'), '<configuration/>');
  symlinkSync(at('done/day/a.jhist'), at('soft'));
  linkSync(at('done/day/a.jhist'), at('hard'));
  return { directory, url, at };
}

test.each([
  ['diagnose', '--html'],
  ['model train', '--out'],
  ['model evaluate', '--report'],
])('%s %s overwrites nothing that it reads, under any name', async (command, flag) => {
  const { at } = await files();
  const outputs = ['done/day/a.jhist', 'done/../done/day/a.jhist', 'soft', 'hard', `done/day/${JOB_ID}_conf.xml`];
  for (const source of ['done', 'done/day/a.jhist'].map(at)) {
    for (const output of [...outputs, 'site.xml'].map(at)) {
      const before = readFileSync(output);
      await expect(mronline(...command.split(' '), source, flag, output)).rejects.toMatchObject(REFUSAL);
      expect(readFileSync(output)).toEqual(before);
    }
  }
});

test('a page beside the history can be written again', async () => {
  const { at } = await files();
  writeFileSync(at('done/day/a.html'), 'old');
  await mronline('diagnose', at('done'), '--html', at('done/day/a.html'));
  expect(readFileSync(at('done/day/a.html'), 'utf8')).toContain('nightly report');
});

test('the live store is not overwritten, whether it is read in place or through its master', async () => {
  const { directory, url, at } = await files();
  for (const output of ['mronline.db', 'mronline.db-wal'].map(at)) {
    for (const source of [directory, 'master'])
      await expect(mronline('model', 'train', source, '--url', url, '--out', output)).rejects.toMatchObject(REFUSAL);
    await expect(mronline('backup', output, '--data-dir', directory)).rejects.toMatchObject(REFUSAL);
  }
});

test.each(['mronline.db', 'mronline.db.partial'])('restore keeps a backup that is named %s', async (name) => {
  const { directory, at } = await files();
  await mronline('backup', at('copy'), '--data-dir', directory);
  const file = join(at('done'), name);
  copyFileSync(at('copy'), file);
  await expect(mronline('restore', file, '--data-dir', at('done'))).rejects.toMatchObject(REFUSAL);
  expect(readFileSync(file).equals(readFileSync(at('copy')))).toBe(true);
});
