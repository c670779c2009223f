import { spawnSync } from 'node:child_process';
import { closeSync, constants, fchownSync, fstatSync, openSync, statSync } from 'node:fs';
import { join } from 'node:path';

const LOCK_FILE = 'mronline.lock';
/** Whoever can open the file can hold the lock. */
const OWNER_ONLY = 0o600;

/**
 * Keeps other holders out of an existing folder, and returns the function that lets it go. If it is held already, the
 * error's message is `whenHeld`. The kernel ends the lock however its process dies, so none is ever stale.
 */
export function lockFolder(folder: string, whenHeld: string): () => void {
  const file = openSync(
    join(folder, LOCK_FILE),
    constants.O_RDWR | constants.O_CREAT | constants.O_NOFOLLOW,
    OWNER_ONLY,
  );
  try {
    // Node has no flock(2). The lock belongs to the open file, which stays ours once the command has ended.
    const { status, stderr, error } = spawnSync('flock', ['-n', '3'], { stdio: ['ignore', 'ignore', 'pipe', file] });
    if (error) throw new Error(`flock, from util-linux, could not be run (${error.message})`);
    if (status !== 0) throw new Error(stderr.toString().trim() || whenHeld);
    // A file that root leaves must not shut out the folder's owner.
    const { uid, gid } = statSync(folder);
    if (process.geteuid?.() === 0 && fstatSync(file).uid !== uid) fchownSync(file, uid, gid);
    return () => closeSync(file);
  } catch (caught) {
    closeSync(file);
    throw caught;
  }
}
