import type { TaskType } from '../../../shared/mapreduce/ids.js';
import { clamp, maximum, mean, median, sum } from '../../../shared/statistics.js';
import { BYTES_PER_MB } from '../../../shared/units.js';
import { byNode, type FinishedAttempt } from '../history/finished-job.js';
import { bufferedMbOf, numberSetting, type RunProfile, totalOf } from '../history/run-profile.js';
import { coresUsedBy, cpuSecondsOf, START_CPU_SECONDS, togetherOf } from './cluster.js';
import { warmUpCpuSeconds } from './warm-up.js';
import { stretchOf } from './waves.js';

/** What one kind of task cost in the observed run, had each had the cores to itself. */
export interface TaskCosts {
  /** The cores that one task keeps busy. */
  cores: number;
  /** Starting and warming up a JVM, for a task with this share of the observed work. */
  startSeconds: (share: number) => number;
  /** The rest, over all the tasks. */
  workSeconds: number;
}

/** What a task wants when it is short of CPU: a JVM's compiler and collector run beside the task's own thread. */
const BUSY_TASK_CORES = 1.5;
/** Tasks that use this share of a node's cores were short of CPU, since daemons and the ApplicationMaster take the rest. */
const SATURATED_SHARE = 0.7;
/** A reducer that waits for maps uses no core, and is taken to be at work for no longer than this times its CPU time. */
const SHUFFLE_SLACK = 1.5;

/** For each attempt, the seconds it would have taken with no others on its node. */
function soloSeconds(attempts: readonly FinishedAttempt[], wanted: Record<TaskType, number>, nodeCores: number) {
  const solo = new Map<string, number>();
  for (const onNode of byNode(attempts).values()) {
    const edges = onNode.flatMap(({ id, type, startMs, finishMs }) => [
      { id, type, timeMs: startMs, change: 1 },
      { id, type, timeMs: finishMs, change: -1 },
    ]);
    let [wantedCores, lastMs, clockSeconds] = [0, edges[0]?.timeMs ?? 0, 0];
    for (const { id, type, timeMs, change } of edges.sort((a, b) => a.timeMs - b.timeMs)) {
      clockSeconds += (timeMs - lastMs) / 1000 / stretchOf(wantedCores, nodeCores);
      solo.set(id, (solo.get(id) ?? 0) - change * clockSeconds);
      [wantedCores, lastMs] = [wantedCores + change * wanted[type], timeMs];
    }
  }
  return solo;
}

/** The cores that each of these tasks got, or would have taken if they were short. */
function coresWanted(done: readonly FinishedAttempt[], nodeCores: number): number {
  if (done.length === 0) return 0;
  const got = Math.min(nodeCores, median(done.map(coresUsedBy)));
  const together = togetherOf(done);
  return together > 1 && together * got >= SATURATED_SHARE * nodeCores ? Math.max(got, BUSY_TASK_CORES) : got;
}

export function measureTasks({ stages, mapsEndMs }: RunProfile, nodeCores: number): Record<TaskType, TaskCosts> {
  const maps = stages.map.done;
  const reducers = stages.reduce.done.map((attempt) => {
    const busyMs = 1000 * SHUFFLE_SLACK * (START_CPU_SECONDS + cpuSecondsOf(attempt));
    return { ...attempt, startMs: Math.max(attempt.startMs, Math.min(mapsEndMs, attempt.finishMs - busyMs)) };
  });
  const wanted = { map: coresWanted(maps, nodeCores), reduce: coresWanted(reducers, nodeCores) };
  const solo = soloSeconds([...maps, ...reducers], wanted, nodeCores);

  function costsOf(done: readonly FinishedAttempt[], cores: number): TaskCosts {
    if (done.length === 0) return { cores, startSeconds: () => 0, workSeconds: 0 };
    const seconds = Math.max(0.001, mean(done.map(({ id }) => solo.get(id) ?? 0)));
    const countedSeconds = mean(done.map(cpuSecondsOf));
    // A slower machine starts slower too, but a task that mostly waits for its data says nothing of the machine.
    const secondsPerCpuSecond = Math.min(seconds / (START_CPU_SECONDS + countedSeconds), 1.5);
    const startSeconds = (share: number) =>
      secondsPerCpuSecond * (START_CPU_SECONDS + warmUpCpuSeconds(countedSeconds, share * done.length));
    return { cores, startSeconds, workSeconds: (seconds - startSeconds(1 / done.length)) * done.length };
  }
  return { map: costsOf(maps, wanted.map), reduce: costsOf(reducers, wanted.reduce) };
}

const STOCK_HAND_OVER_SECONDS = 1.5;

/** The usual wait of a task that started after another had ended. */
export function handOverSeconds({ stages }: RunProfile): number {
  const done = [...stages.map.done, ...stages.reduce.done];
  const ends = done.map(({ finishMs }) => finishMs).sort((a, b) => a - b);
  const starts = done.map(({ startMs }) => startMs).sort((a, b) => a - b);
  const later = starts.filter((startMs) => startMs > (ends[0] ?? 0));
  const waits = later.map((startMs, index) => (startMs - (ends[index] ?? 0)) / 1000);
  return waits.length === 0 ? STOCK_HAND_OVER_SECONDS : clamp(median(waits), 1, 3);
}

export interface MapOutput {
  /** As the maps emit it, with the sort buffer's own records. */
  bufferedMb: number;
  /** After any combiner, as it is shuffled. */
  shuffledMb: number;
  spillShare: number;
  mergeFactor: number;
}

export function mapOutputOf({ job, stages }: RunProfile): MapOutput {
  const { done } = stages.map;
  const shuffledBytes = [
    totalOf(done, 'MAP_OUTPUT_MATERIALIZED_BYTES'),
    totalOf(stages.reduce.done, 'REDUCE_SHUFFLE_BYTES'),
  ];
  return {
    bufferedMb: job.reduces > 0 ? sum(done.map(bufferedMbOf)) : 0,
    shuffledMb: maximum(shuffledBytes) / BYTES_PER_MB,
    spillShare: clamp(numberSetting(job, 'mapreduce.map.sort.spill.percent', 0.8), 0.01, 1),
    mergeFactor: Math.max(2, numberSetting(job, 'mapreduce.task.io.sort.factor', 10)),
  };
}

/** How often a map's output is read back and written again: never after one spill, once in a merge of a few. */
export function mergePasses(bufferedMb: number, sortMb: number, { spillShare, mergeFactor }: MapOutput): number {
  const spills = Math.ceil(bufferedMb / (sortMb * spillShare));
  return spills <= 1 ? 0 : Math.max(1, Math.log(spills) / Math.log(mergeFactor));
}
