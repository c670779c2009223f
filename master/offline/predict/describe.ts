import { counted, figureColumn, formatTable, printable, type TableColumn } from '../../../shared/text.js';
import { formatDuration } from '../../../shared/units.js';
import type { Evaluation } from './evaluate.js';
import type { ModelScore } from './models/evaluation.js';

const MOST_RANKS_SHOWN = 12;

/** Three significant digits, or all those before the point. */
export function formatFigure(value: number): string {
  if (!Number.isFinite(value)) return '-';
  return String(Math.abs(value) >= 100 ? Math.round(value) : Number(value.toPrecision(3)));
}

export const SCORE_COLUMNS: readonly TableColumn<ModelScore>[] = [
  { title: 'Model', cell: ({ name }) => name },
  figureColumn('Mean %', ({ mape }) => mape.toFixed(1)),
  figureColumn('Q1 %', ({ q1Ape }) => q1Ape.toFixed(1)),
  figureColumn('Median %', ({ medianApe }) => medianApe.toFixed(1)),
  figureColumn('Q3 %', ({ q3Ape }) => q3Ape.toFixed(1)),
  figureColumn('Max %', ({ maxApe }) => maxApe.toFixed(0)),
  figureColumn('R²', ({ r2 }) => (Number.isFinite(r2) ? r2.toFixed(3) : '-')),
  figureColumn('RMSE', ({ rmse }) => formatFigure(rmse)),
  figureColumn('Covered %', ({ coverage }) => coverage.toFixed(1)),
  figureColumn('Train', ({ trainMs }) => (trainMs < 1000 ? `${trainMs.toFixed(0)} ms` : formatDuration(trainMs))),
  figureColumn('Predict', ({ predictMs }) => `${predictMs.toFixed(3)} ms`),
];

export function describeMethod({ target, rows, groups, importance, splits, intervalLevel }: Evaluation): string {
  const data = `${rows} runs${groups < rows ? ` in ${groups} groups` : ''} and ${counted(importance.length, 'parameter')}`;
  return `Absolute error in ${target}: ${data}, ${splits} random 80/20 splits. Intervals aim to cover ${intervalLevel}%.`;
}

export function describeSelection({ selected, importance, subsets }: Evaluation): string {
  const mapeWith = (count: number) =>
    `${subsets.find(({ parameters }) => parameters === count)?.mape.toFixed(1) ?? ''}%`;
  if (selected.length === importance.length) return 'Every parameter is selected: fewer predict less well.';
  const errors = `${mapeWith(selected.length)} with these, ${mapeWith(importance.length)} with all`;
  return `Selected ${selected.length} of ${importance.length} parameters. Quick boosted trees err by ${errors}.`;
}

function describeCurves(models: readonly ModelScore[]): string[] {
  const sizes = (models[0]?.learningCurve ?? []).map(({ trainingRows }, index) =>
    figureColumn<ModelScore>(
      `${trainingRows} rows`,
      ({ learningCurve }) => learningCurve[index]?.mape.toFixed(1) ?? '',
    ),
  );
  return sizes.length > 0 ? [formatTable(models, [{ title: 'Mean % with', cell: ({ name }) => name }, ...sizes])] : [];
}

export function describeNotes(notes: readonly string[]): string[] {
  return notes.length > 0 ? [['Notes', ...notes.map((note) => `- ${printable(note)}`)].join('\n')] : [];
}

export function describeEvaluation(evaluation: Evaluation): string {
  const { models, importance, selected, notes } = evaluation;
  const ranks = formatTable(importance.slice(0, Math.max(MOST_RANKS_SHOWN, selected.length)), [
    { title: 'Parameter', cell: ({ name }) => name },
    { title: 'Error added if shuffled', align: 'right', cell: ({ mapeRise }) => `${mapeRise.toFixed(1)} points` },
    { title: 'Selected', cell: ({ name }) => (selected.includes(name) ? 'yes' : 'no') },
  ]);
  return [
    printable(describeMethod(evaluation)),
    formatTable(models, SCORE_COLUMNS),
    ...describeCurves(models),
    `${ranks}\n${describeSelection(evaluation)}`,
    ...describeNotes(notes),
  ].join('\n\n');
}
