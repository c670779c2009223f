import {
  type Field,
  hasField,
  JVM_FIELDS,
  LATE_COMPILER,
  LEAN_COMPILER,
  SERIAL_COLLECTOR,
  type TaskSettings,
} from '../../shared/catalogue.js';
import { FRAMEWORK_HEAP_MB, grantedMb, longLivedMb } from '../../shared/constraints.js';
import { isSource, type Stage } from '../domain/job.js';
import type { Needs, Preferences } from '../domain/lessons.js';
import { killsForMemory } from '../domain/memory-limits.js';
import { heapTakenMb, keptBufferMb } from '../domain/settings.js';
import type { Situation } from '../domain/situation.js';
import { writerMb } from './class-archive.js';
import { outsideHeapMbUnder } from './needs.js';
import { chargedMb, containerFor, ownContainerMb } from './reservation.js';
import { withOwnValues } from './safety.js';
import { asUsual, mayOutgrow } from './usual.js';

export const FIRST_PREFERENCES: Preferences = { values: {}, heapMargin: 1.5 };

/** Beyond this a single collecting thread pauses for too long. */
const LARGEST_SERIAL_HEAP_MB = 2048;
const LEAST_YOUNG_MB = 48;
/** Inlining less saves a JVM a second or two of compiling, and slows its hot code by about a twentieth. */
const LONGEST_LEAN_CPU_MS = 40_000;
const LARGEST_COMPUTED_SORT_FACTOR = 110;
const SORT_FACTOR_STEP = 20;
/** Where a wrong size would kill, a later task may need this many times what the measured ones did. */
const LATE_TASK_FACTOR = 10;
/** What a JVM with no native work of its own is measured to hold outside its heap. */
const PLAIN_OUTSIDE_HEAP_MB = { least: 64, most: 160 };
/** The most of the heap that a larger buffer takes from the program, unless time alone counts. */
export const MOST_TAKEN_HEAP_SHARE = 1 / 3;
/** A shuffle buffer may take more from a measured program, if that still has this much beyond a late task's need. */
const PROVEN_SPARE_HEAP_MB = 128;

export interface Sizing {
  situation: Situation;
  stage: Stage;
  /** What the task will read. */
  inputBytes: number;
  /** Sizes are computed around these, so that they need not be cut back to the job's own values afterwards. */
  locked: ReadonlySet<Field>;
  needs: Needs;
  preferences: Preferences;
}

/** Raised by the paper's step until one merge pass takes all the files. */
export function sortFactorFor(files: number, ownFactor: number): number {
  const steps = Math.ceil(Math.max(0, files - ownFactor) / SORT_FACTOR_STEP);
  return Math.max(ownFactor, Math.min(ownFactor + steps * SORT_FACTOR_STEP, LARGEST_COMPUTED_SORT_FACTOR));
}

export function nextSortFactor(factor: number): number {
  return factor + SORT_FACTOR_STEP;
}

export const withLocked = ({ stage, locked }: Sizing, settings: TaskSettings) =>
  withOwnValues(settings, stage.own, locked);

const lateMb = (measuredMb: number, plainMb: number) =>
  measuredMb + (LATE_TASK_FACTOR - 1) * Math.max(0, measuredMb - plainMb);

/** The job's own, unless its tasks were seen to hold more than that: they must then have been rescued. */
export function heapFor({ stage, locked, needs }: Sizing): number {
  const { own } = stage;
  const outgrown =
    needs.programHeapMb + (hasField(stage, 'sortMb') ? own.sortMb : 0) > own.heapMb && !locked.has('heapMb');
  return outgrown ? Math.max(own.heapMb, needs.provenHeapMb ?? 0) : own.heapMb;
}

/** Whether buffers leave the program the heap that it has untuned, or at least far more than it was seen to need. */
function sparesProgram(sizing: Sizing, settings: TaskSettings): boolean {
  const { situation, stage, needs } = sizing;
  const { own, runsOnceBecause } = stage;
  const takenMb = heapTakenMb(stage, settings);
  if (takenMb <= 0) return true;
  const leftMb = longLivedMb(settings) - keptBufferMb(stage, settings);
  const spareMb = leftMb - lateMb(needs.programHeapMb, FRAMEWORK_HEAP_MB);
  const isProven = !isSource(stage) && needs.tasks > 0 && !needs.estimated && spareMb >= PROVEN_SPARE_HEAP_MB;
  const mostMb = isProven || situation.job.options.goal === 'time' ? Infinity : own.heapMb * MOST_TAKEN_HEAP_SHARE;
  return !runsOnceBecause && takenMb <= mostMb && spareMb >= 0;
}

function withJvm(sizing: Sizing, buffers: TaskSettings, bufferMb: number): TaskSettings {
  const { locked, needs, preferences } = sizing;
  const heapMb = heapFor(sizing);
  const programMb = asUsual(needs).programHeapMb * preferences.heapMargin;
  const mostMb = bufferMb + needs.programHeapMb * preferences.heapMargin;
  // One thread and no write barriers: the cheapest way to run a heap of which little is used.
  const small = mostMb <= LARGEST_SERIAL_HEAP_MB && !locked.has('collector') && !locked.has('youngMb');
  const youngMb = Math.max(LEAST_YOUNG_MB, 16 * Math.round(Math.min(programMb / 2, heapMb / 8) / 16));
  const compiler = (needs.cpuMs ?? Infinity) <= LONGEST_LEAN_CPU_MS ? LEAN_COMPILER : LATE_COMPILER;
  const preferredJvm = Object.fromEntries(
    Object.entries(preferences.values).filter(([field]) => JVM_FIELDS.includes(field as Field)),
  );
  const ours = { heapMb, ...(small && { collector: SERIAL_COLLECTOR, youngMb }), compiler };
  const jvm = withLocked(sizing, { ...buffers, ...ours, ...preferredJvm });
  const initialHeapMb = Math.min(heapMb, 16 * Math.ceil((bufferMb + programMb + (jvm.youngMb || LEAST_YOUNG_MB)) / 16));
  return withLocked(sizing, { ...jvm, initialHeapMb });
}

/** What a task's process tree is expected to hold at its peak. */
function residentMb(sizing: Sizing, settings: TaskSettings, bufferMb: number): number {
  const { preferences } = sizing;
  const needs = asUsual(sizing.needs);
  const heapMb = Math.min(
    settings.heapMb,
    bufferMb + needs.programHeapMb * preferences.heapMargin + (settings.youngMb || LEAST_YOUNG_MB),
  );
  const computedMb = heapMb + outsideHeapMbUnder(settings, needs);
  // Left to itself, a collector lets its young generation grow as it likes, which only measuring can tell.
  return settings.youngMb > 0 ? computedMb : Math.max(computedMb, bufferMb + (needs.unboundedResidentMb ?? 0));
}

/** The smallest container where YARN kills for memory and none can grow. */
export const leastFixedMb = ({ limits }: Situation['cluster'], ownMb: number) => grantedMb(ownMb / 2, limits);

function containerMbFor(sizing: Sizing, settings: TaskSettings, bufferMb: number): number {
  const { situation, stage, needs } = sizing;
  const { cluster } = situation;
  const ownMb = ownContainerMb(situation, stage);
  const usualMb = residentMb(sizing, settings, bufferMb);
  const virtualMb = settings.heapMb + needs.virtualOutsideHeapMb;
  const fittingMb = containerFor(cluster, chargedMb(cluster, usualMb, virtualMb));
  // Tasks that needed more than the job's own size, and got it, would only die and be rescued one by one.
  const outgrown =
    settings.heapMb > stage.own.heapMb ||
    (killsForMemory(cluster) && chargedMb(cluster, needs.peakRssMb ?? 0, virtualMb) > ownMb);
  const mostMb = outgrown ? Math.max(ownMb, needs.provenContainerMb) : ownMb;
  if (mayOutgrow(cluster)) return Math.min(Math.max(fittingMb, writerMb(situation, stage)), mostMb);

  const outsideMb = outsideHeapMbUnder(settings, needs);
  // Where the program plainly has native memory, all that is in doubt is put down to it: an error counts tenfold.
  const jvmMb = outsideMb > PLAIN_OUTSIDE_HEAP_MB.most ? PLAIN_OUTSIDE_HEAP_MB.least : outsideMb;
  const unusualMb = lateMb(needs.programHeapMb, 0) - needs.programHeapMb + lateMb(outsideMb, jvmMb) - outsideMb;
  return Math.min(
    Math.max(fittingMb, containerFor(cluster, usualMb + unusualMb), leastFixedMb(cluster, ownMb)),
    mostMb,
  );
}

/** Adds a JVM and a container to settings whose buffers hold up to `bufferMb`. */
export function withMemory(sizing: Sizing, buffers: TaskSettings, bufferMb: number): TaskSettings {
  const settings = withJvm(sizing, buffers, bufferMb);
  return withLocked(sizing, { ...settings, containerMb: containerMbFor(sizing, settings, bufferMb) });
}

/** False where the program and its buffer may not fit in the heap, or with the rest of the process in the container. */
export function fits(sizing: Sizing, settings: TaskSettings): boolean {
  const { situation, stage, needs } = sizing;
  const keptMb = keptBufferMb(stage, settings);
  const usual = asUsual(needs);
  const overruns =
    keptMb + usual.programHeapMb + settings.youngMb + outsideHeapMbUnder(settings, usual) > settings.containerMb;
  return (
    keptMb + needs.programHeapMb <= longLivedMb(settings) &&
    sparesProgram(sizing, settings) &&
    !(overruns && killsForMemory(situation.cluster))
  );
}
