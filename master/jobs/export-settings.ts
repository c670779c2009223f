import { DEFAULT_SETTINGS, nameOf, parametersOf, type TaskSettings } from '../../shared/catalogue.js';
import { LEAST_NON_HEAP_MB, longLivedMb, type SchedulerLimits, violations } from '../../shared/constraints.js';
import { defines } from '../../shared/defines.js';
import { badInput } from '../../shared/errors.js';
import { TASK_TYPES, type TaskType } from '../../shared/hadoop-ids.js';
import { formatConfiguration } from '../../shared/hadoop-xml/index.js';
import { jvmFlagsFor } from '../../shared/jvm-options.js';
import { changesFrom, formatSettings, readSettings } from '../../shared/settings.js';
import { shellQuoted } from '../../shared/shell.js';
import type { JobSettings } from '../views.js';

export const EXPORT_FORMATS = ['flags', 'xml'] as const;
export type ExportFormat = (typeof EXPORT_FORMATS)[number];

export interface Export {
  /** Stock Hadoop's keys alone. */
  properties: Record<string, string>;
  /** What the user should know before using them. */
  notes: string[];
}

/** The cluster's own limits were applied when the settings were chosen. */
const NO_LIMITS: SchedulerLimits = { minimumMb: 1, stepMb: 1, maximumMb: Infinity, maximumVcores: Infinity };

/**
 * Without mronline nothing grows a container, so the heap has to fit in it. The initial heap was sized for what tasks
 * hold, and becomes the limit; where the collector had to stay the job's own, so do the heap and the container.
 */
function standingAlone(own: TaskSettings, best: TaskSettings): TaskSettings {
  if (
    best.heapMb !== own.heapMb ||
    best.containerMb >= own.containerMb ||
    best.heapMb + LEAST_NON_HEAP_MB <= best.containerMb
  )
    return best;
  if (best.youngMb === own.youngMb || best.initialHeapMb === own.initialHeapMb)
    return { ...best, containerMb: own.containerMb };
  const shuffleBufferMb = best.shuffleBufferPercent * best.heapMb;
  const heapMb = best.initialHeapMb;
  const fullestShare = longLivedMb({ ...best, heapMb }) / heapMb / (1 + best.singleFetchPercent);
  return {
    ...best,
    heapMb,
    shuffleBufferPercent: Math.floor(1000 * Math.min(shuffleBufferMb / heapMb, fullestShare)) / 1000,
  };
}

function propertiesFor(type: TaskType, own: TaskSettings, best: TaskSettings): Record<string, string> {
  const changes = changesFrom(type, own, best);
  const broken = violations(type, best, NO_LIMITS).find(({ fields }) => fields.some((field) => field in changes));
  if (broken) throw badInput(`the best ${type} settings cannot be exported: ${broken.message}`);
  const inJvm = parametersOf(type).filter(({ carrier }) => carrier === 'jvm');
  const stock = Object.entries(formatSettings(type, changes)).filter(
    ([key]) => !inJvm.some(({ name }) => name === key),
  );
  // Hadoop derives heap and container from each other, so neither is given alone.
  const sized = 'containerMb' in changes || inJvm.some(({ field }) => field in changes);
  return {
    ...(sized && {
      [nameOf(type, 'containerMb')]: String(best.containerMb),
      [`mapreduce.${type}.java.opts`]: jvmFlagsFor(best).join(' '),
    }),
    ...Object.fromEntries(stock),
  };
}

/** A job's best settings, for running it without mronline. */
export function exportSettings(settings: JobSettings): Export {
  const read = (type: TaskType) => {
    const own = { ...DEFAULT_SETTINGS, ...readSettings(type, settings.own[type]) };
    return { own, best: standingAlone(own, { ...own, ...readSettings(type, settings.best[type] ?? {}) }) };
  };
  const byType = { map: read('map'), reduce: read('reduce') };
  // Too high a factor costs a few open files, too low a whole merge pass.
  const factors = TASK_TYPES.map((type) => byType[type].best.sortFactor);
  const sortFactor = Math.max(...factors);
  const properties = Object.fromEntries(
    TASK_TYPES.flatMap((type) =>
      Object.entries(propertiesFor(type, byType[type].own, { ...byType[type].best, sortFactor })),
    ),
  );

  const javaKeys = Object.keys(properties).filter((key) => key.endsWith('.java.opts'));
  const notes = [
    javaKeys.length > 0 &&
      `The job's own JVM options are replaced by ${javaKeys.join(' and ')}. mronline does not store them: add back any that the job needs.`,
    factors.some((factor) => factor !== sortFactor) &&
      `Maps and reducers share ${nameOf('map', 'sortFactor')}, so it is the larger of ${factors.join(' and ')}.`,
    Object.keys(properties).length > 0
      ? "The sizes fit this run's input. Without mronline they do not follow it as it grows."
      : "No settings better than the job's own are known, so there is nothing to change.",
  ];
  return { properties, notes: notes.filter((note) => note !== false) };
}

/** Flags are quoted for a POSIX shell. */
export function formatExport({ properties }: Export, format: ExportFormat): string {
  if (format === 'xml') return formatConfiguration(properties);
  return `${defines(properties).map(shellQuoted).join(' ')}\n`;
}
