import { mkdirSync, statSync } from 'node:fs';
import { badInput, messageOf } from '../../shared/errors.js';
import { lockFolder } from '../../shared/folder-lock.js';

const WRITABLE_BY_ALL = 0o002;

/** Makes the folder and keeps masters and restores out of it. Returns the function that lets it go. */
export function claimDataFolder(dataDirectory: string, whenHeld: string): () => void {
  try {
    mkdirSync(dataDirectory, { recursive: true, mode: 0o700 });
    if (statSync(dataDirectory).mode & WRITABLE_BY_ALL) {
      throw new Error('every local user may write in it; give a folder of its own, or run chmod o-w on it');
    }
    return lockFolder(dataDirectory, whenHeld);
  } catch (caught) {
    throw badInput(`--data-dir ${dataDirectory} cannot be used: ${messageOf(caught)}`, caught);
  }
}
