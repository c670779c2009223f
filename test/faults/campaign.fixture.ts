import { readFileSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { afterAll, afterEach, beforeEach, expect } from 'vitest';
import type { SandboxOptions } from '../../deploy/sandbox/layout.js';
import { killAtExit } from '../../deploy/sandbox/processes.js';
import type { NodeView } from '../../master/domain/views.js';
import { storePath } from '../../master/store/database.js';
import { formatTable } from '../../shared/text.js';
import { Cluster, startTestSandbox } from '../cluster/cluster.fixture.js';
import { PATIENTLY, untunedOutput } from '../cluster/workload.fixture.js';
import { type Arrival, GatedJob, isAlive } from './gated-job.fixture.js';
import { SmallDisk } from './small-disk.fixture.js';
import { allowedStallMs, lengthMs, type Stall, stallsOf } from './stalls.fixture.js';
import { until } from './until.fixture.js';

/** A test run that starts afresh waits for the running map and runs two with the job's own settings. */
const MOST_MAPS_TO_RESUME = 4;
const MODES = ['observe', 'conservative', 'aggressive'] as const;

interface Row {
  fault: string;
  /** One for each job. */
  stalls: Stall[];
  backMs?: number;
  resumedAt?: number[];
}

const seconds = (ms: number) => (ms / 1000).toFixed(1);

/** Three jobs side by side on a sandbox of their own, one in each mode, taken through one fault after another. */
export class Campaign {
  jobs: GatedJob[] = [];
  jobsEnded = false;
  readonly sandbox;
  readonly masterDirectory;
  private readonly disks: SmallDisk[] = [];
  private readonly rows: Row[] = [];

  private constructor(readonly cluster: Cluster) {
    this.sandbox = cluster.sandbox;
    this.masterDirectory = join(this.sandbox.directory, 'master');
  }

  static async open(options: Partial<SandboxOptions>): Promise<Campaign> {
    const directory = await mkdtemp(join(tmpdir(), 'mronline-faults-'));
    killAtExit(directory);
    return new Campaign(new Cluster(await startTestSandbox(directory, options)));
  }

  async mountDisk(daemon: string, directory: string): Promise<SmallDisk> {
    const disk = await SmallDisk.mount(this.sandbox, daemon, directory);
    this.disks.push(disk);
    return disk;
  }

  /** Returns once each job is being tuned. `maps` must last through the faults; what is left over costs time. */
  async startJobs(maps: Record<(typeof MODES)[number], number>, properties: Record<string, string | number> = {}) {
    this.jobs = MODES.map((mode) => new GatedJob(this.cluster, mode, maps[mode], properties));
    await this.each(async (job) => (job.id = await job.run.jobId()));
    await this.each((job) => this.resume(job, 0));
  }

  each<Result>(act: (job: GatedJob) => Promise<Result>): Promise<Result[]> {
    return Promise.all(this.jobs.map(act));
  }

  async nodes() {
    return (await this.cluster.master<{ nodes: NodeView[] }>('/api/v1/nodes')).nodes;
  }

  /** `suffer` causes the fault and ends it. The jobs must then be tuned again, with no stall and nothing lost. */
  async withstand(fault: string, suffer: () => Promise<unknown>): Promise<void> {
    const fromMs = Date.now();
    await suffer();
    const restoredMs = Date.now();
    await until('the master to hear every job and agent', () => this.heardSince(restoredMs));
    const backMs = Date.now() - restoredMs;
    const resumedAt = await this.each((job) => this.resume(job, restoredMs));
    await this.judge({ fault, stalls: await this.longestStalls(fromMs), backMs, resumedAt });
  }

  /** `suffer` lets the jobs finish under a last fault. Their output and record must then be right. */
  async finishThrough(fault: string, suffer: (finish: () => Promise<unknown>) => Promise<unknown>): Promise<void> {
    const fromMs = Date.now();
    await suffer(() => this.each(async (job) => expect(await job.finish()).toMatchObject({ exitCode: 0 })));
    this.jobsEnded = true;
    // It throws if the logs' wording has changed, which would otherwise hide this kind of stall.
    await this.longestStalls(fromMs, 'slow exit');
    const stalls = await this.longestStalls(fromMs);
    for (const job of this.jobs) {
      const expected = await untunedOutput(this.cluster, { 'workload.maps': job.maps });
      expect.soft(await this.cluster.readOutput(job.run.output), job.mode).toBe(expected);
      expect.soft(await this.cluster.job(job.id)).toMatchObject({ failedMapAttempts: 0, failedReduceAttempts: 0 });
    }
    expect.soft(this.jobs[0]!.arrivals().filter(({ configurationId }) => configurationId !== '')).toEqual([]);
    await this.judge({ fault, stalls });
    await this.each(async (job) => {
      const stored = async () => {
        const { state, completedMaps, attempts } = await job.detail();
        return { state, completedMaps, reducers: attempts.filter(({ taskType }) => taskType === 'reduce').length };
      };
      await expect.poll(stored, PATIENTLY).toEqual({ state: 'SUCCEEDED', completedMaps: job.maps, reducers: 1 });
    });
  }

  /** Each job's longest since that moment. */
  longestStalls(sinceMs: number, kind?: Stall['kind']): Promise<Stall[]> {
    const nodeLogs = this.sandbox.nodes.map(({ number }) =>
      readFileSync(this.sandbox.logFile(`nodemanager-${number}`)),
    );
    return this.each(async (job) => {
      const logs = await Promise.all(job.applicationMasters().map((id) => this.cluster.containerLog(id)));
      const stalls = logs.flatMap((log) => stallsOf(log, nodeLogs.join('\n')));
      const recent = stalls.filter((stall) => stall.toMs > sinceMs && stall.kind === (kind ?? stall.kind));
      if (recent.length === 0) throw new Error(`The logs of the ${job.mode} job show nothing to measure`);
      return recent.reduce((longest, stall) => (lengthMs(stall) > lengthMs(longest) ? stall : longest));
    });
  }

  note(row: Row): void {
    this.rows.push(row);
  }

  /** Prints the table and ends every process. */
  async close({ keepFiles }: { keepFiles: boolean }): Promise<void> {
    const table = formatTable(this.rows, [
      { title: 'Fault', cell: ({ fault }) => fault },
      { title: 'Longest stall, s', cell: ({ stalls }) => stalls.map((stall) => seconds(lengthMs(stall))).join(' / ') },
      { title: 'Heard again, s', cell: ({ backMs }) => (backMs === undefined ? '' : seconds(backMs)) },
      { title: 'Resumed at map', cell: ({ resumedAt = [] }) => resumedAt.join(' / ') },
      { title: 'Kind of stall', cell: ({ stalls }) => stalls.map(({ kind }) => kind).join(' / ') },
    ]);
    process.stdout.write(`\nFigures are for ${MODES.join(' / ')}.\n${table}\n\n`);
    for (const job of this.jobs) job.run.kill('SIGTERM');
    await this.sandbox.down();
    for (const disk of this.disks) await disk.unmount();
    if (keepFiles) process.stderr.write(`The cluster's logs are kept in ${this.sandbox.directory}\n`);
    else await rm(this.sandbox.directory, { recursive: true });
  }

  private async judge(row: Row): Promise<void> {
    this.note(row);
    expect.soft(row.stalls.filter((stall) => lengthMs(stall) > allowedStallMs())).toEqual([]);
    await this.each((job) => expect.poll(() => this.unrecorded(job), PATIENTLY).toEqual([]));
    const store = new Sqlite(storePath(this.masterDirectory), { readonly: true });
    const checks = [store.pragma('integrity_check', { simple: true }), store.pragma('foreign_key_check')];
    store.close();
    expect(checks).toEqual(['ok', []]);
  }

  /** The maps that say they ran, and that the master's record lacks or, though they are gone, shows as running. */
  private async unrecorded(job: GatedJob): Promise<Arrival[]> {
    const states = new Map((await job.detail()).attempts.map(({ id, state }) => [id, state]));
    return job
      .arrivals()
      .filter((map) => !states.has(map.attemptId) || (states.get(map.attemptId) === 'running' && !isAlive(map)));
  }

  private async heardSince(sinceMs: number): Promise<boolean> {
    const health = (await (await fetch(`${this.sandbox.urls.master}/healthz`)).json()) as Record<string, unknown>;
    if (!health.ok || !health.broadcasting) return false;
    const well = (await this.nodes()).filter(
      ({ lastSeenMs, agentProblems, natsConnected }) =>
        lastSeenMs > sinceMs && natsConnected && agentProblems.length === 0,
    );
    const details = await this.each((job) => job.detail());
    return well.length === this.sandbox.nodes.length && details.every((job) => job.startMs + job.durationMs > sinceMs);
  }

  /** Lets maps through until one that started since then is ours. Gives its place among those. */
  private async resume(job: GatedJob, sinceMs: number): Promise<number> {
    let place = 0;
    for (let map = await job.held(); ; map = await job.advance()) {
      if (map.startMs < sinceMs) continue;
      place++;
      if (job.mode === 'observe' || map.configurationId !== '') {
        const { attemptId, configurationId } = map;
        await until(`samples of ${attemptId}`, async () =>
          (await job.detail()).attempts.some(
            (attempt) =>
              attempt.id === attemptId && attempt.configurationId === configurationId && attempt.peakRssMb > 0,
          ),
        );
        return place;
      }
      if (place === MOST_MAPS_TO_RESUME) throw new Error(`${place} maps of the ${job.mode} job ran untuned`);
    }
  }
}

/**
 * A file's tests go through one campaign, which `begin` is given to start its jobs. A failure may leave those in any
 * state, so the next try, or the next test, gets a new one.
 */
export function shareCampaign(options: Partial<SandboxOptions>, begin: (campaign: Campaign) => Promise<void>): void {
  let campaign: Campaign | undefined;
  beforeEach(async () => {
    if (campaign) return;
    campaign = await Campaign.open(options);
    await begin(campaign);
  });
  afterEach(async ({ task }) => {
    if (task.result?.state !== 'fail') return;
    const spoilt = campaign;
    campaign = undefined;
    await spoilt?.close({ keepFiles: true });
  });
  afterAll(() => campaign?.close({ keepFiles: false }));
}
