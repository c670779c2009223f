import type { TaskType } from './hadoop-ids.js';

/** Everything that can differ between two attempts of one job. A map ignores the reducer's fields and vice versa. */
export interface TaskSettings {
  containerMb: number;
  vcores: number;
  heapMb: number;
  /** 0 leaves the initial heap to the JVM. */
  initialHeapMb: number;
  /** 0 leaves the young generation to the JVM. */
  youngMb: number;
  /** An index into COLLECTORS. */
  collector: number;
  /** 0 or 1. */
  hugePages: number;
  /** An index into COMPILERS. */
  compiler: number;
  sortMb: number;
  spillPercent: number;
  sortFactor: number;
  shuffleBufferPercent: number;
  mergePercent: number;
  singleFetchPercent: number;
  inMemoryMergeCount: number;
  retainedInputPercent: number;
  parallelCopies: number;
}

export type Field = keyof TaskSettings;

export const COLLECTORS = ['default', 'serial', 'parallel', 'g1'] as const;
export const SERIAL_COLLECTOR = COLLECTORS.indexOf('serial');
export const PARALLEL_COLLECTOR = COLLECTORS.indexOf('parallel');

export const COMPILERS = ['default', 'late', 'lean'] as const;
export const LATE_COMPILER = COMPILERS.indexOf('late');
export const LEAN_COMPILER = COMPILERS.indexOf('lean');

export interface Parameter {
  /** Hadoop's key, or an `mronline.` name for what Hadoop sets through JVM options. */
  name: string;
  oldNames: readonly string[];
  field: Field;
  taskTypes: readonly TaskType[];
  /** How a value reaches the task: in the ask to YARN, on the command line, or in the per-task file. */
  carrier: 'container' | 'jvm' | 'file';
  /** The task types in which it can still change after launch (the paper's third category). */
  liveIn: readonly TaskType[];
  /** Whether a valid value can end a task that would otherwise have succeeded. */
  canKill: boolean;
  kind: 'integer' | 'fraction' | 'choice';
  /** Both ends included. */
  range: readonly [number, number];
  choices?: readonly string[];
  hadoopDefault: number;
  summary: string;
}

type Entry = Pick<Parameter, 'name' | 'field' | 'taskTypes' | 'range' | 'hadoopDefault' | 'summary'> &
  Partial<Parameter>;

const LARGEST_MB = 4 * 2 ** 20;

function entry(given: Entry): Parameter {
  return { oldNames: [], carrier: 'file', liveIn: [], canKill: true, kind: 'integer', ...given };
}

function containerAndJvm(type: TaskType): Parameter[] {
  const taskTypes = [type];
  return [
    entry({
      name: `mapreduce.${type}.memory.mb`,
      oldNames: [`mapred.job.${type}.memory.mb`],
      field: 'containerMb',
      taskTypes,
      carrier: 'container',
      range: [1, LARGEST_MB],
      hadoopDefault: 1024,
      summary: `Memory that YARN reserves for a ${type} task`,
    }),
    entry({
      name: `mapreduce.${type}.cpu.vcores`,
      field: 'vcores',
      taskTypes,
      carrier: 'container',
      canKill: false,
      range: [1, 1024],
      hadoopDefault: 1,
      summary: `Virtual cores that YARN reserves for a ${type} task`,
    }),
    entry({
      name: `mronline.${type}.heap.mb`,
      field: 'heapMb',
      taskTypes,
      carrier: 'jvm',
      range: [16, LARGEST_MB],
      hadoopDefault: 820,
      summary: `Heap of a ${type} task (-Xmx)`,
    }),
    entry({
      name: `mronline.${type}.initial-heap.mb`,
      field: 'initialHeapMb',
      taskTypes,
      carrier: 'jvm',
      canKill: false,
      range: [0, LARGEST_MB],
      hadoopDefault: 0,
      summary: 'Heap that a task starts with (-Xms); 0 leaves it to the JVM',
    }),
    entry({
      name: `mronline.${type}.young.mb`,
      field: 'youngMb',
      taskTypes,
      carrier: 'jvm',
      range: [0, LARGEST_MB],
      hadoopDefault: 0,
      summary: 'Young generation (-Xmn); 0 leaves it to the JVM',
    }),
    entry({
      name: `mronline.${type}.collector`,
      field: 'collector',
      taskTypes,
      carrier: 'jvm',
      kind: 'choice',
      choices: COLLECTORS,
      range: [0, COLLECTORS.length - 1],
      hadoopDefault: 0,
      summary: 'Garbage collector',
    }),
    entry({
      name: `mronline.${type}.huge-pages`,
      field: 'hugePages',
      taskTypes,
      carrier: 'jvm',
      kind: 'choice',
      choices: ['false', 'true'],
      range: [0, 1],
      hadoopDefault: 0,
      summary: 'Transparent huge pages for the heap',
    }),
    entry({
      name: `mronline.${type}.compiler`,
      field: 'compiler',
      taskTypes,
      carrier: 'jvm',
      kind: 'choice',
      choices: COMPILERS,
      range: [0, COMPILERS.length - 1],
      hadoopDefault: 0,
      summary: 'The optimising compiler: late leaves start-up code alone, and lean also inlines less',
    }),
  ];
}

/** The one description of each parameter. Search spaces, validation, the API and the checks derive from it. */
export const CATALOGUE: readonly Parameter[] = [
  ...containerAndJvm('map'),
  ...containerAndJvm('reduce'),
  entry({
    name: 'mapreduce.task.io.sort.mb',
    oldNames: ['io.sort.mb'],
    field: 'sortMb',
    taskTypes: ['map'],
    range: [1, 2047],
    hadoopDefault: 100,
    summary: "A map's sort buffer",
  }),
  entry({
    name: 'mapreduce.map.sort.spill.percent',
    oldNames: ['io.sort.spill.percent'],
    field: 'spillPercent',
    taskTypes: ['map'],
    liveIn: ['map'],
    canKill: false,
    kind: 'fraction',
    range: [0.01, 1],
    hadoopDefault: 0.8,
    summary: 'Share of the sort buffer at which a spill starts',
  }),
  entry({
    name: 'mapreduce.task.io.sort.factor',
    oldNames: ['io.sort.factor'],
    field: 'sortFactor',
    taskTypes: ['map', 'reduce'],
    liveIn: ['map'],
    range: [2, 10_000],
    hadoopDefault: 10,
    summary: 'Files merged at once',
  }),
  entry({
    name: 'mapreduce.reduce.shuffle.input.buffer.percent',
    oldNames: ['mapred.job.shuffle.input.buffer.percent'],
    field: 'shuffleBufferPercent',
    taskTypes: ['reduce'],
    kind: 'fraction',
    range: [0.001, 1],
    hadoopDefault: 0.7,
    summary: 'Share of the heap that holds fetched map output',
  }),
  entry({
    name: 'mapreduce.reduce.shuffle.merge.percent',
    oldNames: ['mapred.job.shuffle.merge.percent'],
    field: 'mergePercent',
    taskTypes: ['reduce'],
    liveIn: ['reduce'],
    kind: 'fraction',
    range: [0.01, 1],
    hadoopDefault: 0.66,
    summary: 'Share of the shuffle buffer at which a merge to disk starts',
  }),
  entry({
    name: 'mapreduce.reduce.shuffle.memory.limit.percent',
    field: 'singleFetchPercent',
    taskTypes: ['reduce'],
    kind: 'fraction',
    range: [0, 1],
    hadoopDefault: 0.25,
    summary: 'Share of the shuffle buffer that one map output may take; larger ones go to disk',
  }),
  entry({
    name: 'mapreduce.reduce.merge.inmem.threshold',
    oldNames: ['mapred.inmem.merge.threshold'],
    field: 'inMemoryMergeCount',
    taskTypes: ['reduce'],
    canKill: false,
    range: [0, 2 ** 31 - 1],
    hadoopDefault: 1000,
    summary: 'Map outputs that start a merge; MapReduce on YARN never reads it',
  }),
  entry({
    name: 'mapreduce.reduce.input.buffer.percent',
    oldNames: ['mapred.job.reduce.input.buffer.percent'],
    field: 'retainedInputPercent',
    taskTypes: ['reduce'],
    liveIn: ['reduce'],
    kind: 'fraction',
    range: [0, 1],
    hadoopDefault: 0,
    summary: 'Share of the shuffle buffer that stays in memory while reducing',
  }),
  entry({
    name: 'mapreduce.reduce.shuffle.parallelcopies',
    oldNames: ['mapred.reduce.parallel.copies'],
    field: 'parallelCopies',
    taskTypes: ['reduce'],
    range: [1, 1000],
    hadoopDefault: 5,
    summary: 'Map outputs fetched at once',
  }),
];

const BY_NAME = new Map(
  CATALOGUE.flatMap((parameter) => [parameter.name, ...parameter.oldNames].map((name) => [name, parameter] as const)),
);

/** Takes current and old names. */
export function findParameter(name: string): Parameter | undefined {
  return BY_NAME.get(name);
}

const BY_TYPE: Record<TaskType, readonly Parameter[]> = {
  map: CATALOGUE.filter(({ taskTypes }) => taskTypes.includes('map')),
  reduce: CATALOGUE.filter(({ taskTypes }) => taskTypes.includes('reduce')),
};

export function parametersOf(type: TaskType): readonly Parameter[] {
  return BY_TYPE[type];
}

/** The name that `field` has for this task type. */
export function nameOf(type: TaskType, field: Field): string {
  return parametersOf(type).find((parameter) => parameter.field === field)?.name ?? field;
}

export const DEFAULT_SETTINGS = Object.fromEntries(
  CATALOGUE.map((parameter) => [parameter.field, parameter.hadoopDefault]),
) as unknown as Readonly<TaskSettings>;
