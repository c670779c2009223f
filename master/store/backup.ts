import { chmodSync, chownSync, copyFileSync, existsSync, renameSync, rmSync, statSync } from 'node:fs';
import { badInput, MronlineError, messageOf } from '../../shared/errors.js';
import { refuseOverwrite } from '../../shared/overwrite.js';
import { claimDataFolder } from './data-folder.js';
import { formatOf, OWNER_ONLY, refuseIfInUse, storePath, withDatabase } from './database.js';
import { filesOfStore, STORE_SUFFIXES } from './files.js';
import { MIGRATIONS } from './migrations.js';

function explained<Result>(activity: string, action: () => Result): Result {
  try {
    return action();
  } catch (caught) {
    throw caught instanceof MronlineError ? caught : badInput(`cannot ${activity}: ${messageOf(caught)}`, caught);
  }
}

/** Gives the number of jobs in a file that is a whole store. */
function checkedJobCount(path: string): number {
  return withDatabase(path, (database) => {
    const version = formatOf(database);
    if (version === 0) throw new Error('it is not an mronline store');
    if (version > MIGRATIONS.length) throw new Error(`its format, ${version}, is from a newer mronline`);
    const verdict = database.pragma('quick_check(1)', { simple: true }) as string;
    if (verdict !== 'ok') throw new Error(`it is damaged (${verdict})`);
    return database.prepare('SELECT count(*) FROM jobs').pluck().get() as number;
  });
}

/** Copies the store as it is at one moment. The master may be running. */
export function backUp(dataDirectory: string, file: string): { jobs: number } {
  const store = storePath(dataDirectory);
  refuseOverwrite(file, filesOfStore(store));
  if (existsSync(file)) throw badInput(`${file} exists already; give a new name`);
  const partial = `${file}.${process.pid}.partial`;
  const maskBefore = process.umask(~OWNER_ONLY & 0o777);
  try {
    return explained(`back up ${store} to ${file}`, () => {
      withDatabase(store, (database) => database.prepare('VACUUM INTO ?').run(partial));
      const jobs = checkedJobCount(partial);
      renameSync(partial, file);
      return { jobs };
    });
  } finally {
    process.umask(maskBefore);
    rmSync(partial, { force: true });
  }
}

/** Puts a backup in the store's place. What was there is kept under another name. */
export function restore(dataDirectory: string, file: string, nowMs: number): { jobs: number; keptAs?: string } {
  const store = storePath(dataDirectory);
  const partial = `${store}.partial`;
  for (const output of [...filesOfStore(store), partial]) refuseOverwrite(output, [file]);
  return explained(`restore ${file}`, () => {
    const jobs = checkedJobCount(file);
    const release = claimDataFolder(dataDirectory, 'it is in use: stop the master first');
    try {
      refuseIfInUse(store);
      copyFileSync(file, partial);
      chmodSync(partial, OWNER_ONLY);
      // Root restores on behalf of the master's user.
      const { uid, gid } = statSync(dataDirectory);
      if (process.getuid?.() === 0) chownSync(partial, uid, gid);

      const keptAs = `${store}.replaced-${nowMs}`;
      const present = STORE_SUFFIXES.filter((suffix) => existsSync(store + suffix));
      for (const suffix of present) renameSync(store + suffix, keptAs + suffix);
      renameSync(partial, store);
      return { jobs, keptAs: present.includes('') ? keptAs : undefined };
    } finally {
      release();
    }
  });
}
