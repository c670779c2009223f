import { TASK_TYPES } from '../../shared/mapreduce/ids.js';
import { clamp, sum } from '../../shared/statistics.js';
import { gbSeconds } from '../../shared/units.js';
import { meanMbOf, ownContainerMb } from '../domain/attempt-groups.js';
import { hadTuning } from '../domain/describe-mode.js';
import { USUAL_IDLE_MS } from '../domain/held-times.js';
import type { ImportedJob } from '../domain/imported-job.js';
import { noClaimedSaving } from '../domain/job-saving.js';
import { type AttemptView, END_STATES, type JobSettings, type JobSummary } from '../domain/views.js';
import { heardUntil, lastHeardOf } from './unseen-end.js';

// Hadoop's history completes the record of a job whose end the master did not see.

export interface StoredRecord {
  summary: JobSummary;
  settings: JobSettings;
  attempts: AttemptView[];
}

/** An attempt without a heap came from a history that did not give it, and a fuller one may replace it. */
const isSized = ({ heapMb }: AttemptView) => heapMb > 0;

/** One that was seen to start keeps its settings and size. The live heap that it had by then says nothing of its end. */
export function withEnd(heard: AttemptView, told: AttemptView): AttemptView {
  const { node, configurationId, containerMb, meanContainerMb, heapMb, ranWith } = heard;
  return {
    ...told,
    node,
    configurationId,
    containerMb,
    meanContainerMb,
    heapMb,
    ranWith,
    peakRssMb: Math.max(heard.peakRssMb, told.peakRssMb),
    cpuMs: Math.max(heard.cpuMs, told.cpuMs),
    completedByHistory: true,
    settingsUnknown: undefined,
  };
}

/** History gives all attempts of a type their mean size. Those that nobody heard of get what the others leave of it. */
function unheardSizeMb(toldMb: number, ownMb: number, heard: AttemptView[], unheard: AttemptView[]): number {
  const unheardMs = sum(unheard.map(({ durationMs }) => durationMs));
  if (unheardMs === 0) return toldMb;
  const leftMbMs = sum(heard.map((attempt) => (toldMb - meanMbOf(attempt)) * attempt.durationMs));
  const leastMb = heard.reduce((smallestMb, attempt) => Math.min(smallestMb, meanMbOf(attempt)), toldMb);
  return Math.round(clamp(toldMb + leftMbMs / unheardMs, leastMb, Math.max(ownMb, toldMb)));
}

/** By id, those whose end nobody heard, as they stay unless history tells it. */
export function openAttempts(summary: JobSummary, attempts: readonly AttemptView[]): Map<string, AttemptView> {
  const open = attempts.filter(({ state }) => state === 'running' || state === 'unknown');
  return new Map(open.map((one) => [one.id, { ...heardUntil(one, lastHeardOf(summary)), state: 'unknown' }]));
}

/** By id, the attempts that history adds to the record or changes in it. */
function missedAttempts({ summary, settings, attempts }: StoredRecord, history: ImportedJob): Map<string, AttemptView> {
  const stored = new Map(attempts.filter(isSized).map((attempt) => [attempt.id, attempt]));
  const missed = openAttempts(summary, [...stored.values()]);
  const settingsUnknown = hadTuning(summary) || undefined;
  for (const type of TASK_TYPES) {
    const told = history.attempts.filter(({ taskType }) => taskType === type);
    for (const attempt of told) {
      const open = missed.get(attempt.id);
      if (open) missed.set(attempt.id, withEnd(open, attempt));
    }
    const heard = told.flatMap(({ id }) => missed.get(id) ?? stored.get(id) ?? []);
    const unheard = told.filter(({ id }) => !stored.has(id));
    const ownMb = ownContainerMb(settings, type);
    const toldMb = history.summary.unknownSizes?.includes(type) ? ownMb : (told[0]?.containerMb ?? 0);
    const containerMb = unheardSizeMb(toldMb, ownMb, heard, unheard);
    for (const attempt of unheard)
      missed.set(attempt.id, { ...attempt, containerMb, completedByHistory: true, settingsUnknown });
  }
  return missed;
}

/** A history server may withhold a job's attempts, and a damaged file may lack some. */
export function hasAllAttempts({ summary, attempts }: ImportedJob): boolean {
  const { state, maps, reduces, completedMaps, completedReduces } = summary;
  return attempts.length > 0 && (state !== 'SUCCEEDED' || completedMaps + completedReduces >= maps + reduces);
}

function totalsOf({ summary, settings }: StoredRecord, attempts: AttemptView[], applicationMasterMs: number) {
  const heardMs = lastHeardOf(summary);
  const total = (figure: (attempt: AttemptView) => number) => sum(attempts.map(figure));
  const ownMb = { map: ownContainerMb(settings, 'map'), reduce: ownContainerMb(settings, 'reduce') };
  // An earlier import has counted what belongs to no attempt.
  const wasCompleted = summary.lastHeardMs === undefined && END_STATES.includes(summary.state);
  const idleMs = (one: AttemptView) => (one.completedByHistory && !wasCompleted ? USUAL_IDLE_MS : 0);
  const idleGbSeconds = (summary.idleGbSeconds ?? 0) + total((one) => gbSeconds(meanMbOf(one), idleMs(one)));
  const taskGbSeconds = idleGbSeconds + total((one) => gbSeconds(meanMbOf(one), one.durationMs));
  // An ApplicationMaster that hears no master asks for the job's own size back, so it saves only while it is heard.
  const masterSaved = summary.applicationMasterSavedGbSeconds ?? 0;
  const masterGrowth = wasCompleted ? 1 : applicationMasterMs / Math.max(1, heardMs - summary.startMs);
  const unheardMs = (one: AttemptView) => clamp(one.startMs + one.durationMs - heardMs, 0, one.durationMs);
  return {
    taskGbSeconds,
    idleGbSeconds,
    gbSeconds: taskGbSeconds + (summary.gbSeconds - summary.taskGbSeconds + masterSaved) * masterGrowth - masterSaved,
    // An attempt's peak stands for the time in which nobody took its samples.
    residentGbSeconds: summary.residentGbSeconds + total((one) => gbSeconds(one.peakRssMb, unheardMs(one))),
    ownSizeGbSeconds:
      idleGbSeconds + total((one) => (one.state === 'forgiven' ? 0 : gbSeconds(ownMb[one.taskType], one.durationMs))),
    spilledRecords: total((one) => (one.state === 'succeeded' ? one.spilledRecords : 0)),
  };
}

/** With the end that history tells. It keeps its `lastHeardMs`, as its costs still stop there. */
export function endedSummary(ours: JobSummary, told: JobSummary): JobSummary {
  return {
    ...ours,
    state: told.state,
    // History counts from the ApplicationMaster's launch, and our record from before that.
    durationMs: told.durationMs + Math.max(0, told.startMs - ours.startMs),
    completedMaps: Math.max(told.completedMaps, ours.completedMaps),
    completedReduces: Math.max(told.completedReduces, ours.completedReduces),
    harm: told.harm ?? ours.harm,
    killedBy: ours.killedBy ?? told.killedBy,
    lastHeardMs: lastHeardOf(ours),
  };
}

/** The new summary, and the attempts to write. The summary keeps its `lastHeardMs` while attempts are still missing. */
export function completedRecord(record: StoredRecord, history: ImportedJob): StoredRecord {
  const missed = missedAttempts(record, history);
  const all = [...record.attempts.filter(({ id }) => !missed.has(id)), ...missed.values()];
  const ended = endedSummary(record.summary, history.summary);
  const applicationMasterMs = Math.max(ended.durationMs, history.applicationMasterMs ?? 0);
  const summary: JobSummary = {
    ...ended,
    ...(hasAllAttempts(history) && { ...totalsOf(record, all, applicationMasterMs), lastHeardMs: undefined }),
  };
  if (summary.harm !== undefined) Object.assign(summary, noClaimedSaving(summary));
  return { summary, settings: record.settings, attempts: [...missed.values()] };
}
