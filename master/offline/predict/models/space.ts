import { badInput } from '../../../../shared/errors.js';
import { clamp } from '../../../../shared/statistics.js';
import type { Point } from '../../../tuner/search/search.js';
import { findKnob, formatKnob, type JobWide, KNOB_NAMES, KNOBS, type KnobName, parseKnob } from './job-wide.js';

/** Both ends are included. */
export interface Range {
  name: KnobName;
  lowest: number;
  highest: number;
}
export type Space = readonly Range[];

/** Sizes and counts act by ratio. Each end reaches half a step further, so that it is drawn as often as it should be. */
function logEnds({ lowest, highest }: Range): [number, number] {
  return [Math.log(lowest - 0.5), Math.log(highest + 0.5)];
}

const isLinear = ({ name }: Range) => KNOBS[name].kind === 'fraction' || KNOBS[name].kind === 'switch';

function valueAt(range: Range, share: number): number {
  const { name, lowest, highest } = range;
  const steps = KNOBS[name].kind === 'fraction' ? 20 : 1;
  const [from, to] = logEnds(range);
  const exact = isLinear(range) ? lowest + share * (highest - lowest) : Math.exp(from + share * (to - from));
  return clamp(Math.round(exact * steps) / steps, lowest, highest);
}

function shareOf(range: Range, value: number): number {
  const { lowest, highest } = range;
  if (lowest === highest) return 0.5;
  // A switch's values sit in the middle of their halves, so that a small step can still flip it.
  if (KNOBS[range.name].kind === 'switch') return 0.25 + value / 2;
  if (isLinear(range)) return (value - lowest) / (highest - lowest);
  const [from, to] = logEnds(range);
  return (Math.log(value) - from) / (to - from);
}

/** The settings at a point of the unit cube. */
export function settingsAt(space: Space, point: Point): JobWide {
  return Object.fromEntries(space.map((range, index) => [range.name, valueAt(range, point[index] ?? 0)]));
}

export function pointOf(space: Space, settings: JobWide): Point {
  return space.map((range) => shareOf(range, settings[range.name] ?? range.lowest));
}

export function describeSpace(space: Space): string {
  return space
    .map(({ name, lowest, highest }) => `${name}=${formatKnob(name, lowest)}..${formatKnob(name, highest)}`)
    .join(' ');
}

/** A parameter that the user chose, with or without its range. */
export type Wish = Range | { name: KnobName };

/** Reads NAME, NAME=VALUE or NAME=LOW..HIGH. */
export function parseWish(text: string): Wish {
  const [, word = '', ends] = /^([^=]*)(?:=(.*))?$/s.exec(text) ?? [];
  const name = findKnob(word);
  if (!name) throw badInput(`${word.slice(0, 80)} cannot be varied; choose from ${KNOB_NAMES.join(', ')}`);
  if (ends === undefined) return { name };
  if (name === 'split-mb' && word !== name) throw badInput(`give the range of ${word} in megabytes, as ${name}`);
  const [lowest = 0, highest = lowest, extra] = ends.split('..').map((end) => parseKnob(name, end));
  if (extra !== undefined || lowest > highest) throw badInput(`give the range of ${name} as LOW..HIGH, not ${ends}`);
  if (lowest === 0 && KNOBS[name].kind === 'count') throw badInput(`the range of ${name} must start at 1 or more`);
  return { name, lowest, highest };
}

/** A job may be right only with its own reducers and splits, and only its user knows. */
export function mayVary(name: KnobName, wishes: readonly Wish[]): boolean {
  return !KNOBS[name].changesOutputFiles || wishes.some((wish) => wish.name === name);
}

/** With no wishes, the usual ranges that cannot change the output. */
export function chooseSpace(wishes: readonly Wish[], usual: Space): Space {
  if (wishes.length === 0) return usual.filter(({ name }) => mayVary(name, wishes));
  return KNOB_NAMES.flatMap((name) => {
    const wish = wishes.findLast((one) => one.name === name);
    if (!wish) return [];
    const range = 'lowest' in wish ? wish : usual.find((one) => one.name === name);
    if (!range) throw badInput(`no range for ${name} follows from this job; give one, as in --vary ${name}=LOW..HIGH`);
    return [range];
  });
}
