import { type Command, InvalidArgumentError, Option } from 'commander';
import { badInput } from '../../shared/errors.js';
import { counted, figureColumn, formatTable, printable } from '../../shared/text.js';
import type { DecimalMark } from '../offline/predict/csv-cells.js';
import { describeEvaluation, describeNotes, formatFigure } from '../offline/predict/describe.js';
import { evaluateTable } from '../offline/predict/evaluate.js';
import { checkOutput, writeText } from '../offline/predict/files.js';
import { loadModel, saveModel } from '../offline/predict/model-file.js';
import { type ColumnRoles, prepareDataset } from '../offline/predict/models/dataset.js';
import { INTERVAL_LEVEL } from '../offline/predict/models/job-time-model.js';
import { MODEL_NAMES, type ModelName } from '../offline/predict/models/learners/registry.js';
import { JOB_TIME_COLUMN } from '../offline/predict/models/table.js';
import { predictTable, tableOfSettings } from '../offline/predict/predict.js';
import { readTable } from '../offline/predict/read-table.js';
import { renderReport } from '../offline/predict/report.js';
import { trainInWorker } from '../offline/predict/train.js';
import { type ApiFlags, commaList, masterUrlOption, repeated, wholeNumber } from './flags.js';
import { createProgress, printNote, printResult } from './output.js';
import { protectInputs } from './protect-inputs.js';

interface ReadFlags extends ApiFlags {
  decimal?: DecimalMark;
}

interface LearnFlags extends ReadFlags, ColumnRoles {
  seed: number;
  selectFeatures: boolean;
}

interface EvaluateFlags extends LearnFlags {
  models: ModelName[];
  learningCurves: boolean;
  report?: string;
  surface?: string[];
  workers?: number;
}

function modelName(text: string): ModelName {
  const name = MODEL_NAMES.find((known) => known === text.toLowerCase());
  if (name === undefined) throw new InvalidArgumentError(`Choose from ${MODEL_NAMES.join(', ')}.`);
  return name;
}

function modelNames(text: string): ModelName[] {
  return text === 'all' ? MODEL_NAMES : [...new Set(text.split(',').map((name) => modelName(name.trim())))];
}

const moreNames = (text: string, earlier: string[] = []) => [...earlier, ...commaList(text)];

async function evaluate(source: string, flags: EvaluateFlags): Promise<void> {
  if (flags.report !== undefined) {
    await protectInputs(flags.report, source);
    await checkOutput(flags.report);
  }
  const table = await readTable(source, { ...flags, expected: [flags.target] });
  const evaluation = await evaluateTable(table, { ...flags, onProgress: createProgress() });
  printResult(evaluation, flags.json, describeEvaluation);
  if (flags.report === undefined) return;
  await writeText(flags.report, renderReport(evaluation));
  printNote(`Wrote ${flags.report}`);
}

async function train(source: string, flags: LearnFlags & { model: ModelName; out: string }): Promise<void> {
  const { out: file } = flags;
  await protectInputs(file, source);
  await checkOutput(file);
  const table = await readTable(source, { ...flags, expected: [flags.target] });
  const { dataset, notes: tableNotes } = prepareDataset(table, flags);
  const model = await trainInWorker(dataset, { ...flags, name: flags.model, onProgress: createProgress() });
  await saveModel(file, model);
  const { name, target, trainingRows: rows, settings, crossValidatedMape, intervalFactor } = model;
  const parameters = model.encodings.map((encoding) => encoding.name);
  const notes = [...tableNotes, ...model.notes.map((note) => `${name}: ${note}`)];
  const result = { file, name, target, rows, parameters, settings, crossValidatedMape, intervalFactor, notes };
  const chosen = Object.entries(settings).map(([key, value]) => `${key} ${value === '' ? 'none' : value}`);
  const summary = [
    `Saved ${name} to ${file}. It predicts ${target} from ${counted(rows, 'run')} of: ${parameters.join(', ')}.`,
    `Cross-validation chose ${chosen.join(', ')}.`,
    `Its error there was ${crossValidatedMape.toFixed(1)}%; mronline model evaluate measures it on untouched rows.`,
  ];
  printResult(result, flags.json, () => [summary.map(printable).join('\n'), ...describeNotes(notes)].join('\n\n'));
}

async function predict(file: string, source: string | undefined, flags: ReadFlags & { set?: string[] }): Promise<void> {
  if (source === undefined && !flags.set) throw badInput('Give a table of settings, or --set NAME=VALUE');
  const model = await loadModel(file);
  const overrides = tableOfSettings(model, flags.set ?? [], flags.decimal);
  const expected = model.encodings.map(({ name }) => name);
  const table = source === undefined ? overrides : await readTable(source, { ...flags, expected });
  const predictions = predictTable(model, table, overrides);
  const intervalLevel = 100 * INTERVAL_LEVEL;
  const notes = [...new Set([...table.notes, ...overrides.notes])];
  printResult({ model: model.name, target: model.target, intervalLevel, predictions, notes }, flags.json, () => {
    const rows = formatTable(predictions, [
      { title: 'Row', cell: ({ row }) => row },
      figureColumn(printable(model.target), ({ time }) => formatFigure(time)),
      { title: `${intervalLevel}% interval`, cell: ({ low, high }) => `${formatFigure(low)} to ${formatFigure(high)}` },
      { title: 'Warnings', cell: ({ warnings }) => warnings.join('; ') },
    ]);
    return [rows, ...describeNotes(notes)].join('\n\n');
  });
}

function withReadFlags(command: Command): Command {
  return command
    .addOption(
      new Option('--decimal <mark>', 'the decimal mark, where 1,234 could be either').choices(['point', 'comma']),
    )
    .addOption(masterUrlOption())
    .option('--json', 'print JSON');
}

function withLearnFlags(command: Command): Command {
  return withReadFlags(command)
    .argument(
      '<table>',
      "a CSV file of runs, job history, a history server's address, a master's store, or the word master",
    )
    .option('--target <column>', 'the column to predict', JOB_TIME_COLUMN)
    .option('--ignore <columns>', 'columns that are not settings, such as ids and other outcomes', moreNames)
    .option('--group <columns>', 'keep rows that agree in these columns on one side of every split', moreNames)
    .option('--select-features', 'use only the parameters that selection on the training rows keeps', false)
    .option('--seed <number>', 'for the splits and the models', wholeNumber(0, 2 ** 32 - 1), 1);
}

export function register(program: Command): void {
  const model = program.command('model').description('learn job time from a table of runs');
  withLearnFlags(model.command('evaluate').description('compare models on held-out runs, and rank the parameters'))
    .addOption(
      new Option('--models <names>', `any of ${MODEL_NAMES.join(', ')}`)
        .argParser(modelNames)
        .default(MODEL_NAMES, 'all'),
    )
    .option('--report <file>', 'write an HTML report')
    .option('--surface <across,down>', 'the parameters of the surface (default: the two most important)', commaList)
    .option('--no-learning-curves', 'skip accuracy against training size')
    .option('--workers <number>', 'threads (default: one for each core, up to 4)', wholeNumber(1, 64))
    .action(evaluate);
  withLearnFlags(model.command('train').description('fit a model to all the runs and save it'))
    .requiredOption('--out <file>', 'where to save the model')
    .option('--model <name>', `one of ${MODEL_NAMES.join(', ')}`, modelName, 'auto')
    .action(train);
  withReadFlags(model.command('predict').description('predict job time, with an interval, from a saved model'))
    .argument('<model>', 'a file from model train')
    .argument('[table]', 'settings to predict, a row each')
    .option('--set <name=value>', 'a setting, for all rows; repeatable', repeated)
    .action(predict);
}
