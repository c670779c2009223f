import { z } from 'zod';
import type { Parameter } from '../../../shared/catalogue.js';
import { badInput } from '../../../shared/errors.js';
import { isCurrent, RETIRED_NAMES } from '../../../shared/parameters.js';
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

const parametersNamed = (names: string[]) => names.filter(isCurrent).map(requireParameter);

/** A pin in another engine's name would be kept, and never used. */
export function checkChoicesFit({ pin, exclude }: ChoiceChange, parameters: readonly Parameter[]): void {
  const foreign = parametersNamed([...Object.keys(pin), ...exclude]).find((one) => !parameters.includes(one));
  if (!foreign) return;
  const alike = parameters.filter(({ field }) => field === foreign.field).map(({ name }) => name);
  const hint = alike.length > 0 ? `; its tasks take ${alike.join(' or ')}` : '';
  throw badInput(`${foreign.name} is a parameter of another engine than this job's${hint}`);
}

/** A parameter is pinned, excluded or free: the latest word on it stands. Throws for a bad name or value. */
export function changedChoices(before: UserChoices, { pin, exclude, release }: ChoiceChange): UserChoices {
  const pins = [...readChange(pin)].map(
    ([parameter, value]) => [parameter.name, formatValue(parameter, value)] as const,
  );
  const current = (names: string[]) => parametersNamed(names).map(({ name }) => name);
  const excluded = current(exclude);
  const [both] = pins.find(([name]) => excluded.includes(name)) ?? [];
  if (both) throw badInput(`${both} cannot be both pinned and excluded`);
  const named = new Set([...pins.map(([name]) => name), ...excluded, ...current(release), ...RETIRED_NAMES]);
  return {
    pinned: Object.fromEntries([...Object.entries(before.pinned).filter(([name]) => !named.has(name)), ...pins]),
    excluded: [...new Set([...before.excluded.filter((name) => !named.has(name)), ...excluded])],
  };
}
