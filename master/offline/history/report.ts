import type { Finding } from '../../domain/finding.js';
import type { ContainerRole } from '../../domain/views.js';
import { settingsOfJob } from '../../engines/mapreduce/job-settings.js';
import { costOf, MASTER_AS_ASKED, mayHaveShrunkMaster } from './cost.js';
import { advisedSettings, diagnose, type DiagnoseOptions } from './diagnose.js';
import type { FinishedJob } from './finished-job.js';
import { meanContainerMb, profileOf, type RunProfile, unknownSizesOf, wasTuned } from './run-profile.js';

/** A diagnosed job without its attempts: what `diagnose --json` prints. */
export interface JobReport extends Omit<FinishedJob, 'attempts' | 'configuration' | 'masterStartMs'> {
  elapsedMs: number;
  /** An estimate of what YARN held for it, as in the list of jobs. */
  gbSeconds: number;
  /** The part of that in the tasks' containers. */
  taskGbSeconds: number;
  /** `gbSeconds` leaves them out. If maps or reducers are among them, it is 0. */
  unknownSizes?: ContainerRole[];
  findings: Finding[];
  /** The findings' settings, together. */
  settings: Record<string, string>;
}

interface TuningNotes {
  onAdvice: string;
  /** `inRecord` is what a master that saw the job can add. */
  onSizes?: { text: string; inRecord: string };
}

/** For a job that asked to be tuned. */
export function tuningNotes({ job, stages }: RunProfile): TuningNotes {
  const keptSize = Object.values(stages).some(({ settingsAtOwnSize }) => settingsAtOwnSize);
  const onAdvice = keptSize
    ? 'The job asked to be tuned, so advice on buffers is left out, and on the size of any tasks that were resized.'
    : 'The job was tuned as it ran, so advice on sizes and buffers is left out.';
  const sizes = Object.values(stages)
    .filter(({ attempts }) => attempts.length > 0)
    .map(({ type }) => ({
      meanMb: meanContainerMb(job, type),
      ownMb: settingsOfJob(type, job.configuration).containerMb,
    }));
  if (sizes.some(({ meanMb }) => meanMb === undefined)) {
    const text = "Its history lacks the sizes of its containers, so its GB-seconds count them at the job's own size.";
    return { onAdvice, onSizes: { text, inRecord: 'has the true figure' } };
  }
  if (sizes.length > 0 && sizes.every(({ meanMb = 0, ownMb }) => meanMb >= ownMb)) {
    const text = "Its tasks' containers were not resized to less than the job's own size.";
    return { onAdvice, onSizes: { text, inRecord: 'says why, and what that would have saved' } };
  }
  return { onAdvice };
}

export function reportOn(job: FinishedJob, options?: DiagnoseOptions): JobReport {
  const { id, name, user, queue, state, uber, submitMs, launchMs, finishMs, maps, reduces } = job;
  const { failedAttempts, killedAttempts, masterStarts, failure, counters, source } = job;
  const profile = profileOf(job);
  const { elapsedMs } = profile;
  const { gbSeconds, taskGbSeconds } = costOf(profile);
  const findings = diagnose(job, options);
  const settings = advisedSettings(findings);
  const notes = [...job.notes];
  if (wasTuned(job)) {
    const { onAdvice, onSizes } = tuningNotes(profile);
    notes.push(onAdvice);
    if (onSizes) notes.push(`${onSizes.text} "mronline job ${id}" ${onSizes.inRecord}.`);
    if (mayHaveShrunkMaster(job)) notes.push(`${MASTER_AS_ASKED} "mronline job ${id}" says what it had.`);
  }
  return {
    id,
    name,
    user,
    queue,
    state,
    uber,
    submitMs,
    launchMs,
    finishMs,
    elapsedMs,
    maps,
    reduces,
    failedAttempts,
    killedAttempts,
    masterStarts,
    failure,
    counters,
    gbSeconds: Math.round(gbSeconds),
    taskGbSeconds: Math.round(taskGbSeconds),
    unknownSizes: unknownSizesOf(profile),
    findings,
    settings,
    notes,
    source,
  };
}
