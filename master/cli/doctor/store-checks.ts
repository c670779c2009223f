import { STORE_FAULTS, type StoreFault } from '../../store/store-faults.js';
import { type Verdict, verdictsOn } from './verdict.js';

const FIXES: Record<StoreFault, string> = {
  damaged: 'Stop the master, and put a backup in its place with `mronline restore`.',
  'disk-full': 'Make room under --data-dir. Leave the master running: it holds what it could not write.',
  unwritable: "The master's log gives the reason. It recovers by itself once that is mended.",
};

export function checkStore(faults: readonly StoreFault[]): Verdict[] {
  const { ok, error } = verdictsOn('store');
  if (faults.length === 0) return [ok('It can be written, and no damage was found.')];
  return faults.map((fault) => error(`${STORE_FAULTS[fault]}.`, FIXES[fault]));
}
