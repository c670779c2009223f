import { type Definition, type Document, errorAt, type Position, type Slip } from './definitions.js';
import { currentNameOf } from './old-names.js';
import { type Environment, expandVariables } from './variables.js';

/** Hadoop's keys and their values. */
export type Properties = Readonly<Record<string, string>>;

/** What Hadoop's Configuration holds after loading the same XML. Keys are current names; no defaults are added. */
export interface Configuration {
  /** As `getRaw` gives them. Padding is kept: Hadoop trims only when it reads a number, a class or a boolean. */
  raw: Record<string, string>;
  /** As `get` gives them, with variables expanded. An `unexpandable` key has its raw value. */
  values: Record<string, string>;
  finals: ReadonlySet<string>;
  /** Where each key's value in force was written. */
  positions: Record<string, Position>;
  /** Keys for which `get` throws, because their variables go round in a circle or number 20 or more. */
  unexpandable: string[];
  /** Every property in loading order, the overridden ones too. */
  definitions: readonly Definition[];
  slips: readonly Slip[];
}

export interface ReadOptions {
  /** For `${env.NAME}`. Empty by default, since a file from elsewhere was not meant for this process's variables. */
  environment?: Environment;
}

const MOST_SUBSTITUTED_CHARACTERS = 2 ** 26;

/** Without a prototype, so that `constructor` and `__proto__` are keys like any other. */
const emptyRecord = <Value>() => Object.create(null) as Record<string, Value>;

/** Later definitions win, unless an earlier one was final. */
export function resolveDocuments(documents: readonly Document[], options: ReadOptions = {}): Configuration {
  const definitions = documents.flatMap((document) => document.definitions);
  const inForce = new Map<string, { value: string; position: Position }>();
  const finals = new Set<string>();
  for (const { name, value, final, position } of definitions) {
    const key = currentNameOf(name);
    if (value !== undefined && !finals.has(key)) inForce.set(key, { value, position });
    if (final) finals.add(key);
  }

  const configuration: Configuration = {
    raw: emptyRecord(),
    values: emptyRecord(),
    finals,
    positions: emptyRecord(),
    unexpandable: [],
    definitions,
    slips: documents.flatMap((document) => document.slips),
  };
  let substitutedCharacters = 0;
  for (const [key, { value, position }] of inForce) {
    const rawValueOf = (name: string) => {
      const found = inForce.get(currentNameOf(name))?.value;
      substitutedCharacters += found?.length ?? 0;
      if (substitutedCharacters > MOST_SUBSTITUTED_CHARACTERS)
        throw errorAt(position, 'variables expand to over 64 MB');
      return found;
    };
    const expanded = expandVariables(value, rawValueOf, options.environment ?? {});
    if (expanded === undefined) configuration.unexpandable.push(key);
    configuration.raw[key] = value;
    configuration.values[key] = expanded ?? value;
    configuration.positions[key] = position;
  }
  return configuration;
}
