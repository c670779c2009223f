import { hostOfUrl, isLoopback } from '../address.js';
import { readCertificates, readSecretLine } from '../credentials.js';
import { badInput } from '../errors.js';
import { type ExpectedListener, expectedMaster } from '../listener-check.js';

export const masterUserOf = ({ MRONLINE_MASTER_USER }: NodeJS.ProcessEnv): ExpectedListener =>
  expectedMaster('MRONLINE_MASTER_USER', MRONLINE_MASTER_USER);

/** An empty variable counts as none. */
export function tokenOf({ MRONLINE_TOKEN, MRONLINE_TOKEN_FILE }: NodeJS.ProcessEnv): string | undefined {
  const given = MRONLINE_TOKEN?.trim() ?? '';
  const token = given === '' && MRONLINE_TOKEN_FILE ? readSecretLine(MRONLINE_TOKEN_FILE) : given;
  if (/^[!-~]*$/.test(token)) return token === '' ? undefined : token;
  const source = given === '' ? MRONLINE_TOKEN_FILE : 'MRONLINE_TOKEN';
  throw badInput(`${source ?? ''} must hold the token alone: printable ASCII, with no spaces`);
}

/** Options for Node's `request`. A token never leaves the machine unencrypted. */
export function httpAccess(url: URL, environment: NodeJS.ProcessEnv): { headers: Record<string, string>; ca?: Buffer } {
  const token = tokenOf(environment);
  const headers: Record<string, string> = token === undefined ? {} : { authorization: `Bearer ${token}` };
  if (url.protocol === 'https:') {
    return { headers, ca: environment.MRONLINE_CA ? readCertificates(environment.MRONLINE_CA).pem : undefined };
  }
  if (token === undefined || isLoopback(hostOfUrl(url))) return { headers };
  throw badInput(`the token is not sent to ${url.origin} unencrypted: use https://`);
}
