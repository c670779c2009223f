import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { writeAtomically } from '../files/write-atomically.js';
import type { Problems } from '../problems.js';

export const portFileOf = (directory: string) => join(directory, 'relay.port');

/** How hooks find the relay. */
export function createPortFile(directory: string, port: number, problems: Problems) {
  const path = portFileOf(directory);
  let written = false;
  const change = (action: () => void) => problems.attempt('port-file', `${path} could not be updated`, action);

  return {
    /** Call it every tick: the file then appears once a full disk has room, and returns if someone deletes it. */
    ensure() {
      if (written && existsSync(path)) return;
      change(() => {
        // A killed agent's file goes first, in case ours cannot be written.
        rmSync(path, { force: true });
        writeAtomically(path, `${port}\n`);
        written = true;
      });
    },
    remove: () => change(() => rmSync(path, { force: true })),
  };
}
