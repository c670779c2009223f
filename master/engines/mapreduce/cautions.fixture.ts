import { Evidence, StageOutput } from '../../../shared/generated/mronline/v1/evidence.js';

export const PLAIN_OUTPUT = StageOutput.create({
  formatClasses: ['org.apache.hadoop.mapreduce.lib.output.TextOutputFormat'],
  committerClasses: ['org.apache.hadoop.mapreduce.lib.output.FileOutputCommitter'],
  toFolder: true,
});

/** Of a job whose tasks write only through Hadoop's own file committer. It serves with or without reducers. */
export const PLAIN_EVIDENCE = Evidence.create({ maps: { output: PLAIN_OUTPUT }, reduces: { output: PLAIN_OUTPUT } });
