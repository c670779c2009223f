import { createRandom } from '../../../shared/random.js';
import type { Dataset } from './models/dataset.js';
import { runTrial, type Trial } from './models/holdout.js';
import { rankFeatures } from './models/importance.js';
import { trainModel } from './models/job-time-model.js';
import type { ModelName } from './models/learners/registry.js';

interface Context {
  dataset: Dataset;
  onStep: (step: string) => void;
}

/** What a worker thread can do with the dataset that it holds. */
export const TASKS = {
  trial: ({ dataset }: Context, trial: Trial) => {
    const result = runTrial(dataset, trial, () => performance.now());
    // A fit can take megabytes, and only that of the first split is used again, to draw the surface.
    return trial.split === 0 && trial.share === 1 ? result : { ...result, model: { ...result.model, fit: null } };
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
