import {
  type Field,
  hasField,
  nameOf,
  PARALLEL_COLLECTOR,
  SERIAL_COLLECTOR,
  type TaskKind,
  type TaskSettings,
} from './catalogue.js';
import { describeRange, inRange } from './settings.js';

export interface SchedulerLimits {
  minimumMb: number;
  /** Asks are rounded up to a multiple of this. */
  stepMb: number;
  maximumMb: number;
  maximumVcores: number;
}

export const STOCK_LIMITS: SchedulerLimits = { minimumMb: 1024, stepMb: 1024, maximumMb: 8192, maximumVcores: 4 };

/** The address space that a container may have for each MB of its size, where that is checked. */
export const STOCK_VIRTUAL_RATIO = 2.1;

export interface Violation {
  rule: string;
  /** `error`: Hadoop refuses it or the task dies of it. `warning`: the task may die, depending on its data. */
  severity: 'error' | 'warning';
  message: string;
  fields: Field[];
}

/** Heap that Hadoop's own task code holds beside its buffers. */
export const FRAMEWORK_HEAP_MB = 24;
/** The least that a task's JVM needs outside its heap: classes, compiled code and stacks. */
export const LEAST_NON_HEAP_MB = 96;

/** The share of its container that Hadoop gives a task as heap. */
export const DEFAULT_HEAP_RATIO = 0.8;

/** The sort buffer is one Java array. */
export const LARGEST_SORT_MB = 2047;
/** What the sort buffer holds beside each record. */
export const METADATA_BYTES = 16;

/** The container that YARN grants for an ask. */
export function grantedMb(askedMb: number, limits: SchedulerLimits): number {
  return Math.min(Math.ceil(Math.max(askedMb, limits.minimumMb) / limits.stepMb) * limits.stepMb, limits.maximumMb);
}

/** Room for long-lived data. Serial and Parallel keep it in the old generation; G1 holds a tenth in reserve. */
export function longLivedMb(settings: TaskSettings): number {
  const { heapMb, youngMb, collector } = settings;
  if (youngMb > 0) return heapMb - youngMb;
  return collector === SERIAL_COLLECTOR || collector === PARALLEL_COLLECTOR ? (heapMb * 2) / 3 : heapMb * 0.9;
}

/** What may stay in the shuffle buffer while the program runs. */
export function retainedInputMb({ heapMb, shuffleBufferPercent, retainedInputPercent }: TaskSettings): number {
  return heapMb * shuffleBufferPercent * retainedInputPercent;
}

/** Hadoop admits a fetch while the buffer is not yet full, so one largest fetch comes on top of it. */
export function shufflePeakMb(settings: TaskSettings): number {
  return settings.heapMb * settings.shuffleBufferPercent * (1 + settings.singleFetchPercent);
}

/** It holds for the kinds of task that have all its fields. */
interface Constraint extends Omit<Violation, 'message'> {
  /** What is wrong, or false. */
  broken(settings: TaskSettings, name: (field: Field) => string, limits: SchedulerLimits): string | false;
}

const CONSTRAINTS: readonly Constraint[] = [
  {
    rule: 'container-above-maximum',
    severity: 'error',
    fields: ['containerMb'],
    broken: ({ containerMb }, name, { maximumMb }) =>
      containerMb > maximumMb &&
      `${name('containerMb')} is ${containerMb}, above the scheduler's maximum of ${maximumMb} MB`,
  },
  {
    rule: 'vcores-above-maximum',
    severity: 'error',
    fields: ['vcores'],
    broken: ({ vcores }, name, { maximumVcores }) =>
      vcores > maximumVcores && `${name('vcores')} is ${vcores}, above the scheduler's maximum of ${maximumVcores}`,
  },
  {
    rule: 'heap-exceeds-container',
    severity: 'error',
    fields: ['heapMb', 'containerMb'],
    broken: ({ heapMb, containerMb }, name) =>
      heapMb >= containerMb &&
      `a heap of ${heapMb} MB leaves nothing of ${name('containerMb')} (${containerMb}) for the rest of the JVM`,
  },
  {
    rule: 'heap-near-container',
    severity: 'warning',
    fields: ['heapMb', 'containerMb'],
    broken: ({ heapMb, containerMb }, name) =>
      heapMb < containerMb &&
      containerMb - heapMb < LEAST_NON_HEAP_MB &&
      `a heap of ${heapMb} MB leaves under ${LEAST_NON_HEAP_MB} MB of ${name('containerMb')} (${containerMb}) for the rest of the JVM`,
  },
  {
    rule: 'young-exceeds-heap',
    severity: 'error',
    fields: ['youngMb', 'heapMb'],
    broken: ({ youngMb, heapMb }) =>
      youngMb >= heapMb && `a young generation of ${youngMb} MB does not fit in a heap of ${heapMb} MB`,
  },
  {
    rule: 'sort-buffer-exceeds-heap',
    severity: 'error',
    fields: ['sortMb', 'heapMb', 'youngMb', 'collector'],
    broken: (settings, name) =>
      settings.sortMb + FRAMEWORK_HEAP_MB > longLivedMb(settings) &&
      `${name('sortMb')} (${settings.sortMb}) does not fit in a heap of ${settings.heapMb} MB`,
  },
  {
    rule: 'spill-at-full-buffer',
    severity: 'warning',
    fields: ['spillPercent'],
    broken: ({ spillPercent }, name) =>
      spillPercent === 1 &&
      `${name('spillPercent')} of 1 can make Hadoop overrun its sort buffer, for some record sizes; 0.99 is safe`,
  },
  {
    rule: 'fetch-limit-not-below-merge',
    severity: 'error',
    fields: ['singleFetchPercent', 'mergePercent'],
    broken: ({ singleFetchPercent, mergePercent }, name) =>
      singleFetchPercent >= mergePercent &&
      `${name('singleFetchPercent')} (${singleFetchPercent}) must be below ${name('mergePercent')} (${mergePercent}), or every reducer fails as it starts`,
  },
  {
    rule: 'shuffle-exceeds-heap',
    severity: 'warning',
    fields: ['shuffleBufferPercent', 'singleFetchPercent', 'heapMb', 'youngMb', 'collector'],
    broken: (settings, name) =>
      shufflePeakMb(settings) > longLivedMb(settings) &&
      `${name('shuffleBufferPercent')} (${settings.shuffleBufferPercent}) and ${name('singleFetchPercent')} (${settings.singleFetchPercent}) let the shuffle take ${Math.round(shufflePeakMb(settings))} MB of a ${settings.heapMb} MB heap`,
  },
];

/** Values out of range come alone, since the relations between them would only repeat the fault. */
export function violations(kind: TaskKind, settings: TaskSettings, limits: SchedulerLimits): Violation[] {
  const outOfRange = kind.parameters.filter((parameter) => !inRange(parameter, settings[parameter.field]));
  if (outOfRange.length > 0) {
    return outOfRange.map((parameter) => ({
      rule: 'out-of-range',
      severity: 'error',
      message: `${parameter.name} must be ${describeRange(parameter)}, not ${settings[parameter.field]}`,
      fields: [parameter.field],
    }));
  }
  return CONSTRAINTS.filter(({ fields }) => fields.every((field) => hasField(kind, field))).flatMap((constraint) => {
    const message = constraint.broken(settings, (field) => nameOf(kind, field), limits);
    return message
      ? [{ rule: constraint.rule, severity: constraint.severity, message, fields: constraint.fields }]
      : [];
  });
}
