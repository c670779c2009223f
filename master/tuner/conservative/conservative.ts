import type { Proposal } from '../../domain/attempt.js';
import type { Batch } from '../../domain/plan.js';
import { createSizer, measuredNeeds, skewedBatches } from '../sizer.js';
import type { Strategy, StrategyOptions } from '../strategy.js';
import { Ladder } from './ladder.js';
import { reasonsFor } from './reasons.js';

/** The paper's fast single run: own settings until a task has been measured, then computed ones. It holds nothing back. */
export function createConservative(options: StrategyOptions): Strategy {
  const { stage, rules, prior } = options;
  const ladder = new Ladder(options);

  return {
    propose(situation, room) {
      const sizer = room > 0 ? createSizer(situation, options) : undefined;
      if (!sizer) return [{ count: room > 0 ? Infinity : 0 }];
      ladder.advance(situation, sizer);

      const { preferences } = ladder.incumbent;
      const skewed = skewedBatches(sizer, preferences, room);
      const shared = ladder.share(situation, room - skewed.length).map(([arm, count]): Batch<Proposal> => {
        const settings = sizer.settings(arm.preferences);
        if (!settings) return { count };
        const reasons = arm === ladder.incumbent ? reasonsFor(sizer.sizing(preferences), settings, rules) : [];
        return { choice: { label: arm.label, settings }, count, reasons };
      });
      return [...skewed, ...shared];
    },

    best: (situation, use) => createSizer(situation, options, use)?.settings(ladder.incumbent.preferences),

    lesson(situation) {
      const needs = measuredNeeds(situation, stage, prior?.needs);
      return (
        needs && {
          needs,
          preferences: ladder.incumbent.preferences,
          exhausted: [...ladder.exhausted],
          search: prior?.search,
        }
      );
    },
  };
}
