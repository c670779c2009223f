import { createRandom } from '../../../shared/random.js';
import type { Dataset } from './models/dataset.js';
import { type Holdout, runHoldout } from './models/holdout.js';
import { rankFeatures } from './models/importance.js';
import { trainModel } from './models/job-time-model.js';
import type { ModelName } from './models/learners/registry.js';

interface Context {
  dataset: Dataset;
  onStep: (step: string) => void;
}

/** What a worker thread can do with the dataset that it holds. */
export const TASKS = {
  holdout: ({ dataset }: Context, holdout: Holdout) => {
    const result = runHoldout(dataset, holdout, () => performance.now());
    // A fit can take megabytes, and only that of the first split is used again, to draw the surface.
    return holdout.split === 0 && holdout.share === 1 ? result : { ...result, model: { ...result.model, fit: null } };
  },
  rank: ({ dataset }: Context, { seed }: { seed: number }) => rankFeatures(dataset, createRandom(seed)),
  train: ({ dataset, onStep }: Context, { name, seed }: { name: ModelName; seed: number }) =>
    trainModel(dataset, { name, random: createRandom(seed), onStep }),
};

export type TaskKind = keyof typeof TASKS;
export type TaskInput<Kind extends TaskKind> = Parameters<(typeof TASKS)[Kind]>[1];
export type TaskOutput<Kind extends TaskKind> = ReturnType<(typeof TASKS)[Kind]>;

export type WorkerMessage =
  { kind: 'step'; step: string } | { kind: 'done'; output: unknown } | { kind: 'refused'; message: string };
