import { type Dataset, withFeatures } from './models/dataset.js';
import type { JobTimeModel } from './models/job-time-model.js';
import type { ModelName } from './models/learners/registry.js';
import { type PoolOptions, withWorkers } from './with-workers.js';

export interface TrainOptions extends PoolOptions {
  name: ModelName;
  seed: number;
  selectFeatures?: boolean | undefined;
}

/** Trains on a worker thread, so that the caller's event loop stays free. */
export async function trainInWorker(dataset: Dataset, options: TrainOptions): Promise<JobTimeModel> {
  const { name, seed } = options;
  const ranking = options.selectFeatures
    ? await withWorkers(dataset, options, (run) => run('rank', { seed }))
    : undefined;
  const narrowed = ranking ? withFeatures(dataset, ranking.selected) : dataset;
  const model = await withWorkers(narrowed, options, (run) => run('train', { name, seed }));
  return { ...model, notes: [...model.notes, ...(ranking?.notes ?? [])] };
}
