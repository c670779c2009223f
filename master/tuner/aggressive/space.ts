import { type Field, SERIAL_COLLECTOR, type TaskSettings } from '../../../shared/catalogue.js';
import { longLivedMb } from '../../../shared/constraints.js';
import { clamp } from '../../../shared/statistics.js';
import type { Preferences } from '../../domain/lessons.js';
import { fullestBufferMb } from '../../domain/settings.js';
import { lockedFields } from '../safety.js';
import type { Point } from '../search/search.js';
import { FIRST_PREFERENCES } from '../sizing.js';
import { type Axis, between, type Sizer } from '../stage-rules.js';

/** The coordinate of this field is the heap margin, from which both initial heap and container are computed. */
export const MEMORY_FIELD: Field = 'initialHeapMb';

/** Container size follows from the initial heap, so it has no axis. */
const AXES: Partial<Record<Field, Axis>> = {
  initialHeapMb: between(1.2, 6, 'log'),
  youngMb: between(24, 512, 'log'),
  collector: between(SERIAL_COLLECTOR, SERIAL_COLLECTOR + 2, 'steps'),
  vcores: {
    span: ({ situation: { cluster }, stage }) => [1, Math.min(cluster.limits.maximumVcores, stage.own.vcores + 1)],
    scale: 'steps',
  },
};

const axisOf = ({ rules }: Sizer, field: Field) => AXES[field] ?? rules.space.axes[field] ?? between(0, 0, 'linear');

const bufferFields = ({ rules: { space } }: Sizer) => [space.sizeField, ...space.spillFields];

/** The catalogue's fields that can be varied, and would change something, in this job. */
export function searchedFields(sizer: Sizer): Field[] {
  const { situation, stage } = sizer;
  const locked = lockedFields(situation, stage);
  if (locked.has('containerMb')) locked.add(MEMORY_FIELD);
  if (!sizer.rules.space.maySpill(sizer)) for (const field of bufferFields(sizer)) locked.add(field);
  return stage.parameters.flatMap(({ field }) => {
    const [lowest, highest] = axisOf(sizer, field).span(sizer);
    return locked.has(field) || highest <= lowest ? [] : [field];
  });
}

/** What a coordinate stands for: the field's value, or for `MEMORY_FIELD` the heap margin. */
export function valueAt(sizer: Sizer, field: Field, share: number): number {
  const { span, scale } = axisOf(sizer, field);
  const [lowest, highest] = span(sizer);
  if (scale === 'steps') return Math.min(highest, Math.floor(lowest + share * (highest - lowest + 1)));
  const value = scale === 'log' ? lowest * (highest / lowest) ** share : lowest + share * (highest - lowest);
  const isShare = field === MEMORY_FIELD || field.endsWith('Percent');
  return Number(value.toFixed(isShare ? 2 : 0));
}

/** The point nearest to settings that were computed from these preferences. */
export function pointOf(sizer: Sizer, fields: readonly Field[], settings: TaskSettings, heapMargin: number): Point {
  return fields.map((field) => {
    const { span, scale } = axisOf(sizer, field);
    const [lowest, highest] = span(sizer);
    const value = field === MEMORY_FIELD ? heapMargin : settings[field];
    const shares = {
      steps: (value - lowest + 0.5) / (highest - lowest + 1),
      linear: (value - lowest) / (highest - lowest),
      log: Math.log(value / lowest) / Math.log(highest / lowest),
    };
    return clamp(shares[scale], 0, 1);
  });
}

/**
 * A buffer that holds all of a task's data is left to section 6.2 of the paper (spill at 0.99, retain the input), and
 * so to be computed again for each run's input.
 */
export function preferencesAt(sizer: Sizer, fields: readonly Field[], point: Point): Preferences {
  const entries = fields.map((field, index) => [field, valueAt(sizer, field, point[index] ?? 0)] as const);
  const heapMargin = entries.find(([field]) => field === MEMORY_FIELD)?.[1] ?? FIRST_PREFERENCES.heapMargin;
  const without = (left: readonly Field[]) => Object.fromEntries(entries.filter(([field]) => !left.includes(field)));
  const values = without([MEMORY_FIELD]);
  const rest = { values: without([MEMORY_FIELD, ...bufferFields(sizer)]), heapMargin };
  return sizer.rules.space.holdingAll(sizer, values, rest) ?? { values, heapMargin };
}

export function samePreferences(one: Preferences | undefined, other: Preferences | undefined): boolean {
  if (!one || !other || one === other) return one === other;
  if (one.heapMargin !== other.heapMargin || one.oneSpill !== other.oneSpill) return false;
  return (Object.keys({ ...one.values, ...other.values }) as Field[]).every(
    (field) => one.values[field] === other.values[field],
  );
}

/** The constraints know Hadoop's buffers, but not what the program was seen to hold beside them. */
export function leavesRoomForProgram({ stage, inputBytes, needs }: Sizer, settings: TaskSettings): boolean {
  return fullestBufferMb(stage, settings, inputBytes) + needs.programHeapMb <= longLivedMb(settings);
}
