import { mean, sum } from '../../../../shared/statistics.js';
import { formatBytes, formatDuration } from '../../../../shared/units.js';
import { hasConfiguration, inputBytesOf, isOn } from '../run-profile.js';
import { KEY } from '../used-configuration.js';
import { COMPRESSED_MAP_OUTPUT } from './failure-remedies.js';
import { type Draft, type Remedy, type RuleContext, savingOf } from './rule.js';

const LEAST_MS = 60_000;

function remedyFor({ profile: { job }, planned }: RuleContext): Remedy {
  if (!hasConfiguration(job)) return { advice: "Compress the maps' output if it is not, or send less of it." };
  if (!isOn(job, KEY.compressMapOutput, false))
    return { advice: "Compress the maps' output.", settings: COMPRESSED_MAP_OUTPUT };
  if (planned && planned.parallelCopies < 20 && job.maps >= 20) {
    return { advice: 'Fetch from more nodes at once.', changes: { parallelCopies: 20 } };
  }
  return { advice: 'Send less from the maps, with a combiner or fewer fields.' };
}

/** Only fetching after the last map counts: before it, a reducer may merely be waiting. */
export function* slowShuffle(context: RuleContext): Iterable<Draft> {
  const { stage, profile } = context;
  const times = stage.done.map(({ startMs, shuffleFinishMs = 0 }) =>
    Math.max(0, shuffleFinishMs - Math.max(startMs, profile.mapsEndMs)),
  );
  const reduceMs = mean(stage.done.map(({ finishMs, sortFinishMs = finishMs }) => finishMs - sortFinishMs));
  if (!(mean(times) >= Math.max(LEAST_MS, reduceMs / 2))) return;
  yield {
    rule: 'slow-shuffle',
    message: `A reducer spent ${formatDuration(mean(times))} fetching after the maps had ended, and ${formatDuration(reduceMs)} reducing.`,
    evidence: [
      `On average it fetched ${formatBytes(mean(stage.done.map(inputBytesOf)))} from ${profile.job.maps} maps.`,
    ],
    ...remedyFor(context),
    saving: savingOf(stage, sum(times) / 3, 'if fetching takes a third less'),
  };
}
