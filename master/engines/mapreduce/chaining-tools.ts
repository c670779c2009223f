import type { JobDescription } from '../../../shared/generated/mronline/v1/hook.js';

const MAPPER_KEYS = ['mapreduce.job.map.class', 'mapred.mapper.class'];
const TOOL_PACKAGES = {
  Hive: 'org.apache.hadoop.hive.',
  Pig: 'org.apache.pig.',
  Cascading: 'cascading.',
  Crunch: 'org.apache.crunch.',
  Mahout: 'org.apache.mahout.',
};
/** The example's mappers are Hadoop's own, which any job may use. */
const GREP_JOBS = ['grep-search', 'grep-sort'];

/** What made the job, if that is known to run several jobs on one command's options. */
export function chainingToolOf({ name, properties }: JobDescription): string | undefined {
  const [tool] =
    Object.entries(TOOL_PACKAGES).find(([, prefix]) =>
      MAPPER_KEYS.some((key) => properties[key]?.trim().startsWith(prefix)),
    ) ?? [];
  if (tool) return tool;
  if (GREP_JOBS.includes(name)) return "Hadoop's grep";
  return properties['mapreduce.workflow.node.name'] ? 'a workflow' : undefined;
}
