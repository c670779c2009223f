import { fork } from 'node:child_process';
import { statSync } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import { createRandom } from '../../../shared/random.js';
import { sum } from '../../../shared/statistics.js';
import { LoadJob, STEPS_PER_SECOND, type Surroundings } from './load-job.js';
import type { Servers } from './servers.js';
import { CONTAINERS_PER_NODE, SimulatedNode } from './simulated-node.js';
import { lanesFor } from './workload.js';

export interface LoadOptions {
  nodes: number;
  earlierShare: number;
  slowDashboard?: boolean;
  floodingAgent?: boolean;
}

/** What was seen since it was last taken. */
export class Observations {
  readonly planMs: number[] = [];
  readonly fileMs: number[] = [];
  /** One for each second. */
  readonly runningTasks: number[] = [];
  taskReports = 0;
  /** New configurations of test runs. Each wave of them comes from a fit. */
  trials = 0;
  endedJobs = 0;
}

/** Agents connect over the first, and jobs start over the second. */
const CONNECTING_MS = 5000;
const STARTING_MS = 20_000;
/** A file that is not there by then counts as having taken this long. */
const FILE_PATIENCE_MS = 3000;
const FLOOD_TICKS_PER_SECOND = 20_000;

const jobIdOf = (number: number) => `job_1700000000000_${String(number).padStart(4, '0')}`;

/** The simulated cluster. It runs from its construction until `stop`. */
export class Load {
  readonly problems = new Map<string, number>();
  private seen = new Observations();
  private readonly nodes: SimulatedNode[] = [];
  private readonly jobs: LoadJob[] = [];
  private readonly lanes;
  private readonly around: Surroundings;
  private readonly closers: (() => unknown)[] = [];
  private readonly startMs = Date.now();
  private readonly flooder?: SimulatedNode;
  private awaitedFiles: { job: LoadJob; id: string; askedMs: number }[] = [];
  private watching = false;
  private steps = 0;
  private startedJobs = 0;

  constructor(
    private readonly servers: Servers,
    private readonly options: LoadOptions,
  ) {
    this.lanes = lanesFor(options.nodes, options.earlierShare);
    this.around = {
      nodes: this.nodes,
      freePlaces: [],
      random: createRandom(1),
      onPlan: (tookMs) => this.seen.planMs.push(tookMs),
      onNewConfiguration: (job, id, askedMs) => {
        this.awaitedFiles.push({ job, id, askedMs });
        if (job.shape.mode === 'aggressive') this.seen.trials++;
      },
      onReport: () => this.seen.taskReports++,
    };
    const subscribers = fork(new URL('subscribers.ts', import.meta.url), [`${servers.natsPort}`, `${options.nodes}`]);
    subscribers.once('exit', () => this.onProblem("a node's connection to NATS was closed"));
    this.closers.push(() => subscribers.kill());
    if (options.floodingAgent) this.flooder = this.newNode(options.nodes);
    const timer = setInterval(() => this.catchUp(), 1000 / STEPS_PER_SECOND);
    this.closers.push(() => clearInterval(timer));
  }

  take(): Observations {
    const { seen } = this;
    this.seen = new Observations();
    return seen;
  }

  stop(): void {
    for (const close of this.closers) close();
  }

  private readonly onProblem = (problem: string) => {
    const kind = problem.replace(/\d+/g, 'N');
    this.problems.set(kind, (this.problems.get(kind) ?? 0) + 1);
  };

  private newNode(index: number): SimulatedNode {
    const node = new SimulatedNode({ ...this.servers, index, onProblem: this.onProblem });
    this.closers.push(() => node.close());
    return node;
  }

  /** A late timer makes up its steps. Past a second they are skipped, and the run then fails as too light. */
  private catchUp(): void {
    const due = Math.floor(((Date.now() - this.startMs) * STEPS_PER_SECOND) / 1000);
    if (due - this.steps > STEPS_PER_SECOND) {
      this.onProblem('the load fell a second behind');
      this.steps = due - 1;
    }
    while (this.steps < due) this.step(Date.now(), this.steps++ % STEPS_PER_SECOND);
  }

  private step(nowMs: number, part: number): void {
    const { nodes, jobs, lanes, options } = this;
    const ageMs = nowMs - this.startMs;
    while (nodes.length < options.nodes * Math.min(1, ageMs / CONNECTING_MS)) {
      const node = this.newNode(nodes.length);
      nodes.push(node);
      for (let place = 0; place < CONTAINERS_PER_NODE; place++) this.around.freePlaces.push({ node, place });
    }
    while (jobs.length < lanes.length * Math.min(1, (ageMs - CONNECTING_MS) / STARTING_MS)) this.startJob(jobs.length);
    for (let index = part; index < nodes.length; index += STEPS_PER_SECOND) nodes[index]!.tick(nowMs);
    for (const [lane, job] of jobs.entries()) {
      if (job.ended) {
        this.seen.endedJobs++;
        this.startJob(lane);
        continue;
      }
      job.step(nowMs, (part + lane) % STEPS_PER_SECOND);
    }
    this.flooder?.flood(FLOOD_TICKS_PER_SECOND / STEPS_PER_SECOND);
    if (part !== 0) return;
    this.seen.runningTasks.push(sum(jobs.map(({ running }) => running.length)));
    this.lookForFiles(nowMs);
    if (options.slowDashboard && !this.watching && ageMs > STARTING_MS) this.openDashboards();
  }

  private startJob(lane: number): void {
    const { random } = this.around;
    const shape = this.lanes[lane]!(random, lane === this.jobs.length);
    const node = this.nodes[Math.floor(random() * this.nodes.length)]!;
    this.jobs[lane] = new LoadJob(jobIdOf(++this.startedJobs), shape, node, this.around);
  }

  /** From the heartbeat that led to a configuration, which precedes its broadcast, to the real agent's file. */
  private lookForFiles(nowMs: number): void {
    this.awaitedFiles = this.awaitedFiles.filter(({ job, id, askedMs }) => {
      const path = join(this.servers.agentDirectory, 'jobs', job.id, `${id}.properties`);
      const file = statSync(path, { throwIfNoEntry: false });
      if (!file && nowMs - askedMs < FILE_PATIENCE_MS) return !job.ended;
      if (!file) this.onProblem('a file did not reach the agent');
      this.seen.fileMs.push(file ? Math.max(0, file.ctimeMs - askedMs) : FILE_PATIENCE_MS);
      return false;
    });
  }

  /** The heaviest streams, to readers that never read. */
  private openDashboards(): void {
    this.watching = true;
    for (const path of ['telemetry', 'pages/cluster', 'pages/jobs', `pages/jobs/${jobIdOf(1)}`]) {
      const url = `http://127.0.0.1:${this.servers.httpPort}/api/v1/${path}`;
      const request = get(url, { headers: { accept: 'text/event-stream' } }, ({ statusCode }) => {
        if (statusCode !== 200) this.onProblem(`${path} was refused`);
      });
      // The master is expected to cut them off.
      request.on('error', () => undefined);
      this.closers.push(() => request.destroy());
    }
  }
}
