import { type JobDescription, StageDescription } from '../../../shared/generated/mronline/v1/hook.js';
import type { TaskType } from '../../../shared/mapreduce/ids.js';
import type { Stage } from '../../domain/job.js';
import { progressOf, type Situation } from '../../domain/situation.js';

export const MAPREDUCE_NAME = 'mapreduce';

/** Every job has both stages, under these ids, even one without reducers. Stored lessons are keyed by them. */
export const MAPS = { id: 'map' };
export const REDUCERS = { id: 'reduce' };

export const countOf = (situation: Situation, stage: Pick<Stage, 'id'>) => progressOf(situation, stage).stage.count;

export function descriptionOf({ stages }: JobDescription, type: TaskType): StageDescription {
  return stages.find(({ id }) => id === type) ?? StageDescription.create();
}
