import type { TaskSettings } from '../../../../shared/catalogue.js';
import { LARGEST_SORT_MB, LEAST_NON_HEAP_MB } from '../../../../shared/constraints.js';
import { maximum, sum } from '../../../../shared/statistics.js';
import { counted } from '../../../../shared/text.js';
import { BYTES_PER_MB, formatBytes } from '../../../../shared/units.js';
import { durationOf, type FinishedAttempt } from '../finished-job.js';
import { bufferedMbOf, counterOf, peakMbOf, totalOf } from '../run-profile.js';
import { type Draft, growHeap, type RuleContext, savingOf } from './rule.js';

/** Below the tuner's, as a fixed setting cannot be taken back when a map overflows. */
const ADVISED_SPILL_PERCENT = 0.95;
const MERGE_MS_PER_MB = 10;
const MERGE_MS_PER_RECORD = 0.0005;
const BASIS = 'if merging costs 10 ms a MB and half a microsecond a record';

/** Records written again after their first spill. With a combiner the counters give only a bound, of about half. */
function rewrittenOf(attempt: FinishedAttempt): number {
  const spilled = counterOf(attempt, 'SPILLED_RECORDS');
  const output = counterOf(attempt, 'MAP_OUTPUT_RECORDS');
  const combined = counterOf(attempt, 'COMBINE_INPUT_RECORDS');
  if (combined === 0) return Math.max(0, spilled - output);
  return Math.max(combined - output, spilled - counterOf(attempt, 'COMBINE_OUTPUT_RECORDS'), 0);
}

function mergeMsOf(attempt: FinishedAttempt, records: number): number {
  const recordMb =
    counterOf(attempt, 'MAP_OUTPUT_BYTES') / Math.max(1, counterOf(attempt, 'MAP_OUTPUT_RECORDS')) / BYTES_PER_MB;
  // Merging comes after the last record is read, so it cannot have taken longer than that part.
  const tailMs = attempt.mapFinishMs ? attempt.finishMs - attempt.mapFinishMs : durationOf(attempt) / 2;
  return Math.min(Math.max(0, tailMs), records * (recordMb * MERGE_MS_PER_MB + MERGE_MS_PER_RECORD));
}

type Fix = Pick<Draft, 'advice' | 'changes' | 'saving'>;

function* oneSpill(
  { stage, profile }: RuleContext,
  planned: TaskSettings,
  neededMb: number,
  savedMs: number,
): Iterable<Fix> {
  const sortMb = Math.max(planned.sortMb, Math.ceil((neededMb * 1.05) / ADVISED_SPILL_PERCENT));
  const residentMb = peakMbOf(stage, 'PHYSICAL') || Number.POSITIVE_INFINITY;
  const programMb = Math.max(0, Math.min(planned.heapMb, residentMb - LEAST_NON_HEAP_MB) - planned.sortMb);
  // Under the serial and parallel collectors one array can take at most two thirds of the heap.
  const heapMb = Math.ceil(Math.max(sortMb / 0.6, sortMb + programMb));
  const growth = heapMb > planned.heapMb ? growHeap(planned, heapMb, profile.limits) : {};
  if (sortMb > LARGEST_SORT_MB || (growth.heapMb ?? planned.heapMb) < heapMb) return;
  yield {
    advice: "Make the sort buffer hold a map's whole output.",
    changes: { sortMb, spillPercent: ADVISED_SPILL_PERCENT, ...growth },
    saving: savingOf(stage, savedMs, BASIS, growth.containerMb),
  };
}

function* onePass({ stage }: RuleContext, planned: TaskSettings, spills: number): Iterable<Fix> {
  if (spills <= planned.sortFactor) return;
  const extraOf = (attempt: FinishedAttempt) =>
    Math.max(0, rewrittenOf(attempt) - counterOf(attempt, 'MAP_OUTPUT_RECORDS'));
  yield {
    advice: 'A buffer for the whole output would be too large, so merge all the spills in one pass.',
    changes: { sortFactor: Math.min(500, Math.ceil((spills * 1.2) / 10) * 10) },
    saving: savingOf(stage, sum(stage.done.map((attempt) => mergeMsOf(attempt, extraOf(attempt)))), BASIS),
  };
}

export function* mapSpills(context: RuleContext): Iterable<Draft> {
  const { stage, planned } = context;
  const respilled = stage.done.filter((attempt) => rewrittenOf(attempt) > 0);
  if (respilled.length === 0) return;
  const neededMb = maximum(respilled.map(bufferedMbOf));
  const savedMs = sum(respilled.map((attempt) => mergeMsOf(attempt, rewrittenOf(attempt))));
  const spills = planned ? Math.ceil((neededMb * context.inputScale) / (planned.sortMb * planned.spillPercent)) : 0;
  const fixes = planned
    ? [...oneSpill(context, planned, neededMb * context.inputScale, savedMs), ...onePass(context, planned, spills)]
    : [];
  const fix = fixes.find(({ saving }) => saving.gbSeconds > 0) ?? {
    advice: `One spill needs a sort buffer of ${Math.ceil(neededMb / ADVISED_SPILL_PERCENT)} MB. If the container has no room for that, use smaller splits.`,
    saving: savingOf(stage, savedMs, BASIS),
  };
  const [spilled, output] = [totalOf(stage.done, 'SPILLED_RECORDS'), totalOf(stage.done, 'MAP_OUTPUT_RECORDS')];
  yield {
    rule: 'map-spills',
    message: `${respilled.length} of ${counted(stage.done.length, 'map')} wrote their output to disk more than once.`,
    evidence: [
      `${counted(spilled, 'record')} spilled for ${counted(output, 'record')} of output.`,
      `The largest output takes ${formatBytes(neededMb * BYTES_PER_MB)} in the sort buffer${planned ? `, which has ${planned.sortMb} MB` : ''}.`,
    ],
    ...fix,
  };
}
