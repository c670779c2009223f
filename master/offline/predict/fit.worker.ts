import { parentPort, workerData } from 'node:worker_threads';
import { MronlineError } from '../../../shared/errors.js';
import { createRandom } from '../../../shared/random.js';
import type { Dataset } from './models/dataset.js';
import { type Holdout, runHoldout } from './models/holdout.js';
import { rankFeatures } from './models/importance.js';
import { trainModel } from './models/job-time-model.js';
import type { ModelName } from './models/learners/registry.js';

const dataset = workerData as Dataset;
const onStep = (step: string) => parentPort?.postMessage(step);

/** What a worker thread can do with the dataset that it holds. */
const FITS = {
  holdout: (holdout: Holdout) => {
    const result = runHoldout(dataset, holdout, () => performance.now());
    // A fit can take megabytes, and only that of the first split is used again, to draw the surface.
    return holdout.split === 0 && holdout.share === 1 ? result : { ...result, model: { ...result.model, fit: null } };
  },
  rank: ({ seed }: { seed: number }) => rankFeatures(dataset, createRandom(seed)),
  train: ({ name, seed }: { name: ModelName; seed: number }) =>
    trainModel(dataset, { name, random: createRandom(seed), onStep }),
};

export type Fits = typeof FITS;
export type FitCall = { name: keyof Fits; input: unknown };
/** A thrown error would lose its class on the way to the other thread. */
export type FitReply = { output: unknown } | { refusal: string };

export default function runFit({ name, input }: FitCall): FitReply {
  try {
    return { output: FITS[name](input as never) };
  } catch (caught) {
    if (caught instanceof MronlineError) return { refusal: caught.message };
    throw caught;
  }
}
