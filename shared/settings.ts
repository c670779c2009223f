import type { Parameter, TaskKind, TaskSettings } from './catalogue.js';
import { badInput } from './errors.js';

const DECIMAL = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?[fd]?$/i;

/** The number that Hadoop would read from this text, in range or not; undefined where it would throw. */
export function readValue(parameter: Parameter, text: string): number | undefined {
  const trimmed = text.trim();
  if (parameter.kind === 'choice') {
    const index = parameter.choices?.indexOf(trimmed.toLowerCase()) ?? -1;
    return index < 0 ? undefined : index;
  }
  if (parameter.kind === 'fraction') return DECIMAL.test(trimmed) ? Number.parseFloat(trimmed) : undefined;
  return /^([+-]?\d+|0x[0-9a-f]+)$/i.test(trimmed) ? Number(trimmed) : undefined;
}

export function inRange(parameter: Parameter, value: number): boolean {
  const [lowest, highest] = parameter.range;
  return value >= lowest && value <= highest && (parameter.kind === 'fraction' || Number.isInteger(value));
}

export function describeRange(parameter: Parameter): string {
  if (parameter.choices) return `one of ${parameter.choices.join(', ')}`;
  return `a ${parameter.kind === 'integer' ? 'whole ' : ''}number from ${parameter.range.join(' to ')}`;
}

const rounded = (value: number) => (Number.isInteger(value) ? value : Number(value.toFixed(4)));

/** Reads a user's value, rounded as a task will get it, or throws an error that says what is allowed. */
export function parseValue(parameter: Parameter, text: string): number {
  const value = readValue(parameter, text);
  if (value !== undefined && inRange(parameter, value)) return rounded(value);
  throw badInput(`${parameter.name} must be ${describeRange(parameter)}, not ${JSON.stringify(text.slice(0, 40))}`);
}

export function formatValue(parameter: Parameter, value: number): string {
  return parameter.choices?.[value] ?? String(rounded(value));
}

/** By parameter name, for the fields that are present and belong to this kind of task. */
export function formatSettings(kind: TaskKind, settings: Partial<TaskSettings>): Record<string, string> {
  const texts: Record<string, string> = {};
  for (const parameter of kind.parameters) {
    const value = settings[parameter.field];
    if (value !== undefined) texts[parameter.name] = formatValue(parameter, value);
  }
  return texts;
}

/** The catalogue's values among Hadoop properties. Unreadable ones are left out. */
export function readSettings(kind: TaskKind, properties: Readonly<Record<string, string>>): Partial<TaskSettings> {
  const settings: Partial<TaskSettings> = {};
  for (const parameter of kind.parameters) {
    const text = properties[parameter.name];
    const value = text === undefined ? undefined : readValue(parameter, text);
    if (value !== undefined) settings[parameter.field] = value;
  }
  return settings;
}

/** The fields of this kind of task in which `settings` departs from `base`. */
export function changesFrom(kind: TaskKind, base: TaskSettings, settings: TaskSettings): Partial<TaskSettings> {
  const changes: Partial<TaskSettings> = {};
  for (const { field } of kind.parameters) if (settings[field] !== base[field]) changes[field] = settings[field];
  return changes;
}

/** What to tell a user of `settings`: the values that depart from `base`, by parameter name. */
export function formatChanges(kind: TaskKind, base: TaskSettings, settings: TaskSettings): Record<string, string> {
  return formatSettings(kind, changesFrom(kind, base, settings));
}

export function differ(kind: TaskKind, one: TaskSettings, other: TaskSettings): boolean {
  return kind.parameters.some(({ field }) => one[field] !== other[field]);
}
