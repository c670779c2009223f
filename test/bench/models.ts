// Times the job-time models on the two public tables. Name parts to run only those: svr, auto, all, scale, hive.

import { parseCsvTable } from '../../master/offline/predict/csv-table.js';
import { describeEvaluation, describeNotes } from '../../master/offline/predict/describe.js';
import { type EvaluateOptions, evaluateTable } from '../../master/offline/predict/evaluate.js';
import { readText } from '../../master/offline/predict/files.js';
import { prepareDataset } from '../../master/offline/predict/models/dataset.js';
import { predictRun, trainModel } from '../../master/offline/predict/models/job-time-model.js';
import { MODEL_NAMES } from '../../master/offline/predict/models/learners/registry.js';
import { trainInWorker } from '../../master/offline/predict/train.js';
import { createRandom, normal, shuffled } from '../../shared/random.js';
import { REAL_DATA } from '../../shared/real-data.fixture.js';
import { withRange } from './harness/ratios.js';

const FOLDER = process.env.MRONLINE_TABLES ?? `${REAL_DATA}/tables`;
const ALOJA = { file: 'aloja-hibench.csv', target: 'Exe.Time', ignore: ['ID', 'Running.Cost', 'End.time'] };
const HIVE = {
  file: 'hive-tpch-jobs.csv',
  target: 'job_time_ms',
  ignore: ['run', 'query_time_s'],
  group: ['query', 'run'],
};
type Source = typeof ALOJA;

const read = async ({ file, target }: Source) =>
  parseCsvTable(file, await readText(`${FOLDER}/${file}`), { expected: [target] });
const datasetOf = async (source: Source) => prepareDataset(await read(source), source).dataset;

async function timed<Result>(work: () => Result | Promise<Result>) {
  const [startMs, startCpu] = [performance.now(), process.cpuUsage()];
  const result = await work();
  const { user, system } = process.cpuUsage(startCpu);
  return { result, wallMs: performance.now() - startMs, cpuMs: (user + system) / 1000 };
}

function cost({ wallMs, cpuMs }: { wallMs: number; cpuMs: number }): string {
  const peakMb = process.resourceUsage().maxRSS / 1024;
  return `${(wallMs / 1000).toFixed(1)} s, ${(cpuMs / 1000).toFixed(1)} s of CPU, process peak so far ${peakMb.toFixed(0)} MB`;
}

async function timeSvr(source: Source): Promise<void> {
  const dataset = await datasetOf(source);
  const settings = dataset.runs
    .slice(0, 1000)
    .map(({ values }) => Object.fromEntries(dataset.features.map(({ name }, index) => [name, values[index] ?? null])));
  const rounds = [];
  for (let seed = 1; seed <= 5; seed++) {
    const random = createRandom(seed);
    const training = await timed(() =>
      trainModel({ ...dataset, runs: shuffled(dataset.runs, random).slice(0, 400) }, { name: 'svr', random }),
    );
    rounds.push({ training, predicting: await timed(() => settings.map((run) => predictRun(training.result, run))) });
  }
  console.log(`SVR on 400 rows of ${source.file}, tuning included; median (range) of ${rounds.length} samples`);
  for (const [clock, label] of [
    ['wallMs', 'elapsed'],
    ['cpuMs', 'CPU'],
  ] as const) {
    const trainingsMs = rounds.map(({ training }) => training[clock]);
    const predictionsMs = rounds.map(({ predicting }) => predicting[clock] / settings.length);
    const trainMs = withRange(trainingsMs, (value) => value.toFixed(0));
    const predictMs = withRange(predictionsMs, (value) => value.toFixed(3));
    console.log(`  ${label}: trains in ${trainMs} ms, predicts in ${predictMs} ms`);
  }
}

async function timeEvaluation(source: Source, models: EvaluateOptions['models'], learningCurves = true): Promise<void> {
  const run = await timed(async () =>
    evaluateTable(await read(source), { ...source, models, learningCurves, seed: 1, selectFeatures: false }),
  );
  console.log(`${describeEvaluation(run.result)}\n\nEvaluating ${models.join(', ')} on ${source.file}: ${cost(run)}\n`);
}

/** Ten copies of every run, each with 5% of noise on its time. It shows cost, not accuracy. */
async function timeTenfold(source: Source): Promise<void> {
  const dataset = await datasetOf(source);
  const random = createRandom(1);
  const runs = dataset.runs.flatMap((run) =>
    Array.from({ length: 10 }, () => ({ ...run, time: run.time * Math.exp(0.05 * normal(random)) })),
  );
  const run = await timed(() => trainInWorker({ ...dataset, runs }, { name: 'auto', seed: 1 }));
  console.log(
    [`Training auto on ${runs.length} rows from ${source.file}: ${cost(run)}`, ...describeNotes(run.result.notes)].join(
      '\n',
    ),
  );
}

const PARTS: Record<string, () => Promise<void>> = {
  svr: () => timeSvr(ALOJA).then(() => timeSvr(HIVE)),
  auto: () => timeEvaluation(ALOJA, ['auto']),
  all: () => timeEvaluation(ALOJA, MODEL_NAMES),
  scale: () => timeTenfold(ALOJA).then(() => timeTenfold(HIVE)),
  hive: () => timeEvaluation(HIVE, MODEL_NAMES, false),
};

for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS)) {
  const part = PARTS[name];
  if (!part) throw new Error(`${name} is none of ${Object.keys(PARTS).join(', ')}`);
  await part();
}
