import { badInput } from '../../../shared/errors.js';
import { clamp, maximum, mean, sum } from '../../../shared/statistics.js';
import { counted } from '../../../shared/text.js';
import { BYTES_PER_MB, formatBytes, gbSeconds, MB_PER_GB } from '../../../shared/units.js';
import type { FinishedJob } from '../history/finished-job.js';
import { combinesFiles } from '../history/obeyed-settings.js';
import { costOf, MASTER_AS_ASKED, mayHaveShrunkMaster } from '../history/cost.js';
import {
  applicationMasterMbOf,
  hasConfiguration,
  inSlots,
  lacksTaskSizes,
  numberSetting,
  profileOf,
  type RunProfile,
  SLOT_MB,
  wasTuned,
} from '../history/run-profile.js';
import { KEY } from '../history/used-configuration.js';
import { entriesOf, type JobWide } from '../predict/models/job-wide.js';
import { type Cluster, observedCluster } from './cluster.js';
import { type Codec, codecOfRun, NO_CODEC } from './codecs.js';
import { flawOf, inputMbOf, jobInputMb, requireObeyed, settingsOfRun, unknownKnobsOf } from './observed-run.js';
import { splitsOf } from './splits.js';
import { handOverSeconds, type MapOutput, mapOutputOf, measureTasks, mergePasses } from './task-costs.js';
import { type AlikeTasks, playWaves } from './waves.js';

/** What differs from the observed run. */
export interface Scenario {
  settings: JobWide;
  codec?: Codec;
  inputMb?: number;
  nodes?: number;
}

export interface RunFigures {
  /** From launch to finish. */
  seconds: number;
  /** The ApplicationMaster's included, where its size is known. Absent where that of the tasks is not. */
  gbSeconds?: number;
  /** From launch until the last map ends. */
  mapSeconds: number;
  maps: number;
  reducers: number;
  inputMb: number;
  nodes: number;
}

export interface WhatIf {
  observed: RunFigures;
  cluster: Cluster;
  assumptions: string[];
  predict: (scenario: Scenario) => RunFigures;
}

const MOST_MAPS = 1_000_000;
/** What Hadoop's daemons and the ApplicationMaster take of a node. */
const DAEMON_CORES = 0.2;
const MERGE_SECONDS_PER_MB = 0.006;
/** To write, send and read a megabyte of map output, which is what compression saves. */
const MOVE_SECONDS_PER_MB = 0.003;
/** The share of a reducer's work that is fetching, and so can go on beside the maps. */
const SHUFFLE_SHARE = 0.3;
/** Merging and compression are priced from constants, so they may explain only so much of the measured work. */
const LEAST_PLAIN_SHARE = 0.25;

/** Refuses a change of which the run shows nothing. */
function requireEvidence(job: FinishedJob, output: MapOutput, { settings, inputMb }: Scenario): void {
  requireObeyed(
    job,
    entriesOf(settings).map(([name]) => name),
  );
  if (job.reduces === 0 && settings.reducers !== undefined)
    throw badInput(`${job.id} had no reducers, so their cost is not known`);
  if (jobInputMb(job) < 1 && (inputMb ?? settings['split-mb']) !== undefined) {
    throw badInput(`${job.id} read under 1 MB, so neither its input size nor its split size can be varied`);
  }
  if (job.reduces > 0 && output.bufferedMb === 0 && (settings.compress ?? settings['sort-mb']) !== undefined) {
    throw badInput(`the record of ${job.id} has no map output, which compress and sort-mb need; give its history`);
  }
  const unknown = unknownKnobsOf(job).find((name) => settings[name] !== undefined);
  if (unknown) throw badInput(`the ${unknown} that ${job.id} ran with is unknown; give its history with its _conf.xml`);
}

const guessesOf = (profile: RunProfile) => [
  "Its configuration is missing, so the replay guesses Hadoop's default slow start, compression and sort buffer.",
  lacksTaskSizes(profile)
    ? 'The size of its containers is unknown, so a map and a reducer are taken to need the same room.'
    : 'The size of its ApplicationMaster is unknown, so GB-seconds are those of the tasks alone.',
];

/** Learns a job's phases from one run. `known` is what the user knows of the cluster that it ran on. */
export function learnRun(job: FinishedJob, known: Partial<Cluster> = {}): WhatIf {
  const flaw = flawOf(job);
  if (flaw) throw badInput(`nothing can be predicted from ${job.id}: ${flaw}`);
  const profile = inSlots(profileOf(job));
  const { stages } = profile;
  const own = settingsOfRun(job);
  const cluster = observedCluster(profile, known);
  const taskCores = cluster.cores - DAEMON_CORES;
  const costs = measureTasks(profile, taskCores);
  const output = mapOutputOf(profile);
  const handOver = handOverSeconds(profile);
  const [inputMb, mapsMb] = [jobInputMb(job), stages.map.done.map(inputMbOf)];
  const files = numberSetting(job, KEY.inputFiles, 0);
  const ownCodec = codecOfRun(job);
  const plainMb = output.shuffledMb / (own.compress ? ownCodec.ratio : 1);
  const reducersMb = stages.reduce.done.map(inputMbOf);
  // What the largest reducer has above the mean is taken for one key, which no count of reducers divides.
  const hotShare = sum(reducersMb) > 0 ? Math.max(0, maximum(reducersMb) - mean(reducersMb)) / sum(reducersMb) : 0;

  /** Seconds that a map with this share of the observed input spends on moving its output. */
  function outputSeconds(share: number, sortMb: number, codec: Codec): number {
    const passes = mergePasses(share * output.bufferedMb, sortMb, output);
    const writing = codec.packSecondsPerMb + (codec.ratio * MOVE_SECONDS_PER_MB) / 2;
    return share * plainMb * (writing + passes * (MERGE_SECONDS_PER_MB + writing + codec.unpackSecondsPerMb));
  }
  const fetchSeconds = (codec: Codec) => plainMb * (codec.unpackSecondsPerMb + (codec.ratio * MOVE_SECONDS_PER_MB) / 2);
  const shareOf = (sizeMb: number) => (inputMb > 0 ? sizeMb / inputMb : 1 / mapsMb.length);
  const plainPart = (seconds: number, priced: number) => Math.max(LEAST_PLAIN_SHARE * seconds, seconds - priced);
  const usedCodec = own.compress ? ownCodec : NO_CODEC;
  const ownOutputSeconds = sum(mapsMb.map((sizeMb) => outputSeconds(shareOf(sizeMb), own['sort-mb'], usedCodec)));
  const mapSeconds = plainPart(costs.map.workSeconds, ownOutputSeconds);
  const reduceSeconds = plainPart(costs.reduce.workSeconds, fetchSeconds(usedCodec));

  function play({ settings: changes, codec: wanted, inputMb: newMb, nodes = cluster.nodes }: Scenario) {
    const settings = { ...own, ...changes };
    const scale = newMb === undefined ? 1 : newMb / inputMb;
    const codec = settings.compress ? (wanted ?? ownCodec) : NO_CODEC;
    const splitMb = changes['split-mb'];
    const separateFiles = splitMb !== undefined && combinesFiles(job) ? 1 : files;
    const maps = splitsOf(mapsMb, separateFiles, scale, splitMb).map(({ count, sizeMb }): AlikeTasks => {
      const share = shareOf(sizeMb);
      return {
        count,
        seconds: costs.map.startSeconds(share) + share * mapSeconds + outputSeconds(share, settings['sort-mb'], codec),
      };
    });
    const mapCount = sum(maps.map(({ count }) => count));
    if (mapCount > MOST_MAPS) throw badInput(`that makes ${mapCount} maps, and the limit is ${MOST_MAPS}`);

    const reducers = (count: number, share: number): AlikeTasks => {
      const seconds = share * scale * (reduceSeconds + fetchSeconds(codec));
      const early = seconds * SHUFFLE_SHARE * (1 - 1 / mapCount);
      return { count, seconds: costs.reduce.startSeconds(share * scale) + early, lateSeconds: seconds - early };
    };
    const evenShare = (1 - hotShare) / settings.reducers;
    const { containerMb: mapMb } = stages.map;
    const { containerMb: reduceMb } = stages.reduce;
    const timeline = playWaves({
      map: { batches: maps, containerMb: mapMb, limit: settings['maps-at-once'] || Infinity, cores: costs.map.cores },
      reduce: {
        batches:
          settings.reducers > 0 ? [reducers(1, evenShare + hotShare), reducers(settings.reducers - 1, evenShare)] : [],
        containerMb: reduceMb,
        limit: settings['reducers-at-once'] || Infinity,
        cores: costs.reduce.cores,
      },
      slowStart: settings['slow-start'],
      memoryMb: Math.max(nodes * cluster.nodeMb - applicationMasterMbOf(job), mapMb, reduceMb),
      cores: nodes * taskCores,
      handOverSeconds: handOver,
    });
    return { ...timeline, maps: mapCount, reducers: settings.reducers, inputMb: inputMb * scale, nodes };
  }

  const done = [...stages.map.done, ...stages.reduce.done];
  const firstMs = done.reduce((earliest, { startMs }) => Math.min(earliest, startMs), Infinity);
  const spanSeconds = (maximum(done.map(({ finishMs }) => finishMs)) - firstMs) / 1000;
  const overheadSeconds = profile.elapsedMs / 1000 - spanSeconds;
  const replay = play({ settings: {} });
  // What the replay misses of the observed run, such as stragglers, is taken to grow with the job.
  const correction = spanSeconds / replay.endSeconds;
  const memoryCorrection = profile.gbSeconds / (replay.mbSeconds / MB_PER_GB);
  const cost = costOf(profile);
  /** From the attempts' own GB-seconds. The recorded run comes to what `diagnose` gives for it. */
  const wholeCost = (seconds: number, attemptGbSeconds: number) =>
    lacksTaskSizes(profile)
      ? undefined
      : cost.gbSeconds +
        (attemptGbSeconds - profile.gbSeconds) * (cost.taskGbSeconds / profile.gbSeconds || 1) +
        gbSeconds(cost.applicationMasterMb, 1000 * seconds - profile.elapsedMs);

  function predict(scenario: Scenario): RunFigures {
    requireEvidence(job, output, scenario);
    const { endSeconds, mapsEndSeconds, mbSeconds, ...shape } = play(scenario);
    const seconds = overheadSeconds + correction * endSeconds;
    return {
      seconds,
      gbSeconds: wholeCost(seconds, (memoryCorrection * mbSeconds) / MB_PER_GB),
      mapSeconds: clamp((firstMs - job.launchMs) / 1000 + correction * mapsEndSeconds, 0, seconds),
      ...shape,
    };
  }

  const guessed = (field: keyof Cluster) => (known[field] === undefined ? ' (a guess)' : '');
  const room = lacksTaskSizes(profile)
    ? `room for ${counted(Math.max(1, Math.round(cluster.nodeMb / SLOT_MB)), 'task')}`
    : formatBytes(cluster.nodeMb * BYTES_PER_MB);
  const assumptions = [
    `It ran on ${counted(cluster.nodes, 'node')}${guessed('nodes')}, each with ${counted(cluster.cores, 'core')}${guessed('cores')} and ${room} for this job${guessed('nodeMb')}.`,
    `The job spends ${overheadSeconds.toFixed(1)} s outside its tasks, a map ${costs.map.startSeconds(1 / mapsMb.length).toFixed(1)} s on starting and warming up, and a container ${handOver.toFixed(1)} s between tasks. All other work grows with the bytes.`,
    `Replayed with its own settings, its tasks took ${replay.endSeconds.toFixed(0)} s against the real ${spanSeconds.toFixed(0)} s, so predictions for them are multiplied by ${correction.toFixed(2)}.`,
    ...(wasTuned(job) ? ['It was tuned while it ran, and is taken to be tuned alike again.'] : []),
    ...(mayHaveShrunkMaster(job) ? [MASTER_AS_ASKED] : []),
    ...(hasConfiguration(job) ? [] : guessesOf(profile)),
  ];
  const seconds = profile.elapsedMs / 1000;
  const observed = {
    seconds,
    gbSeconds: wholeCost(seconds, profile.gbSeconds),
    mapSeconds: (maximum(stages.map.done.map(({ finishMs }) => finishMs)) - job.launchMs) / 1000,
    maps: job.maps,
    reducers: job.reduces,
    inputMb,
    nodes: cluster.nodes,
  };
  return { observed, cluster, assumptions, predict };
}
