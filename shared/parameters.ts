import type { Parameter, TaskKind } from './catalogue.js';
import type { TaskType } from './mapreduce/ids.js';
import { MAPREDUCE_KINDS, MAPREDUCE_PARAMETERS } from './mapreduce/parameters.js';

/** The parameters of every engine. Search spaces, validation, the API and the checks derive from it. */
export const CATALOGUE: readonly Parameter[] = MAPREDUCE_PARAMETERS;

export const KINDS: Record<TaskType, TaskKind> = MAPREDUCE_KINDS;

const BY_NAME = new Map(
  CATALOGUE.flatMap((parameter) => [parameter.name, ...parameter.oldNames].map((name) => [name, parameter] as const)),
);

/** Takes current and old names. */
export function findParameter(name: string): Parameter | undefined {
  return BY_NAME.get(name);
}
