import { ann } from './ann.js';
import { createBlend } from './blend.js';
import { boost } from './boost.js';
import type { Learner } from './learner.js';
import { m5 } from './m5.js';
import { createRegression } from './regression.js';
import { svr } from './svr.js';

const SINGLE_MODELS = {
  mlr: createRegression({ interactions: false, squares: false }),
  'mlr-i': createRegression({ interactions: true, squares: false }),
  'mlr-q': createRegression({ interactions: false, squares: true }),
  'mlr-iq': createRegression({ interactions: true, squares: true }),
  ann,
  m5,
  svr,
  boost,
};

export type ModelName = keyof typeof SINGLE_MODELS | 'auto';

/** On larger tables the other models seldom earn a part of the blend, and would double its time. */
const MOST_ROWS_TO_TRY_ALL = 400;
const AT_SCALE = ['mlr-iq', 'svr', 'boost'];

export const LEARNERS: Readonly<Record<ModelName, Learner>> = {
  ...SINGLE_MODELS,
  auto: createBlend(
    SINGLE_MODELS,
    (name, { samples }) => samples.length <= MOST_ROWS_TO_TRY_ALL || AT_SCALE.includes(name),
  ),
};

export const MODEL_NAMES = Object.keys(LEARNERS) as ModelName[];
