import { resolve } from 'node:path';
import { jobOfAttempt, jobOfContainer } from '../../shared/hadoop-ids.js';

export interface ContainerIdentity {
  containerId: string;
  /** Empty unless it runs a MapReduce task. */
  attemptId: string;
}

// A container is told its log folder, or has its output sent there. A `tail` of its log only mentions the folder.
const LOG_FOLDER = /(?:container\.log\.dir=|[12]>>? ?)["']?(\/\S{0,1024}?)\/application_\d+_\d+\/(container_\w+)/;

/** `logDirectory`, an absolute path, leaves out the containers of other NodeManagers. */
export function identifyContainer(commandLine: string, logDirectory?: string): ContainerIdentity | undefined {
  const [, folder = '', containerId = ''] = LOG_FOLDER.exec(commandLine) ?? [];
  const jobId = jobOfContainer(containerId);
  if (jobId === undefined) return undefined;
  if (logDirectory !== undefined && !`${resolve(folder)}/`.startsWith(`${logDirectory}/`)) return undefined;
  const attemptId = commandLine.split(' ').findLast((word) => jobOfAttempt(word) === jobId);
  // A substring would keep the whole command line in memory.
  return structuredClone({ containerId, attemptId: attemptId ?? '' });
}
