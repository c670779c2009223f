import { randomBytes } from 'node:crypto';
import type { Socket } from 'node:net';
import { join } from 'node:path';
import type { Logger } from 'pino';
import { type Credentials, readCredentials } from '../../shared/credentials.js';
import { findSocketOwner } from '../../shared/socket-owner.js';
import { Tokens } from './tokens.js';

/** How the master's servers know who calls. */
export interface Security {
  /** What `--credentials` gives. Without it the servers are on loopback. */
  identity?: Credentials;
  tokens: Pick<Tokens, 'current' | 'find'>;
  /** Signs the dashboard's cookies. */
  sessionKey: Buffer;
  /** Whether a connection needs no token. */
  isOwn: (socket: Socket) => boolean;
}

/** These two can open the store anyway. */
export const isOwnUser = (userId: number | undefined): boolean =>
  userId !== undefined && (userId === 0 || userId === process.geteuid?.());

export function tlsSecurity(credentialsDirectory: string, log: Logger): Security {
  const identity = readCredentials(credentialsDirectory, 'master', Date.now());
  const tokens = new Tokens(join(credentialsDirectory, 'tokens'), log);
  return { identity, tokens, sessionKey: identity.pem.key, isOwn: () => false };
}

export function loopbackSecurity(dataDirectory: string, log: Logger): Security {
  return {
    tokens: new Tokens(join(dataDirectory, 'tokens'), log, { mayBeAbsent: true }),
    sessionKey: randomBytes(32),
    isOwn: (socket) => isOwnUser(findSocketOwner('/proc', socket)),
  };
}
