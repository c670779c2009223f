import { statfsSync } from 'node:fs';
import { BYTES_PER_MB } from './units.js';

/** Below this, small writes may still succeed while larger ones fail. */
const LEAST_FREE_BYTES = 4 * BYTES_PER_MB;

/** Out of space or of inodes. A file system with no such limit reports a total of 0. */
export function isDiskFull(folder: string): boolean {
  const { blocks, bavail, bsize, files, ffree } = statfsSync(folder);
  return (blocks > 0 && bavail * bsize < LEAST_FREE_BYTES) || (files > 0 && ffree === 0);
}
