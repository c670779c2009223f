import { z } from 'zod';
import { badInput } from '../../../shared/errors.js';
import { formatValue } from '../../../shared/settings.js';
import type { UserChoices } from '../../store/knowledge-store.js';
import { readChange, requireParameter } from '../parameters/parameter-rules.js';

const word = z.string().max(500);

export const ChoiceChange = z.strictObject({
  pin: z.record(word, word).default({}),
  exclude: z.array(word).default([]),
  release: z.array(word).default([]).describe('Parameters to hand back to the tuner.'),
});
export type ChoiceChange = z.infer<typeof ChoiceChange>;

/** A parameter is pinned, excluded or free: the latest word on it stands. Throws for a bad name or value. */
export function changedChoices(before: UserChoices, { pin, exclude, release }: ChoiceChange): UserChoices {
  const pins = [...readChange(pin)].map(
    ([parameter, value]) => [parameter.name, formatValue(parameter, value)] as const,
  );
  const current = (names: string[]) => names.map((name) => requireParameter(name).name);
  const excluded = current(exclude);
  const [both] = pins.find(([name]) => excluded.includes(name)) ?? [];
  if (both) throw badInput(`${both} cannot be both pinned and excluded`);
  const named = new Set([...pins.map(([name]) => name), ...excluded, ...current(release)]);
  return {
    pinned: Object.fromEntries([...Object.entries(before.pinned).filter(([name]) => !named.has(name)), ...pins]),
    excluded: [...new Set([...before.excluded.filter((name) => !named.has(name)), ...excluded])],
  };
}
