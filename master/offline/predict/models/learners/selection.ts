import type { Random } from '../../../../../shared/random.js';

/** Moves a random `share` of the items, rounded up, to the front, and gives a view of them. */
export function draw(items: Int32Array, share: number, random: Random): Int32Array {
  const kept = Math.ceil(items.length * share);
  for (let last = items.length - 1; last >= kept; last--) {
    const pick = Math.floor(random() * (last + 1));
    const item = items[pick] ?? 0;
    items[pick] = items[last] ?? 0;
    items[last] = item;
  }
  return items.subarray(0, kept);
}

/** The median of the first `count` values, which it reorders. Quickselect: every leaf needs one, so sorting is too slow. */
export function medianInPlace(values: Float64Array, count: number): number {
  const middle = count >> 1;
  for (let low = 0, high = count - 1; low < high; ) {
    const pivot = values[middle] ?? 0;
    let left = low;
    let right = high;
    while (left <= right) {
      while ((values[left] ?? pivot) < pivot) left++;
      while ((values[right] ?? pivot) > pivot) right--;
      if (left > right) break;
      const value = values[left] ?? 0;
      values[left++] = values[right] ?? 0;
      values[right--] = value;
    }
    if (right < middle) low = left;
    if (left > middle) high = right;
  }
  const upper = values[middle] ?? 0;
  if (count % 2 === 1) return upper;
  let lower = -Infinity;
  for (let index = 0; index < middle; index++) lower = Math.max(lower, values[index] ?? 0);
  return (lower + upper) / 2;
}
