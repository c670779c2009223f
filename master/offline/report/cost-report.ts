import { z } from 'zod';

const [text, number] = [z.string(), z.number()];

export const Totals = z.object({
  name: text,
  user: text.optional().describe('Of a recurring job, or of a single job or application.'),
  count: number.describe('Jobs, Tez queries or applications.'),
  reservedGbHours: number,
  measuredGbHours: number.describe("The part of that whose use is known. It leaves out a job's ApplicationMaster."),
  usedGbHours: number.describe('What that part had resident.'),
  unusedGbHours: number,
  wouldSaveGbHours: number.describe('An estimate, for untuned jobs that mronline would resize.'),
  mightSaveGbHours: number.describe('An estimate of more, where the record cannot tell whether it would.'),
  savedGbHours: number.describe(
    "An estimate: tuned containers against the same time at the job's own size, less retries.",
  ),
  retryGbHours: number.describe("Attempts that died under mronline's settings."),
  wouldSaveMoney: number.optional().describe('Present, as is the next, if a price is given.'),
  savedMoney: number.optional(),
});
export type Totals = z.infer<typeof Totals>;

const List = z.array(Totals);

export const OtherApplications = z.object({
  total: Totals,
  types: List,
  users: List,
  queues: List,
  mostUnused: List.describe('The ten applications with the most unused memory.'),
});
export type OtherApplications = z.infer<typeof OtherApplications>;

/** What `mronline report --json` prints. Lists of totals have the most unused memory first, unless they say otherwise. */
export const CostReport = z.object({
  sinceMs: number.optional(),
  user: text.optional(),
  queue: text.optional(),
  pricePerGbHour: number.optional(),
  all: Totals,
  untuned: Totals,
  tuned: Totals.describe('Without test runs.'),
  testRuns: Totals,
  wouldResize: number.describe('How many of the untuned jobs would have their tasks resized.'),
  finerStepGbHours: number.describe('What a step of 128 MB would add to `wouldSaveGbHours`.'),
  notResized: List.describe('The other untuned jobs, named by the reason. Their ApplicationMasters may still shrink.'),
  recurring: List.describe('The ten with the most unused memory.'),
  users: List,
  queues: List,
  tools: List,
  days: List.describe('By the day on which a job ended, in UTC, oldest first.'),
  harmed: z.array(z.object({ id: text, name: text, user: text, reservedGbHours: number, harm: text })),
  otherApplications: OtherApplications.optional().describe('From a master only.'),
  notes: z.array(text).describe('What the figures rest on and leave out, as sentences.'),
});
export type CostReport = z.infer<typeof CostReport>;

export type ReportScope = Pick<CostReport, 'sinceMs' | 'user' | 'queue' | 'pricePerGbHour'>;
