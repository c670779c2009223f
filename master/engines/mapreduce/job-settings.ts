import { DEFAULT_SETTINGS, JVM_FIELDS, type TaskSettings } from '../../../shared/catalogue.js';
import { DEFAULT_HEAP_RATIO } from '../../../shared/constraints.js';
import type { Properties } from '../../../shared/hadoop-xml/configuration.js';
import { readJvmOptions, splitJvmOptions } from '../../../shared/jvm-options.js';
import type { TaskType } from '../../../shared/mapreduce/ids.js';
import { KINDS } from '../../../shared/parameters.js';
import { readSettings } from '../../../shared/settings.js';
import { resourceAmount } from '../../../shared/units.js';

export const HEAP_RATIO_KEY = 'mapreduce.job.heap.memory-mb.ratio';
export const SHARED_JAVA_OPTIONS_KEY = 'mapred.child.java.opts';
const MB_PER_UNIT: Record<string, number> = { '': 2 ** -20, k: 2 ** -10, m: 1, g: 2 ** 10 };

/** The keys that make up a task's JVM options, in the order of its command line. */
export function javaOptionKeys(type: TaskType, properties: Properties): string[] {
  const own = `mapreduce.${type}.java.opts`;
  return [`mapreduce.admin.${type}.child.java.opts`, properties[own] === undefined ? SHARED_JAVA_OPTIONS_KEY : own];
}

/** The site's admin options and then the job's own, without the -Xmx that Hadoop may add. */
export function javaOptionsOfJob(type: TaskType, properties: Properties): string {
  return javaOptionKeys(type, properties)
    .map((key) => properties[key] ?? '')
    .join(' ');
}

/** The heap from which Hadoop sizes a container. Unlike the JVM, it knows neither terabytes nor -XX:MaxHeapSize. */
function heapSeenByHadoopMb(javaOptions: string): number {
  const [, size = '0', unit = ''] = [...javaOptions.matchAll(/(?<!\S)-Xmx(\d+)([kmgKMG]?)(?!\S)/g)].at(-1) ?? [];
  return Math.floor(Number(size) * (MB_PER_UNIT[unit.toLowerCase()] ?? 0));
}

/**
 * What a task of this job runs with when nobody tunes it, derived as Hadoop 3 derives it. `properties` has current
 * names and expanded values. An unreadable value counts as absent. `containerMb` is the ask, before YARN rounds it up.
 */
export function settingsOfJob(type: TaskType, properties: Properties): TaskSettings {
  const given = readSettings(KINDS[type], properties);
  const javaOptions = javaOptionsOfJob(type, properties);
  // Hadoop works in 32-bit floats, which decides whether a product is rounded up.
  const givenRatio = Math.fround(Number.parseFloat(properties[HEAP_RATIO_KEY] ?? ''));
  const ratio = givenRatio > 0 && givenRatio <= 1 ? givenRatio : Math.fround(DEFAULT_HEAP_RATIO);

  const seenHeapMb = heapSeenByHadoopMb(javaOptions);
  // Hadoop checks the ratio before it derives a heap, but not before it derives a container.
  const derivedMb = Math.ceil(Math.fround(seenHeapMb / (givenRatio > 1 ? givenRatio : ratio)));
  const memoryMb = Math.max(given.containerMb ?? 0, 0) || derivedMb || DEFAULT_SETTINGS.containerMb;

  const derivedHeapMb = Math.ceil(Math.fround(memoryMb * ratio));
  const added = javaOptions.includes('-Xmx') ? [] : [`-Xmx${derivedHeapMb}m`];
  const resource = (name: string) => resourceAmount(properties[`mapreduce.${type}.resource.${name}`]);
  return {
    ...DEFAULT_SETTINGS,
    ...given,
    // Hadoop does not read the catalogue's `mronline.` names, so only JVM options set these.
    ...Object.fromEntries(JVM_FIELDS.map((field) => [field, DEFAULT_SETTINGS[field]])),
    heapMb: derivedHeapMb,
    ...readJvmOptions([...splitJvmOptions(javaOptions), ...added]),
    containerMb: resource('memory') ?? resource('memory-mb') ?? memoryMb,
    vcores: resource('vcores') ?? given.vcores ?? DEFAULT_SETTINGS.vcores,
  };
}
