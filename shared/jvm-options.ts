import { COLLECTORS, type Field, type TaskSettings } from './catalogue.js';
import { BYTES_PER_MB } from './units.js';

const COLLECTOR_FLAGS = ['', '-XX:+UseSerialGC', '-XX:+UseParallelGC', '-XX:+UseG1GC'];
const HUGE_PAGES_FLAG = '-XX:+UseTransparentHugePages';
const LATE_FLAGS = ['-XX:Tier4InvocationThreshold=100000', '-XX:Tier4CompileThreshold=200000'];
const COMPILER_FLAGS = [[], LATE_FLAGS, [...LATE_FLAGS, '-XX:InlineSmallCode=500']];

/** The last size given under one of the prefixes, as the JVM reads it, in whole MB. */
function lastSizeMb(options: readonly string[], prefix: RegExp): number | undefined {
  const pattern = new RegExp(`^(?:${prefix.source})(\\d+)([kmgtKMGT]?)$`);
  const match = options.map((option) => pattern.exec(option)).findLast((found) => found !== null);
  if (!match) return undefined;
  const power = ['', 'k', 'm', 'g', 't'].indexOf((match[2] ?? '').toLowerCase());
  return Math.floor((Number(match[1]) * 1024 ** power) / BYTES_PER_MB);
}

export function splitJvmOptions(text: string): string[] {
  return text.split(/\s+/).filter((option) => option !== '');
}

/** The catalogue's values that these options set. */
export function readJvmOptions(options: readonly string[]): Partial<TaskSettings> {
  const heapMb = lastSizeMb(options, /-Xmx|-XX:MaxHeapSize=/);
  const initialHeapMb = lastSizeMb(options, /-Xms|-XX:InitialHeapSize=/);
  const youngMb = lastSizeMb(options, /-Xmn|-XX:MaxNewSize=/);
  const collector = COLLECTORS.findIndex((_, index) => index > 0 && options.includes(COLLECTOR_FLAGS[index] ?? ''));
  const compiler = COMPILER_FLAGS.findLastIndex((flags) => flags.every((flag) => options.includes(flag)));
  return {
    ...(heapMb !== undefined && { heapMb }),
    ...(initialHeapMb !== undefined && { initialHeapMb }),
    ...(youngMb !== undefined && { youngMb }),
    ...(collector > 0 && { collector }),
    ...(options.includes(HUGE_PAGES_FLAG) && { hugePages: 1 }),
    ...(compiler > 0 && { compiler }),
  };
}

const OWNED_BY_OPTION: readonly [RegExp, Field[]][] = [
  // Options read from a file are out of our sight, so they may be anything.
  [/^(@|-XX:(Flags|VMOptionsFile)\b)/, ['heapMb', 'initialHeapMb', 'youngMb', 'collector', 'hugePages', 'compiler']],
  // It chooses the parallel collector, beside which the JVM refuses another.
  [/^-XX:\+AggressiveHeap$/, ['heapMb', 'initialHeapMb', 'youngMb', 'collector', 'hugePages']],
  [
    /^(-Xmn|-XX:((Max)?NewSize|OldSize|MinHeapSize|SoftMaxHeapSize)\b)/,
    ['heapMb', 'initialHeapMb', 'youngMb', 'collector'],
  ],
  [
    /^-XX:([+-]Use\w*GC$|[+-]?(G1|CMS|Shenandoah|Z[A-Z])|\w*GCThreads|MaxGCPause|\w*(New|Survivor)Ratio)/,
    ['youngMb', 'collector'],
  ],
  [/^-XX:[+-]Use(TransparentHugePages|LargePages|HugeTLBFS)$/, ['hugePages']],
  [/^-XX:[+-]?(Tier|\w*CompileThreshold|\w*Inline|UseJVMCI)/, ['compiler']],
];

/** Fields that we must leave alone, because our flag would clash with one of the user's. */
export function fieldsOwnedBy(options: readonly string[]): Field[] {
  const owned = OWNED_BY_OPTION.filter(([pattern]) => options.some((option) => pattern.test(option)));
  return [...new Set(owned.flatMap(([, fields]) => fields))];
}

/** Flags to put after the job's own, where the last one wins. Every Java from 8 on knows them all. */
export function jvmFlagsFor(changes: Partial<TaskSettings>): string[] {
  const { heapMb, youngMb, collector, hugePages, compiler = 0 } = changes;
  // A new maximum always brings -Xms: one of the user's above it would stop the JVM.
  const initialHeapMb = Math.min(changes.initialHeapMb || Infinity, heapMb ?? Infinity);
  return [
    ...(heapMb === undefined ? [] : [`-Xmx${heapMb}m`]),
    ...(initialHeapMb < Infinity ? [`-Xms${initialHeapMb}m`] : []),
    ...(youngMb ? [`-Xmn${youngMb}m`] : []),
    ...(collector ? [COLLECTOR_FLAGS[collector] ?? ''] : []),
    ...(hugePages ? [HUGE_PAGES_FLAG] : []),
    ...(COMPILER_FLAGS[compiler] ?? []),
  ];
}
