import { destination, type Logger, pino } from 'pino';
import { printableJson } from './text.js';
import { BYTES_PER_MB } from './units.js';

/** JSON lines on standard error. */
export function createDaemonLog(name: string): Logger {
  const standardError = destination({ dest: 2, sync: true, maxLength: BYTES_PER_MB });
  // A log on a full disk must not end the daemon.
  standardError.on('error', () => undefined);
  return pino({ name, hooks: { streamWrite: printableJson } }, standardError);
}
