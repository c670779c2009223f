import type { Parameter, TaskKind } from './catalogue.js';
import { isDagId } from './hadoop-ids.js';
import type { TaskType } from './mapreduce/ids.js';
import { MAPREDUCE_KINDS, MAPREDUCE_PARAMETERS } from './mapreduce/parameters.js';
import { TEZ_PARAMETERS } from './tez/parameters.js';

/** MapReduce's parameters. The package exports them, and the checks and the reading of histories derive from them. */
export const CATALOGUE: readonly Parameter[] = MAPREDUCE_PARAMETERS;

export const KINDS: Record<TaskType, TaskKind> = MAPREDUCE_KINDS;

const BY_NAME = new Map(
  [...MAPREDUCE_PARAMETERS, ...TEZ_PARAMETERS].flatMap((parameter) =>
    [parameter.name, ...parameter.oldNames].map((name) => [name, parameter] as const),
  ),
);

/** Takes current and old names, of any engine. */
export function findParameter(name: string): Parameter | undefined {
  return BY_NAME.get(name);
}

/** Users may still name these wherever a parameter is named, to no effect. */
export const RETIRED_NAMES: readonly string[] = ['mronline.map.huge-pages', 'mronline.reduce.huge-pages'];

export const isCurrent = (name: string) => !RETIRED_NAMES.includes(name.trim());

/** Those of the engine that runs the job with this id. */
export const parametersOfJob = (jobId: string) => (isDagId(jobId) ? TEZ_PARAMETERS : MAPREDUCE_PARAMETERS);
