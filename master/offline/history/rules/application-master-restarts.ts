import { counted } from '../../../../shared/text.js';
import { hasConfiguration } from '../run-profile.js';
import { applicationMasterSizeOf, largerApplicationMaster } from './failure-remedies.js';
import { type Draft, FAILURE_AVOIDED, type RuleContext } from './rule.js';

export function* applicationMasterRestarts({ profile }: RuleContext): Iterable<Draft> {
  const { job } = profile;
  if (job.masterStarts < 2 || job.failure?.role === 'master') return;
  const size = hasConfiguration(job) ? applicationMasterSizeOf(profile) : undefined;
  const tasks = counted(job.maps + job.reduces, 'task');
  yield {
    rule: 'master-restarted',
    severity: 'warning',
    message: `The ApplicationMaster was started ${job.masterStarts} times; by default its second death fails the job.`,
    evidence: [
      size
        ? `It has ${size.containerMb} MB and a heap of ${size.heapMb} MB for ${tasks}.`
        : `It has ${tasks}, and its size is unknown.`,
    ],
    advice: `Only YARN knows why: save the output of yarn application -status ${job.id.replace('job', 'application')} and give it to diagnose --error. If it was memory, ${size ? 'use these sizes' : 'give it more'}.`,
    settings: (size && largerApplicationMaster(profile)) ?? {},
    saving: FAILURE_AVOIDED,
  };
}
