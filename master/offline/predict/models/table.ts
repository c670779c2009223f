import { badInput } from '../../../../shared/errors.js';
import { listSome } from '../../../../shared/text.js';

/** `null` is a missing value. */
export type Cell = number | string | boolean | null;

/** One row a run. A CSV file, job history and the knowledge base all reach the models in this shape. */
export interface Table {
  /** Names the table in messages. */
  source: string;
  columns: readonly string[];
  rows: readonly TableRow[];
  /** What the reader left out or had to interpret. */
  notes: readonly string[];
}

export interface TableRow {
  /** Names the row in messages: "line 12", or a job id. */
  label: string;
  /** In the order of the columns. */
  cells: readonly Cell[];
}

/** The default target. For jobs it runs from launch to finish: a wait in the queue says nothing of the settings. */
export const JOB_TIME_COLUMN = 'time_s';

/** Equal for names and values that differ only in letter case, spacing, a final stop or the encoding of accents. */
export function spellingKey(text: string): string {
  return text
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[\s_]+/g, ' ')
    .trim()
    .replace(/\.$/, '');
}

/** The index of the name, preferring its exact spelling; -1 if absent. */
export function indexOfName(names: readonly string[], name: string): number {
  const exact = names.indexOf(name);
  return exact >= 0 ? exact : names.map(spellingKey).indexOf(spellingKey(name));
}

export function requireColumn(table: Table, name: string): number {
  const index = indexOfName(table.columns, name);
  if (index < 0) throw badInput(`${table.source} has no column "${name}"; it has ${listSome(table.columns, 60)}`);
  return index;
}

/** The distinct items with their counts, commonest first; ties keep the order of first appearance. */
export function tally<Item>(items: Iterable<Item>): [Item, number][] {
  const counts = new Map<Item, number>();
  for (const item of items) counts.set(item, (counts.get(item) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1]);
}
