import { badInput } from '../../shared/errors.js';
import type { JobReport, Receipt, TaskReport } from '../../shared/generated/mronline/v1/hook.js';
import type { StreamSamplesRequest } from '../../shared/generated/mronline/v1/telemetry.js';
import { applicationAttemptOf, isJobOrDagId, jobOfAttempt } from '../../shared/hadoop-ids.js';
import type { Addressee } from '../configurator/job-configurator.js';
import { CLOSE_TERMS, REPORTS_PER_LEASE, USUAL_TERMS } from '../configurator/policy.js';
import { heldApplicationMasterMb } from '../domain/application-master-size.js';
import { runningIn } from '../domain/situation.js';
import { END_STATES } from '../domain/views.js';
import { engineNamed } from '../engines/registry.js';
import type { ContainerUsage } from '../monitor/container-usage.js';
import type { Fate } from '../domain/fate.js';
import { recordUnseenState } from '../store/unseen-end.js';
import { CoreClaims } from './core-claims.js';
import { Fitter } from './fitter.js';
import { GIVE_UP_AFTER_MS, Silence } from './silence.js';
import { type Commons, type JobServices, TunedJob } from './tuned-job.js';

/** Each holds all its attempts in memory. YARN and Hadoop's history complete the record of any more. */
const MOST_UNSAVED_JOBS = 100;
/** Of a larger job, most attempts are on nodes that are not watched, and a pass would bring little news. */
const MOST_WATCHED_ATTEMPTS = 200;

/** The jobs that are running now. */
export class JobTable {
  private readonly jobs = new Map<string, TunedJob>();
  /** Jobs that were running when the master last stopped, and have not been heard from since. */
  private readonly awaited: Set<string>;
  /** Jobs that ended while the store could not be written. */
  private readonly unsaved = new Set<TunedJob>();
  private readonly startedMs: number;
  private readonly commons: Commons;
  private readonly silence: Silence;
  private asking?: Promise<void>;
  private wasPaused: boolean;

  constructor(private readonly services: JobServices) {
    this.awaited = new Set(services.store.jobIdsIn('RUNNING'));
    this.commons = {
      fitter: new Fitter(services.log),
      claims: new CoreClaims(),
      changed: new Set(),
      isShared: () => this.jobs.size > 1,
    };
    this.wasPaused = services.control.pause !== undefined;
    this.startedMs = services.now();
    this.silence = new Silence(services.fateOf !== undefined);
    for (const jobId of this.awaited) this.silence.heard(jobId, this.startedMs);
    for (const jobId of services.store.jobIdsIn('UNKNOWN')) this.silence.inherit(jobId, this.startedMs);
  }

  find(jobId: string): TunedJob | undefined {
    return this.jobs.get(jobId);
  }

  get running(): Iterable<TunedJob> {
    return this.jobs.values();
  }

  /** Whether it was running when the master last stopped, and has not been heard from since. */
  awaits(jobId: string): boolean {
    return this.awaited.has(jobId);
  }

  /** Stores all that is known of a running job, unless Hadoop's history has meanwhile told of its end. */
  flush(jobId: string): void {
    const job = this.jobs.get(jobId);
    if (job && !this.hasEnded(jobId)) job.flush();
  }

  get changedCount(): number {
    return this.commons.changed.size;
  }

  /** `sender` is the caller as its agent named it. */
  report(request: JobReport, sender: Addressee = request.caller ?? { node: '', userId: 0 }): Receipt {
    const { jobId, description, applicationMasterContainerId } = request;
    if (!isJobOrDagId(jobId)) throw badInput(`${JSON.stringify(jobId.slice(0, 60))} is not a job id`);
    let job = this.jobs.get(jobId);
    if (job && job.lastReport.caller?.userId !== request.caller?.userId)
      throw badInput(`${jobId} belongs to another user`);

    // A new ApplicationMaster starts the job's tuning afresh.
    const isNew = job?.lastReport.applicationMasterContainerId !== applicationMasterContainerId;
    if (!job || isNew) {
      const current = job?.lastReport.applicationMasterContainerId ?? '';
      if (applicationAttemptOf(applicationMasterContainerId) < applicationAttemptOf(current))
        throw badInput(`${jobId} has a later ApplicationMaster`);
      if (!job && this.hasEnded(jobId)) throw badInput(`${jobId} has ended`);
      const engine = engineNamed(request.engine);
      if (!description) return { descriptionWanted: engine.descriptionWanted };
      job?.loseApplicationMaster(description.startMs);
      if (job) this.services.commits.remove(job);
      job = new TunedJob({ ...this.services, ...this.commons }, engine, request, description);
      this.jobs.set(jobId, job);
      this.awaited.delete(jobId);
    } else if (request.sequence <= job.lastReport.sequence) {
      throw badInput(`report ${request.sequence} of ${jobId} is late or repeated`);
    }
    job.takeReport(request, sender);
    // Other tables refer to its row.
    if (isNew && job.state === 'RUNNING') job.flush();
    this.silence.heard(jobId, this.services.now());
    if (job.state !== 'RUNNING') {
      this.drop(jobId);
      if (!job.saved && this.unsaved.size < MOST_UNSAVED_JOBS) this.unsaved.add(job);
      if (job.saved || this.unsaved.has(job)) this.silence.forget(jobId);
    }
    return { descriptionWanted: undefined };
  }

  /**
   * Takes a node's summaries. Gives the sizes that its agent has wrong, by container id, or nothing for a batch that
   * has come before.
   */
  samples(batch: StreamSamplesRequest): Record<string, number> | undefined {
    const { nodes, watchList, now } = this.services;
    const usages = nodes.add(batch, now());
    if (!usages) return undefined;
    const sizesMb: Record<string, number> = {};
    const eachCounts = watchList.hasAll;
    for (const [at, { ended, alarm, containerMb }] of batch.containers.entries()) {
      const usage = usages[at];
      if (!usage?.containerMb) continue;
      if (!ended && usage.containerMb !== containerMb) sizesMb[usage.containerId] = usage.containerMb;
      const job = ended || alarm || eachCounts ? this.jobs.get(usage.jobId) : undefined;
      if (ended) job?.containerEnded(usage);
      else if (job) this.commons.changed.add(job);
    }
    return sizesMb;
  }

  taskReport(report: TaskReport, job = this.jobs.get(jobOfAttempt(report.attemptId) ?? '')): void {
    if (job && job.lastReport.caller?.userId === report.caller?.userId) job.taskReport(report);
  }

  /** For a job whose page is open: the nodes of its attempts send each second's samples, and it takes them in. */
  watch(jobId: string): void {
    const { watchList, now } = this.services;
    const job = this.jobs.get(jobId);
    if (!job || watchList.hasAll) return;
    const running = runningIn(job.situation);
    watchList.watch(
      running.slice(0, MOST_WATCHED_ATTEMPTS).map(({ sampledBy, node }) => sampledBy || node),
      now(),
    );
    if (running.length <= MOST_WATCHED_ATTEMPTS) this.commons.changed.add(job);
  }

  /** Gives a pass to each job for which something has changed since its last. Call several times a second. */
  planChanged(): void {
    const paused = this.services.control.pause !== undefined;
    const due = paused === this.wasPaused ? [...this.commons.changed] : [...this.jobs.values()];
    this.wasPaused = paused;
    this.commons.changed.clear();
    for (const job of due) if (this.jobs.get(job.job.id) === job) job.replan();
  }

  /** Saves what a full disk held up, and looks after, or gives up on, jobs whose ApplicationMaster is silent. */
  sweep(nowMs: number): void {
    for (const job of this.jobs.values()) job.prolongHolds(nowMs);
    for (const job of this.unsaved) {
      job.flush();
      if (!job.saved) break;
      this.unsaved.delete(job);
    }
    for (const jobId of this.silence.withoutSignOfLife(nowMs)) {
      if (this.close(jobId, { state: 'UNKNOWN' })) this.silence.giveUp(jobId);
    }
    const silent = [...this.jobs.values()]
      .filter(({ situation }) => nowMs - situation.nowMs > GIVE_UP_AFTER_MS)
      .map(({ job }) => job.id);
    // YARN says that these live, so their records stay open.
    for (const jobId of [...silent, ...(nowMs - this.startedMs > GIVE_UP_AFTER_MS ? this.awaited : [])]) {
      this.close(jobId, { state: 'RUNNING' });
    }
  }

  /** Asks the ResourceManager about a few of the jobs that have missed their reports. Call about once a second. */
  async askYarn(): Promise<void> {
    const { fateOf, watchList, now } = this.services;
    if (!fateOf) return;
    const intervalMs = (watchList.hasAll ? CLOSE_TERMS : USUAL_TERMS).leaseMs / REPORTS_PER_LEASE;
    const askEach = async () => {
      const asked = this.silence
        .takeTurn(now(), intervalMs)
        .map(async (jobId) => this.takeFate(jobId, await fateOf(jobId)));
      for (const result of await Promise.allSettled(asked)) if (result.status === 'rejected') throw result.reason;
    };
    await (this.asking ??= askEach().finally(() => (this.asking = undefined)));
  }

  /** Undefined unless it is that of a running job's ApplicationMaster. */
  applicationMasterMb({ jobId, containerId }: ContainerUsage): number | undefined {
    const tuned = this.jobs.get(jobId);
    return tuned?.lastReport.applicationMasterContainerId === containerId
      ? heldApplicationMasterMb(tuned.situation)
      : undefined;
  }

  private hasEnded(jobId: string): boolean {
    const stored = this.services.store.summary(jobId);
    return END_STATES.some((state) => state === stored?.state);
  }

  private takeFate(jobId: string, fate: Fate): void {
    if (fate.state === 'RUNNING') {
      this.silence.yarnSaysAlive(jobId, this.services.now());
      // It may have been given up while the ResourceManager was away.
      this.services.commits.finishWriting();
      if (!this.hasEnded(jobId)) recordUnseenState(this.services, jobId, fate);
    } else if (fate.state === 'UNKNOWN' && fate.endMs === undefined && !fate.applicationEnded) {
      this.silence.yarnCannotTell(jobId);
    } else if (this.close(jobId, fate)) {
      this.silence.forget(jobId);
    }
  }

  /** Puts all that was heard of a silent job in the store. If that cannot be written, the job stays for another try. */
  private close(jobId: string, fate: Fate): boolean {
    const job = this.jobs.get(jobId);
    // Its history may have been imported in the meantime.
    if (!this.hasEnded(jobId)) {
      const cutOff = fate.state === 'KILLED' || fate.state === 'FAILED';
      job?.loseApplicationMaster(cutOff ? (fate.endMs ?? this.services.now()) : undefined);
      if (job?.saved === false) return false;
      recordUnseenState(this.services, jobId, fate);
    }
    if (job || this.awaited.has(jobId)) this.drop(jobId);
    return true;
  }

  private drop(jobId: string): void {
    const job = this.jobs.get(jobId);
    if (job) this.services.commits.remove(job);
    this.jobs.delete(jobId);
    this.awaited.delete(jobId);
    this.commons.claims.forget(jobId);
    this.services.files.endJob(jobId);
  }
}
