import { mean } from '../../../../shared/statistics.js';
import { counted } from '../../../../shared/text.js';
import { BYTES_PER_MB } from '../../../../shared/units.js';
import type { FinishedJob } from '../finished-job.js';
import { inputBytesOf, type RunProfile, type RunStage } from '../run-profile.js';
import { KEY } from '../used-configuration.js';
import { type Remedy } from './rule.js';

export function inputFormatOf({ configuration }: FinishedJob): string {
  return configuration[KEY.inputFormat] ?? configuration[KEY.oldInputFormat] ?? '';
}

/** The maps show how much of the cluster the job could have at once. */
export function roomForReducers({ stages: { map, reduce } }: RunProfile): number {
  return Math.floor((map.parallelism * map.containerMb) / reduce.containerMb) || 0;
}

function splitRemedy(job: FinishedJob, stage: RunStage, tasks: number): Remedy {
  const format = inputFormatOf(job);
  const meanBytes = mean(stage.done.map(inputBytesOf));
  const aim = `Aim for about ${counted(tasks, 'map')}`;
  if (/distcp|tools\.mapred|sqoop|\.db\.|hbase/i.test(format) || meanBytes < 4096) {
    return {
      advice: `${aim}. The program chooses their number, so use its own option, and mind the load on its source.`,
    };
  }
  const splitBytes = String(Math.ceil((meanBytes * stage.done.length) / tasks / BYTES_PER_MB) * BYTES_PER_MB);
  if (tasks > stage.done.length) {
    return {
      advice: `${aim} with smaller splits. A gzip file cannot be split, and must be stored in smaller parts.`,
      settings: { [KEY.splitMaximum]: splitBytes, [KEY.splitMinimum]: '1' },
    };
  }
  const caveat = format.includes('Combine')
    ? ''
    : ' A split cannot span files: for small files, also use CombineTextInputFormat or its like.';
  return {
    advice: `${aim} with larger splits.${caveat}`,
    settings: { [KEY.splitMaximum]: splitBytes, [KEY.splitMinimum]: splitBytes },
  };
}

/** How to have the stage's work done by this many tasks. */
export function taskCountRemedy(job: FinishedJob, stage: RunStage, tasks: number): Remedy {
  if (stage.type === 'map') return splitRemedy(job, stage, tasks);
  if (job.configuration[KEY.outputFormat]?.includes('HFileOutputFormat')) {
    return {
      advice: `A bulk load has one reducer for each region, so give the table about ${counted(tasks, 'region')}.`,
    };
  }
  return {
    advice: `Use ${counted(tasks, 'reducer')}, unless the program needs the present number. Each writes one output file.`,
    settings: { [KEY.reduces]: String(tasks) },
  };
}

/** Speculation is the one setting that works against a slow task, whatever slows it. */
export function speculationRemedy(job: FinishedJob, { type }: RunStage, otherwise: string): Remedy {
  const key = `mapreduce.${type}.speculative`;
  if (job.configuration[key]?.toLowerCase() !== 'false') return { advice: otherwise };
  return {
    advice: `${otherwise} If a task may safely run twice at once, let Hadoop race a second attempt.`,
    settings: { [key]: 'true' },
  };
}
