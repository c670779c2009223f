import { accessSync, constants, mkdirSync } from 'node:fs';
import { isDiskFull } from '../shared/disk.js';
import { badInput, messageOf } from '../shared/errors.js';
import { lockFolder } from '../shared/folder-lock.js';
import type { Problems } from './problems.js';

/** Makes the directory and keeps other agents out of it. Returns the function that lets it go. */
export function claimDirectory(directory: string): () => void {
  try {
    mkdirSync(directory, { recursive: true });
    accessSync(directory, constants.W_OK);
    return lockFolder(directory, 'another agent is using it');
  } catch (caught) {
    throw badInput(`--directory ${directory} cannot be used: ${messageOf(caught)}`, caught);
  }
}

/** Says whether the disk is full. An idle agent writes nothing, and would not otherwise notice. */
export function checkDisk(directory: string, problems: Problems): boolean {
  try {
    const isFull = isDiskFull(directory);
    if (isFull) problems.report('disk', `The disk of ${directory} is full`);
    else problems.clear('disk');
    return isFull;
  } catch (caught) {
    problems.report('disk', `The disk of ${directory} cannot be checked: ${messageOf(caught)}`);
    return false;
  }
}
