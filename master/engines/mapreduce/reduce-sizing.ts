import type { Field, TaskSettings } from '../../../shared/catalogue.js';
import { grantedMb, shufflePeakMb } from '../../../shared/constraints.js';
import { clamp, maximum, median, sum } from '../../../shared/statistics.js';
import { BYTES_PER_MB } from '../../../shared/units.js';
import type { JobProfile } from '../../domain/job.js';
import { progressOf, type Situation, type StageProgress } from '../../domain/situation.js';
import { ownContainerMb } from '../../tuner/reservation.js';
import { isSafe } from '../../tuner/safety.js';
import { fits, heapFor, type Sizing, sortFactorFor, withLocked, withMemory } from '../../tuner/sizing.js';
import { withProgramTimes } from '../../tuner/usual.js';
import { countOf, MAPS } from './stages.js';

export const HOLD_ALL_MERGE_PERCENT = 0.99;
export const SHUFFLE_FIELDS: readonly Field[] = [
  'shuffleBufferPercent',
  'mergePercent',
  'singleFetchPercent',
  'retainedInputPercent',
];
/** Partition sizes are estimated from some of the maps. */
const INPUT_MARGIN = 1.1;
/** Hadoop takes its shares of Runtime.maxMemory, which leaves out one survivor space. */
const USABLE_HEAP_SHARE = 0.95;
const LEAST_BUFFER_MB = 16;
const LEAST_DISK_BUFFER_MB = 64;
/** The paper keeps the merge threshold this far below the buffer, both as shares of the heap in use. */
const PAPER_MERGE_GAP = 0.04;
/** Input that stays in memory saves a reducer about a third of its time. This is the most container that each goal pays for it. */
const MOST_ADDED_MB = { memory: 0, balanced: 1024, time: Infinity };
const SKEW_FACTOR = 1.5;
const LEAST_SKEW_BYTES = 16 * BYTES_PER_MB;
const MOST_SKEWED_REDUCERS = 32;

export interface ReducerInputs {
  totalBytes: number;
  /** The largest input among ordinary reducers. */
  typicalBytes: number;
  /** Those with far more, by partition. */
  skewed: Map<number, number>;
}

// Each map's report replaces the array, so this is worked out once a report and not at each heartbeat.
const inputsByPartitions = new WeakMap<readonly number[], ReducerInputs | undefined>();

export function reducerInputs(situation: Situation): ReducerInputs | undefined {
  const maps = progressOf(situation, MAPS);
  const { bytes } = maps.partitions;
  if (!inputsByPartitions.has(bytes)) inputsByPartitions.set(bytes, classifyPartitions(situation.job, maps));
  return inputsByPartitions.get(bytes);
}

function classifyPartitions(job: JobProfile, { partitions, stage }: StageProgress): ReducerInputs | undefined {
  if (partitions.tasks === 0) return undefined;
  // From the maps that have reported to the whole job.
  const scale = partitions.inputBytes > 0 ? job.inputBytes / partitions.inputBytes : stage.count / partitions.tasks;
  const scaled = partitions.bytes.map((bytes) => bytes * scale);
  // With two reducers the median would lie between them, so the largest is left out.
  const ordinaryBytes = median(scaled.toSorted((a, b) => a - b).slice(0, scaled.length - 1 || 1));
  const thresholdBytes = Math.max(ordinaryBytes * SKEW_FACTOR, ordinaryBytes + LEAST_SKEW_BYTES);
  const large = [...scaled.entries()].filter(([, bytes]) => bytes > thresholdBytes);
  const skewed = new Map(large.sort(([, a], [, b]) => b - a).slice(0, MOST_SKEWED_REDUCERS));
  const typicalBytes = maximum(scaled.filter((_, partition) => !skewed.has(partition)));
  return { totalBytes: sum(scaled), typicalBytes, skewed };
}

function withShuffleBuffer(sizing: Sizing, bufferMb: number, singleFetchPercent: number): TaskSettings {
  const heapMb = heapFor(sizing);
  const shuffleBufferPercent = Math.ceil((1000 * bufferMb) / (heapMb * USABLE_HEAP_SHARE)) / 1000;
  return { ...sizing.stage.own, heapMb, shuffleBufferPercent, singleFetchPercent };
}

function inMemory(sizing: Sizing, inputMb: number): TaskSettings {
  const maps = countOf(sizing.situation, MAPS);
  const bufferMb = Math.max(LEAST_BUFFER_MB, inputMb * INPUT_MARGIN);
  // Room for one map to send three times its share.
  const singleFetchPercent = clamp(Math.ceil(300 / maps) / 100, 0.05, 0.95);
  const sized = withShuffleBuffer(sizing, bufferMb, singleFetchPercent);
  return { ...sized, mergePercent: HOLD_ALL_MERGE_PERCENT, retainedInputPercent: 1 };
}

/** Input that cannot stay in memory is written once and read once, whatever the buffer, so a small one will do. */
function throughDisk(sizing: Sizing, inputMb: number): TaskSettings {
  const { own } = sizing.stage;
  const maps = countOf(sizing.situation, MAPS);
  const singleFetchPercent = Math.min(own.singleFetchPercent, 0.25);
  const usualMb = Math.min(
    Math.max(inputMb / 50, LEAST_DISK_BUFFER_MB),
    own.heapMb * own.shuffleBufferPercent * USABLE_HEAP_SHARE,
  );
  // Hadoop fetches large map outputs straight to disk, and the buffer then stays empty.
  const straightToDisk = inputMb / maps > usualMb * singleFetchPercent;
  const bufferMb = straightToDisk ? Math.min(usualMb, LEAST_BUFFER_MB) : usualMb;
  const sized = withShuffleBuffer(sizing, bufferMb, singleFetchPercent);
  // Today's threshold is a share of the buffer, so the paper's gap is converted. Taken as written it crashes reducers.
  const usedHeapMb = bufferMb + sizing.needs.programHeapMb * sizing.preferences.heapMargin;
  const gapped = Math.floor(100 * (1 - (PAPER_MERGE_GAP * usedHeapMb) / bufferMb)) / 100;
  const mergePercent = Math.max(gapped, Math.min(own.mergePercent, 1));
  const files = straightToDisk ? maps : Math.ceil((inputMb * INPUT_MARGIN) / (bufferMb * mergePercent));
  return { ...sized, mergePercent, retainedInputPercent: 0, sortFactor: sortFactorFor(files, own.sortFactor) };
}

/** Section 6.2 of the paper for reducers: keep the whole input in memory where it fits, else merge it in one pass. */
export function reduceSettings(sizing: Sizing): TaskSettings {
  const { situation, stage, inputBytes, locked, preferences } = sizing;
  const inputMb = inputBytes / BYTES_PER_MB;
  // The program's heap may grow with its input.
  const growth = sizing.needs.inputBytes > 0 ? clamp(inputBytes / sizing.needs.inputBytes, 1, 4) : 1;
  const scaled = { ...sizing, needs: withProgramTimes(sizing.needs, growth) };
  // A buffer takes memory only as it fills, so its margin needs none where the container can grow.
  const fetchedMb = inputMb * (situation.cluster.growsContainers ? 1 : INPUT_MARGIN);
  const finish = (buffers: TaskSettings) => {
    const chosen = withLocked(sizing, { ...buffers, inMemoryMergeCount: 0, ...preferences.values });
    return withMemory(scaled, chosen, Math.min(fetchedMb, shufflePeakMb(chosen)));
  };

  if (SHUFFLE_FIELDS.some((field) => field !== 'retainedInputPercent' && locked.has(field))) return finish(stage.own);
  const held = finish(inMemory(scaled, inputMb));
  const spilled = finish(throughDisk(scaled, inputMb));
  const wanted = held.containerMb - spilled.containerMb <= MOST_ADDED_MB[situation.job.options.goal];
  const possible = !locked.has('retainedInputPercent') && fits(scaled, held) && isSafe(situation, stage, held);
  return wanted && possible ? held : spilled;
}

/** A reducer with several times its siblings' input: its program is given more in proportion, and at least a step. */
export function skewedReducerSettings(sizing: Sizing, inputBytes: number): TaskSettings {
  const { situation, stage, inputBytes: typicalBytes } = sizing;
  const siblings = reduceSettings(sizing);
  const needs = { ...sizing.needs, inputBytes: Math.max(1, sizing.needs.inputBytes, typicalBytes) };
  const settings = reduceSettings({ ...sizing, needs, inputBytes });
  const leastMb = Math.min(
    grantedMb(siblings.containerMb + 1, situation.cluster.limits),
    ownContainerMb(situation, stage),
  );
  return { ...settings, containerMb: Math.max(settings.containerMb, leastMb) };
}
