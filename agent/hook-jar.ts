import { realpathSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Problems } from './problems.js';

const OTHERS_READ = 0o004;
const OTHERS_ENTER = 0o001;

/** Jobs whose ApplicationMaster lands on this node run untuned unless their users can read the jar. */
export function checkHookJar(file: string, problems: Problems): void {
  problems.attempt('hook-jar', `Jobs cannot load the hook ${file}`, () => {
    let path = realpathSync(file);
    const stats = statSync(path);
    if (!stats.isFile() || !(stats.mode & OTHERS_READ)) throw new Error('it is not a file that everyone may read');
    while (path !== '/') {
      path = dirname(path);
      if (!(statSync(path).mode & OTHERS_ENTER)) throw new Error(`not everyone may enter ${path}`);
    }
  });
}
