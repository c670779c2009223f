// What a person would set for a whole job, without mronline. All are for the full size on two cores.
import type { KeyValues } from '../../../deploy/sandbox/layout.js';
import type { JobName } from './jobs.js';

const ONE_SPILL = { 'mapreduce.map.sort.spill.percent': 0.99 };
const REDUCE_FROM_MEMORY = {
  'mapreduce.reduce.shuffle.merge.percent': 0.99,
  'mapreduce.reduce.input.buffer.percent': 1,
};

/** A short task spends a third of its CPU in the optimising compiler, unless that is held back. */
const LEAN_COMPILER = '-XX:Tier4InvocationThreshold=100000 -XX:Tier4CompileThreshold=200000 -XX:InlineSmallCode=500';

function sized(type: 'map' | 'reduce', containerMb: number, heapMb: number, youngMb = 48): KeyValues {
  const heap = `-Xms${heapMb}m -Xmx${heapMb}m -Xmn${youngMb}m`;
  return {
    [`mapreduce.${type}.memory.mb`]: containerMb,
    [`mapreduce.${type}.java.opts`]: `${heap} -XX:+UseSerialGC -XX:+UseTransparentHugePages ${LEAN_COMPILER}`,
  };
}

const EVERY_JOB = {
  'mapreduce.job.running.map.limit': 2,
  'mapreduce.job.running.reduce.limit': 2,
  'mapreduce.job.reduce.slowstart.completedmaps': 1,
  'mapreduce.map.speculative': false,
  'mapreduce.reduce.speculative': false,
  'yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms': 200,
  'yarn.app.mapreduce.am.resource.mb': 640,
  'yarn.app.mapreduce.am.command-opts': '-Xmx400m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC',
};

const sortBuffer = (sizeMb: number) => ({ 'mapreduce.task.io.sort.mb': sizeMb });
/** With a combiner, several small spills are no slower than one large one. */
const SMALL_SPILLS = { ...sized('map', 256, 112), ...sortBuffer(25), 'mapreduce.task.io.sort.factor': 100 };
const ONE_LARGE_SPILL = { ...sized('map', 384, 240), ...sortBuffer(160), ...ONE_SPILL };
const SMALL_REDUCERS = sized('reduce', 256, 112);

const BEST: Record<JobName, KeyValues> = {
  terasort: {
    ...ONE_LARGE_SPILL,
    ...sized('reduce', 896, 720, 64),
    'mapreduce.reduce.shuffle.input.buffer.percent': 0.8,
  },
  wordcount: { ...SMALL_SPILLS, ...sized('reduce', 384, 200) },
  grep: { ...SMALL_SPILLS, ...sortBuffer(8), ...SMALL_REDUCERS },
  bigram: { ...SMALL_SPILLS, ...sized('reduce', 512, 300) },
  'inverted-index': { ...ONE_LARGE_SPILL, ...sized('reduce', 640, 460, 64) },
  bbp: { ...SMALL_SPILLS, ...sortBuffer(1), ...SMALL_REDUCERS },
};

export function byHand(job: JobName): KeyValues {
  return { ...EVERY_JOB, ...REDUCE_FROM_MEMORY, ...BEST[job] };
}

// For a step of 32 MB. Each container is one or two steps above its heap and the 100 MB or so that a JVM holds outside it.
const TIGHT_APPLICATION_MASTER = {
  'yarn.app.mapreduce.am.resource.mb': 192,
  'yarn.app.mapreduce.am.command-opts': '-Xmx80m -Xmn16m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC',
};
const TIGHT_SMALL_SPILLS = sized('map', 192, 80, 24);
const TIGHT_LARGE_SPILL = sized('map', 320, 208, 24);
const TIGHT_LEAST = { ...sized('map', 160, 48, 16), ...sized('reduce', 160, 48, 16) };
const shuffleBuffer = (share: number) => ({ 'mapreduce.reduce.shuffle.input.buffer.percent': share });

const TIGHTEST: Record<JobName, KeyValues> = {
  terasort: { ...TIGHT_LARGE_SPILL, ...sized('reduce', 736, 600, 24), ...shuffleBuffer(0.93) },
  wordcount: { ...TIGHT_SMALL_SPILLS, ...sized('reduce', 224, 112, 24) },
  grep: TIGHT_LEAST,
  bigram: { ...TIGHT_SMALL_SPILLS, ...sized('reduce', 320, 208, 24), ...shuffleBuffer(0.8) },
  'inverted-index': { ...TIGHT_LARGE_SPILL, ...sized('reduce', 512, 400, 24), ...shuffleBuffer(0.8) },
  bbp: TIGHT_LEAST,
};

export function tightByHand(job: JobName): KeyValues {
  return { ...byHand(job), ...TIGHT_APPLICATION_MASTER, ...TIGHTEST[job] };
}
