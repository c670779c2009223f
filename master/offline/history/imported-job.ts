import { JOB_OPTION, readJobOptions } from '../../../shared/job-options.js';
import { parseAttemptId, type TaskType } from '../../../shared/mapreduce/ids.js';
import { JOB_WIDE_KEYS } from '../../../shared/mapreduce/job-wide-keys.js';
import { KINDS } from '../../../shared/parameters.js';
import { formatSettings } from '../../../shared/settings.js';
import { sum } from '../../../shared/statistics.js';
import { BYTES_PER_MB, gbSeconds } from '../../../shared/units.js';
import type { ImportedJob } from '../../domain/imported-job.js';
import { valuesOf } from '../../domain/kept-values.js';
import { killerIn } from '../../domain/killer.js';
import type { AttemptView, JobState, JobSummary } from '../../domain/views.js';
import { toolOf } from '../../engines/mapreduce/tools.js';
import { type ClusterFacts, forecastFromHistory } from '../report/history-forecast.js';
import { costOf, MASTER_AS_ASKED, mayHaveShrunkMaster } from './cost.js';
import { diagnose } from './diagnose.js';
import { durationOf, type FinishedAttempt, type FinishedJob } from './finished-job.js';
import { tuningNotes } from './report.js';
import { harmOf } from './rules/tuning-harm.js';
import {
  counterOf,
  hasConfiguration,
  inputBytesOf,
  lacksTaskSizes,
  peakBytesOf,
  profileOf,
  type RunProfile,
  type RunStage,
  totalOf,
  unknownSizesOf,
  wasTuned,
} from './run-profile.js';

/** As JSON. Room for about 400,000 attempts. */
export const LARGEST_JOB_MB = 128;

export const JOB_STATES: Record<FinishedJob['state'], JobState> = {
  SUCCEEDED: 'SUCCEEDED',
  FAILED: 'FAILED',
  KILLED: 'KILLED',
  ERROR: 'FAILED',
  INCOMPLETE: 'UNKNOWN',
};
export const ATTEMPT_STATES: Record<FinishedAttempt['state'], AttemptView['state']> = {
  SUCCEEDED: 'succeeded',
  FAILED: 'failed',
  KILLED: 'killed',
  INCOMPLETE: 'unknown',
};

/** Two attempts of one task can both succeed. */
const succeededTasks = ({ done }: RunStage) => new Set(done.map(({ id }) => parseAttemptId(id)?.taskId)).size;

function viewOf(attempt: FinishedAttempt, { containerMb, settings }: RunStage, tuned: boolean): AttemptView {
  return {
    id: attempt.id,
    taskType: attempt.type,
    node: attempt.node,
    state: ATTEMPT_STATES[attempt.state],
    cause: attempt.failure?.cause,
    configurationId: '',
    ...(tuned && { settingsUnknown: true }),
    startMs: attempt.startMs,
    durationMs: durationOf(attempt),
    containerMb,
    heapMb: settings?.heapMb ?? 0,
    peakRssMb: Math.round(peakBytesOf(attempt, 'PHYSICAL') / BYTES_PER_MB),
    liveHeapMb: 0,
    cpuMs: counterOf(attempt, 'CPU_MILLISECONDS'),
    gcMs: counterOf(attempt, 'GC_TIME_MILLIS'),
    inputBytes: inputBytesOf(attempt),
    spilledRecords: counterOf(attempt, 'SPILLED_RECORDS'),
    ranWith: {},
  };
}

function viewsOf({ job, stages }: RunProfile): AttemptView[] {
  const tuned = wasTuned(job);
  return job.attempts
    .filter(({ startMs }) => startMs > 0)
    .map((attempt) => viewOf(attempt, stages[attempt.type], tuned))
    .sort((one, other) => one.startMs - other.startMs);
}

export function importedSummary(profile: RunProfile, facts?: ClusterFacts): JobSummary {
  const { job, stages, elapsedMs } = profile;
  const cost = costOf(profile);
  const { taskGbSeconds } = cost;
  const tuned = wasTuned(job);
  const attempts = viewsOf(profile);
  const residentOf = (one: AttemptView) => gbSeconds(Math.min(one.peakRssMb, one.containerMb), one.durationMs);
  const { mode, goal } = readJobOptions(job.configuration);
  const { id, name, user, queue, maps, reduces } = job;
  return {
    id,
    name,
    user,
    queue,
    maps,
    reduces,
    goal,
    taskGbSeconds,
    imported: true,
    tool: toolOf(job.configuration),
    forecast: tuned ? undefined : forecastFromHistory(profile, facts),
    unknownSizes: unknownSizesOf(profile),
    harm: harmOf(job),
    killedBy: job.state === 'KILLED' ? killerIn(job.failure?.summary) : undefined,
    state: JOB_STATES[job.state],
    mode: tuned ? mode : 'off',
    startMs: job.launchMs || job.submitMs,
    durationMs: elapsedMs,
    completedMaps: Math.min(maps, succeededTasks(stages.map)),
    completedReduces: Math.min(reduces, succeededTasks(stages.reduce)),
    forgivenAttempts: 0,
    gbSeconds: cost.gbSeconds,
    idleGbSeconds: cost.idleGbSeconds,
    residentGbSeconds: lacksTaskSizes(profile) ? 0 : sum(attempts.map(residentOf)),
    ownSizeGbSeconds: taskGbSeconds,
    spilledRecords: totalOf([...stages.map.done, ...stages.reduce.done], 'SPILLED_RECORDS'),
  };
}

export function importedJob(job: FinishedJob, taskLimitMs?: number, facts?: ClusterFacts): ImportedJob {
  const profile = profileOf(job);
  const { stages } = profile;
  const configured = hasConfiguration(job);
  const tuned = wasTuned(job);
  const findings = diagnose(job, { taskLimitMs });
  const tuning = tuned ? tuningNotes(profile) : undefined;
  const onSizes = [tuning?.onSizes?.text, mayHaveShrunkMaster(job) && MASTER_AS_ASKED];
  const sizeNote = onSizes.filter(Boolean).join(' ') || undefined;
  const notes = [...job.notes, tuning?.onAdvice, sizeNote].filter((note) => note !== undefined);
  const own = (type: TaskType) => formatSettings(KINDS[type], stages[type].settings ?? {});
  const asTuned = { ...job, configuration: { ...job.configuration, [JOB_OPTION.mode]: 'conservative' } };
  const findingsIfTuned = tuned ? findings : diagnose(asTuned, { taskLimitMs });
  const asWatched = { ...job, configuration: { ...job.configuration, [JOB_OPTION.mode]: 'observe' } };
  return {
    summary: importedSummary(profile, facts),
    ...(tuned && { ifUntuned: { findings: diagnose(asWatched, { taskLimitMs }), notes: job.notes } }),
    own: { map: own('map'), reduce: own('reduce') },
    attempts: viewsOf(profile),
    applicationMasterMs: costOf(profile).applicationMasterMs,
    jobWide: configured ? valuesOf(JOB_WIDE_KEYS, job.configuration) : undefined,
    findings,
    findingsIfTuned,
    notes,
    sizeNote,
    configured,
    flawless: configured && job.state !== 'INCOMPLETE' && job.notes.length === 0,
  };
}
