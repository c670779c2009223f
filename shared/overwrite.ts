import { realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { badInput } from './errors.js';

/** The same for all the names of a file. One that is not there is known by where it would be. */
function identityOf(path: string): string {
  try {
    const { dev, ino } = statSync(path, { bigint: true });
    return `${dev}:${ino}`;
  } catch {
    return placeOf(path);
  }
}

function placeOf(path: string): string {
  try {
    return join(realpathSync.native(dirname(path)), basename(path));
  } catch {
    return resolve(path);
  }
}

/** Every command that writes a file asks this first. */
export function refuseOverwrite(output: string, inputs: readonly string[]): void {
  const identity = identityOf(output);
  const input = inputs.find((path) => identityOf(path) === identity);
  if (input !== undefined) throw badInput(`writing ${output} would overwrite ${input}, which this command reads`);
}
