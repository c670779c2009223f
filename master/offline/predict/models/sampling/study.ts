import { createRandom } from '../../../../../shared/random.js';
import { mean } from '../../../../../shared/statistics.js';
import { latinHypercube, samePoint, uniformPoint, unitBox } from '../../../../tuner/search/sampling.js';
import { predictTime, trainModel } from '../job-time-model.js';
import type { JobWide } from '../job-wide.js';
import type { ModelName } from '../learners/registry.js';
import { isNearFailure, minimise, SAMPLER_NAMES, SAMPLERS, type SamplerName, type TriedPoint } from './samplers.js';
import { pointOf, type Space, settingsAt } from './space.js';

export interface Plan {
  /** `own`: the job as it is. `sample`: for the model. `check`: the best that the model knows of. */
  purpose: 'own' | 'sample' | 'check';
  settings: JobWide;
  /** By a model of the trials before it. */
  predictedSeconds?: number;
}

/** One that ran to its end. It has `seconds` if it succeeded. */
export interface StudyRun extends Plan {
  seconds?: number;
}

export interface Study {
  space: Space;
  trials: readonly StudyRun[];
  sampler: SamplerName;
  model: ModelName;
  seed: number;
}

export interface Goals {
  accuracyPercent: number;
  /** Every trial counts, the job's own and the check too. */
  mostRuns: number;
  mostSeconds?: number;
}

export type StopReason = 'accuracy' | 'convergence' | 'runs' | 'time';

export const OPENING_RUNS = 8;
/** Accuracy is judged on this many runs. */
export const JUDGED_RUNS = 5;
const PATIENCE_RUNS = 10;
/** A smaller difference between two runs is taken for noise. */
const NOISE_SHARE = 0.03;
const MOST_DRAWS = 200;

type Timed = StudyRun & { seconds: number };
const succeeded = (trials: readonly StudyRun[]) =>
  trials.filter((trial): trial is Timed => trial.seconds !== undefined);
const varied = ({ trials }: Study) => trials.filter(({ purpose }) => purpose !== 'own');
const randomAt = ({ seed, trials }: Study) => createRandom(seed + 7919 * trials.length);

function samplesOf(study: Study): TriedPoint[] {
  return varied(study).map(({ settings, seconds }) => ({
    point: pointOf(study.space, settings),
    cost: seconds ?? Infinity,
  }));
}

/** Predicts seconds from settings, once enough trials have succeeded. */
export function fitStudy(study: Study): ((settings: JobWide) => number) | undefined {
  const { space } = study;
  const runs = samplesOf(study)
    .filter(({ cost }) => Number.isFinite(cost))
    .map(({ point, cost }, group) => ({ values: [...point], time: cost, group }));
  if (runs.length < OPENING_RUNS) return undefined;
  const features = space.map(({ name }) => ({ name, kind: 'number' as const }));
  const options = { name: study.model, random: randomAt(study) };
  const model = trainModel({ target: 'seconds', features, runs }, options);
  return (settings) => predictTime(model, pointOf(space, settings));
}

/** 100 less the mean percentage error on the latest samples, each of which was predicted before it ran. */
export function accuracyOf(trials: readonly StudyRun[]): number | undefined {
  const errors = succeeded(trials).flatMap(({ purpose, seconds, predictedSeconds }) =>
    purpose === 'sample' && predictedSeconds !== undefined ? [Math.abs(predictedSeconds / seconds - 1)] : [],
  );
  return errors.length < JUDGED_RUNS ? undefined : 100 * (1 - mean(errors.slice(-JUDGED_RUNS)));
}

function hasConverged(study: Study): boolean {
  const costs = samplesOf(study).map(({ cost }) => cost);
  if (costs.length < OPENING_RUNS + PATIENCE_RUNS) return false;
  return Math.min(...costs) >= (1 - NOISE_SHARE) * Math.min(...costs.slice(0, -PATIENCE_RUNS));
}

/** Settings not yet tried, away from those that failed. Nothing once there are none. */
export function proposeSettings(study: Study): JobWide | undefined {
  const { space, seed } = study;
  const samples = samplesOf(study);
  // Samplers that drew the same numbers would pick related points, and one could not be used to test another's model.
  const stream = samples.length < OPENING_RUNS ? 0 : SAMPLER_NAMES.indexOf(study.sampler);
  const [cube, random] = [unitBox(space.length), randomAt({ ...study, seed: seed + 104_729 * stream })];
  // The opening depends on the seed alone, so it is the same for every sampler.
  const opening = latinHypercube(OPENING_RUNS, OPENING_RUNS, cube, createRandom(seed))[samples.length];
  for (let draw = 0; draw < MOST_DRAWS; draw++) {
    const isAnywhere = opening !== undefined || draw >= MOST_DRAWS / 2;
    const drawn = isAnywhere
      ? uniformPoint(cube, random)
      : SAMPLERS[study.sampler]({ dimensions: space.length, samples, opening: OPENING_RUNS, random });
    const settings = settingsAt(space, draw === 0 && opening ? opening : drawn);
    const point = pointOf(space, settings);
    // Until something has succeeded, every point is nearest to a failure.
    const isRisky = samples.some(({ cost }) => cost < Infinity) && isNearFailure(samples, point);
    if (!isRisky && !samples.some((sample) => samePoint(sample.point, point))) return settings;
  }
  return undefined;
}

function searchModel(study: Study): Plan | undefined {
  const { space } = study;
  const predict = fitStudy(study);
  if (!predict) return undefined;
  const samples = samplesOf(study);
  const { point, cost } = minimise(
    space.length,
    (candidate) => {
      const settings = settingsAt(space, candidate);
      return isNearFailure(samples, pointOf(space, settings)) ? Infinity : predict(settings);
    },
    randomAt(study),
  );
  return cost < Infinity ? { purpose: 'check', settings: settingsAt(space, point), predictedSeconds: cost } : undefined;
}

/** `spentSeconds` is the time of all trials so far. Each budget keeps room for the check. */
export function nextStep(study: Study, goals: Goals, spentSeconds: number): { plan?: Plan; stop?: StopReason } {
  const { trials } = study;
  const own = succeeded(trials).find(({ purpose }) => purpose === 'own');
  if (!own) return { plan: { purpose: 'own', settings: {} } };

  const typicalSeconds = mean(succeeded(trials).map(({ seconds }) => seconds));
  const runsInTime = Math.floor(((goals.mostSeconds ?? Infinity) - spentSeconds) / typicalSeconds);
  const runsLeft = goals.mostRuns - trials.length;
  const isChecked = trials.at(-1)?.purpose === 'check';
  const kept = fitsAModel(study) ? 1 : 0;
  const reasons: [StopReason, boolean][] = [
    ['accuracy', (accuracyOf(trials) ?? -Infinity) >= goals.accuracyPercent],
    ['convergence', study.space.length === 0 || hasConverged(study)],
    ['runs', runsLeft <= kept],
    ['time', runsInTime <= kept],
  ];
  const stop = reasons.find(([, holds]) => holds)?.[0];
  const settings = stop ? undefined : proposeSettings(study);
  if (settings) return { plan: { purpose: 'sample', settings, predictedSeconds: fitStudy(study)?.(settings) } };
  const mayCheck = !isChecked && study.space.length > 0 && Math.min(runsLeft, runsInTime) > 0;
  return { stop: stop ?? 'convergence', plan: mayCheck ? searchModel(study) : undefined };
}

function fitsAModel(study: Study): boolean {
  return succeeded(varied(study)).length >= OPENING_RUNS;
}

/** The model's choice, unless another trial clearly beat it; the job's own settings, unless clearly beaten. */
export function bestTrial(trials: readonly StudyRun[]): Timed | undefined {
  const timed = succeeded(trials);
  const bar = Math.min(...timed.map(({ seconds }) => seconds)) / (1 - NOISE_SHARE);
  const close = timed.filter(({ seconds }) => seconds <= bar).sort((one, other) => one.seconds - other.seconds);
  return close.find(({ purpose }) => purpose === 'own') ?? close.find(({ purpose }) => purpose === 'check') ?? close[0];
}
