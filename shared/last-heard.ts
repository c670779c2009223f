import { formatDuration } from './units.js';

/** For a job whose ApplicationMaster did not report its end. */
export function describeLastHeard(startMs: number, lastHeardMs: number): string {
  return `Its ApplicationMaster was last heard ${formatDuration(lastHeardMs - startMs)} into the job. The counts and costs stop there.`;
}
