import type { Session } from '../../../deploy/demo/commands.js';
import { withScratchSandbox } from '../../../deploy/demo/scratch-sandbox.js';
import type { SandboxOptions } from '../../../deploy/sandbox/layout.js';
import { attachSandbox } from '../../../deploy/sandbox/sandbox.js';
import { printNote } from '../../../master/cli/output.js';

interface Wanted extends Partial<SandboxOptions> {
  signal: AbortSignal;
  /** The directory of a running sandbox, which is used as it is and left running. */
  running?: string;
}

export async function withSandbox({ running, ...wanted }: Wanted, work: (session: Session) => Promise<void>) {
  if (!running) return withScratchSandbox({ ...wanted, report: printNote }, work);
  return work({ sandbox: await attachSandbox(running), report: printNote, signal: wanted.signal });
}
