import type { DescriptionWanted, JobDescription } from '../../shared/generated/mronline/v1/hook.js';
import type { EngineNames } from '../domain/engine.js';
import type { JobProfile, Stage } from '../domain/job.js';
import type { Situation } from '../domain/situation.js';
import type { JobSummary, StandaloneTraits } from '../domain/views.js';
import type { StageRules } from '../tuner/stage-rules.js';

/** All that the loop needs to know of one framework. The monitor and the tuner get their parts of it from the loop. */
export interface Engine extends EngineNames {
  /** No other part of a job's configuration leaves its ApplicationMaster. */
  descriptionWanted: DescriptionWanted;
  describe(jobId: string, description: JobDescription): JobProfile;
  rulesFor: (stage: Stage) => StageRules;
  countTasks(situation: Situation): Pick<JobSummary, 'maps' | 'reduces' | 'completedMaps' | 'completedReduces'>;
  standaloneTraits(situation: Situation, stage: Stage): StandaloneTraits;
}
