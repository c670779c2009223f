import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command } from 'commander';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { csvOf, simulatedRuns } from '../offline/predict/models/runs.fixture.js';
import { register } from './model.js';

const folder = mkdtempSync(join(tmpdir(), 'mronline-model-'));
afterAll(() => rmSync(folder, { recursive: true }));

function file(name: string, text: string): string {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

async function model(...words: string[]): Promise<string> {
  const program = new Command().exitOverride();
  register(program);
  const stdout = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  const stderr = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  try {
    await program.parseAsync(['model', ...words], { from: 'user' });
    return stdout.mock.calls.map(([text]) => String(text)).join('');
  } finally {
    stdout.mockRestore();
    stderr.mockRestore();
  }
}

const csv = csvOf(simulatedRuns(80, 1));
const runs = file('runs.csv', csv);

describe('model evaluate', () => {
  test('gives the same figures on any number of workers', async () => {
    const evaluate = async (workers: string) =>
      JSON.parse(await model('evaluate', runs, '--models', 'mlr,m5', '--workers', workers, '--json'));
    const [one, two] = [await evaluate('1'), await evaluate('2')];
    const figures = Object.fromEntries(
      ['mape', 'medianApe', 'r2', 'rmse', 'trainMs', 'predictMs'].map((key) => [key, expect.any(Number)]),
    );
    expect(one).toMatchObject({
      rows: 80,
      models: [
        { name: 'mlr', ...figures },
        { name: 'm5', ...figures },
      ],
    });
    expect(two.models[1].mapeBySplit).toEqual(one.models[1].mapeBySplit);
  });

  test("prints a table and writes a report in which users' text stays text", async () => {
    const report = join(folder, 'report.html');
    const marked = file('marked.csv', csv.replace('disk', '<b>disk</b>').replaceAll('NFS', '<i>NFS'));
    const output = await model(
      'evaluate',
      marked,
      '--models',
      'mlr',
      '--report',
      report,
      '--surface',
      'reducers,<b>disk</b>',
    );
    expect(output).toMatch(/^mlr +\d+\.\d /m);
    const page = readFileSync(report, 'utf8');
    for (const part of ['class="box"', 'class="curve"', '<th>&#60;b&#62;disk', '<th>&#60;i&#62;NFS'])
      expect(page).toContain(part);
    expect(page).not.toMatch(/<b>|<i>|NaN|undefined/);
  });

  test.each([
    [[join(folder, 'absent.csv')], 'absent.csv: no such file'],
    [[runs, '--target', 'seconds'], 'has no column "seconds"'],
    [[runs, '--models', 'svm'], 'Choose from mlr'],
    [[runs, '--surface', 'reducers'], '--surface takes two'],
    [[runs, '--report', runs], 'which this command reads'],
  ])('refuses bad input: %#', async (words, message) => {
    await expect(model('evaluate', ...words)).rejects.toThrow(message);
  });
});

describe('model train and predict', () => {
  const saved = join(folder, 'model.json');
  beforeAll(() => model('train', runs, '--model', 'svr', '--out', saved));

  test('predict each row of a table, with --set laid over it', async () => {
    const wanted = file('wanted.csv', 'Disk;input_gb;reducers;compress;idle\nSSD;40;2;no;50\nssd;400;2;no;50\n');
    const [inside, outside] = JSON.parse(
      await model('predict', saved, wanted, '--set', 'reducers=8', '--json'),
    ).predictions;
    // 40 + 20 x 40 / 8 + 12 x 8
    expect(inside.time / 236).toBeCloseTo(1, 1);
    expect(inside).toMatchObject({ row: 'line 2', warnings: [] });
    expect(outside.warnings).toEqual([expect.stringMatching(/^input_gb is 400, outside the range/)]);
  });

  test('refuse a mistyped setting, and a file that is cut short, changed or of another version', async () => {
    const text = readFileSync(saved, 'utf8');
    const predictFrom = (content: string) => model('predict', file('other.json', content), '--set', 'reducers=8');
    await expect(model('predict', saved, '--set', 'reducer=8')).rejects.toThrow('give NAME=VALUE for one of input_gb');
    await expect(predictFrom(text.slice(0, 500))).rejects.toThrow('cut short');
    await expect(predictFrom(text.replace('"trainingRows":80', '"trainingRows":81'))).rejects.toThrow(
      'changed or damaged',
    );
    await expect(predictFrom(text.replace('"version":1', '"version":2'))).rejects.toThrow('version 2 of the format');
  });

  test("pass on a worker's refusal as bad input", async () => {
    const oneGroup = file('one-group.csv', csv.replaceAll('\n', ',a\n'));
    await expect(model('train', oneGroup, '--group', 'a', '--out', saved)).rejects.toMatchObject({
      code: 'bad-input',
      message: expect.stringContaining('2 groups'),
    });
  });
});
