import { SignKind, StageEvidence, Tool } from '../../../shared/generated/mronline/v1/evidence.js';
import { JobDescription } from '../../../shared/generated/mronline/v1/hook.js';
import type { Properties } from '../../../shared/hadoop-xml/configuration.js';
import { splitJvmOptions } from '../../../shared/jvm-options.js';
import { TASK_TYPES, type TaskType } from '../../../shared/mapreduce/ids.js';
import { BYTES_PER_MB } from '../../../shared/units.js';
import { END_UNSEEN, type Forecast, noSaving, ON_HADOOP_2, UNFINISHED } from '../../domain/forecast.js';
import type { JobProfile, Stage } from '../../domain/job.js';
import type { ClusterTraits } from '../../domain/situation.js';
import { jobProfile } from '../../engines/mapreduce/job-profile.js';
import { javaOptionsOfJob, settingsOfJob } from '../../engines/mapreduce/job-settings.js';
import { toolOf } from '../../engines/mapreduce/tools.js';
import { clusterTraits, NODE_KEY, type NodeSite } from '../../monitor/cluster-traits.js';
import { forecastOf, StageUse, type UsedStage } from '../../tuner/forecast.js';
import type { CounterName } from '../history/counters.js';
import { durationOf } from '../history/finished-job.js';
import {
  applicationMasterMbOf,
  counterOf,
  hasConfiguration,
  inputBytesOf,
  peakBytesOf,
  type RunProfile,
  type RunStage,
} from '../history/run-profile.js';
import { KEY } from '../history/used-configuration.js';

/** What is known of the cluster from elsewhere than a job's own copy of the site files. */
export interface ClusterFacts {
  hadoopVersion?: string;
  /** The ResourceManager's. */
  properties?: Properties;
  nodes?: readonly NodeSite[];
}

/** A NodeManager looks every 3 s, and kills a process at the second look that finds it over its limit. */
const OUTLIVES_CHECK_MS = 10_000;

const CODE_KEYS: Record<TaskType, string[]> = {
  map: ['mapred.mapper.class', KEY.oldMapRunner],
  reduce: [KEY.oldReducer],
};
const PLAIN_SIGNS = [
  { kind: SignKind.SIGN_KIND_STREAMING, pattern: /^org\.apache\.hadoop\.streaming\.Pipe/ },
  { kind: SignKind.SIGN_KIND_PIPES, pattern: /^org\.apache\.hadoop\.mapred\.pipes\./ },
];

/** The signs that need no reading of the job's code. */
function plainSigns(type: TaskType, configuration: Properties): { kind: SignKind }[] {
  const names = CODE_KEYS[type].map((key) => configuration[key] ?? '');
  return PLAIN_SIGNS.filter(({ pattern }) => names.some((name) => pattern.test(name)));
}

function evidenceOf(type: TaskType, configuration: Properties): StageEvidence {
  const unread = { kind: SignKind.SIGN_KIND_UNREADABLE_CLASS };
  return StageEvidence.create({ signs: [...plainSigns(type, configuration), unread] });
}

/** The hook decides this itself, in Description.java. */
function whyOnlyWatched(configuration: Properties): string | undefined {
  if (Number(configuration[KEY.opportunisticPercent]) > 0) return 'the job uses opportunistic containers';
  const sizedAsResource = Object.keys(configuration).some((key) => /^mapreduce\.(map|reduce)\.resource\./.test(key));
  return sizedAsResource ? "the job sets its containers' size under mapreduce.*.resource" : undefined;
}

/** What the hook would have said of the job, as far as its history tells. */
function descriptionOf({ job, limits }: RunProfile, hadoopVersion = ''): JobDescription {
  const { configuration } = job;
  return JobDescription.create({
    properties: configuration,
    hadoopVersion,
    maximumContainerMb: limits.maximumMb,
    applicationMasterMb: applicationMasterMbOf(job),
    applicationMaster: { attempt: 1 },
    stages: TASK_TYPES.map((type) => {
      const { containerMb, heapMb } = settingsOfJob(type, configuration);
      const jvmOptions = [...splitJvmOptions(javaOptionsOfJob(type, configuration)), `-Xmx${heapMb}m`];
      return { id: type, count: type === 'map' ? job.maps : job.reduces, containerMb, jvmOptions };
    }),
    evidence: {
      tool: toolOf(configuration) === 'Sqoop export' ? Tool.TOOL_SQOOP_EXPORT : Tool.TOOL_UNSPECIFIED,
      maps: evidenceOf('map', configuration),
      reduces: evidenceOf('reduce', configuration),
    },
  });
}

function outlivedVirtualLimit({ stages }: RunProfile, virtualRatio = Infinity): boolean {
  return Object.values(stages).some(({ done, containerMb }) =>
    done.some(
      (attempt) =>
        durationOf(attempt) >= OUTLIVES_CHECK_MS &&
        peakBytesOf(attempt, 'VIRTUAL') / BYTES_PER_MB > containerMb * virtualRatio,
    ),
  );
}

function clusterOf(profile: RunProfile, description: JobDescription, facts: ClusterFacts): ClusterTraits {
  const traitsUnder = (properties: Properties) =>
    clusterTraits(properties, { ...description, nodeProperties: properties }, facts.nodes);
  const { configuration } = profile.job;
  const stated = traitsUnder(facts.properties ?? configuration);
  if (facts.properties || !outlivedVirtualLimit(profile, stated.virtualRatio)) return stated;
  // A history does not name its release. One that skips a check which is switched on does so under strict control,
  // and then skips both.
  const skipsBoth = facts.hadoopVersion === undefined && configuration[NODE_KEY.strict]?.toLowerCase() === 'true';
  return traitsUnder({
    ...configuration,
    [NODE_KEY.virtualCheck]: 'false',
    ...(skipsBoth && { [NODE_KEY.physicalCheck]: 'false' }),
  });
}

function useOf(stage: Stage, { attempts }: RunStage): StageUse {
  const use = new StageUse();
  for (const attempt of attempts.filter(({ startMs }) => startMs > 0).sort((a, b) => a.finishMs - b.finishMs)) {
    const used = {
      stage,
      startMs: attempt.startMs,
      durationMs: durationOf(attempt),
      peakRssMb: peakBytesOf(attempt, 'PHYSICAL') / BYTES_PER_MB,
      peakVirtualMb: peakBytesOf(attempt, 'VIRTUAL') / BYTES_PER_MB,
      inputBytes: inputBytesOf(attempt),
      outputBytes: counterOf(attempt, 'MAP_OUTPUT_BYTES'),
      outputRecords: counterOf(attempt, 'MAP_OUTPUT_RECORDS'),
    };
    use.add(used, attempt.state === 'SUCCEEDED');
  }
  return use;
}

/** Unread code gives a stage a reason to run once, which reading it might lift, and may hide programs that it starts. */
function usedStage(stage: Stage, { job, stages }: RunProfile): UsedStage {
  const mayBeCleared = stage.liftedByRepeatable && plainSigns(stage.type, job.configuration).length === 0;
  return {
    stage: mayBeCleared ? { ...stage, runsOnceBecause: undefined } : stage,
    atWorst: { ...stage, startsChildren: true },
    use: useOf(stage, stages[stage.type]),
  };
}

/** A history shows neither the ApplicationMaster's JVM nor the committer that ran in it. */
function withoutDoubts(job: JobProfile, used: readonly UsedStage[]): JobProfile {
  const applicationMaster = job.applicationMaster && { ...job.applicationMaster, atRiskBecause: undefined };
  return { ...job, applicationMaster, stages: used.map(({ stage }) => stage) };
}

/** A job is tuned without any property of ours if its site loads the hook. Only its counters then show that. */
export function wasResized({ job, stages }: RunProfile): boolean {
  return (
    hasConfiguration(job) &&
    !job.uber &&
    Object.values(stages).some(
      ({ type, containerMb }) => containerMb < settingsOfJob(type, job.configuration).containerMb,
    )
  );
}

/** A history does not name its release, but every Hadoop 3 counts a task's peak beside its last sample. */
function ranBeforeHadoop3({ job }: RunProfile, { hadoopVersion }: ClusterFacts): boolean {
  if (hadoopVersion) return Number.parseInt(hadoopVersion, 10) < 3;
  const isCounted = (name: CounterName) => job.attempts.some((attempt) => counterOf(attempt, name) > 0);
  return isCounted('PHYSICAL_MEMORY_BYTES') && !isCounted('PEAK_PHYSICAL_BYTES');
}

/** For a job that was not tuned. */
export function forecastFromHistory(profile: RunProfile, facts: ClusterFacts = {}): Forecast {
  const { job } = profile;
  if (job.state !== 'SUCCEEDED') return noSaving(job.state === 'INCOMPLETE' ? END_UNSEEN : UNFINISHED);
  if (job.uber) return noSaving('its tasks ran inside the ApplicationMaster');
  if (!hasConfiguration(job)) return noSaving('its configuration is not with its history');
  const watchedBecause = whyOnlyWatched(job.configuration);
  if (watchedBecause) return noSaving(watchedBecause);
  if (wasResized(profile)) return noSaving('its containers were resized already');
  const description = descriptionOf(profile, facts.hadoopVersion);
  const setting = { job: jobProfile(job.id, description), cluster: clusterOf(profile, description, facts) };
  const used = setting.job.stages.map((stage) => usedStage(stage, profile));
  const forecast = forecastOf(setting, used, {
    durationMs: job.finishMs - (job.masterStartMs ?? job.launchMs),
    nodes: new Set(job.attempts.map(({ node }) => node)).size,
    atBest: toolOf(job.configuration) === 'Pig' ? undefined : withoutDoubts(setting.job, used),
  });
  if (!ranBeforeHadoop3(profile, facts)) return forecast;
  return { ...noSaving(ON_HADOOP_2), possibleGbSeconds: forecast.gbSeconds + forecast.possibleGbSeconds };
}
