import { badInput } from '../../../shared/errors.js';
import { lowest } from '../../../shared/statistics.js';
import { listSome } from '../../../shared/text.js';
import { type ColumnRoles, type Dataset, prepareDataset } from './models/dataset.js';
import { type EvaluationPlan, type ModelScore, planHoldouts, SPLITS, scoreModel } from './models/evaluation.js';
import type { Ranking } from './models/importance.js';
import { INTERVAL_LEVEL } from './models/job-time-model.js';
import type { ModelName } from './models/learners/registry.js';
import { countGroups } from './models/splits.js';
import { type Surface, surfaceOf } from './models/surface.js';
import { indexOfName, type Table } from './models/table.js';
import { type PoolOptions, withWorkers } from './with-workers.js';

export interface EvaluateOptions extends ColumnRoles, EvaluationPlan, PoolOptions {
  /** The two parameters of the surface; by default the two most important. */
  surface?: readonly string[] | undefined;
}

export interface Evaluation extends Ranking {
  source: string;
  target: string;
  /** Those that were used. */
  rows: number;
  rowsLeftOut: number;
  groups: number;
  splits: number;
  seed: number;
  /** In percent. */
  intervalLevel: number;
  models: ModelScore[];
  best: ModelName;
  /** Null where the model has a single parameter. */
  surface: Surface | null;
}

function checkAxes({ features }: Dataset, wanted: readonly string[]): string[] {
  const names = features.map(({ name }) => name);
  const axes = wanted.flatMap((name) => names[indexOfName(names, name)] ?? []);
  if (wanted.length === 2 && new Set(axes).size === 2) return axes;
  throw badInput(`--surface takes two of these parameters: ${listSome(names, 60)}`);
}

/** The paper's comparison of models, with the ranking of parameters that it left open. */
export async function evaluateTable(table: Table, options: EvaluateOptions): Promise<Evaluation> {
  const { dataset, notes } = prepareDataset(table, options);
  const { seed, onProgress } = options;
  const axes = options.surface && checkAxes(dataset, options.surface);
  const holdouts = planHoldouts(dataset, options);
  let finished = 0;
  const [ranking, ...results] = await withWorkers(dataset, options, (run) =>
    Promise.all([
      run('rank', { seed }),
      ...holdouts.map(async (holdout) => {
        const result = await run('holdout', holdout);
        onProgress?.(`${++finished} of ${holdouts.length} fits done`);
        return result;
      }),
    ]),
  );
  const models = options.models.map((name) => scoreModel(name, results));
  const best = lowest(models, ({ mape }) => mape).name;
  // Workers send back the fit of the first full split alone.
  const model = results.map((result) => result.model).find(({ name, fit }) => name === best && fit !== null);
  const [across, down] = axes ?? ranking.importance.map(({ name }) => name);
  return {
    source: table.source,
    target: dataset.target,
    rows: dataset.runs.length,
    rowsLeftOut: table.rows.length - dataset.runs.length,
    groups: countGroups(dataset.runs),
    splits: SPLITS,
    seed,
    intervalLevel: 100 * INTERVAL_LEVEL,
    models,
    best,
    ...ranking,
    surface: model && across !== undefined && down !== undefined ? surfaceOf(model, dataset, across, down) : null,
    notes: [
      ...notes,
      ...models.flatMap(({ name, notes }) => notes.map((note) => `${name}: ${note}`)),
      ...ranking.notes,
    ],
  };
}
