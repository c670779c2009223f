import { join } from 'node:path';
import { journalIn, trialsOf } from '../../../master/offline/autotune/autotune.js';
import { loadJournal } from '../../../master/offline/autotune/journal.js';
import { describeSettings, type JobWide } from '../../../master/offline/predict/models/job-wide.js';
import { MODEL_NAMES } from '../../../master/offline/predict/models/learners/registry.js';
import { settingsAt } from '../../../master/offline/predict/models/space.js';
import {
  accuracyOf,
  fitStudy,
  OPENING_RUNS,
  proposeSettings,
  SAMPLER_NAMES,
  type Study,
  type StudyRun,
} from '../../../master/offline/autotune/study.js';
import { minimise } from '../../../master/tuner/search/minimise.js';
import { createRandom, normal } from '../../../shared/random.js';
import { mean, median } from '../../../shared/statistics.js';
import { formatTable } from '../../../shared/text.js';

const NEAR_BEST = 1.05;
const REPLAY = { seeds: 50, runs: 60, noise: 0.03 };

export const errorPercent = (predicted: number, real: number) => 100 * Math.abs(predicted / real - 1);
const timed = (trials: readonly StudyRun[]) =>
  trials.filter(({ purpose, seconds }) => purpose !== 'own' && seconds !== undefined);
const distinct = (trials: readonly StudyRun[]) => [
  ...new Map(trials.map((trial) => [describeSettings(trial.settings), trial])).values(),
];
const samplesOf = ({ trials }: Study) => trials.filter(({ purpose }) => purpose === 'sample');

export async function loadStudies(directory: string, seed: number): Promise<Study[]> {
  const studies: Study[] = [];
  for (const sampler of SAMPLER_NAMES) {
    const journal = await loadJournal(journalIn(join(directory, sampler)));
    if (journal?.space)
      studies.push({ sampler, seed, model: 'svr', space: journal.space, trials: trialsOf(journal.trials) });
  }
  return studies;
}

/** Every run is held out once, from a model that is tuned and fitted on the others. */
export function describeModels(studies: readonly Study[]): string {
  const all = distinct(timed(studies.flatMap(({ trials }) => trials)));
  if (all.length <= OPENING_RUNS) return '';
  const random = studies.find(({ sampler }) => sampler === 'random');
  const heldOut = random ? timed(samplesOf(random).slice(OPENING_RUNS)) : [];
  const without = (left: readonly StudyRun[]) =>
    all.filter((one) => !left.some(({ settings }) => describeSettings(settings) === describeSettings(one.settings)));
  const rows = [...MODEL_NAMES.filter((name) => ['mlr', 'mlr-iq', 'svr', 'auto'].includes(name)), undefined].map(
    (model) => {
      const errorsOn = (left: readonly StudyRun[]) => {
        const trials = without(left);
        const predict = model
          ? fitStudy({ ...studies[0]!, model, trials })
          : () => mean(trials.map(({ seconds }) => seconds!));
        return left.map(({ settings, seconds }) => errorPercent(predict?.(settings) ?? Number.NaN, seconds!));
      };
      return {
        name: model ?? 'the mean time',
        each: all.flatMap((trial) => errorsOn([trial])),
        random: errorsOn(heldOut),
      };
    },
  );
  return formatTable(rows, [
    { title: 'Model', cell: ({ name }) => name },
    { title: `Mean error %, each of ${all.length} runs left out`, cell: ({ each }) => mean(each).toFixed(1) },
    { title: 'Median', cell: ({ each }) => median(each).toFixed(1) },
    {
      title: `Mean error %, ${heldOut.length} random runs left out together`,
      cell: (row) => (heldOut.length > 0 ? mean(row.random).toFixed(1) : ''),
    },
  ]);
}

export function describeSamplers(studies: readonly Study[]): string {
  const bestOf = (trials: readonly StudyRun[]) => Math.min(...timed(trials).map(({ seconds }) => seconds!));
  const bestSeconds = bestOf(studies.flatMap(samplesOf));
  const firstRun = (study: Study, holds: (soFar: StudyRun[]) => boolean) => {
    const samples = samplesOf(study);
    return samples.findIndex((_, index) => holds(samples.slice(0, index + 1))) + 1 || 'not reached';
  };
  const later = (study: Study) => timed(samplesOf(study).slice(OPENING_RUNS)).map(({ seconds }) => seconds!);
  return formatTable(studies, [
    { title: 'Sampler', cell: ({ sampler }) => sampler },
    { title: 'Samples', cell: (study) => samplesOf(study).length },
    { title: 'Best, s', cell: (study) => bestOf(samplesOf(study)).toFixed(1) },
    {
      title: 'Mean after the opening, s',
      cell: (study) => (later(study).length > 0 ? mean(later(study)).toFixed(1) : ''),
    },
    {
      title: 'Samples to within 5% of the best',
      cell: (study) => firstRun(study, (soFar) => bestOf(soFar) <= NEAR_BEST * bestSeconds),
    },
    { title: 'To 90% accuracy', cell: (study) => firstRun(study, (soFar) => (accuracyOf(soFar) ?? 0) >= 90) },
    { title: 'Last accuracy %', cell: ({ trials }) => accuracyOf(trials)?.toFixed(1) ?? '' },
    {
      title: "The model's best, s",
      cell: ({ trials }) => trials.findLast(({ purpose }) => purpose === 'check')?.seconds?.toFixed(1) ?? '',
    },
  ]);
}

/** One real search for each sampler is an anecdote, so they also search a surface fitted to all the real runs. */
export function describeReplays(studies: readonly Study[]): string {
  const [first] = studies;
  const surface = first && fitStudy({ ...first, trials: distinct(studies.flatMap(({ trials }) => trials)) });
  if (!surface) return '';
  const { space } = first;
  const best = minimise(space.length, (point) => surface(settingsAt(space, point)), createRandom(1))!;
  const runsNeeded = (sampler: Study['sampler'], seed: number) => {
    const random = createRandom(-seed);
    const trials: StudyRun[] = [];
    for (let settings: JobWide | undefined; trials.length < REPLAY.runs; ) {
      settings = proposeSettings({ ...first, sampler, seed, trials });
      if (!settings) break;
      trials.push({
        purpose: 'sample',
        settings,
        seconds: surface(settings) * Math.exp(REPLAY.noise * normal(random)),
      });
      if (surface(settings) <= NEAR_BEST * best.estimatedCost) return trials.length;
    }
    return REPLAY.runs + 1;
  };
  const rows = SAMPLER_NAMES.map((sampler) => ({
    sampler,
    runs: Array.from({ length: REPLAY.seeds }, (_, seed) => runsNeeded(sampler, seed + 1)),
  }));
  return formatTable(rows, [
    { title: `SIMULATED, ${REPLAY.seeds} seeds`, cell: ({ sampler }) => sampler },
    {
      title: "Median samples to within 5% of the fitted surface's best",
      cell: ({ runs }) => (median(runs) > REPLAY.runs ? `over ${REPLAY.runs}` : median(runs)),
    },
    {
      title: `Seeds that got there in ${REPLAY.runs}`,
      cell: ({ runs }) => runs.filter((count) => count <= REPLAY.runs).length,
    },
  ]);
}
