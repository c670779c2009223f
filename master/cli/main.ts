#!/usr/bin/env node
import { CommanderError } from 'commander';
import { exitCodeOf, MronlineError } from '../../shared/errors.js';
import { printOurNote } from './output.js';
import { createProgram } from './program.js';

// A reader that has seen enough, such as `head`, is no error.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
  process.exit();
});

try {
  const program = await createProgram(process.argv[2]);
  await program.parseAsync();
} catch (caught) {
  if (caught instanceof CommanderError) {
    process.exitCode = caught.exitCode === 0 ? 0 : 2;
  } else if (caught instanceof MronlineError) {
    printOurNote(caught.message);
    process.exitCode = exitCodeOf(caught);
  } else {
    throw caught;
  }
}
