import { JobDescription } from '../../../shared/generated/mronline/v1/hook.js';
import { BYTES_PER_MB } from '../../../shared/units.js';
import type { Stage } from '../../domain/job.js';
import { PLAIN_EVIDENCE } from './cautions.fixture.js';
import { jobProfile } from './job-profile.js';

export interface Shape {
  maps: number;
  reduces: number;
  ownMb?: number;
  splitMb?: number;
}

/** What the hook says of a job that writes plain files. */
export function describeJob({ maps, reduces, ownMb = 1024, splitMb = 128 }: Shape, rest: Partial<JobDescription> = {}) {
  const jvmOptions = [`-Xmx${Math.ceil(0.8 * ownMb)}m`];
  const stage = (id: string, count: number) => ({ id, count, containerMb: ownMb, vcores: 1, jvmOptions });
  return JobDescription.create({
    user: 'etl',
    name: 'nightly sort',
    queue: 'default',
    applicationMasterMb: 1536,
    stages: [stage('map', maps), stage('reduce', reduces)],
    inputBytes: maps * splitMb * BYTES_PER_MB,
    largestSplitBytes: splitMb * BYTES_PER_MB,
    evidence: PLAIN_EVIDENCE,
    staysInCluster: true,
    maximumContainerMb: 4096,
    maximumVcores: 4,
    hadoopVersion: '3.4.2',
    ...rest,
  });
}

export const PLAIN_JOB = jobProfile('job_1800000000000_0001', describeJob({ maps: 16, reduces: 2 }));
export const [MAP_STAGE, REDUCE_STAGE] = PLAIN_JOB.stages as [Stage, Stage];

export function stagesWithMapOption(jvmOption: string) {
  const { stages } = describeJob({ maps: 16, reduces: 2 });
  stages[0]!.jvmOptions.push(jvmOption);
  return stages;
}
