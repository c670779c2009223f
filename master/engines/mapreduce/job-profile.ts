import { UBER_KEY } from '../../../shared/application-master.js';
import { DEFAULT_SETTINGS, type Field } from '../../../shared/catalogue.js';
import type { DescriptionWanted, JobDescription } from '../../../shared/generated/mronline/v1/hook.js';
import { changesJobs, JOB_OPTION_KEYS, type JobOptions, readJobOptions } from '../../../shared/job-options.js';
import { fieldsOwnedBy, readJvmOptions } from '../../../shared/jvm-options.js';
import type { TaskType } from '../../../shared/mapreduce/ids.js';
import { JOB_WIDE_KEYS } from '../../../shared/mapreduce/job-wide-keys.js';
import { MAPREDUCE_PARAMETERS } from '../../../shared/mapreduce/parameters.js';
import { KINDS } from '../../../shared/parameters.js';
import { readSettings } from '../../../shared/settings.js';
import { type Edge, type JobProfile, type Stage, watchedForMode } from '../../domain/job.js';
import { valuesOf } from '../../domain/kept-values.js';
import { CLUSTER_KEYS, NODE_KEYS } from '../../monitor/cluster-traits.js';
import {
  APPLICATION_MASTER_KEYS,
  APPLICATION_MASTER_NODE_KEYS,
  applicationMasterOf,
} from './application-master-traits.js';
import { CAUTION_KEYS, cautionsOf } from './cautions.js';
import { chainingToolOf } from './chaining-tools.js';
import { codeOf, kindOf, PROGRAM_KEYS, SCRIPT_KEYS } from './identity.js';
import { SHARED_JAVA_OPTIONS_KEY } from './job-settings.js';
import { descriptionOf, MAPREDUCE_NAME, MAPS, REDUCERS } from './stages.js';
import { toolOf } from './tools.js';

const SLOW_START_KEY = 'mapreduce.job.reduce.slowstart.completedmaps';
/** Set, it replaces the heap as the base of the shuffle's shares. */
const REDUCE_TOTAL_KEY = 'mapreduce.reduce.memory.totalbytes';
/** Set, it fails a map that spills more often. */
const SPILL_LIMIT_KEY = 'mapreduce.task.spill.files.count.limit';
const RUNNING_LIMIT_KEYS = ['mapreduce.job.running.map.limit', 'mapreduce.job.running.reduce.limit'];
const javaOptionsKey = (type: TaskType) => `mapreduce.${type}.java.opts`;

export const DESCRIPTION_WANTED: DescriptionWanted = {
  keys: [
    ...MAPREDUCE_PARAMETERS.filter(({ carrier }) => carrier !== 'jvm').map(({ name }) => name),
    ...JOB_OPTION_KEYS,
    ...CLUSTER_KEYS,
    ...new Set([...CAUTION_KEYS, ...PROGRAM_KEYS, ...JOB_WIDE_KEYS, UBER_KEY, SLOW_START_KEY, ...RUNNING_LIMIT_KEYS]),
    ...APPLICATION_MASTER_KEYS,
    REDUCE_TOTAL_KEY,
    SPILL_LIMIT_KEY,
  ],
  nodeKeys: [...NODE_KEYS, ...APPLICATION_MASTER_NODE_KEYS],
  digestKeys: [javaOptionsKey('map'), javaOptionsKey('reduce'), SHARED_JAVA_OPTIONS_KEY, ...SCRIPT_KEYS],
};

const SHUFFLE: Edge = { fromStageId: MAPS.id, toStageId: REDUCERS.id };

function stageOf(type: TaskType, job: JobDescription, options: JobOptions): Stage {
  const { count, containerMb, vcores, jvmOptions } = descriptionOf(job, type);
  const optionsFinal = [javaOptionsKey(type), SHARED_JAVA_OPTIONS_KEY].some((key) => job.finalKeys.includes(key));
  const named = KINDS[type].parameters.filter(
    ({ name, carrier }) =>
      job.finalKeys.includes(name) || options.pinned.includes(name) || (carrier === 'jvm' && optionsFinal),
  );
  const fixed = new Set<Field>([...named.map(({ field }) => field), ...fieldsOwnedBy(jvmOptions)]);
  if (type === 'map' && Number(job.properties[SPILL_LIMIT_KEY]) > 0) fixed.add('sortMb').add('spillPercent');
  if (type === 'reduce' && REDUCE_TOTAL_KEY in job.properties) fixed.add('heapMb').add('shuffleBufferPercent');
  const own = {
    ...DEFAULT_SETTINGS,
    ...readSettings(KINDS[type], job.properties),
    ...readJvmOptions(jvmOptions),
    containerMb,
    vcores,
  };

  const limitsDirectMemory = jvmOptions.some((option) => option.startsWith('-XX:MaxDirectMemorySize='));
  const edges = descriptionOf(job, 'reduce').count > 0 ? [SHUFFLE] : [];
  const [inputs, outputs] = type === 'map' ? [[], edges] : [edges, []];
  return {
    ...KINDS[type],
    id: type,
    inputs,
    outputs,
    count,
    own,
    fixed,
    limitsDirectMemory,
    ...cautionsOf(type, job, options),
  };
}

function watchOnlyBecause(job: JobDescription, { mode }: JobOptions): string | undefined {
  if (job.watchOnlyReason !== '') return job.watchOnlyReason;
  return changesJobs(mode) ? undefined : watchedForMode(mode);
}

export function jobProfile(id: string, job: JobDescription): JobProfile {
  const { user, name, queue, startMs, inputBytes, largestSplitBytes, applicationMasterMb, properties } = job;
  const options = readJobOptions(properties);
  const [maps, reducers] = [stageOf('map', job, options), stageOf('reduce', job, options)];

  return {
    id,
    engine: MAPREDUCE_NAME,
    kind: kindOf(job, options),
    code: codeOf(job, options, maps, reducers),
    user,
    name,
    queue,
    startMs,
    submitMs: job.submitMs || undefined,
    inputBytes,
    largestSplitBytes,
    applicationMasterMb,
    applicationMaster: applicationMasterOf(job),
    options,
    stages: [maps, reducers],
    hadoopVersion: job.hadoopVersion,
    tool: toolOf(properties),
    jobWide: valuesOf(JOB_WIDE_KEYS, properties),
    chainingTool: chainingToolOf(job),
    staysInCluster: job.staysInCluster && !maps.reachesOutside && !reducers.reachesOutside,
    limitsRunningTasks: RUNNING_LIMIT_KEYS.some((key) => Number(properties[key]) > 0),
    mayRunInApplicationMaster: properties[UBER_KEY]?.trim().toLowerCase() === 'true',
    slowStartFixed: job.finalKeys.includes(SLOW_START_KEY),
    watchOnlyBecause: watchOnlyBecause(job, options),
  };
}
