import { CURRENT_NAMES, currentNameOf } from '../../../shared/hadoop-xml/index.js';
import { CHECKED_KEYS } from './keys.js';

const MOST_EDITS = 2;
/** Real keys that are as near to a checked key as a slip of the hand would be. */
const REAL_NEIGHBOURS = new Set(['mapreduce.am.max-attempts']);

/** Case, separators and the old prefix are the commonest mix-ups, so they count as no edit at all. */
function skeleton(name: string): string {
  return name
    .toLowerCase()
    .replace(/^mapred\./, 'mapreduce.')
    .replace(/[^a-z0-9]/g, '');
}

/** An edit adds, drops or replaces a letter, or swaps two. */
function isWithinEdits(one: string, other: string, edits: number): boolean {
  if (one === other) return true;
  if (edits === 0 || Math.abs(one.length - other.length) > edits) return false;
  let same = 0;
  while (one[same] === other[same]) same++;
  const rest = (skipOne: number, skipOther: number) =>
    isWithinEdits(one.slice(same + skipOne), other.slice(same + skipOther), edits - 1);
  const isSwap = one[same] === other[same + 1] && one[same + 1] === other[same];
  return rest(1, 1) || rest(1, 0) || rest(0, 1) || (isSwap && rest(2, 2));
}

const SPELLINGS = [...CHECKED_KEYS.keys(), ...CURRENT_NAMES.keys()]
  .filter((name) => CHECKED_KEYS.has(currentNameOf(name)))
  .map((name) => ({ name, letters: skeleton(name), key: currentNameOf(name) }));

/** Keys with one word left out, such as mapreduce.io.sort.mb, unless too little of the key remains. */
const SHORTENED = new Map(
  SPELLINGS.toReversed().flatMap(({ name, key }) => {
    const words = name.split(/[.-]/);
    return words.length < 4
      ? []
      : words.map((_, index) => [skeleton(words.toSpliced(index, 1).join('.')), key] as const);
  }),
);

/** The checked key that `name` was probably meant to be. */
export function intendedKey(name: string): string | undefined {
  if (CHECKED_KEYS.has(name) || CURRENT_NAMES.has(name) || REAL_NEIGHBOURS.has(name)) return undefined;
  const letters = skeleton(name);
  for (let edits = 0; edits <= MOST_EDITS; edits++) {
    const near = SPELLINGS.find((spelling) => isWithinEdits(letters, spelling.letters, edits));
    if (near) return near.key;
  }
  return SHORTENED.get(letters);
}
