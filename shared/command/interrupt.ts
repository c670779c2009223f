import { constants } from 'node:os';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/**
 * Turns Ctrl-C and its kin into an abort, so that `work` can end what it started; pressing again does not cut that
 * short. The exit code is then the one a shell gives for the signal.
 */
export async function interruptible(work: (signal: AbortSignal) => Promise<void>): Promise<void> {
  const controller = new AbortController();
  const onSignal = (name: NodeJS.Signals) => {
    process.exitCode = 128 + constants.signals[name];
    controller.abort();
  };
  // After a hang-up, progress has no terminal to go to.
  const ignore = () => undefined;
  for (const name of SIGNALS) process.on(name, onSignal);
  process.stderr.on('error', ignore);
  try {
    await work(controller.signal);
  } catch (caught) {
    if (!controller.signal.aborted) throw caught;
  } finally {
    for (const name of SIGNALS) process.off(name, onSignal);
    process.stderr.off('error', ignore);
  }
}
