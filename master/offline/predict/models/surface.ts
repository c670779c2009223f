import { lowest } from '../../../../shared/statistics.js';
import type { Value } from './columns.js';
import { type Dataset, valuesOf } from './dataset.js';
import { type JobTimeModel, predictTime, typicalValue } from './job-time-model.js';
import { tally } from './table.js';

interface SurfaceAxis {
  name: string;
  values: Value[];
}

/** Predicted time over two parameters. The others keep the values of one real, typical run. */
export interface Surface {
  model: string;
  across: SurfaceAxis;
  down: SurfaceAxis;
  /** One row for each value down. */
  times: number[][];
  /** How many runs have exactly these two values. */
  runCounts: number[][];
  fixed: Record<string, Value>;
}

const MOST_STEPS = 10;

/** Values that occur in the data: the commonest levels, or numbers evenly spaced by rank. */
function stepsOf(column: readonly Value[]): Value[] {
  const distinct = tally(column.filter((value) => value !== null)).map(([value]) => value);
  const numbers = distinct.filter((value) => typeof value === 'number').sort((a, b) => a - b);
  if (numbers.length === 0) return distinct.slice(0, MOST_STEPS);
  if (numbers.length <= MOST_STEPS) return numbers;
  return Array.from(
    { length: MOST_STEPS },
    (_, step) => numbers[Math.round((step * (numbers.length - 1)) / (MOST_STEPS - 1))] ?? null,
  );
}

export function surfaceOf(model: JobTimeModel, dataset: Dataset, acrossName: string, downName: string): Surface {
  const { features, runs } = dataset;
  const columnOf = (wanted: string) => features.findIndex(({ name }) => name === wanted);
  const used = model.encodings.map((encoding) => ({
    name: encoding.name,
    column: columnOf(encoding.name),
    typical: typicalValue(encoding),
  }));
  // Medians and modes together may describe a run that cannot exist, so the nearest real one is taken.
  const base = lowest(runs, ({ values }) => used.filter(({ column, typical }) => values[column] !== typical).length);
  const [acrossColumn, downColumn] = [columnOf(acrossName), columnOf(downName)];
  const across = { name: acrossName, values: stepsOf(valuesOf(dataset, acrossColumn)) };
  const down = { name: downName, values: stepsOf(valuesOf(dataset, downColumn)) };
  const grid = (cell: (x: Value, y: Value) => number) => down.values.map((y) => across.values.map((x) => cell(x, y)));
  const others = used.filter(({ column }) => column !== acrossColumn && column !== downColumn);
  return {
    model: model.name,
    across,
    down,
    times: grid((x, y) => {
      const values = base.values.with(acrossColumn, x).with(downColumn, y);
      return predictTime(
        model,
        used.map(({ column }) => values[column] ?? null),
      );
    }),
    runCounts: grid(
      (x, y) => runs.filter(({ values }) => values[acrossColumn] === x && values[downColumn] === y).length,
    ),
    fixed: Object.fromEntries(others.map(({ name, column }) => [name, base.values[column] ?? null])),
  };
}
