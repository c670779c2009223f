import type { Delivery, TaskFile } from '../../shared/generated/mronline/v1/delivery.js';

/** Sends it to that node's agent, if one is connected. */
export type Deliver = (node: string, delivery: Delivery) => void;

/** Where the script that holds an attempt reads its limit. */
export const limitFileOf = (attemptId: string) => `${attemptId}.limit`;

interface JobFiles {
  byName: Map<string, { node: string; file: TaskFile }>;
  /** Those that have been sent any of its files. */
  nodes: Set<string>;
}

/** The files of running attempts. Each goes to its attempt's node alone. */
export class TaskFiles {
  private readonly byJob = new Map<string, JobFiles>();
  private readonly byNode = new Map<string, Map<string, TaskFile>>();
  private revision = 0;

  constructor(
    private readonly deliver: Deliver,
    private readonly now: () => number,
  ) {}

  /** Adds to what the file already holds. */
  write(node: string, jobId: string, name: string, properties: Record<string, string>): void {
    const job: JobFiles = this.byJob.get(jobId) ?? { byName: new Map(), nodes: new Set() };
    this.byJob.set(jobId, job);
    // From the clock, so that a held task sees a restarted master's file as news.
    this.revision = Math.max(this.revision + 1, this.now());
    const earlier = this.remove(job, name);
    const file = { jobId, name, revision: this.revision, properties: { ...earlier?.properties, ...properties } };
    job.byName.set(name, { node, file });
    job.nodes.add(node);
    this.byNode.set(node, (this.byNode.get(node) ?? new Map<string, TaskFile>()).set(name, file));
    this.deliver(node, { content: { $case: 'file', value: file } });
  }

  /** For an agent that may have missed some. */
  filesOn(node: string): TaskFile[] {
    return [...(this.byNode.get(node)?.values() ?? [])];
  }

  endAttempt(jobId: string, attemptId: string): void {
    const job = this.byJob.get(jobId);
    if (job) for (const name of [attemptId, limitFileOf(attemptId)]) this.remove(job, name);
  }

  endJob(jobId: string): void {
    const job = this.byJob.get(jobId);
    if (!job) return;
    for (const name of job.byName.keys()) this.remove(job, name);
    for (const node of job.nodes) this.deliver(node, { content: { $case: 'endedJobId', value: jobId } });
    this.byJob.delete(jobId);
  }

  private remove({ byName }: JobFiles, name: string): TaskFile | undefined {
    const known = byName.get(name);
    if (!known) return undefined;
    byName.delete(name);
    this.byNode.get(known.node)?.delete(name);
    return known.file;
  }
}
