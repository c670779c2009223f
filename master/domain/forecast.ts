import { z } from 'zod';

/** An estimate of what smaller containers and later reducers would have saved in an untuned job, had its tasks been as fast. */
export const Forecast = z.object({
  gbSeconds: z.number().describe('In the tasks that would be resized, and in the ApplicationMaster if it would be.'),
  possibleGbSeconds: z.number().describe('In those of which the record cannot tell whether they would be.'),
  finerStepGbSeconds: z.number().describe('What a step of 128 MB would add to `gbSeconds`.'),
  keptBecause: z.string().optional().describe('Present where no task is sure to be resized.'),
});
export type Forecast = z.infer<typeof Forecast>;

export function noSaving(keptBecause: string): Forecast {
  return { gbSeconds: 0, possibleGbSeconds: 0, finerStepGbSeconds: 0, keptBecause };
}

export const UNFINISHED = 'it did not succeed, so what its tasks need is not known';
export const END_UNSEEN = 'its record stops before its end';
export const ON_HADOOP_2 = 'it ran on a release before Hadoop 3, which mronline leaves alone';
