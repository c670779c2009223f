import { TASK_TYPES } from '../../../shared/hadoop-ids.js';
import { formatBytes } from '../../../shared/units.js';
import type { Lessons } from '../../domain/lessons.js';
import type { Explain, JobProfile } from '../../domain/situation.js';
import { FIRST_PREFERENCES } from '../../tuner/sizing.js';

/** Buffers scale with the input, but what a program holds for a far larger one cannot be computed. */
const MOST_SPLIT_GROWTH = 4;
/** The job's own settings can win by luck, and nothing else is measured while they are in use. */
const RUNS_BETWEEN_RETRIES = 10;

/** The remembered lessons that today's run can go by. */
export function recall(
  remembered: Lessons,
  { job, runCount, explain }: { job: JobProfile; runCount: number; explain: Explain },
): Lessons {
  const lessons = { ...remembered };
  const measuredBytes = lessons.map?.needs.inputBytes ?? Infinity;
  if (job.largestSplitBytes > MOST_SPLIT_GROWTH * measuredBytes) {
    delete lessons.map;
    const message = `Today's maps read up to ${formatBytes(job.largestSplitBytes)}, and those measured before only ${formatBytes(measuredBytes)}, so they are measured again.`;
    explain({ rule: 'knowledge-outgrown', taskType: 'map', message });
  }
  for (const taskType of TASK_TYPES) {
    const lesson = lessons[taskType];
    if (!lesson?.preferences.untuned || runCount % RUNS_BETWEEN_RETRIES !== 0) continue;
    lessons[taskType] = { ...lesson, preferences: FIRST_PREFERENCES, exhausted: [] };
    const message = "The job's own settings won in an earlier run. Computed ones get another try in this one.";
    explain({ rule: 'knowledge-retried', taskType, message });
  }
  return lessons;
}
