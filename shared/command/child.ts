import { type StdioOptions, spawn } from 'node:child_process';
import { constants } from 'node:os';

const PASSED_ON: readonly NodeJS.Signals[] = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT', 'SIGUSR1', 'SIGUSR2'];

export interface Ending {
  /** As a shell reports it: 128 and the signal's number, 127 for a missing program, 126 for one that cannot run. */
  exitCode: number;
  signal?: NodeJS.Signals;
  /** Why the program never started. */
  failure?: string;
}

/**
 * An idle process in our process group. Node does not tell who sent a signal, but one that went to the whole group,
 * as Ctrl-C does, kills this witness too, and has then reached the command without our help. The function returned ends
 * the witness, and gives the signal that killed it first, if any did.
 */
function startWitness(): () => Promise<NodeJS.Signals | null> {
  const witness = spawn('/bin/sh', ['-c', 'ulimit -c 0; read -r line'], { stdio: ['pipe', 'ignore', 'ignore'] });
  const ended = new Promise<NodeJS.Signals | null>((resolve) => {
    witness.once('error', () => resolve(null)).once('exit', (_, signal) => resolve(signal));
  });
  return () => {
    witness.stdin.destroy();
    return ended;
  };
}

function failureToStart(program: string, { code, message }: NodeJS.ErrnoException): Ending {
  if (code === 'ENOENT') return { exitCode: 127, failure: `${program}: command not found` };
  return { exitCode: 126, failure: `${program}: ${code === 'EACCES' ? 'permission denied' : message}` };
}

/**
 * Runs a command, and passes on each signal that it did not get for itself. It has our own standard streams, or else
 * no input and `logDescriptor` for its output.
 */
export async function runChild(
  command: readonly string[],
  environment: NodeJS.ProcessEnv,
  logDescriptor?: number,
): Promise<Ending> {
  const stdio: StdioOptions = logDescriptor === undefined ? 'inherit' : ['ignore', logDescriptor, logDescriptor];
  const [program = '', ...commandArguments] = command;
  let dismissWitness = startWitness();
  let child: ReturnType<typeof spawn> | undefined;
  const passOn = (signal: NodeJS.Signals) => {
    void dismissWitness().then((seen) => seen === signal || child?.kill(signal));
    dismissWitness = startWitness();
  };
  for (const signal of PASSED_ON) process.on(signal, passOn);

  try {
    return await new Promise<Ending>((resolve, reject) => {
      child = spawn(program, commandArguments, { stdio, env: environment });
      // Once it runs, an error is only a signal that could not be delivered.
      child.on('error', (error) => child?.pid === undefined && reject(error));
      child.once('exit', (code, signal) =>
        resolve(signal ? { exitCode: 128 + constants.signals[signal], signal } : { exitCode: code ?? 1 }),
      );
    });
  } catch (caught) {
    return failureToStart(program, caught as NodeJS.ErrnoException);
  } finally {
    for (const signal of PASSED_ON) process.off(signal, passOn);
    void dismissWitness();
  }
}
