import type { Field, TaskSettings } from '../../shared/catalogue.js';
import type { Attempt, Proposal } from '../domain/attempt.js';
import type { JobProfile } from '../domain/job.js';
import type { Preferences } from '../domain/lessons.js';
import type { Batch } from '../domain/plan.js';
import type { Decision, Situation } from '../domain/situation.js';
import type { Sizing } from './sizing.js';

/** What an engine tells the tuner about one stage: how its buffers work, and when its tasks should start. */
export interface StageRules {
  /** What an ordinary task will read; undefined until that is known. */
  inputBytes(situation: Situation): number | undefined;
  /** Buffers for that input, with a JVM and a container that hold them. */
  settings(sizing: Sizing): TaskSettings;
  /** Why the buffers differ from the job's own. */
  bufferReasons(sizing: Sizing, settings: TaskSettings): Decision[];
  /** A batch for each task that has not started and has far more input than its siblings, largest first. */
  skewedBatches?(sizing: Sizing): Batch<Proposal>[];
  /** Why fresh tasks should not start yet. */
  waitsBecause?(situation: Situation): Decision | undefined;
  /** In the light of a running attempt's latest report. */
  liveChange(attempt: Attempt, job: JobProfile): LiveChange | undefined;
  /** With its buffers, in the order they are tried. */
  experiments: readonly Experiment[];
  /** Each takes back one computed value, and is tried before all of them are given up. */
  retreats?: readonly Experiment[];
  space: BufferSpace;
}

/** What is known of one stage now, and the settings that follow from it. */
export interface Sizer extends Omit<Sizing, 'preferences'> {
  rules: StageRules;
  sizing(preferences: Preferences): Sizing;
  /** Undefined where nothing safe can be computed. */
  settings(preferences: Preferences): TaskSettings | undefined;
}

export interface LiveChange {
  rule: string;
  message: string;
  values: Partial<TaskSettings>;
}

/** The settings in use, and how tasks have fared with them. */
export interface Incumbent {
  sizing: Sizing;
  settings: TaskSettings;
  successes: readonly Attempt[];
  /** With the job's own settings. */
  ownSuccesses: readonly Attempt[];
  /** Its cost over that of the job's own settings; NaN where either is unknown. */
  costAgainstOwn: number;
  settingsUnder: Sizer['settings'];
}

export interface Challenge {
  preferences: Preferences;
  /** Completes "Trial memory-1 is to give 2 tasks ...". */
  what: string;
}

/** A change whose worth cannot be computed. It is made again after each win, and dropped at its first loss. */
export interface Experiment {
  rule: string;
  challenge(incumbent: Incumbent): Challenge | undefined;
}

export interface Axis {
  /** Today's ends, both included. Ends that meet leave the field out of the search. */
  span: (sizer: Sizer) => readonly [number, number];
  /** `log` gives each doubling an equal stretch; `steps` gives each whole number one. */
  scale: 'log' | 'linear' | 'steps';
}

export const between = (lowest: number, highest: number, scale: Axis['scale']): Axis => ({
  span: () => [lowest, highest],
  scale,
});

/** The buffers' part of a test run's search. */
export interface BufferSpace {
  axes: Partial<Record<Field, Axis>>;
  /** The buffer's size. */
  sizeField: Field;
  /** These matter only while the buffer is too small for a task's data. */
  spillFields: readonly Field[];
  maySpill(sizer: Sizer): boolean;
  /** Where `values` give a buffer that holds all of a task's data: `rest`, so that such a buffer is computed. */
  holdingAll(sizer: Sizer, values: Partial<TaskSettings>, rest: Preferences): Preferences | undefined;
}
