import { entry, jvmParameters, LARGEST_MB, type Parameter, type TaskKind } from '../catalogue.js';
import { TASK_TYPES, type TaskType } from '../mapreduce/ids.js';

const forVertices = (given: Omit<Parameters<typeof entry>[0], 'taskTypes'>) =>
  entry({ ...given, taskTypes: TASK_TYPES });

export const TEZ_PARAMETERS: readonly Parameter[] = [
  forVertices({
    name: 'hive.tez.container.size',
    oldNames: ['tez.task.resource.memory.mb'],
    field: 'containerMb',
    carrier: 'container',
    range: [1, LARGEST_MB],
    summary: 'Memory that YARN reserves for a vertex task',
  }),
  ...jvmParameters('vertex', TASK_TYPES),
  forVertices({
    name: 'tez.runtime.io.sort.mb',
    field: 'sortMb',
    range: [1, LARGEST_MB],
    summary: 'The sort buffer of each sorted output',
  }),
  forVertices({
    name: 'tez.runtime.pipelined.sorter.lazy-allocate.memory',
    field: 'lazySort',
    choices: ['false', 'true'],
    needsRepeatableTask: true,
    summary: 'Whether a sort buffer is taken a block at a time, as it fills',
  }),
  forVertices({
    name: 'tez.runtime.unordered.output.buffer.size-mb',
    field: 'unorderedMb',
    range: [1, LARGEST_MB],
    summary: 'The buffer of each unsorted output that has several partitions',
  }),
  forVertices({
    name: 'tez.runtime.shuffle.fetch.buffer.percent',
    field: 'shuffleBufferPercent',
    kind: 'fraction',
    range: [0.001, 1],
    hadoopDefault: 0.9,
    summary: 'Share of the heap that holds fetched input',
  }),
  forVertices({
    name: 'tez.runtime.task.input.post-merge.buffer.percent',
    field: 'retainedInputPercent',
    kind: 'fraction',
    range: [0, 1],
    needsRepeatableTask: true,
    summary: 'Share of the heap in which fetched input stays while the task reads it',
  }),
];

/** With every parameter. A vertex of a running query has only those of the buffers that its edges have. */
export function vertexKind(type: TaskType, name: string): TaskKind {
  return { type, noun: `task of ${name}`, plural: `tasks of ${name}`, parameters: TEZ_PARAMETERS };
}
