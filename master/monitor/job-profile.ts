import { UBER_KEY } from '../../shared/application-master.js';
import { CATALOGUE, DEFAULT_SETTINGS, type Field, parametersOf } from '../../shared/catalogue.js';
import {
  type DescriptionWanted,
  type JobDescription,
  TaskDescription,
} from '../../shared/generated/mronline/v1/hook.js';
import type { TaskType } from '../../shared/hadoop-ids.js';
import { changesJobs, JOB_OPTION_KEYS, type JobOptions, readJobOptions } from '../../shared/job-options.js';
import { SHARED_JAVA_OPTIONS_KEY } from '../../shared/job-settings.js';
import { fieldsOwnedBy, readJvmOptions } from '../../shared/jvm-options.js';
import { readSettings } from '../../shared/settings.js';
import type { JobProfile, TaskProfile } from '../domain/situation.js';
import { CAUTION_KEYS, cautionsOf } from './cautions.js';
import { chainingToolOf } from './chaining-tools.js';
import { CLUSTER_KEYS, NODE_KEYS } from './cluster-traits.js';
import { PROGRAM_KEYS, SCRIPT_KEYS } from './identity.js';

const SLOW_START_KEY = 'mapreduce.job.reduce.slowstart.completedmaps';
const COMBINER_KEYS = ['mapreduce.job.combine.class', 'mapred.combiner.class'];
/** Set, it replaces the heap as the base of the shuffle's shares. */
const REDUCE_TOTAL_KEY = 'mapreduce.reduce.memory.totalbytes';
/** Set, it fails a map that spills more often. */
const SPILL_LIMIT_KEY = 'mapreduce.task.spill.files.count.limit';
const RUNNING_LIMIT_KEYS = ['mapreduce.job.running.map.limit', 'mapreduce.job.running.reduce.limit'];
const javaOptionsKey = (type: TaskType) => `mapreduce.${type}.java.opts`;

/** The keys that a job's hook is asked for. No other part of a job's configuration leaves its ApplicationMaster. */
export const DESCRIPTION_WANTED: DescriptionWanted = {
  keys: [
    ...CATALOGUE.filter(({ carrier }) => carrier !== 'jvm').map(({ name }) => name),
    ...JOB_OPTION_KEYS,
    ...CLUSTER_KEYS,
    ...COMBINER_KEYS,
    ...new Set([...CAUTION_KEYS, ...PROGRAM_KEYS]),
    UBER_KEY,
    SLOW_START_KEY,
    REDUCE_TOTAL_KEY,
    SPILL_LIMIT_KEY,
    ...RUNNING_LIMIT_KEYS,
  ],
  nodeKeys: [...NODE_KEYS],
  digestKeys: [javaOptionsKey('map'), javaOptionsKey('reduce'), SHARED_JAVA_OPTIONS_KEY, ...SCRIPT_KEYS],
};

function taskProfile(type: TaskType, job: JobDescription, options: JobOptions): TaskProfile {
  const { count, containerMb, vcores, jvmOptions } =
    (type === 'map' ? job.maps : job.reduces) ?? TaskDescription.create();
  const optionsFinal = [javaOptionsKey(type), SHARED_JAVA_OPTIONS_KEY].some((key) => job.finalKeys.includes(key));
  const named = parametersOf(type).filter(
    ({ name, carrier }) =>
      job.finalKeys.includes(name) || options.pinned.includes(name) || (carrier === 'jvm' && optionsFinal),
  );
  const fixed = new Set<Field>([...named.map(({ field }) => field), ...fieldsOwnedBy(jvmOptions)]);
  if (type === 'map' && Number(job.properties[SPILL_LIMIT_KEY]) > 0) fixed.add('sortMb').add('spillPercent');
  if (type === 'reduce' && REDUCE_TOTAL_KEY in job.properties) fixed.add('heapMb').add('shuffleBufferPercent');
  const own = {
    ...DEFAULT_SETTINGS,
    ...readSettings(type, job.properties),
    ...readJvmOptions(jvmOptions),
    containerMb,
    vcores,
  };

  const limitsDirectMemory = jvmOptions.some((option) => option.startsWith('-XX:MaxDirectMemorySize='));
  return { count, own, fixed, limitsDirectMemory, ...cautionsOf(type, job, options) };
}

function watchOnlyBecause(job: JobDescription, { mode }: JobOptions): string | undefined {
  if (job.watchOnlyReason !== '') return job.watchOnlyReason;
  if (!changesJobs(mode)) return `the mode is ${mode}`;
  return job.evidence ? undefined : "the hook or the agent on its ApplicationMaster's node has yet to be upgraded";
}

/** For tasks that were seen to start a program, where the job's code showed no sign of that. */
export function noteChildren({ tasks, options }: JobProfile, type: TaskType): void {
  tasks[type].startsChildren = true;
  if (options.repeatable || tasks[type].runsOnceBecause) return;
  tasks[type].runsOnceBecause = 'one was seen to start another program';
  tasks[type].liftedByRepeatable = true;
}

export function jobProfile(id: string, job: JobDescription): JobProfile {
  const { user, name, queue, startMs, inputBytes, largestSplitBytes, applicationMasterMb, properties } = job;
  const options = readJobOptions(properties);
  const tasks = { map: taskProfile('map', job, options), reduce: taskProfile('reduce', job, options) };

  return {
    id,
    user,
    name,
    queue,
    startMs,
    inputBytes,
    largestSplitBytes,
    applicationMasterMb,
    options,
    tasks,
    hadoopVersion: job.hadoopVersion,
    chainingTool: chainingToolOf(job),
    staysInCluster: job.staysInCluster && !tasks.map.reachesOutside && !tasks.reduce.reachesOutside,
    limitsRunningTasks: RUNNING_LIMIT_KEYS.some((key) => Number(properties[key]) > 0),
    slowStartFixed: job.finalKeys.includes(SLOW_START_KEY),
    watchOnlyBecause: watchOnlyBecause(job, options),
  };
}
