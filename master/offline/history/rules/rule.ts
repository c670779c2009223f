import type { TaskSettings } from '../../../../shared/catalogue.js';
import { DEFAULT_HEAP_RATIO, grantedMb, type SchedulerLimits } from '../../../../shared/constraints.js';
import { maximum } from '../../../../shared/statistics.js';
import { gbSeconds } from '../../../../shared/units.js';
import type { Saving } from '../../../domain/finding.js';
import type { Severity } from '../../../domain/severity.js';
import type { FinishedAttempt } from '../finished-job.js';
import type { RunProfile, RunStage } from '../run-profile.js';

export interface Remedy {
  advice: string;
  /** To the catalogue's settings. They become properties once every rule has spoken. */
  changes?: Partial<TaskSettings>;
  /** How many times its present input each task would get. */
  inputScale?: number;
  /** JVM options to add. */
  flags?: string[];
  settings?: Record<string, string>;
  clusterSettings?: Record<string, string>;
}

export interface Draft extends Remedy {
  rule: string;
  /** Given for a failure or a risk. Without it, the saving decides whether the finding is shown and how loudly. */
  severity?: Severity;
  message: string;
  evidence: string[];
  saving: Saving;
  appliesAlone?: boolean;
  /** It is told before all others. */
  leads?: boolean;
}

export interface RuleContext {
  profile: RunProfile;
  stage: RunStage;
  /** The stage's settings with the advice of earlier rules laid over them. Absent when `stage.settings` is. */
  planned: TaskSettings | undefined;
  /** How many times its present input each task gets under that advice. */
  inputScale: number;
  /** A limit that the site puts on a task's running time. */
  taskLimitMs: number | undefined;
}

/** Asked once for the maps and once for the reducers. */
export type DiagnosisRule = (context: RuleContext) => Iterable<Draft>;

/** What a task's JVM needs beside a full heap, with some to spare. */
export const LEAST_ROOM_MB = 160;

/** Hadoop's own proportion, with enough beside it for the JVM in a small container. */
export function heapFor(containerMb: number): number {
  return Math.floor(Math.min(containerMb * DEFAULT_HEAP_RATIO, Math.max(containerMb - LEAST_ROOM_MB, containerMb / 2)));
}

/** A larger heap and a container to hold it, as far as the scheduler allows. Empty if it allows no more. */
export function growHeap(settings: TaskSettings, wantedMb: number, limits: SchedulerLimits): Partial<TaskSettings> {
  const askedMb = Math.ceil(Math.max(wantedMb / DEFAULT_HEAP_RATIO, wantedMb + LEAST_ROOM_MB, settings.containerMb));
  const containerMb = grantedMb(askedMb, limits);
  const heapMb = Math.min(Math.ceil(wantedMb), heapFor(containerMb));
  return heapMb > settings.heapMb ? { heapMb, containerMb } : {};
}

export const FAILURE_AVOIDED: Saving = { gbSeconds: 0, elapsedMs: 0, basis: 'a failure avoided' };

/** For time taken off tasks all through a stage, in containers of `containerMb` from then on. */
export function savingOf(stage: RunStage, savedMs: number, basis: string, containerMb = stage.containerMb): Saving {
  return {
    gbSeconds: gbSeconds(stage.containerMb, stage.busyMs) - gbSeconds(containerMb, stage.busyMs - savedMs),
    elapsedMs: savedMs / stage.parallelism,
    basis,
  };
}

/** How much sooner the stage would have ended, had each attempt taken `savedMsOf` less. */
export function tailMsOf({ done }: RunStage, savedMsOf: (attempt: FinishedAttempt) => number): number {
  const ends = done.map(({ finishMs }) => finishMs);
  return maximum(ends) - maximum(done.map((attempt) => attempt.finishMs - Math.max(0, savedMsOf(attempt))));
}
