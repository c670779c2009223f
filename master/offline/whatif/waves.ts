import { sum } from '../../../shared/statistics.js';

/** Tasks that are alike. Seconds are those of a task that has the cores to itself. */
export interface AlikeTasks {
  count: number;
  seconds: number;
  /** A reducer's work that must wait for the last map: the end of its shuffle, its merge and its reduce. */
  lateSeconds?: number;
}

export interface StageTasks {
  /** In the order in which they start. */
  batches: readonly AlikeTasks[];
  containerMb: number;
  /** The most that may run at once. */
  limit: number;
  /** The cores that one task would keep busy. */
  cores: number;
}

export interface Waves {
  map: StageTasks;
  reduce: StageTasks;
  slowStart: number;
  /** For tasks, over all nodes. */
  memoryMb: number;
  cores: number;
  /** From a container's end to the start of the next task in its place. */
  handOverSeconds: number;
}

export interface Timeline {
  /** From the start of the first task. */
  mapsEndSeconds: number;
  endSeconds: number;
  mbSeconds: number;
}

interface Running {
  phase: StageTasks;
  count: number;
  /** For its container. */
  waitSeconds: number;
  seconds: number;
  lateSeconds: number;
}

/** Hadoop's default for the share of the job's memory that reducers may take while maps wait. */
const RAMP_UP_LIMIT = 0.5;
const INSTANT = 1e-9;

/** How many times longer tasks take when together they want more cores than there are. */
export function stretchOf(wantedCores: number, cores: number): number {
  return Math.max(1, wantedCores / cores);
}

/** Plays the job through as its ApplicationMaster would schedule it, with the running tasks sharing the cores. */
export function playWaves(waves: Waves): Timeline {
  const { map, reduce, memoryMb } = waves;
  const queues = new Map([map, reduce].map((phase) => [phase, phase.batches.map((batch) => ({ ...batch }))]));
  const maps = sum(map.batches.map(({ count }) => count));
  const timeline = { mapsEndSeconds: 0, endSeconds: 0, mbSeconds: 0 };
  let running: Running[] = [];
  let mapsDone = 0;
  const countOf = (phase: StageTasks) => sum(running.map((tasks) => (tasks.phase === phase ? tasks.count : 0)));
  const heldMb = () => countOf(map) * map.containerMb + countOf(reduce) * reduce.containerMb;

  function start(phase: StageTasks, allowed: number): void {
    const fitting = Math.floor((memoryMb - heldMb()) / phase.containerMb);
    let room = Math.min(Math.min(allowed, phase.limit) - countOf(phase), fitting);
    for (const batch of queues.get(phase) ?? []) {
      const count = Math.min(room, batch.count);
      if (count <= 0) continue;
      const waitSeconds = timeline.endSeconds === 0 ? 0 : waves.handOverSeconds;
      running.push({ phase, count, waitSeconds, seconds: batch.seconds, lateSeconds: batch.lateSeconds ?? 0 });
      batch.count -= count;
      room -= count;
    }
  }

  function reducersAllowed(): number {
    if (mapsDone < Math.ceil(waves.slowStart * maps)) return 0;
    if (mapsDone + countOf(map) === maps) return Infinity;
    const rampMb = memoryMb * Math.min(mapsDone / maps, RAMP_UP_LIMIT);
    const allowedMb = Math.max(rampMb, memoryMb - (maps - mapsDone) * map.containerMb);
    // Hadoop would preempt a reducer that left no room for a map.
    return Math.floor(Math.min(allowedMb, memoryMb - map.containerMb) / reduce.containerMb);
  }

  for (;;) {
    // Reducers outrank maps, and are all let in once the last map has started.
    start(reduce, reducersAllowed());
    start(map, Infinity);
    start(reduce, reducersAllowed());
    if (running.length === 0) return timeline;

    const waiting = running.filter(({ waitSeconds }) => waitSeconds > INSTANT);
    const busy = running.filter(({ waitSeconds, seconds }) => waitSeconds <= INSTANT && seconds > INSTANT);
    const stretch = stretchOf(sum(busy.map(({ count, phase }) => count * phase.cores)), waves.cores);
    const ends = [...waiting.map(({ waitSeconds }) => waitSeconds), ...busy.map(({ seconds }) => seconds * stretch)];
    const step = ends.length > 0 ? Math.min(...ends) : 0;
    timeline.endSeconds += step;
    timeline.mbSeconds += step * (heldMb() - sum(waiting.map(({ count, phase }) => count * phase.containerMb)));
    for (const tasks of waiting) tasks.waitSeconds -= step;
    for (const tasks of busy) tasks.seconds -= step / stretch;

    const isOver = (tasks: Running) => Math.max(tasks.waitSeconds, tasks.seconds, tasks.lateSeconds) <= INSTANT;
    if (mapsDone < maps) timeline.mapsEndSeconds = timeline.endSeconds;
    mapsDone += sum(running.map((tasks) => (tasks.phase === map && isOver(tasks) ? tasks.count : 0)));
    for (const tasks of mapsDone === maps ? running : []) {
      tasks.seconds += tasks.lateSeconds;
      tasks.lateSeconds = 0;
    }
    running = running.filter((tasks) => !isOver(tasks));
  }
}
