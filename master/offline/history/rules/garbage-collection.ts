import { maximum } from '../../../../shared/statistics.js';
import { BYTES_PER_MB, formatDuration, formatPercent } from '../../../../shared/units.js';
import { counterOf, totalOf } from '../run-profile.js';
import { type Draft, growHeap, type Remedy, type RuleContext, savingOf } from './rule.js';

const HEAVY_SHARE = 0.1;
const USUAL_SHARE = 0.03;

function remedyFor({ planned, profile, stage }: RuleContext, committedMb: number): Remedy {
  if (!planned) return { advice: `Raise -Xmx in mapreduce.${stage.type}.java.opts, and the container with it.` };
  if (committedMb > 0 && committedMb < planned.heapMb * 0.7) {
    return {
      advice: 'The JVM collected often rather than grow its heap. Start it at full size.',
      changes: { heapMb: planned.heapMb },
      flags: [`-Xms${planned.heapMb}m`],
    };
  }
  const changes = growHeap(planned, planned.heapMb * 1.5, profile.limits);
  return changes.heapMb
    ? { advice: 'Give them a larger heap.', changes }
    : { advice: 'Make the program allocate less.' };
}

export function* garbageCollection(context: RuleContext): Iterable<Draft> {
  const { stage, planned } = context;
  const collectingMs = Math.min(totalOf(stage.done, 'GC_TIME_MILLIS'), stage.busyMs);
  if (!(collectingMs / stage.busyMs >= HEAVY_SHARE)) return;
  const committedMb = maximum(stage.done.map((attempt) => counterOf(attempt, 'COMMITTED_HEAP_BYTES'))) / BYTES_PER_MB;
  const remedy = remedyFor(context, committedMb);
  const basis = `if collection falls to ${formatPercent(USUAL_SHARE)} of their time`;
  yield {
    rule: 'garbage-collection',
    message: `The ${stage.plural} spent ${formatPercent(collectingMs / stage.busyMs)} of their time collecting garbage.`,
    evidence: [
      `${formatDuration(collectingMs)} of collection, against ${formatDuration(totalOf(stage.done, 'CPU_MILLISECONDS'))} of CPU time.`,
      `The heap grew to ${Math.round(committedMb)} MB${planned ? ` of ${planned.heapMb} MB` : ''}.`,
    ],
    ...remedy,
    saving: savingOf(stage, collectingMs - stage.busyMs * USUAL_SHARE, basis, remedy.changes?.containerMb),
  };
}
