import { createRandom } from '../../../shared/random.js';
import { mean } from '../../../shared/statistics.js';
import { createSearch } from '../../tuner/search/create-search.js';
import { costOf, lowestBy } from '../../tuner/search/method.js';
import { minimise } from '../../tuner/search/minimise.js';
import { latinHypercube, samePoint, uniformPoint, unitBox } from '../../tuner/search/sampling.js';
import type { Outcome, Point } from '../../tuner/search/search.js';
import { predictTime, trainModel } from '../predict/models/job-time-model.js';
import type { JobWide } from '../predict/models/job-wide.js';
import type { ModelName } from '../predict/models/learners/registry.js';
import { pointOf, type Space, settingsAt } from '../predict/models/space.js';

export const SAMPLER_NAMES = ['rrs', 'genetic', 'random'] as const;
export type SamplerName = (typeof SAMPLER_NAMES)[number];

export interface RunPlan {
  /** `own`: the job as it is. `sample`: for the model. `check`: the best that the model knows of. */
  purpose: 'own' | 'sample' | 'check';
  settings: JobWide;
  /** By a model of the trials before it. */
  predictedSeconds?: number;
}

/** One that ran to its end. It has `seconds` if it succeeded. */
export interface StudyRun extends RunPlan {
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

type Timed = StudyRun & { seconds: number };
const succeeded = (trials: readonly StudyRun[]) =>
  trials.filter((trial): trial is Timed => trial.seconds !== undefined);
const varied = ({ trials }: Study) => trials.filter(({ purpose }) => purpose !== 'own');
const fitsAModel = (study: Study) => succeeded(varied(study)).length >= OPENING_RUNS;
const randomAt = ({ seed, trials }: Study) => createRandom(seed + 7919 * trials.length);

function outcomesOf(study: Study): Outcome[] {
  return varied(study).map(({ settings, seconds }) => ({
    point: pointOf(study.space, settings),
    result: seconds === undefined ? { kind: 'failed' } : { kind: 'measured', cost: seconds },
  }));
}

/** Whether the nearest point that was tried failed. */
function isNearFailure(outcomes: readonly Outcome[], point: Point): boolean {
  const distanceTo = (tried: Outcome) => Math.hypot(...point.map((value, index) => value - (tried.point[index] ?? 0)));
  return lowestBy(outcomes, distanceTo)?.result.kind === 'failed';
}

/** Predicts seconds from settings, once enough trials have succeeded. */
export function fitStudy(study: Study): ((settings: JobWide) => number) | undefined {
  const { space } = study;
  if (!fitsAModel(study)) return undefined;
  const runs = succeeded(varied(study)).map(({ settings, seconds }, group) => ({
    values: [...pointOf(space, settings)],
    time: seconds,
    group,
  }));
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
  const costs = outcomesOf(study).map(costOf);
  if (costs.length < OPENING_RUNS + PATIENCE_RUNS) return false;
  return Math.min(...costs) >= (1 - NOISE_SHARE) * Math.min(...costs.slice(0, -PATIENCE_RUNS));
}

/** Settings not yet tried, away from those that failed. Nothing once there are none. */
export function proposeSettings(study: Study): JobWide | undefined {
  const { space, seed, sampler } = study;
  const outcomes = outcomesOf(study);
  // Samplers that drew the same numbers would pick related points, and one could not be used to test another's model.
  const stream = outcomes.length < OPENING_RUNS ? 0 : SAMPLER_NAMES.indexOf(sampler);
  const [cube, random] = [unitBox(space.length), randomAt({ ...study, seed: seed + 104_729 * stream })];
  // The opening depends on the seed alone, so it is the same for every sampler. Its point counts as the first draw.
  const opening = latinHypercube(OPENING_RUNS, OPENING_RUNS, cube, createRandom(seed))[outcomes.length];
  if (opening) uniformPoint(cube, random);
  // Until something has succeeded, every point is nearest to a failure.
  const hasSuccess = outcomes.some(({ result }) => result.kind === 'measured');
  const isSafe = (drawn: Point) => {
    const point = pointOf(space, settingsAt(space, drawn));
    return !(hasSuccess && isNearFailure(outcomes, point)) && !outcomes.some((tried) => samePoint(tried.point, point));
  };
  const [trial] = createSearch(sampler, {
    dimensions: space.length,
    random,
    outcomes,
    isSafe,
    seeds: opening && [opening],
    openingTrials: OPENING_RUNS,
    maxTrials: Infinity,
  }).ask(1);
  return trial && settingsAt(space, trial.point);
}

function searchModel(study: Study): RunPlan | undefined {
  const { space } = study;
  const predict = fitStudy(study);
  if (!predict) return undefined;
  const outcomes = outcomesOf(study);
  const secondsAt = (point: Point) => {
    const settings = settingsAt(space, point);
    return isNearFailure(outcomes, pointOf(space, settings)) ? Infinity : predict(settings);
  };
  const best = minimise(space.length, secondsAt, randomAt(study));
  return best && { purpose: 'check', settings: settingsAt(space, best.point), predictedSeconds: best.estimatedCost };
}

/** `spentSeconds` is the time of all trials so far. Each budget keeps room for the check. */
export function nextStep(study: Study, goals: Goals, spentSeconds: number): { plan?: RunPlan; stop?: StopReason } {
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

/** The model's choice, unless another trial clearly beat it; the job's own settings, unless clearly beaten. */
export function bestTrial(trials: readonly StudyRun[]): Timed | undefined {
  const timed = succeeded(trials);
  const bar = Math.min(...timed.map(({ seconds }) => seconds)) / (1 - NOISE_SHARE);
  const close = timed.filter(({ seconds }) => seconds <= bar).sort((one, other) => one.seconds - other.seconds);
  return close.find(({ purpose }) => purpose === 'own') ?? close.find(({ purpose }) => purpose === 'check') ?? close[0];
}
