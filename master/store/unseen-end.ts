import { describeApplicationMasterHarm, describeHarm } from '../../shared/harm.js';
import type { Fate } from '../domain/fate.js';
import { noClaimedSaving } from '../domain/job-saving.js';
import type { AttemptView, JobSummary } from '../domain/views.js';
import type { JobStore } from './job-store.js';
import type { KnowledgeStore } from './knowledge-store.js';
import type { MemoryKills } from './memory-kills.js';

export const lastHeardOf = ({ lastHeardMs, startMs, durationMs }: JobSummary): number =>
  lastHeardMs ?? startMs + durationMs;

/** A running attempt is stored at its start and at each new size, and has held that size since. */
export function heardUntil(attempt: AttemptView, heardMs: number): AttemptView {
  const { state, startMs, containerMb, meanContainerMb = containerMb } = attempt;
  const durationMs = heardMs - startMs;
  if (state !== 'running' || durationMs <= attempt.durationMs) return attempt;
  const meanMb = Math.round(containerMb + ((meanContainerMb - containerMb) * attempt.durationMs) / durationMs);
  return { ...attempt, durationMs, meanContainerMb: meanMb === containerMb ? undefined : meanMb };
}

/** The attempts that a job's record still has as running, as they stay once nobody will speak of them again. */
export function abandonedAttempts(store: JobStore, summary: JobSummary): AttemptView[] {
  return store
    .attemptsIn(summary.id, 'running')
    .map((attempt) => ({ ...heardUntil(attempt, lastHeardOf(summary)), state: 'unknown' }));
}

/**
 * Gives the record of a silent job the state that YARN reports. Its counts and costs stay as last heard: YARN's own
 * total takes each container at its last size for its whole life.
 */
export function recordUnseenState(
  { store, knowledge, memoryKills }: { store: JobStore; knowledge: KnowledgeStore; memoryKills: MemoryKills },
  jobId: string,
  { state, endMs, killedBy, applicationMasterKill }: Fate,
): void {
  const [heard, settings] = [store.summary(jobId), store.settings(jobId)];
  if (!heard || !settings || (heard.state === state && endMs === undefined)) return;
  let harm = state === 'FAILED' ? describeHarm(store.attemptsIn(jobId, 'failed', 'forgiven')) : undefined;
  const { applicationMasterMb: lastMb = Infinity, applicationMasterOwnMb: ownMb = 0 } = heard;
  if (applicationMasterKill && lastMb < ownMb) {
    harm = describeApplicationMasterHarm(lastMb, ownMb);
    knowledge.markHarmed(jobId, true);
    // The site files may have denied that YARN checks, and other jobs must not be shrunk on their word.
    memoryKills.add(applicationMasterKill.kind, lastHeardOf(heard));
  }
  const summary: JobSummary = {
    ...heard,
    state,
    killedBy,
    lastHeardMs: lastHeardOf(heard),
    ...(endMs !== undefined && { durationMs: Math.max(0, endMs - heard.startMs) }),
    ...(harm !== undefined && { harm, ...noClaimedSaving(heard), notResized: undefined }),
  };
  if (state === 'SUCCEEDED' || state === 'KILLED') knowledge.markHarmed(jobId, false);
  store.save({ summary, settings, attempts: abandonedAttempts(store, heard), configurations: [], decisions: [] });
}
