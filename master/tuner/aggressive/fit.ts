import { createRandom } from '../../../shared/random.js';
import type { SearchState } from '../search/search.js';
import { createSizer } from '../sizer.js';
import type { StageRules } from '../stage-rules.js';
import type { FitRequest } from '../strategy.js';
import { Exploration } from './exploration.js';

/** Chooses a wave's points on a copy of the search. They come back as the state's unfinished points. */
export function fit({ stage, situation, prior, count, seed }: FitRequest, rules: StageRules): SearchState | undefined {
  const options = { stage, rules, prior, random: createRandom(seed), explain: () => undefined };
  const sizer = createSizer(situation, options);
  if (!sizer) return undefined;
  const copy = new Exploration(() => sizer, prior.preferences, options);
  if (!copy.resumed) return undefined;
  copy.ask(count);
  return copy.save()?.state;
}
