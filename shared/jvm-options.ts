import { type Field, JVM_ENTRIES, type TaskSettings } from './catalogue.js';
import { BYTES_PER_MB } from './units.js';

/** Options read from a file are out of our sight, so they may be anything. */
const OPTIONS_FILE = /^(@|-XX:(Flags|VMOptionsFile)\b)/;

/** The last size given under one of the prefixes, as the JVM reads it, in whole MB. */
function lastSizeMb(options: readonly string[], prefixes: readonly string[]): number | undefined {
  const pattern = new RegExp(`^(?:${prefixes.join('|')})(\\d+)([kmgtKMGT]?)$`);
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
  const values: Partial<TaskSettings> = {};
  for (const { field, prefixes, flags = [] } of JVM_ENTRIES) {
    // One choice's flags may include another's.
    const matched = flags.map((needed) => (needed.every((flag) => options.includes(flag)) ? needed.length : 0));
    const choice = matched.indexOf(Math.max(...matched));
    const value = prefixes ? lastSizeMb(options, prefixes) : choice || undefined;
    if (value !== undefined) values[field] = value;
  }
  return values;
}

/** Fields that we must leave alone, because our flag would clash with one of the user's. */
export function fieldsOwnedBy(options: readonly string[]): Field[] {
  const isGiven = (pattern: RegExp) => options.some((option) => pattern.test(option));
  return JVM_ENTRIES.filter(({ clashes }) => [OPTIONS_FILE, ...clashes].some(isGiven)).map(({ field }) => field);
}

/** Flags to put after the job's own, where the last one wins. Every Java from 8 on knows them all. */
export function jvmFlagsFor(changes: Partial<TaskSettings>): string[] {
  // A new maximum always brings -Xms: one of the user's above it would stop the JVM.
  const initialHeapMb = Math.min(changes.initialHeapMb || Infinity, changes.heapMb ?? Infinity);
  const values = { ...changes, initialHeapMb: initialHeapMb < Infinity ? initialHeapMb : 0 };
  return JVM_ENTRIES.flatMap(({ field, prefixes: [prefix] = [], flags }) => {
    const value = values[field];
    return value ? (flags?.[value] ?? `${prefix ?? ''}${value}m`) : [];
  });
}
