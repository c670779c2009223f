import { spawnSync } from 'node:child_process';
import type { Socket } from 'node:net';
import { formatAddress, isLoopback } from './address.js';
import { badInput, MronlineError } from './errors.js';
import { findListenerOwners } from './socket-owner.js';

/** Whom a caller accepts at the other end of a loopback connection, beside root and itself. */
export interface ExpectedListener {
  userId?: number;
  /** What to do about any other user. */
  advice: string;
}

function userIdOf(setting: string, user: string): number {
  if (/^\d+$/.test(user)) return Number(user);
  const { status, stdout } = spawnSync('id', ['-u', '--', user], { encoding: 'utf8' });
  if (status !== 0) throw badInput(`${setting} names ${JSON.stringify(user)}, who is no user of this machine`);
  return Number(stdout);
}

/** `user` is the name or number that the flag or variable called `setting` gives. */
export function expectedMaster(setting: string, user?: string): ExpectedListener {
  return {
    userId: user ? userIdOf(setting, user) : undefined,
    advice: `If the master runs as that user, name the user in ${setting}`,
  };
}

/**
 * Any user can take a port that a stopped daemon has left. Without TLS, call this before the first byte is sent.
 * An SSH tunnel passes, since its listener is the caller's own `ssh`.
 */
export function checkListener(socket: Socket, { userId, advice }: ExpectedListener): void {
  const { remoteAddress: host = '', remotePort: port = 0 } = socket;
  // Only Linux has the tables. Elsewhere no daemon of ours runs, and a loopback address is a tunnel's.
  if (process.platform !== 'linux' || (host !== '' && !isLoopback(host))) return;
  const address = formatAddress({ host, port });
  const owners = findListenerOwners('/proc', socket);
  if (owners.length === 0)
    throw new MronlineError('unavailable', `the kernel names no user who listens at ${address}, so nothing was sent`);
  const stranger = owners.find((owner) => ![0, process.geteuid?.(), userId].includes(owner));
  if (stranger !== undefined) throw badInput(`user ${stranger} listens at ${address}, so nothing was sent. ${advice}`);
}
