import { maximum, mean, sum } from '../../../shared/statistics.js';

/** Hadoop lets a file's last split grow by this factor. */
const SPLIT_SLOP = 1.1;
export const STOCK_BLOCK_MB = 128;

/** The maps of `scale` times the observed input. `statedFiles` is 0 where the job's configuration has no count. */
export function splitsOf(observedMb: readonly number[], statedFiles: number, scale: number, splitMb?: number) {
  const fullMb = maximum(observedMb);
  const short = observedMb.filter((sizeMb) => sizeMb < fullMb / SPLIT_SLOP).length;
  // More files than maps were combined, so their ends do not bound a split. A map short of a full split ends a file.
  const observedFiles = statedFiles > 0 && statedFiles <= observedMb.length ? statedFiles : short;
  const hasManyFiles = observedFiles > 1 || fullMb === 0;
  if (splitMb === undefined && (hasManyFiles || scale === 1)) {
    const count = Math.max(1, Math.round(observedMb.length * scale));
    const full = Math.round(count * (1 - short / observedMb.length));
    const totalMb = sum(observedMb) * scale;
    const eachMb = full === count ? totalMb / count : Math.min(fullMb, totalMb / Math.max(1, full));
    return [
      { count: full, sizeMb: eachMb },
      { count: count - full, sizeMb: (totalMb - full * eachMb) / (count - full || 1) },
    ];
  }
  const files = hasManyFiles ? Math.max(1, Math.round(observedFiles * scale)) : 1;
  const fileMb = (sum(observedMb) * scale) / files;
  const usualMb = mean(observedMb.filter((mapMb) => mapMb >= fullMb / SPLIT_SLOP));
  const sizeMb = splitMb ?? (observedMb.length === 1 ? Math.max(fullMb, STOCK_BLOCK_MB) : usualMb);
  const full = Math.max(0, Math.ceil(fileMb / sizeMb - SPLIT_SLOP));
  return [
    { count: files * full, sizeMb },
    { count: files, sizeMb: fileMb - full * sizeMb },
  ];
}
