import { createHmac, timingSafeEqual } from 'node:crypto';
import type { Security } from './security.js';
import type { TokenEntry } from './tokens.js';

const LIFE_SECONDS = 12 * 3600;

type Signer = Pick<Security, 'identity' | 'sessionKey'>;

// Over plain HTTP, some browsers drop a cookie that is Secure or has the prefix, even on loopback.
const nameOf = ({ identity }: Signer) => (identity ? '__Host-mronline' : 'mronline');

const cookie = (signer: Signer, value: string, lifeSeconds: number) =>
  `${nameOf(signer)}=${value}; Max-Age=${lifeSeconds}; Path=/; HttpOnly; ${signer.identity ? 'Secure; ' : ''}SameSite=Strict`;

export const signedOutCookie = (signer: Signer): string => cookie(signer, '', 0);

const sign = (key: Buffer, { digest }: TokenEntry, expiresMs: number) =>
  createHmac('sha256', key).update(`session ${expiresMs} `).update(digest).digest();

/**
 * A browser sends its cookie to every port of the host, Hadoop's pages included, so the cookie is a signature and not
 * the token. It needs no storage, and ends when its token is revoked.
 */
export function sessionCookie(signer: Signer, entry: TokenEntry, nowMs: number): string {
  const expiresMs = Math.round(nowMs) + LIFE_SECONDS * 1000;
  return cookie(signer, `${expiresMs}.${sign(signer.sessionKey, entry, expiresMs).toString('hex')}`, LIFE_SECONDS);
}

export function findSession(
  signer: Signer,
  entries: readonly TokenEntry[],
  cookieHeader: string | undefined,
  nowMs: number,
): TokenEntry | undefined {
  const pattern = new RegExp(`(?:^|; *)${nameOf(signer)}=(\\d{1,15})\\.([\\da-f]{64})(?:;|$)`);
  const [, expires, hex] = pattern.exec(cookieHeader ?? '') ?? [];
  if (hex === undefined || Number(expires) < nowMs) return undefined;
  const signature = Buffer.from(hex, 'hex');
  return entries.find((entry) => timingSafeEqual(sign(signer.sessionKey, entry, Number(expires)), signature));
}
