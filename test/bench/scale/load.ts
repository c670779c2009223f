import type { ClientRequest } from 'node:http';
import { createRandom } from '../../../shared/random.js';
import { sum } from '../../../shared/statistics.js';
import type { JobLedger } from './ledger.js';
import { LoadJob, STEPS_PER_SECOND, type Surroundings } from './load-job.js';
import { Notes } from './observations.js';
import type { Servers } from './servers.js';
import { CONTAINERS_PER_NODE, SimulatedNode } from './simulated-node.js';
import { lanesFor } from './workload.js';

export interface LoadOptions {
  nodes: number;
  earlierShare: number;
  /** Without failures, reconnections and a dashboard that reads. */
  plain?: boolean;
  slowDashboard?: boolean;
  floodingAgent?: boolean;
}

const CONNECTING_MS_PER_THOUSAND_NODES = 5000;
const STARTING_MS = 20_000;
/** For the last jobs to fill their shares. */
const FILLING_MS = 5000;
/** By then the master knows the job whose page is opened. */
const PAGE_AFTER_MS = 15_000;
const FAILING_SHARE = 0.01;
const SECONDS_PER_RECONNECTION = 600;
const FLOOD_SUMMARIES_PER_SECOND = 20_000;

const jobIdOf = (number: number) => `job_1700000000000_${String(number).padStart(4, '0')}`;

/** The simulated cluster. It runs from its construction until `stop`. */
export class Load {
  readonly notes = new Notes();
  readonly ledgers = new Map<string, JobLedger>();
  /** Agents connect, and then jobs start. */
  readonly warmUpMs: number;
  /** From the storm until all was normal again. */
  recoveryMs = Infinity;
  private readonly connectingMs: number;
  private readonly nodes: SimulatedNode[] = [];
  private readonly jobs: LoadJob[] = [];
  private readonly lanes;
  private readonly around: Surroundings;
  private readonly startMs = Date.now();
  private readonly flooder?: SimulatedNode;
  private readonly timer: NodeJS.Timeout;
  private dashboard?: { jobId: string; requests: ClientRequest[] };
  private stormMs?: number;
  private steps = 0;

  constructor(
    private readonly servers: Servers,
    private readonly options: LoadOptions,
  ) {
    this.connectingMs = Math.ceil(options.nodes / 1000) * CONNECTING_MS_PER_THOUSAND_NODES;
    this.warmUpMs = this.connectingMs + STARTING_MS + FILLING_MS;
    this.lanes = lanesFor(options.nodes, options.earlierShare);
    const failingShare = options.plain ? 0 : FAILING_SHARE;
    this.around = { nodes: this.nodes, freePlaces: [], random: createRandom(1), failingShare, notes: this.notes };
    if (options.floodingAgent) this.flooder = this.newNode(options.nodes);
    this.timer = setInterval(() => this.catchUp(), 1000 / STEPS_PER_SECOND);
  }

  /** Cuts every agent's connection to the master. */
  storm(): void {
    this.stormMs = Date.now();
    for (const node of this.nodes) node.uplink.drop();
  }

  stop(): void {
    clearInterval(this.timer);
    this.closeDashboard();
    for (const node of [...this.nodes, this.flooder]) node?.uplink.close();
  }

  private newNode(index: number): SimulatedNode {
    const { grpcPort, secureContext, nats } = this.servers;
    return new SimulatedNode({ index, grpcPort, secureContext, nats: nats[index % nats.length]!, notes: this.notes });
  }

  /** A late timer makes up its steps. Past a second they are skipped, and the run then fails as too light. */
  private catchUp(): void {
    const due = Math.floor(((Date.now() - this.startMs) * STEPS_PER_SECOND) / 1000);
    if (due - this.steps > STEPS_PER_SECOND) {
      this.notes.seen.skippedMs += ((due - 1 - this.steps) * 1000) / STEPS_PER_SECOND;
      this.steps = due - 1;
    }
    while (this.steps < due) this.step(Date.now(), this.steps++ % STEPS_PER_SECOND);
  }

  private step(nowMs: number, part: number): void {
    const { nodes, jobs, lanes, options, connectingMs } = this;
    const ageMs = nowMs - this.startMs;
    while (nodes.length < options.nodes * Math.min(1, ageMs / connectingMs)) {
      const node = this.newNode(nodes.length);
      nodes.push(node);
      for (let place = 0; place < CONTAINERS_PER_NODE; place++) this.around.freePlaces.push({ node, place });
    }
    while (jobs.length < lanes.length * Math.min(1, (ageMs - connectingMs) / STARTING_MS)) this.startJob(jobs.length);
    for (let index = part; index < nodes.length; index += STEPS_PER_SECOND) this.tick(nodes[index]!, nowMs);
    for (let lane = 0; lane < jobs.length; lane++) {
      if (jobs[lane]!.ended) {
        this.notes.seen.endedJobs++;
        this.startJob(lane);
      }
      jobs[lane]!.step(nowMs, (part + lane) % STEPS_PER_SECOND);
    }
    this.flooder?.flood(FLOOD_SUMMARIES_PER_SECOND / STEPS_PER_SECOND);
    if (this.stormMs !== undefined && this.isNormalSince(this.stormMs, nowMs)) {
      this.recoveryMs = nowMs - this.stormMs;
      this.stormMs = undefined;
    }
    if (part === 0) this.eachSecond(nowMs);
  }

  private tick(node: SimulatedNode, nowMs: number): void {
    node.tick(nowMs);
    if (this.options.plain || this.around.random() * SECONDS_PER_RECONNECTION >= 1) return;
    this.notes.seen.reconnections++;
    node.uplink.drop();
  }

  /** A policy from before the storm does not count. Streams that were cut again since are not waited for. */
  private isNormalSince(stormMs: number, nowMs: number): boolean {
    const isTuned = ({ lease, startMs }: LoadJob) =>
      lease.current(nowMs) ? lease.renewedMs > stormMs : lease.awaitsFirst && startMs > stormMs;
    return this.nodes.every(({ greetedMs }) => greetedMs > stormMs) && this.jobs.every(isTuned);
  }

  private eachSecond(nowMs: number): void {
    const { jobs, nodes, notes } = this;
    notes.seen.runningTasks.push(sum(jobs.map(({ running }) => running.length)));
    notes.seen.possibleTasks.push(sum(jobs.map(({ possibleTasks }) => possibleTasks)));
    notes.seen.watchedNodes.push(nodes.filter(({ news }) => news.watched).length);
    if (this.servers.nats.some((one) => one.isClosed())) notes.onProblem('a connection to NATS was closed');
    const [largest] = jobs;
    if (largest && largest.id !== this.dashboard?.jobId && nowMs - largest.startMs > PAGE_AFTER_MS) {
      this.openDashboard(largest.id);
    }
  }

  private startJob(lane: number): void {
    const { random } = this.around;
    const shape = this.lanes[lane]!(random, lane === this.jobs.length);
    const node = this.nodes[Math.floor(random() * this.nodes.length)]!;
    const job = new LoadJob(jobIdOf(this.ledgers.size + 1), shape, node, this.around);
    this.jobs[lane] = job;
    this.ledgers.set(job.id, job.ledger);
    this.servers.resourceManager.submit(job);
  }

  private openDashboard(jobId: string): void {
    this.closeDashboard();
    const pages = ['pages/cluster', 'pages/jobs', `pages/jobs/${jobId}`];
    const read = this.options.plain ? [] : pages;
    const unread = this.options.slowDashboard ? ['telemetry', ...pages] : [];
    const requests = [
      ...read.map((path) => this.follow(path, true)),
      ...unread.map((path) => this.follow(path, false)),
    ];
    this.dashboard = { jobId, requests };
  }

  private follow(path: string, reads: boolean): ClientRequest {
    const { notes } = this;
    const request = this.servers.get(`/api/v1/${path}`, 'text/event-stream');
    // The master is expected to cut off a client that never reads.
    const onCut = () => reads && this.dashboard?.requests.includes(request) && notes.onProblem(`${path} was cut off`);
    return request.on('error', onCut).on('response', (response) => {
      if (response.statusCode !== 200) notes.onProblem(`${path} was refused`);
      else if (reads) response.on('data', (chunk: Buffer) => (notes.seen.dashboardBytes += chunk.length));
      response.on('close', onCut);
    });
  }

  private closeDashboard(): void {
    for (const request of this.dashboard?.requests.splice(0) ?? []) request.destroy();
  }
}
