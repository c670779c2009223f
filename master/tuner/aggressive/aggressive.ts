import type { Phase, Situation } from '../../domain/situation.js';
import { createSizer, measuredNeeds } from '../sizer.js';
import { skewedBatches } from '../skew.js';
import type { Strategy, StrategyOptions } from '../strategy.js';
import { searchNameOf } from './exploration.js';
import { TestRun } from './test-run.js';

function isUnderWay({ waiting, starting, running, retryingTaskIds }: Phase): boolean {
  return waiting + starting.length + running.length + retryingTaskIds.length > 0;
}

/** The paper's expedited test run: tasks run in held waves, each with settings of its own, until the search is done. */
export function createAggressive(options: StrategyOptions): Strategy {
  const { type, prior } = options;
  const run = new TestRun(options);
  // No plan is asked for after a job's last task, so whoever wants the result also takes in the last wave.
  const settled = (situation: Situation) => {
    run.settle(situation);
    return run;
  };

  return {
    propose(situation, room) {
      const { ended, starved, verdict } = settled(situation);
      // A reducer that waits for maps would be timed for their work.
      const early = type === 'reduce' && isUnderWay(situation.phases.map);
      if (room === 0 || (early && !ended && !situation.job.slowStartFixed)) return [];
      const sizer = createSizer(situation, type, prior?.needs);
      const skewed = sizer ? skewedBatches(situation, sizer, verdict.preferences).slice(0, room) : [];
      if (!ended && !early) return skewed.length > 0 ? skewed : run.batches(situation, room);
      const settings = starved ? undefined : sizer?.settings(verdict.preferences);
      const choice = settings && { label: 'best', settings };
      return [...skewed, { choice, count: room - skewed.length }];
    },

    best: (situation) => createSizer(situation, type, prior?.needs)?.settings(settled(situation).verdict.preferences),

    lesson(situation) {
      const { verdict, exploration } = settled(situation);
      const needs = measuredNeeds(situation, type, prior?.needs);
      const search = exploration ? exploration.save() : prior?.search;
      return needs && { needs, preferences: verdict.preferences, exhausted: prior?.exhausted ?? [], search };
    },

    progress(situation) {
      const { trials, exploration, verdict } = settled(situation);
      return { name: searchNameOf(situation.job), trials, done: exploration?.done ?? false, gain: verdict.gain };
    },
  };
}
