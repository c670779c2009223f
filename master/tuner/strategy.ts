import type { TaskSettings } from '../../shared/catalogue.js';
import type { TaskType } from '../../shared/hadoop-ids.js';
import type { Random } from '../../shared/random.js';
import type { Choice, Decision, Explain, Proposal, Situation } from '../domain/situation.js';
import type { Needs } from './needs.js';
import type { SearchState } from './search/search.js';

/** What measurement has preferred, apart from sizes, which are computed again for each run's input. */
export interface Preferences {
  /** Values that take the place of computed ones. Heap and container size are never among them. */
  values: Partial<TaskSettings>;
  /** Initial heap and container room for the program, as a multiple of the most it was seen to hold. */
  heapMargin: number;
  /** Size the sort buffer for one spill even with a combiner. */
  oneSpill?: boolean;
  /** The job's own settings won. */
  untuned?: boolean;
}

/** What a run leaves to the next run of the same job, for one task type. Plain JSON. */
export interface Lesson {
  needs: Needs;
  preferences: Preferences;
  /** Experiments already lost, by rule. */
  exhausted: string[];
  /** An unfinished test run's state, which only the aggressive strategy reads. */
  search?: unknown;
}

/** Fresh tasks to start. An absent choice means the job's own settings. */
export interface Batch<Settings = Choice> {
  choice?: Settings;
  count: number;
  /** Particular tasks, in place of whichever Hadoop picks. `count` is then 0. */
  taskIds?: string[];
  /** Told to the user only if the choice is launched as it stands. */
  reasons?: Decision[];
}

export interface TrialView {
  /** Also the label of its configuration. */
  label: string;
  /** Lower is better. Absent until it is measured; for a killed trial, what it had cost so far. */
  cost?: number;
  state: 'pending' | 'measured' | 'failed' | 'killed' | 'withdrawn';
}

/** A test run's search for one task type. */
export interface SearchView {
  name: string;
  /** This run's, in the order they were asked. */
  trials: TrialView[];
  /** False where the next test run would go on searching. */
  done: boolean;
  /** The share of a task's cost that the best settings save over the job's own, with a 90% interval. */
  gain?: { estimate: number; low: number; high: number };
}

export interface Strategy {
  /** Called at every heartbeat. `room` is how many fresh tasks may start now; fewer holds the rest back. */
  propose(situation: Situation, room: number): Batch<Proposal>[];
  /** The settings it now thinks best; absent while it knows none better than the job's own. */
  best(situation: Situation): TaskSettings | undefined;
  lesson(situation: Situation): Lesson | undefined;
  /** Only a strategy that searches has any. */
  progress?(situation: Situation): SearchView;
}

/** All that choosing a wave's points needs, in a form that can be copied to another thread. */
export interface FitRequest {
  type: TaskType;
  situation: Situation;
  /** Holds the search as it stands. */
  prior: Lesson;
  count: number;
  seed: number;
}

/** Filled in between heartbeats. One that is done without a state has failed. */
export interface Fit {
  done: boolean;
  state?: SearchState;
}

export interface StrategyOptions {
  type: TaskType;
  /** From earlier runs. */
  prior?: Lesson;
  random: Random;
  explain: Explain;
  /** Gives undefined where the fit may as well be made at once. */
  fitElsewhere?: (request: FitRequest) => Fit | undefined;
}
