import { type Broadcast, ListTaskFilesResponse, type TaskFile } from '../../shared/generated/mronline/v1/task_files.js';

/** The server adds the key, once, after the jobs' parts. */
const NO_KEY = Buffer.alloc(0);

interface JobFiles {
  files: Map<string, TaskFile>;
  /** Its part of the list, until a file changes. */
  encoded?: Uint8Array;
}

/** The files that every node should have, and their broadcast. */
export class TaskFiles {
  private readonly filesByJob = new Map<string, JobFiles>();
  private revision = 0;

  constructor(
    private readonly publish: (broadcast: Broadcast) => void,
    private readonly now: () => number,
  ) {}

  startJob(jobId: string): void {
    if (!this.filesByJob.has(jobId)) this.filesByJob.set(jobId, { files: new Map() });
  }

  /** Adds to what the file already holds. With `node`, only that agent writes it. */
  write(jobId: string, name: string, properties: Record<string, string>, node = ''): void {
    const job = this.filesByJob.get(jobId);
    if (!job) return;
    // From the clock, so that a restarted master's revisions beat those that agents already hold.
    this.revision = Math.max(this.revision + 1, this.now());
    const file = {
      jobId,
      name,
      node,
      revision: this.revision,
      properties: { ...job.files.get(name)?.properties, ...properties },
    };
    job.files.set(name, file);
    job.encoded = undefined;
    this.publish({ event: { $case: 'file', value: file } });
  }

  /** An agent that catches up later will not need it. */
  retire(jobId: string, name: string): void {
    const job = this.filesByJob.get(jobId);
    if (job?.files.delete(name)) job.encoded = undefined;
  }

  endJob(jobId: string): void {
    this.filesByJob.delete(jobId);
    this.publish({ event: { $case: 'endedJobId', value: jobId } });
  }

  /** Every agent asks twice a minute, so each job's part is kept. Protobuf joins parts that follow on. */
  encodedList(): Buffer {
    const parts = Array.from(this.filesByJob, ([jobId, job]) => {
      job.encoded ??= ListTaskFilesResponse.encode({
        files: [...job.files.values()],
        runningJobIds: [jobId],
        broadcastKey: NO_KEY,
      }).finish();
      return job.encoded;
    });
    return Buffer.concat(parts);
  }
}
