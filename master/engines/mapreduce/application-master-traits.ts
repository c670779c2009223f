import { AM_SIZE_KEY } from '../../../shared/application-master.js';
import { Tool } from '../../../shared/generated/mronline/v1/evidence.js';
import type { JobDescription } from '../../../shared/generated/mronline/v1/hook.js';
import type { ApplicationMasterTraits } from '../../domain/job.js';

const MOST_COUNTERS_KEY = 'mapreduce.job.counters.max';
const STOCK_MOST_COUNTERS = 120;
const SPECULATOR_KEY = 'yarn.app.mapreduce.am.job.speculator.class';

/** The keys of a job's configuration that `applicationMasterOf` reads. */
export const APPLICATION_MASTER_KEYS: readonly string[] = [AM_SIZE_KEY, MOST_COUNTERS_KEY, SPECULATOR_KEY];

/** A job is committed inside its ApplicationMaster. These only rename files, where Parquet's, for one, reads them all. */
const LIGHT_COMMITTERS = [
  'org.apache.hadoop.mapred.FileOutputCommitter',
  'org.apache.hadoop.mapreduce.lib.output.FileOutputCommitter',
  'org.apache.hadoop.mapreduce.lib.output.NullOutputFormat$2',
  'org.apache.hadoop.hive.ql.io.HiveFileFormatUtils$NullOutputCommitter',
];

function commitDoubt({ evidence, applicationMaster }: JobDescription): string | undefined {
  if (evidence?.tool === Tool.TOOL_PIG) return "Pig's storers run in it when the job is committed";
  const committers = (evidence?.reduces?.output ?? evidence?.maps?.output)?.committerClasses ?? [];
  if (committers.length === 0) return 'the committer that runs in it could not be found out';
  const unknown = committers.find((name) => !LIGHT_COMMITTERS.includes(name));
  if (unknown !== undefined) return `its committer, ${unknown}, may need any amount of memory`;
  return applicationMaster?.commitsToHdfs ? undefined : 'it commits the job to a file system other than HDFS';
}

function unboundedBecause(job: JobDescription): string | undefined {
  if (!job.applicationMaster?.givesMemoryBack)
    return 'its JVM would not give memory back, which takes the G1 collector and no option that sizes the heap but -Xmx';
  const speculator = job.properties[SPECULATOR_KEY]?.trim();
  if (speculator && !speculator.startsWith('org.apache.hadoop.')) return "the job's own speculator runs in it";
  return commitDoubt(job);
}

function fixedBecause({ applicationMaster, finalKeys }: JobDescription): string | undefined {
  if (applicationMaster?.attempt !== 1) return 'an earlier one of this job has died';
  if (applicationMaster.sizedAsResource) return 'the job sets its size with keys for resource types';
  return finalKeys.includes(AM_SIZE_KEY) ? `${AM_SIZE_KEY} is final` : undefined;
}

export function applicationMasterOf(job: JobDescription): ApplicationMasterTraits | undefined {
  return (
    job.applicationMaster && {
      fixedBecause: fixedBecause(job),
      unboundedBecause: unboundedBecause(job),
      givesMemoryBack: job.applicationMaster.givesMemoryBack,
      mostCounters: Math.max(STOCK_MOST_COUNTERS, Number(job.properties[MOST_COUNTERS_KEY]) || 0),
    }
  );
}
