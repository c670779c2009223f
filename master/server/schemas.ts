import { z } from 'zod';
import type { FailureCause } from '../../shared/failure.js';
import { isJobId } from '../../shared/hadoop-ids.js';
import { GOALS, MODES } from '../../shared/job-options.js';
import type { Finding } from '../domain/finding.js';
import type { ImportedJob } from '../domain/imported-job.js';
import type { RecurringDetail } from '../domain/recurring-views.js';
import type { JobDetail, NodeView } from '../domain/views.js';

// The API's JSON, for checking what comes in and describing what goes out. The compiler ties each to its type.

const [text, number] = [z.string(), z.number()];
const properties = z.record(text, text);
const taskType = z.enum(['map', 'reduce']);
const perType = <Schema extends z.ZodType>(schema: Schema) => z.object({ map: schema, reduce: schema });
const fields = <Name extends string, Schema>(schema: Schema, ...names: Name[]) =>
  Object.fromEntries(names.map((name) => [name, schema])) as Record<Name, Schema>;

export const JobSummarySchema = z.object({
  id: text.refine(isJobId, 'not a job id'),
  ...fields(text, 'name', 'user', 'queue'),
  state: z.enum(['RUNNING', 'SUCCEEDED', 'FAILED', 'KILLED', 'UNKNOWN']),
  mode: z.enum(MODES),
  goal: z.enum(GOALS),
  runId: text.optional(),
  recurringId: text.optional(),
  ...fields(number, 'startMs', 'durationMs', 'maps', 'reduces'),
  ...fields(number.describe('Tasks that have succeeded, each counted once.'), 'completedMaps', 'completedReduces'),
  lastHeardMs: number
    .optional()
    .describe('Present where its ApplicationMaster fell silent. Counts and costs stop here.'),
  ...fields(number, 'forgivenAttempts', 'spilledRecords'),
  gbSeconds: number.describe("Memory reserved over time, the ApplicationMaster's included."),
  taskGbSeconds: number.describe("The tasks' part of it."),
  residentGbSeconds: number.describe("What the tasks had resident. Of an imported job, each attempt's peak."),
  ownSizeGbSeconds: number.describe("An estimate: the same attempts and times at the job's own size."),
  harm: text.optional().describe("Present where it failed after an attempt had died under mronline's settings."),
  notResized: text.optional().describe('Why its containers kept their size, and what resizing would have saved.'),
  imported: z.boolean().optional(),
  unknownSizes: z
    .array(z.enum(['map', 'reduce', 'master']))
    .optional()
    .describe(
      "The containers whose size its history lacks. `gbSeconds` leaves them out, and what needs a task's is 0.",
    ),
  ...fields(number.optional(), 'findingCount', 'advisedGbSeconds'),
});

const Attempt = z.object({
  ...fields(text, 'id', 'node', 'configurationId'),
  taskType,
  state: z
    .enum(['running', 'succeeded', 'failed', 'killed', 'forgiven', 'unknown'])
    .describe('An unknown one was running when last heard of.'),
  cause: (text as z.ZodType<FailureCause>).optional(),
  ...fields(number, 'startMs', 'durationMs', 'containerMb', 'heapMb', 'peakRssMb', 'liveHeapMb', 'cpuMs', 'gcMs'),
  ...fields(number, 'inputBytes', 'spilledRecords'),
  meanContainerMb: number.optional().describe('Averaged over its time, where its container was resized as it ran.'),
  diedUnderOurSettings: z.boolean().optional(),
  errorId: text.optional(),
  ranWith: properties,
});

const FindingSchema = z.object({
  ...fields(text, 'rule', 'message', 'advice'),
  severity: z.enum(['error', 'warning', 'info']),
  evidence: z.array(text),
  ...fields(properties, 'settings', 'clusterSettings'),
  saving: z.object({ gbSeconds: number, elapsedMs: number, basis: text }).describe('An estimate.'),
  appliesAlone: z.boolean().optional(),
}) satisfies z.ZodType<Finding>;

const Search = z.object({
  name: text,
  done: z.boolean(),
  trials: z.array(
    z.object({
      label: text,
      cost: number.optional(),
      state: z.enum(['pending', 'measured', 'failed', 'killed', 'withdrawn']),
    }),
  ),
  gain: z.object(fields(number, 'estimate', 'low', 'high')).optional(),
});

const Decision = z.object({
  timeMs: number,
  ...fields(text, 'rule', 'message'),
  taskType: taskType.optional(),
  evidence: z.record(text, z.union([number, text])).optional(),
});

export const JobDetailSchema = JobSummarySchema.extend({
  jobsInRun: number.optional(),
  adjoiningJobId: text.optional(),
  settings: z.object({
    own: perType(properties),
    best: perType(properties).partial(),
    chainingTool: text.optional(),
    standalone: perType(
      z.object({
        ...fields(z.boolean(), 'takesJvmFlags', 'shrinks'),
        limits: z.object(fields(number, 'minimumMb', 'stepMb', 'maximumMb', 'maximumVcores')),
      }),
    ).optional(),
    search: perType(Search).partial().optional(),
  }),
  decisions: z.array(Decision),
  configurations: z.array(z.object({ id: text, taskType, label: text, changes: properties })),
  attempts: z.array(Attempt),
  findings: z.array(FindingSchema).optional(),
  notes: z.array(text).optional(),
}) satisfies z.ZodType<JobDetail>;

export const ImportedJobSchema = z.object({
  summary: JobSummarySchema.extend({ state: JobSummarySchema.shape.state.exclude(['RUNNING']) }),
  own: perType(properties),
  attempts: z.array(Attempt),
  ...fields(z.array(FindingSchema), 'findings', 'findingsIfTuned'),
  ...fields(z.boolean().default(false), 'configured', 'flawless'),
  notes: z.array(text),
}) satisfies z.ZodType<ImportedJob>;

const Container = z.object({
  ...fields(text, 'id', 'jobId', 'attemptId'),
  ...fields(number, 'cpuCores', 'rssMb'),
  ...fields(number.optional(), 'containerMb', 'readBytesPerSecond', 'writtenBytesPerSecond'),
});

export const NodeSchema = z.object({
  node: text,
  quiet: z.boolean().describe('Its agent has stopped reporting; the figures are its last.'),
  ...fields(number, 'lastSeenMs', 'cores', 'cpuBusyShare', 'memoryTotalMb', 'memoryAvailableMb'),
  ...fields(number, 'diskReadBytesPerSecond', 'diskWrittenBytesPerSecond'),
  ...fields(number, 'networkReceivedBytesPerSecond', 'networkSentBytesPerSecond'),
  release: text.optional(),
  natsConnected: z.boolean().optional(),
  clockOffsetMs: number.optional().describe("How far the node's clock is ahead of the master's."),
  certificateExpiresMs: number.optional(),
  agentProblems: z.array(text),
  containers: z.array(Container),
}) satisfies z.ZodType<NodeView>;

const Run = z.object({
  id: text,
  state: z.enum(['SUCCEEDED', 'FAILED', 'KILLED']),
  ...fields(number, 'startMs', 'durationMs', 'gbSeconds', 'inputBytes'),
  mode: z.enum(MODES),
  usedLessons: z.boolean(),
  outcome: z.enum(['learned', 'relearned', 'rolled-back', 'ignored']),
});

export const RecurringSummarySchema = z.object({
  ...fields(text, 'id', 'user', 'name'),
  runCount: number,
  lastRun: Run.optional(),
  harmedJobId: text.optional(),
});

export const RecurringDetailSchema = RecurringSummarySchema.extend({
  runs: z.array(Run),
  lessons: perType(
    z.object({ programHeapMb: number, outsideHeapMb: number, estimated: z.boolean().optional(), best: properties }),
  ).partial(),
  pinned: properties,
  excluded: z.array(text),
}) satisfies z.ZodType<RecurringDetail>;
