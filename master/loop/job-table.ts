import { badInput } from '../../shared/errors.js';
import {
  type HeartbeatRequest,
  HeartbeatResponse,
  type ReportTaskRequest,
  type ReportTaskResponse,
} from '../../shared/generated/mronline/v1/hook.js';
import { applicationAttemptOf, isJobId, jobOfAttempt, jobOfContainer } from '../../shared/hadoop-ids.js';
import { sum } from '../../shared/statistics.js';
import { runningIn } from '../domain/situation.js';
import { END_STATES, type JobDetail } from '../domain/views.js';
import { engineNamed } from '../engines/registry.js';
import type { Fate } from '../monitor/resource-manager.js';
import { jobDetail, jobMoment } from '../store/job-detail.js';
import { recordUnseenState } from '../store/unseen-end.js';
import { CoreClaims } from './core-claims.js';
import { Fitter } from './fitter.js';
import { attemptView } from './job-record.js';
import { GIVE_UP_AFTER_MS, Silence } from './silence.js';
import { Throttle } from './throttle.js';
import { type Commons, type JobServices, TunedJob } from './tuned-job.js';

/** Each holds all its attempts in memory. YARN and Hadoop's history complete the record of any more. */
const MOST_UNSAVED_JOBS = 100;

/** The jobs that are running now. */
export class JobTable {
  private readonly jobs = new Map<string, TunedJob>();
  /** Jobs that were running when the master last stopped, and have not been heard from since. */
  private readonly awaited: Set<string>;
  /** Jobs that ended while the store could not be written. */
  private readonly unsaved = new Set<TunedJob>();
  private readonly startedMs: number;
  private readonly throttle = new Throttle();
  private readonly commons: Commons;
  private readonly silence: Silence;
  private asking?: Promise<void>;

  constructor(private readonly services: JobServices) {
    this.awaited = new Set(services.store.jobIdsIn('RUNNING'));
    this.commons = {
      throttle: this.throttle,
      fitter: new Fitter(services.log),
      claims: new CoreClaims(),
    };
    this.startedMs = services.now();
    // Agents would otherwise take their files for stale.
    for (const jobId of this.awaited) services.files.startJob(jobId);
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

  heartbeat(request: HeartbeatRequest): HeartbeatResponse {
    const { jobId, description, applicationMasterContainerId } = request;
    if (!isJobId(jobId)) throw badInput(`${JSON.stringify(jobId.slice(0, 60))} is not a job id`);
    let job = this.jobs.get(jobId);
    if (job && job.lastHeartbeat.caller?.userId !== request.caller?.userId)
      throw badInput(`${jobId} belongs to another user`);

    // A new ApplicationMaster starts the job's tuning afresh.
    if (job?.lastHeartbeat.applicationMasterContainerId !== applicationMasterContainerId) {
      const current = job?.lastHeartbeat.applicationMasterContainerId ?? '';
      if (applicationAttemptOf(applicationMasterContainerId) < applicationAttemptOf(current))
        throw badInput(`${jobId} has a later ApplicationMaster`);
      if (!job && this.hasEnded(jobId)) throw badInput(`${jobId} has ended`);
      const engine = engineNamed(request.engine);
      if (!description) return HeartbeatResponse.create({ descriptionWanted: engine.descriptionWanted });
      job?.loseApplicationMaster(description.startMs);
      job = new TunedJob({ ...this.services, ...this.commons }, engine, request, description);
      this.jobs.set(jobId, job);
      this.awaited.delete(jobId);
    } else if (request.sequence <= job.lastHeartbeat.sequence) {
      throw badInput(`heartbeat ${request.sequence} of ${jobId} is late or repeated`);
    }
    const response = job.heartbeat(request);
    this.silence.heard(jobId, this.services.now());
    if (job.state !== 'RUNNING') {
      this.drop(jobId);
      if (!job.saved && this.unsaved.size < MOST_UNSAVED_JOBS) this.unsaved.add(job);
      if (job.saved || this.unsaved.has(job)) this.silence.forget(jobId);
    }
    return response;
  }

  taskReport(report: ReportTaskRequest): ReportTaskResponse {
    const restMs = this.throttle.reportRestMs;
    // A resting task's heap may grow unseen, so nothing is sized by it until its last report has come.
    if (restMs > 0 && report.interim) report.liveHeapBytes = 0;
    const job = this.jobs.get(jobOfAttempt(report.attemptId) ?? '');
    if (job && job.lastHeartbeat.caller?.userId === report.caller?.userId) job.taskReport(report);
    return { restMs };
  }

  /** Sets the throttle, saves what a full disk held up, and gives up on jobs whose ApplicationMaster is silent. */
  sweep(nowMs: number): void {
    const stages = [...this.jobs.values()].flatMap(({ situation }) => situation.progress);
    this.throttle.update({
      jobs: this.jobs.size,
      runningAttempts: sum(stages.map(({ running }) => running.length)),
      nodes: this.services.nodes.nodeLoads.length,
    });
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

  /** Asks the ResourceManager about a few of the jobs that have missed their heartbeats. Call about once a second. */
  async askYarn(): Promise<void> {
    const { fateOf, now } = this.services;
    if (!fateOf) return;
    const askEach = async () => {
      const asked = this.silence
        .takeTurn(now(), this.throttle.leastHeartbeatMs)
        .map(async (jobId) => this.takeFate(jobId, await fateOf(jobId)));
      for (const result of await Promise.allSettled(asked)) if (result.status === 'rejected') throw result.reason;
    };
    await (this.asking ??= askEach().finally(() => (this.asking = undefined)));
  }

  containerMb(containerId: string, attemptId: string): number | undefined {
    const tuned = this.jobs.get(jobOfContainer(containerId) ?? '');
    if (tuned?.lastHeartbeat.applicationMasterContainerId === containerId) return tuned.job.applicationMasterMb;
    return tuned?.monitor.attempts.get(attemptId)?.settings.containerMb;
  }

  /** The stored record, with the attempts that are running now. */
  detail(jobId: string): JobDetail | undefined {
    const { store } = this.services;
    const live = this.jobs.get(jobId);
    const moment = jobMoment(store, jobId, live ? runningIn(live.situation).map(attemptView) : []);
    return moment && jobDetail(store, moment);
  }

  private hasEnded(jobId: string): boolean {
    const stored = this.services.store.summary(jobId);
    return END_STATES.some((state) => state === stored?.state);
  }

  private takeFate(jobId: string, fate: Fate): void {
    if (fate.state === 'RUNNING') {
      this.silence.yarnSaysAlive(jobId, this.services.now());
      // It may have been given up while the ResourceManager was away.
      if (!this.hasEnded(jobId)) recordUnseenState(this.services, jobId, fate);
    } else if (fate.state === 'UNKNOWN' && fate.endMs === undefined) {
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
    this.jobs.delete(jobId);
    this.awaited.delete(jobId);
    this.commons.claims.set(jobId);
    this.services.files.endJob(jobId);
  }
}
