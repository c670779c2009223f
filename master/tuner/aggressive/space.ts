import { type Field, parametersOf, SERIAL_COLLECTOR, type TaskSettings } from '../../../shared/catalogue.js';
import { LARGEST_SORT_MB, longLivedMb, shufflePeakMb } from '../../../shared/constraints.js';
import type { TaskType } from '../../../shared/hadoop-ids.js';
import { clamp } from '../../../shared/statistics.js';
import { BYTES_PER_MB } from '../../../shared/units.js';
import type { Preferences } from '../../domain/lessons.js';
import type { Situation } from '../../domain/situation.js';
import { LEAST_SORT_MB, mapSettings } from '../map-sizing.js';
import { lockedFields } from '../safety.js';
import type { Point } from '../search/search.js';
import type { Sizer } from '../sizer.js';
import { FIRST_PREFERENCES } from '../sizing.js';

/** What turns a point into settings. It changes as tasks are measured. */
export interface Ground {
  situation: Situation;
  type: TaskType;
  sizer: Sizer;
}

type Span = readonly [number, number];

interface Axis {
  /** Today's ends, both included. Ends that meet leave the field out of the search. */
  span: (ground: Ground) => Span;
  /** `log` gives each doubling an equal stretch; `steps` gives each whole number one. */
  scale: 'log' | 'linear' | 'steps';
}

/** The coordinate of this field is the heap margin, from which both initial heap and container are computed. */
export const MEMORY_FIELD: Field = 'initialHeapMb';
export const BUFFER_FIELD: Record<TaskType, Field> = { map: 'sortMb', reduce: 'shuffleBufferPercent' };
/** These matter only while the buffer is too small for a task's data. */
const SPILL_FIELDS: readonly Field[] = [
  'spillPercent',
  'sortFactor',
  'mergePercent',
  'singleFetchPercent',
  'retainedInputPercent',
];
/** The sort axis runs this far past the one-spill size, so that sampling can hit it. */
const ONE_SPILL_REACH = 2;

function oneSpillMb({ sizer }: Ground): number {
  return mapSettings(sizer.sizing({ ...FIRST_PREFERENCES, values: { sortMb: LARGEST_SORT_MB } })).sortMb;
}

function maySpill(ground: Ground): boolean {
  return (
    ground.type === 'reduce' || (ground.situation.job.tasks.reduce.count > 0 && oneSpillMb(ground) > LEAST_SORT_MB)
  );
}

const between = (lowest: number, highest: number, scale: Axis['scale']): Axis => ({
  span: () => [lowest, highest],
  scale,
});

/** Container size follows from the initial heap, and YARN never reads the in-memory merge count, so neither has an axis. */
const AXES: Partial<Record<Field, Axis>> = {
  initialHeapMb: between(1.2, 6, 'log'),
  youngMb: between(24, 512, 'log'),
  collector: between(SERIAL_COLLECTOR, SERIAL_COLLECTOR + 2, 'steps'),
  hugePages: between(0, 1, 'steps'),
  vcores: {
    span: ({ situation: { job, cluster }, type }) => [
      1,
      Math.min(cluster.limits.maximumVcores, job.tasks[type].own.vcores + 1),
    ],
    scale: 'steps',
  },
  sortMb: { span: (ground) => [LEAST_SORT_MB, oneSpillMb(ground) * ONE_SPILL_REACH], scale: 'log' },
  spillPercent: between(0.5, 0.95, 'linear'),
  sortFactor: between(10, 110, 'log'),
  shuffleBufferPercent: between(0.01, 0.8, 'log'),
  mergePercent: between(0.55, 0.99, 'linear'),
  singleFetchPercent: between(0.05, 0.5, 'linear'),
  retainedInputPercent: between(0, 1, 'linear'),
  parallelCopies: {
    // A host is served by one fetcher at a time, so fetchers beyond the number of nodes sit idle.
    span: ({ situation: { job, clusterNodes } }) => [
      job.tasks.reduce.own.parallelCopies,
      Math.min(clusterNodes, job.tasks.map.count, 50),
    ],
    scale: 'log',
  },
};

/** The catalogue's fields that can be varied, and would change something, in this job. */
export function searchedFields(ground: Ground): Field[] {
  const { situation, type } = ground;
  const locked = lockedFields(situation, type);
  if (locked.has('containerMb')) locked.add(MEMORY_FIELD);
  if (!maySpill(ground)) for (const field of [BUFFER_FIELD[type], ...SPILL_FIELDS]) locked.add(field);
  return parametersOf(type).flatMap(({ field }) => {
    const [lowest, highest] = AXES[field]?.span(ground) ?? [0, 0];
    return locked.has(field) || highest <= lowest ? [] : [field];
  });
}

/** What a coordinate stands for: the field's value, or for `MEMORY_FIELD` the heap margin. */
export function valueAt(ground: Ground, field: Field, share: number): number {
  const { span, scale } = AXES[field] ?? between(0, 0, 'linear');
  const [lowest, highest] = span(ground);
  if (scale === 'steps') return Math.min(highest, Math.floor(lowest + share * (highest - lowest + 1)));
  const value = scale === 'log' ? lowest * (highest / lowest) ** share : lowest + share * (highest - lowest);
  const isShare = field === MEMORY_FIELD || field.endsWith('Percent');
  return Number(value.toFixed(isShare ? 2 : 0));
}

/** The point nearest to settings that were computed from these preferences. */
export function pointOf(ground: Ground, fields: readonly Field[], settings: TaskSettings, heapMargin: number): Point {
  return fields.map((field) => {
    const { span, scale } = AXES[field] ?? between(0, 0, 'linear');
    const [lowest, highest] = span(ground);
    const value = field === MEMORY_FIELD ? heapMargin : settings[field];
    const shares = {
      steps: (value - lowest + 0.5) / (highest - lowest + 1),
      linear: (value - lowest) / (highest - lowest),
      log: Math.log(value / lowest) / Math.log(highest / lowest),
    };
    return clamp(shares[scale], 0, 1);
  });
}

function holdsEverything(ground: Ground, values: Partial<TaskSettings>, computed: Preferences): boolean {
  if (ground.type === 'map') return values.sortMb !== undefined && values.sortMb >= oneSpillMb(ground);
  const held = ground.sizer.settings(computed);
  return !!held && held.retainedInputPercent > 0 && (values.shuffleBufferPercent ?? 0) >= held.shuffleBufferPercent;
}

/**
 * A buffer that holds all of a task's data is left to section 6.2 of the paper (spill at 0.99, retain the input), and
 * so to be computed again for each run's input.
 */
export function preferencesAt(ground: Ground, fields: readonly Field[], point: Point): Preferences {
  const entries = fields.map((field, index) => [field, valueAt(ground, field, point[index] ?? 0)] as const);
  const heapMargin = entries.find(([field]) => field === MEMORY_FIELD)?.[1] ?? FIRST_PREFERENCES.heapMargin;
  const without = (left: readonly Field[]) => Object.fromEntries(entries.filter(([field]) => !left.includes(field)));
  const values = without([MEMORY_FIELD]);
  const computed: Preferences = {
    values: without([MEMORY_FIELD, BUFFER_FIELD[ground.type], ...SPILL_FIELDS]),
    heapMargin,
    ...(ground.type === 'map' && { oneSpill: true }),
  };
  return holdsEverything(ground, values, computed) ? computed : { values, heapMargin };
}

export function samePreferences(one: Preferences | undefined, other: Preferences | undefined): boolean {
  if (!one || !other || one === other) return one === other;
  if (one.heapMargin !== other.heapMargin || one.oneSpill !== other.oneSpill) return false;
  return (Object.keys({ ...one.values, ...other.values }) as Field[]).every(
    (field) => one.values[field] === other.values[field],
  );
}

/** The constraints know Hadoop's buffers, but not what the program was seen to hold beside them. */
export function leavesRoomForProgram({ type, sizer }: Ground, settings: TaskSettings): boolean {
  const inputMb = (sizer.inputs?.typicalBytes ?? 0) / BYTES_PER_MB;
  const bufferMb = type === 'map' ? settings.sortMb : Math.min(shufflePeakMb(settings), inputMb);
  return bufferMb + sizer.needs.programHeapMb <= longLivedMb(settings);
}
