import type { TaskType } from './mapreduce/ids.js';

/** Everything that can differ between two attempts of one job. A task ignores the fields of buffers that it lacks. */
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
  /** 0 or 1: whether the sort buffer is taken a block at a time, as it fills. */
  lazySort: number;
  unorderedMb: number;
}

export type Field = keyof TaskSettings;

/** Hadoop's. Stored digests of a job's settings depend on this order. */
export const DEFAULT_SETTINGS: Readonly<TaskSettings> = {
  containerMb: 1024,
  vcores: 1,
  heapMb: 820,
  initialHeapMb: 0,
  youngMb: 0,
  collector: 0,
  compiler: 0,
  sortMb: 100,
  spillPercent: 0.8,
  sortFactor: 10,
  shuffleBufferPercent: 0.7,
  mergePercent: 0.66,
  singleFetchPercent: 0.25,
  inMemoryMergeCount: 1000,
  retainedInputPercent: 0,
  parallelCopies: 5,
  lazySort: 0,
  unorderedMb: 100,
};

const COLLECTORS = ['default', 'serial', 'parallel', 'g1'] as const;
export const SERIAL_COLLECTOR = COLLECTORS.indexOf('serial');
export const PARALLEL_COLLECTOR = COLLECTORS.indexOf('parallel');

const COMPILERS = ['default', 'late', 'lean'] as const;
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
  /** The tuner varies it only in tasks that may run twice. */
  needsRepeatableTask?: true;
  /** It changes the largest heap that the JVM reports, by a survivor space. */
  movesReportedHeap?: true;
  /** The sizes that the tuner has computed stay sound whatever its value. */
  leavesSizes?: true;
  kind: 'integer' | 'fraction' | 'choice';
  /** Both ends included. */
  range: readonly [number, number];
  choices?: readonly string[];
  hadoopDefault: number;
  summary: string;
}

/** What the tasks of a stage share with those of like stages in any job. */
export interface TaskKind {
  type: TaskType;
  /** What users call one of its tasks, and several. */
  noun: string;
  plural: string;
  parameters: readonly Parameter[];
}

export const hasField = ({ parameters }: TaskKind, field: Field) => parameters.some((one) => one.field === field);

export function nameOf({ parameters }: TaskKind, field: Field): string {
  return parameters.find((parameter) => parameter.field === field)?.name ?? field;
}

export const LARGEST_MB = 4 * 2 ** 20;

export function entry(
  given: Pick<Parameter, 'name' | 'field' | 'taskTypes' | 'summary'> & Partial<Parameter>,
): Parameter {
  const { field, choices } = given;
  const values = choices
    ? ({ kind: 'choice', range: [0, choices.length - 1] } as const)
    : ({ kind: 'integer', range: [0, LARGEST_MB] } as const);
  const hadoopDefault = DEFAULT_SETTINGS[field];
  return { oldNames: [], carrier: 'file', liveIn: [], canKill: true, hadoopDefault, ...values, ...given };
}

/** A parameter that reaches a task of any engine as JVM options. */
interface JvmEntry extends Partial<Parameter> {
  field: Field;
  /** Follows `mronline.TYPE.`. */
  name: string;
  summary: string;
  /** For a size: how its option may start. We write the first. */
  prefixes?: readonly string[];
  /** For a choice: the options of each. */
  flags?: readonly (readonly string[])[];
  /** The options of a job's own beside which ours would clash. */
  clashes: readonly RegExp[];
}

/** It chooses the parallel collector, beside which the JVM refuses another. */
const AGGRESSIVE_HEAP = /^-XX:\+AggressiveHeap$/;
const GENERATION_SIZES = /^(-Xmn|-XX:((Max)?NewSize|OldSize|MinHeapSize|SoftMaxHeapSize)\b)/;
const COLLECTOR_OPTIONS =
  /^-XX:([+-]Use\w*GC$|[+-]?(G1|CMS|Shenandoah|Z[A-Z])|\w*GCThreads|MaxGCPause|\w*(New|Survivor)Ratio)/;
const LATE_FLAGS = ['-XX:Tier4InvocationThreshold=100000', '-XX:Tier4CompileThreshold=200000'];

/** A JVM may refuse most of these beside options that we cannot see, so they need a task that can run again. */
export const JVM_ENTRIES: readonly JvmEntry[] = [
  {
    name: 'heap.mb',
    field: 'heapMb',
    range: [16, LARGEST_MB],
    prefixes: ['-Xmx', '-XX:MaxHeapSize='],
    clashes: [AGGRESSIVE_HEAP, GENERATION_SIZES],
    needsRepeatableTask: true,
    summary: 'Heap of a TYPE task (-Xmx)',
  },
  {
    name: 'initial-heap.mb',
    field: 'initialHeapMb',
    prefixes: ['-Xms', '-XX:InitialHeapSize='],
    clashes: [AGGRESSIVE_HEAP, GENERATION_SIZES],
    canKill: false,
    summary: 'Heap that a task starts with (-Xms); 0 leaves it to the JVM',
  },
  {
    name: 'young.mb',
    field: 'youngMb',
    prefixes: ['-Xmn', '-XX:MaxNewSize='],
    clashes: [AGGRESSIVE_HEAP, GENERATION_SIZES, COLLECTOR_OPTIONS],
    needsRepeatableTask: true,
    movesReportedHeap: true,
    summary: 'Young generation (-Xmn); 0 leaves it to the JVM',
  },
  {
    name: 'collector',
    field: 'collector',
    choices: COLLECTORS,
    flags: [[], ['-XX:+UseSerialGC'], ['-XX:+UseParallelGC'], ['-XX:+UseG1GC']],
    clashes: [AGGRESSIVE_HEAP, GENERATION_SIZES, COLLECTOR_OPTIONS],
    needsRepeatableTask: true,
    movesReportedHeap: true,
    summary: 'Garbage collector',
  },
  {
    name: 'compiler',
    field: 'compiler',
    choices: COMPILERS,
    flags: [[], LATE_FLAGS, [...LATE_FLAGS, '-XX:InlineSmallCode=500']],
    clashes: [/^-XX:[+-]?(Tier|\w*CompileThreshold|\w*Inline|UseJVMCI)/],
    needsRepeatableTask: true,
    leavesSizes: true,
    summary: 'The optimising compiler: late leaves start-up code alone, and lean also inlines less',
  },
];

export const JVM_FIELDS = JVM_ENTRIES.map(({ field }) => field);

/** `word` goes into their names. */
export function jvmParameters(word: string, taskTypes: readonly TaskType[]): Parameter[] {
  return JVM_ENTRIES.map(({ name, summary, prefixes, flags, clashes, ...rest }) =>
    entry({
      ...rest,
      name: `mronline.${word}.${name}`,
      summary: summary.replace('TYPE', word),
      taskTypes,
      carrier: 'jvm',
    }),
  );
}
