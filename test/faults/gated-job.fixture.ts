import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { applicationOf } from '../../deploy/sandbox/records.js';
import type { Mode } from '../../shared/job-options.js';
import type { Cluster } from '../cluster/cluster.fixture.js';
import { detailOf, ONE_MAP_AT_ONCE, startWorkload } from '../cluster/workload.fixture.js';
import { TRACING_LOG4J, tracedWith } from './stalls.fixture.js';
import { until } from './until.fixture.js';

/** What a map says of itself when it reaches the gate. */
export interface Arrival {
  attemptId: string;
  index: number;
  containerId: string;
  host: string;
  pid: number;
  /** Empty for the job's own settings. */
  configurationId: string;
  startMs: number;
}

export const isAlive = ({ pid }: Arrival) => existsSync(`/proc/${pid}`);

/** A job that runs one map at a time, each until the test lets it end. A fault then never comes too early or late. */
export class GatedJob {
  id = '';
  readonly run;
  private readonly gate;
  private readonly released = new Set<number>();

  constructor(
    private readonly cluster: Cluster,
    readonly mode: Mode,
    readonly maps: number,
    properties: Record<string, string | number>,
  ) {
    this.gate = join(cluster.sandbox.directory, `gate-${mode}`);
    const log4j = join(this.gate, 'log4j.properties');
    mkdirSync(this.gate);
    writeFileSync(join(this.gate, 'arrivals'), '');
    writeFileSync(log4j, TRACING_LOG4J);
    const all = {
      ...ONE_MAP_AT_ONCE,
      ...tracedWith(log4j),
      'mapreduce.job.am.strict-locality': cluster.sandbox.nodes[0]!.host,
      'mapreduce.job.reduce.slowstart.completedmaps': 1,
      'mapreduce.client.progressmonitor.pollinterval': 1000,
      'mronline.mode': mode,
      // The gate decides how long a task takes, so under a goal of time the job's own settings could win by chance.
      'mronline.goal': 'memory',
      'mronline.knowledge': true,
      // Its maps write to the gate's file, which would keep them from being tuned in full.
      'mronline.repeatable': true,
      'workload.name': mode,
      'workload.maps': maps,
      'workload.gate': this.gate,
      ...properties,
    };
    this.run = startWorkload(cluster, all, { job: 'GatedWorkload' });
  }

  arrivals(): Arrival[] {
    const lines = readFileSync(join(this.gate, 'arrivals'), 'utf8').split('\n').slice(0, -1);
    return lines.map((line) => JSON.parse(line) as Arrival);
  }

  /** Waits for a living map at the gate. */
  held(): Promise<Arrival> {
    if (this.released.size === this.maps) throw new Error(`The ${this.mode} job has run out of maps`);
    const waits = (map: Arrival) => !this.released.has(map.index) && isAlive(map);
    return until(`a map of the ${this.mode} job`, () => this.arrivals().findLast(waits));
  }

  async endHeld(): Promise<void> {
    const map = await this.held();
    this.release(map.index);
    await until(`${map.attemptId} to end`, () => !isAlive(map));
  }

  /** Lets the held map end, and waits for the next. */
  async advance(): Promise<Arrival> {
    await this.endHeld();
    return this.held();
  }

  finish() {
    for (let index = 0; index < this.maps; index++) this.release(index);
    return this.run.finished;
  }

  detail() {
    return detailOf(this.cluster, this.id);
  }

  /** The container of each ApplicationMaster so far. Its number does not tell: a restarted ResourceManager counts anew. */
  applicationMasters(): string[] {
    const folder = join(this.cluster.sandbox.nodes[0]!.containerLogDirectory, applicationOf(this.id));
    const scriptOf = (containerId: string) => join(folder, containerId, 'launch_container.sh');
    return readdirSync(folder)
      .filter((id) => existsSync(scriptOf(id)) && readFileSync(scriptOf(id), 'utf8').includes('app.MRAppMaster'))
      .sort();
  }

  private release(index: number): void {
    this.released.add(index);
    writeFileSync(join(this.gate, `${index}`), '');
  }
}
