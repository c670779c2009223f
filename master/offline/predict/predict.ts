import { badInput, MronlineError } from '../../../shared/errors.js';
import { listSome } from '../../../shared/text.js';
import { type DecimalMark, readCells } from './csv-cells.js';
import { type JobTimeModel, type Prediction, predictRun } from './models/job-time-model.js';
import { indexOfName, type Table } from './models/table.js';

/** One row from NAME=VALUE arguments. A name that the model does not know is probably mistyped, so it is refused. */
export function tableOfSettings(model: JobTimeModel, settings: readonly string[], decimal?: DecimalMark): Table {
  const names = model.encodings.map(({ name }) => name);
  const columns = settings.map((setting) => {
    const [, given = '', text = ''] = /^([^=]*)=(.*)$/s.exec(setting) ?? [];
    const name = names[indexOfName(names, given)];
    if (name === undefined) throw badInput(`--set ${setting}: give NAME=VALUE for one of ${listSome(names, 60)}`);
    return { name, texts: [text.trim()] };
  });
  return readCells({ source: 'the command line', labels: ['--set'], columns, notes: [] }, ',', decimal);
}

/** Predicts each row. The one row of `overrides` replaces cells in all of them. */
export function predictTable(model: JobTimeModel, table: Table, overrides: Table): (Prediction & { row: string })[] {
  const names = model.encodings.map(({ name }) => name);
  const used = names.map((name) => ({
    name,
    column: indexOfName(table.columns, name),
    override: overrides.columns.lastIndexOf(name),
  }));
  if (used.every(({ column }) => column < 0))
    throw badInput(`${table.source} has none of the model's parameters: ${listSome(names, 60)}`);
  if (table.rows.length === 0) throw badInput([`${table.source} has no rows`, ...table.notes].join('. '));
  return table.rows.map(({ label, cells }) => {
    const settings = used.map(
      ({ name, column, override }) =>
        [name, (override < 0 ? cells[column] : overrides.rows[0]?.cells[override]) ?? null] as const,
    );
    try {
      return { row: label, ...predictRun(model, Object.fromEntries(settings)) };
    } catch (caught) {
      throw caught instanceof MronlineError ? badInput(`${table.source}, ${label}: ${caught.message}`, caught) : caught;
    }
  });
}
