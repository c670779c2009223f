import type { Command } from 'commander';
import { backUp, restore } from '../store/backup.js';
import { DEFAULT_DATA_DIRECTORY } from '../store/database.js';
import { printResult } from './output.js';

interface Flags {
  dataDir: string;
  json?: boolean;
}

export function register(program: Command): void {
  const command = (name: string, description: string) =>
    program
      .command(name)
      .description(description)
      .argument('<file>', 'the backup')
      .option('--data-dir <folder>', "where the master's store is kept", DEFAULT_DATA_DIRECTORY)
      .option('--json', 'print JSON');

  command('backup', "copy the master's store to a new file, even while it runs").action(
    (file: string, { dataDir, json }: Flags) => {
      printResult({ file, ...backUp(dataDir, file) }, json, ({ jobs }) => `Wrote ${file}. Jobs in it: ${jobs}.`);
    },
  );

  command('restore', "replace a stopped master's store with a backup").action(
    (file: string, { dataDir, json }: Flags) => {
      const restored = restore(dataDir, file, Date.now());
      const kept = restored.keptAs ? ` The earlier store is kept as ${restored.keptAs}.` : '';
      printResult(restored, json, ({ jobs }) => `Restored ${file}. Jobs in it: ${jobs}.${kept}`);
    },
  );
}
