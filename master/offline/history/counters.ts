const HADOOP_NAMES = [
  'MAP_INPUT_RECORDS',
  'MAP_OUTPUT_RECORDS',
  'MAP_OUTPUT_BYTES',
  'MAP_OUTPUT_MATERIALIZED_BYTES',
  'COMBINE_INPUT_RECORDS',
  'COMBINE_OUTPUT_RECORDS',
  'SPILLED_RECORDS',
  'REDUCE_SHUFFLE_BYTES',
  'REDUCE_INPUT_GROUPS',
  'REDUCE_INPUT_RECORDS',
  'REDUCE_OUTPUT_RECORDS',
  'GC_TIME_MILLIS',
  'CPU_MILLISECONDS',
  'PHYSICAL_MEMORY_BYTES',
  'VIRTUAL_MEMORY_BYTES',
  'COMMITTED_HEAP_BYTES',
  'MILLIS_MAPS',
  'MILLIS_REDUCES',
  'MB_MILLIS_MAPS',
  'MB_MILLIS_REDUCES',
  'FILE_BYTES_READ',
  'FILE_BYTES_WRITTEN',
  // As the input format counts them.
  'BYTES_READ',
] as const;

/** Hadoop's own names, and four of ours that gather what it keeps per task type or per file system. */
export type CounterName =
  | (typeof HADOOP_NAMES)[number]
  /** The largest sample, from Hadoop 3 on. */
  | 'PEAK_PHYSICAL_BYTES'
  | 'PEAK_VIRTUAL_BYTES'
  /** On every file system but the local one: HDFS, S3 and the like. */
  | 'STORAGE_BYTES_READ'
  | 'STORAGE_BYTES_WRITTEN';

export type KeptCounters = Partial<Record<CounterName, number>>;

const KEPT_AS = new Map<string, CounterName>([
  ...HADOOP_NAMES.map((name) => [name, name] as const),
  ['MAP_PHYSICAL_MEMORY_BYTES_MAX', 'PEAK_PHYSICAL_BYTES'],
  ['REDUCE_PHYSICAL_MEMORY_BYTES_MAX', 'PEAK_PHYSICAL_BYTES'],
  ['MAP_VIRTUAL_MEMORY_BYTES_MAX', 'PEAK_VIRTUAL_BYTES'],
  ['REDUCE_VIRTUAL_MEMORY_BYTES_MAX', 'PEAK_VIRTUAL_BYTES'],
]);

// A program's own groups may reuse Hadoop's counter names.
const HADOOP_GROUP = /^org\.apache\.hadoop\.mapreduce\.(?:(?:Task|Job|FileSystem)|lib\.input\.FileInputFormat)Counter$/;

export interface CounterGroup {
  name: string;
  counts: readonly { name: string; value: number }[];
}

/** The counters that we use, out of all that Hadoop kept. */
export function pickCounters(groups: readonly CounterGroup[]): KeptCounters {
  const counters: KeptCounters = {};
  for (const group of groups) {
    if (!HADOOP_GROUP.test(group.name)) continue;
    for (const { name, value } of group.counts) {
      if (!Number.isFinite(value)) continue;
      const kept = KEPT_AS.get(name);
      if (kept) counters[kept] = Math.max(counters[kept] ?? 0, value);
      else if (name.endsWith('_BYTES_READ')) counters.STORAGE_BYTES_READ = (counters.STORAGE_BYTES_READ ?? 0) + value;
      else if (name.endsWith('_BYTES_WRITTEN')) {
        counters.STORAGE_BYTES_WRITTEN = (counters.STORAGE_BYTES_WRITTEN ?? 0) + value;
      }
    }
  }
  return counters;
}
