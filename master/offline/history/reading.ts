import type { ClientOptions } from '../../../shared/client/hadoop-web-client.js';
import type { FinishedJob } from './finished-job.js';

export type HistoryItem =
  | { kind: 'job'; job: FinishedJob }
  /** A job that `isKnown` answered for. */
  | { kind: 'known'; id: string }
  /** One file, folder or job that could not be read. The message does not repeat the source. */
  | { kind: 'problem'; source: string; message: string };

export interface HistoryOptions extends ClientOptions {
  /** Jobs to pass over. A server is not asked about them, and of their files only the start is read. */
  isKnown?: (jobId: string) => boolean;
  /**
   * Only jobs that finished at or after this time. A server lists a job up to minutes after its end, so whoever
   * follows one should ask from well before the last finish seen and leave the overlap to `isKnown`.
   */
  finishedSinceMs?: number;
  /** Jobs in one page of a server's list. */
  pageSize?: number;
}
