import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { constants } from 'node:os';
import type { Command } from 'commander';
import { MronlineError } from '../../shared/errors.js';
import { AGENT_FILE } from '../../shared/package-files.js';

const PASSED_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

async function runAgent(args: string[]): Promise<void> {
  if (!existsSync(AGENT_FILE)) throw new MronlineError('unavailable', `${AGENT_FILE} is missing: run npm run build`);
  const agent = spawn(process.execPath, [AGENT_FILE, ...args], { stdio: 'inherit' });
  for (const signal of PASSED_SIGNALS) process.on(signal, () => agent.kill(signal));
  const [code, signal] = (await once(agent, 'exit')) as [number, null] | [null, NodeJS.Signals];
  process.exitCode = code ?? 128 + constants.signals[signal];
}

export function register(program: Command): void {
  program
    .command('agent')
    .description("run the agent, which measures this node's containers")
    // The agent reads its own flags, --help among them.
    .argument('[flags...]', 'see mronline agent --help')
    .helpOption(false)
    .allowUnknownOption()
    .action(runAgent);
}
