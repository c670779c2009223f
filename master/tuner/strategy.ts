import type { TaskSettings } from '../../shared/catalogue.js';
import type { Random } from '../../shared/random.js';
import type { Proposal } from '../domain/attempt.js';
import type { Stage } from '../domain/job.js';
import type { Lesson } from '../domain/lessons.js';
import type { Batch } from '../domain/plan.js';
import type { Explain, Situation } from '../domain/situation.js';
import type { SearchView } from '../domain/views.js';
import type { SearchState } from './search/search.js';
import type { StageRules } from './stage-rules.js';

/** `standalone` settings may be run without mronline, where no container grows, so they allow for the largest task. */
export type Use = 'tuned' | 'standalone';

export interface Strategy {
  /** Called in every pass. `room` is how many fresh tasks wait and are free to start; fewer holds the rest back. */
  propose(situation: Situation, room: number): Batch<Proposal>[];
  /** Takes in ended attempts in a pass that wants no tasks, such as a job's last. */
  settle?(situation: Situation): void;
  /** The settings it now thinks best; absent while it knows none better than the job's own. */
  best(situation: Situation, use?: Use): TaskSettings | undefined;
  lesson(situation: Situation): Lesson | undefined;
  /** Only a strategy that searches has any. */
  progress?(situation: Situation): SearchView;
}

/** All that choosing a wave's points needs, in a form that can be copied to another thread. */
export interface FitRequest {
  stage: Stage;
  situation: Situation;
  /** Holds the search as it stands. */
  prior: Lesson;
  count: number;
  seed: number;
}

/** Filled in between passes. One that is done without a state has failed. */
export interface Fit {
  done: boolean;
  state?: SearchState;
}

export interface StrategyOptions {
  stage: Stage;
  rules: StageRules;
  /** From earlier runs. */
  prior?: Lesson;
  random: Random;
  explain: Explain;
  /** Gives undefined where the fit may as well be made at once. */
  fitElsewhere?: (request: FitRequest) => Fit | undefined;
}

export interface OwnStrategyOptions extends Pick<StrategyOptions, 'stage' | 'explain'> {
  /** From earlier runs, by stage id. */
  lessons: Partial<Record<string, Lesson>>;
}

/** For a stage whose engine chooses its settings itself, where comparing tasks would mislead. */
export interface OwnStrategy extends Partial<Pick<StageRules, 'waitsBecause' | 'liveChange'>> {
  createStrategy(options: OwnStrategyOptions): Strategy;
}
