import { describe, expect, test } from 'vitest';
import { prepareDataset } from './dataset.js';
import { tableOf } from './runs.fixture.js';
import type { Cell } from './table.js';

/** Twenty runs with a time, a size, and these further columns. */
function prepare(more: Record<string, (row: number) => Cell>, roles = {}) {
  const columns = { time_s: (row: number) => 10 + ((row * 7) % 11), size: (row: number) => row * row, ...more };
  const rows = Array.from({ length: 20 }, (_, row) => Object.values(columns).map((cell): Cell => cell(row)));
  const { dataset, notes } = prepareDataset(tableOf(Object.keys(columns), rows), { target: 'time_s', ...roles });
  return { ...dataset, notes, names: dataset.features.map(({ name }) => name) };
}

describe('columns', () => {
  test('are numbers, booleans or categories, however they are spelled', () => {
    const { features, runs } = prepare({
      on: (row) => ['TRUE', 'no', 'Yes', 0][row % 4]!,
      disk: (row) => ['HDD', 'hdd', 'None'][row % 3]!,
    });
    expect(features.map(({ kind }) => kind)).toEqual(['number', 'boolean', 'category']);
    expect(runs.slice(0, 3).map(({ values }) => values)).toEqual([
      [0, 'true', 'HDD'],
      [1, 'false', 'HDD'],
      [4, 'true', 'None'],
    ]);
  });

  test('that tell nothing new are left out by name', () => {
    const { names, notes } = prepare({
      net: () => 'ETH',
      blank: () => null,
      copy: (row) => row * row,
      answer: (row) => 10 + ((row * 7) % 11),
      started: (row) => `day ${row}`,
    });
    expect(names).toEqual(['size']);
    expect(notes).toEqual([
      'Left out copy: it duplicates size',
      'Left out answer: it duplicates time_s',
      expect.stringMatching(/^Left out started: its text differs/),
      'Left out 2 constant columns: net, blank',
    ]);
  });

  test('with gaps keep their rows', () => {
    const { runs, notes } = prepare({ heap: (row) => (row > 1 ? row % 5 : row === 0 ? null : 'auto') });
    expect(runs).toHaveLength(20);
    expect(notes).toEqual([expect.stringContaining('"auto"'), expect.stringMatching(/^heap has 2 missing cells/)]);
  });

  test('that look like a row number, a date or an outcome are kept, with a warning', () => {
    const { names, notes } = prepare({
      ID: (row) => row,
      date: (row) => 45_717 + row,
      cost: (row) => 3 * ((row * 7) % 11),
    });
    expect(names).toEqual(['size', 'ID', 'date', 'cost']);
    expect(notes).toEqual([
      expect.stringMatching(/^ID looks like a row number/),
      expect.stringMatching(/^date looks like a date/),
      expect.stringMatching(/^cost follows the target/),
    ]);
  });

  test('can group rows without being a feature', () => {
    const { names, runs } = prepare({ batch: (row) => row % 3 }, { group: ['BATCH'], ignore: ['batch'] });
    expect(names).toEqual(['size']);
    expect(runs.slice(0, 4).map(({ group }) => group)).toEqual([0, 1, 2, 0]);
  });

  test('that do not exist are refused', () => {
    expect(() => prepare({}, { ignore: ['sise'] })).toThrow('runs.csv has no column "sise"; it has time_s, size');
  });
});

describe('rows', () => {
  test.each<[string, Cell, Cell]>([
    ['Job State', 'SUCCEEDED', 'Killed.'],
    ['exit_code', 0, 137],
    ['success', 'yes', 'no'],
    ['failed', 0, 1],
  ])('that %s marks as failed are left out by line', (name, good, bad) => {
    const { runs, notes } = prepare({ [name]: (row) => (row === 3 ? bad : good) });
    expect(runs).toHaveLength(19);
    expect(notes[0]).toBe(`Left out 1 row that ${name} marks as failed: line 5 (${bad})`);
  });

  test('without a time are left out by line', () => {
    const { notes } = prepare({ time_s: (row) => (row < 3 ? ([null, 0, 'FAILED'][row] as Cell) : 5 + (row % 4)) });
    expect(notes).toEqual([
      'Left out 3 rows where time_s is not a number above zero: line 2 (empty), line 3 (0), line 4 (FAILED)',
    ]);
  });

  test('that are too few are refused, with the reason', () => {
    expect(() => prepare({ time_s: (row) => row - 10 })).toThrow(
      /9 usable rows, and a model needs 10. Left out 11 rows/,
    );
    expect(() => prepare({ time_s: () => 5 })).toThrow('time_s is the same in every row');
  });
});
