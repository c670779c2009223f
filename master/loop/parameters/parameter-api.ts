import { badInput, MronlineError } from '../../../shared/errors.js';
import type { ConfigurableParameter } from '../../../shared/generated/mronline/v1/parameters.js';
import { asJobId } from '../../../shared/hadoop-ids.js';
import { isCurrent } from '../../../shared/parameters.js';
import { formatValue } from '../../../shared/settings.js';
import { END_STATES } from '../../domain/views.js';
import { describePause } from '../control/describe.js';
import type { Core } from '../core.js';
import type { TunedJob } from '../tuned-job.js';
import { changeJob, changeOneTask, type CheckedChange } from './parameter-changes.js';
import { jobParameters, taskParameters } from './parameter-listing.js';
import { asGranted, type Change, readChange, refused, requireTaken } from './parameter-rules.js';

type Texts = Readonly<Record<string, string>>;

/** Table 1 of the paper. Each change is checked whole, then stored, and only then applied and acknowledged. */
export class ParameterApi {
  private changeCount = 0;

  constructor(private readonly core: Pick<Core, 'control' | 'jobs' | 'store' | 'userValueStore'>) {}

  listForJob(jobId: string): ConfigurableParameter[] {
    const tuned = this.find(jobId);
    return typeof tuned === 'string' ? [] : jobParameters(tuned);
  }

  listForTask(jobId: string, taskId: string): ConfigurableParameter[] {
    const tuned = this.find(jobId);
    return typeof tuned === 'string' ? [] : taskParameters(tuned, taskId);
  }

  /** These three give the number of tasks reached. */
  setForJob(jobId: string, texts: Texts): number {
    return this.set(jobId, texts, 'tasks yet to start', (tuned, change) => changeJob(tuned, change, false));
  }

  setForAllTasks(jobId: string, texts: Texts): number {
    return this.set(jobId, texts, 'all tasks', (tuned, change) => changeJob(tuned, change, true));
  }

  setForTask(jobId: string, taskId: string, texts: Texts): number {
    return this.set(jobId, texts, taskId, (tuned, change) => changeOneTask(tuned, taskId, change));
  }

  private set(jobId: string, texts: Texts, whom: string, check: (tuned: TunedJob, change: Change) => CheckedChange) {
    const given = readChange(texts);
    if (Object.keys(texts).length === 0) throw badInput('no values were given');
    const tuned = this.find(jobId);
    if (typeof tuned === 'string') throw refused(tuned);
    const retired = Object.keys(texts).filter((name) => !isCurrent(name));
    for (const name of retired.map((text) => text.trim()))
      tuned.explain({ rule: `retired:${name}`, message: `A user set ${name}, which no longer has any effect.` });
    if (given.size === 0) return 0;
    requireTaken(tuned.job, given);
    const change = asGranted(tuned.situation, given);
    const { scopes, tasks } = check(tuned, change);

    this.core.userValueStore.save(tuned.job.id, scopes);
    tuned.takeUserValues(scopes);
    const values = [...change].map(([parameter, value]) => `${parameter.name}=${formatValue(parameter, value)}`);
    const message = `A user set ${values.join(', ')} for ${whom}.`;
    tuned.explain({ rule: `user-values:${++this.changeCount}`, message, evidence: { tasks } });
    tuned.replan();
    tuned.flush();
    return tasks;
  }

  /** The job, or why nothing in it can be changed. */
  private find(givenId: string): TunedJob | string {
    const jobId = asJobId(givenId);
    const state = this.core.store.summary(jobId)?.state;
    // Hadoop's history can tell of the end of a job that the master still has as running.
    const tuned = END_STATES.some((end) => end === state) ? undefined : this.core.jobs.find(jobId);
    const because = tuned?.job.watchOnlyBecause;
    const { pause } = this.core.control;
    if (tuned && pause) return describePause(pause);
    if (tuned) return because ? `${jobId} is only watched: ${because}` : tuned;
    if (!state)
      throw new MronlineError('not-found', `the master has no record of ${JSON.stringify(jobId.slice(0, 60))}`);
    if (state !== 'RUNNING') return `too late: ${jobId} has ended`;
    throw new MronlineError('unavailable', `${jobId} has not reported since the master started; try again shortly`);
  }
}
