import { badInput } from '../../../../shared/errors.js';
import { correlation } from '../../../../shared/statistics.js';
import { counted, listSome } from '../../../../shared/text.js';
import {
  type CleanColumn,
  cleanColumn,
  contentKey,
  type Feature,
  numberByFirstAppearance,
  readBoolean,
  type Value,
} from './columns.js';
import { MOST_LEVELS } from './encoding.js';
import { type Cell, requireColumn, spellingKey, type Table, type TableRow } from './table.js';

export interface TimedRun {
  /** In the order of the features. */
  values: Value[];
  /** Above zero, in the unit of the table. */
  time: number;
  /** Runs of one group stay on the same side of every split. */
  group: number;
}

export interface Dataset {
  target: string;
  features: Feature[];
  runs: TimedRun[];
}

export interface ColumnRoles {
  target: string;
  ignore?: readonly string[] | undefined;
  /** These remain features unless they are also ignored. */
  group?: readonly string[] | undefined;
}

export const FEWEST_RUNS = 10;
const FEWEST_RUNS_PER_FEATURE = 5;
const SUSPICIOUS_CORRELATION = 0.99;
const DATE_NAME = /(^|[^a-z])(date|timestamp|started|finished|submitted|(start|end|finish|submit).?time)$/i;

type Note = (text: string) => void;

/** Turns a table into what the models learn from. Whatever is left out or filled in is named in the notes. */
export function prepareDataset(table: Table, roles: ColumnRoles): { dataset: Dataset; notes: string[] } {
  const notes = [...table.notes];
  const note: Note = (text) => notes.push(text);
  const targetIndex = requireColumn(table, roles.target);
  const target = table.columns[targetIndex] ?? roles.target;
  const ignored = (roles.ignore ?? []).map((name) => requireColumn(table, name));
  const grouping = (roles.group ?? []).map((name) => requireColumn(table, name));

  const rows = usableRows(table, targetIndex, note);
  if (rows.length < FEWEST_RUNS) {
    const shortage = `${table.source} has ${counted(rows.length, 'usable row')}, and a model needs ${FEWEST_RUNS}`;
    throw badInput([shortage, ...notes].join('. '));
  }
  const times = rows.map(({ cells }) => Number(cells[targetIndex]));
  if (new Set(times).size === 1) throw badInput(`${table.source}: ${target} is the same in every row`);

  const columnAt = (index: number, onNote: Note) => {
    const cells = rows.map((row) => row.cells[index] ?? null);
    return cleanColumn(table.columns[index] ?? '', cells, onNote);
  };
  const candidates = [...table.columns.keys()].filter((index) => index !== targetIndex && !ignored.includes(index));
  const columns = informativeColumns(
    candidates.map((index) => columnAt(index, note)),
    { name: target, kind: 'number', values: times },
    note,
  );
  if (columns.length === 0) throw badInput([`${table.source} has no column to learn from`, ...notes].join('. '));
  for (const column of columns) noteDoubts(column, times, note);
  if (rows.length < columns.length * FEWEST_RUNS_PER_FEATURE) {
    note(`${rows.length} rows are few for ${counted(columns.length, 'parameter')}: expect large, unsteady errors`);
  }

  const groupColumns = grouping.map((index) => columnAt(index, () => undefined));
  const groups = grouping.length > 0 ? numberRows(groupColumns, rows.length) : [...rows.keys()];
  const repeats = rows.length - new Set(numberRows(columns, rows.length)).size;
  if (grouping.length === 0 && repeats > 0) {
    note(
      `${counted(repeats, 'row')} with the settings of an earlier row: --group keeps such rows on one side of a split`,
    );
  }
  const runs = times.map((time, row) => ({
    values: columns.map(({ values }) => values[row] ?? null),
    time,
    group: groups[row] ?? row,
  }));
  return { dataset: { target, features: columns.map(({ name, kind }) => ({ name, kind })), runs }, notes };
}

export const valuesOf = ({ runs }: Dataset, feature: number) => runs.map(({ values }) => values[feature] ?? null);

export function withFeatures(dataset: Dataset, names: readonly string[]): Dataset {
  const kept = dataset.features.map(({ name }) => names.includes(name));
  return {
    target: dataset.target,
    features: dataset.features.filter((_, index) => kept[index]),
    runs: dataset.runs.map((run) => ({ ...run, values: run.values.filter((_, index) => kept[index]) })),
  };
}

/** Rows that agree in all these columns get the same number. */
function numberRows(columns: readonly CleanColumn[], rowCount: number): number[] {
  const keys = Array.from({ length: rowCount }, (_, row) => JSON.stringify(columns.map(({ values }) => values[row])));
  return numberByFirstAppearance(keys);
}

const FAILURE_WORD = /^(fail(ed|ure)?|killed|error|aborted|cancell?ed|crashed|timed?[ -]?out|oom)$/;

/** How a column of this name says that a run failed; undefined if it says nothing of the kind. */
function failureTest(columnName: string): ((cell: Cell) => boolean) | undefined {
  const name = spellingKey(columnName).replace(/[^a-z]/g, '');
  if (/^(exit|return)(code|status)$/.test(name)) return (cell) => typeof cell === 'number' && cell !== 0;
  if (/^(is)?(success(ful)?|succeeded|ok)$/.test(name)) return (cell) => readBoolean(cell) === 'false';
  if (/^(is)?failed$/.test(name)) return (cell) => readBoolean(cell) === 'true';
  if (/(status|state|result|outcome)$/.test(name)) return (cell) => FAILURE_WORD.test(spellingKey(String(cell)));
  return undefined;
}

function usableRows(table: Table, targetIndex: number, note: Note): readonly TableRow[] {
  let rows = table.rows;
  const leaveOut = (index: number, reason: string, test: (cell: Cell) => boolean) => {
    const unusable = rows.filter(({ cells }) => test(cells[index] ?? null));
    if (unusable.length === 0) return;
    const examples = unusable.map(({ label, cells }) => `${label} (${String(cells[index] ?? 'empty')})`);
    note(`Left out ${counted(unusable.length, 'row')} ${reason}: ${listSome(examples)}`);
    rows = rows.filter(({ cells }) => !test(cells[index] ?? null));
  };
  table.columns.forEach((name, index) => {
    const hasFailed = failureTest(name);
    if (hasFailed && index !== targetIndex) leaveOut(index, `that ${name} marks as failed`, hasFailed);
  });
  const isNoTime = (cell: Cell) => !(typeof cell === 'number' && cell > 0 && Number.isFinite(cell));
  leaveOut(targetIndex, `where ${table.columns[targetIndex] ?? ''} is not a number above zero`, isNoTime);
  return rows;
}

function informativeColumns(columns: readonly CleanColumn[], target: CleanColumn, note: Note): CleanColumn[] {
  const firstWithContent = new Map([[contentKey(target), target.name]]);
  const constant: string[] = [];
  const kept = columns.filter((column) => {
    const distinct = new Set(column.values).size;
    const key = contentKey(column);
    const original = firstWithContent.get(key);
    if (distinct === 1) {
      constant.push(column.name);
    } else if (column.kind === 'category' && distinct > column.values.length * 0.8) {
      note(`Left out ${column.name}: its text differs in nearly every row, like a name or a date`);
    } else if (original !== undefined) {
      note(`Left out ${column.name}: it duplicates ${original}`);
    } else {
      firstWithContent.set(key, column.name);
      return true;
    }
    return false;
  });
  if (constant.length > 0) note(`Left out ${counted(constant.length, 'constant column')}: ${listSome(constant, 60)}`);
  return kept;
}

function noteDoubts({ name, kind, values }: CleanColumn, times: readonly number[], note: Note): void {
  const missing = values.filter((value) => value === null).length;
  const distinct = new Set(values).size;
  const treatment = kind === 'number' ? 'filled with the median and flagged' : 'taken as a value of their own';
  if (missing > 0) note(`${name} has ${counted(missing, 'missing cell')}, ${treatment}`);
  if (kind === 'category' && distinct > MOST_LEVELS) {
    note(`${name} has ${distinct} values; all but the ${MOST_LEVELS} commonest count as one`);
  }
  if (kind !== 'number' || missing > 0) return;
  if (distinct === values.length && /(^|[^a-z])(id|index|row|run)$/i.test(name)) {
    note(`${name} looks like a row number; if it is no setting, add it to --ignore`);
  } else if (DATE_NAME.test(name)) {
    note(`${name} looks like a date; if it is no setting, add it to --ignore`);
  } else if (Math.abs(correlation(values.map(Number), times)) > SUSPICIOUS_CORRELATION) {
    note(`${name} follows the target almost exactly; if it is known only after a run, add it to --ignore`);
  }
}
