import { type StageProgress, upstreamOf } from '../../domain/situation.js';
import { createSizer, measuredNeeds, skewedBatches } from '../sizer.js';
import type { Strategy, StrategyOptions } from '../strategy.js';
import { searchNameOf } from './exploration.js';
import { TestRun } from './test-run.js';

function isUnderWay({ waiting, starting, running, retryingTaskIds }: StageProgress): boolean {
  return waiting + starting.length + running.length + retryingTaskIds.length > 0;
}

/** The paper's expedited test run: tasks run in held waves, each with settings of its own, until the search is done. */
export function createAggressive(options: StrategyOptions): Strategy {
  const { stage, prior } = options;
  const run = new TestRun(options);
  return {
    propose(situation, room) {
      run.settle(situation);
      const { ended, starved, verdict } = run;
      // A task that waits for an earlier stage would be timed for that stage's work.
      const early = upstreamOf(situation, stage).some(isUnderWay);
      if (room === 0 || (early && !ended && !situation.job.slowStartFixed)) return [];
      const sizer = createSizer(situation, options);
      const skewed = skewedBatches(sizer, verdict.preferences, room);
      if (!ended && !early) return skewed.length > 0 ? skewed : run.batches(situation, room);
      const settings = starved ? undefined : sizer?.settings(verdict.preferences);
      const choice = settings && { label: 'best', settings };
      return [...skewed, { choice, count: Infinity }];
    },

    settle: (situation) => run.settle(situation),

    best: (situation, use) => createSizer(situation, options, use)?.settings(run.verdict.preferences),

    lesson(situation) {
      const { verdict, exploration } = run;
      const needs = measuredNeeds(situation, stage, prior?.needs);
      const search = exploration ? exploration.save() : prior?.search;
      return needs && { needs, preferences: verdict.preferences, exhausted: prior?.exhausted ?? [], search };
    },

    progress(situation) {
      const { trials, exploration, verdict } = run;
      return { name: searchNameOf(situation.job), trials, done: exploration?.done ?? false, gain: verdict.gain };
    },
  };
}
