import { execFile } from 'node:child_process';
import { X509Certificate } from 'node:crypto';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { devNull, tmpdir } from 'node:os';
import { join } from 'node:path';
import type { DetailedPeerCertificate, TLSSocket } from 'node:tls';
import { promisify } from 'node:util';

interface NegotiateOptions {
  timeoutMs: number;
  /** For HTTPS, from `verifiedChainOf`. */
  trustedPem?: string;
  signal?: AbortSignal;
}

/**
 * The certificates from a server's own up to the authority by which Node trusts it, wherever Node found that: curl
 * reads neither NODE_EXTRA_CA_CERTS nor Node's own list. A resumed TLS session has none.
 */
export function verifiedChainOf(socket: TLSSocket): string {
  const chain = new Set<DetailedPeerCertificate | undefined>([socket.getPeerCertificate(true)]);
  // A root is its own issuer, which ends the walk.
  for (const certificate of chain) chain.add(certificate?.issuerCertificate);
  return [...chain].map((certificate) => (certificate ? new X509Certificate(certificate.raw).toString() : '')).join('');
}

async function curl(url: URL, { timeoutMs, signal }: NegotiateOptions, trustFlags: string[]): Promise<string> {
  const flags = [
    // --disable must come first. Neither ~/.curlrc nor a proxy applies to our own requests, so not to this one.
    ...['--disable', '--noproxy', '*', '--globoff', '--silent', '--show-error', '--negotiate', '--user', ':'],
    ...['--max-time', String(timeoutMs / 1000), '--dump-header', '-', '--output', devNull, ...trustFlags],
  ];
  const { stdout } = await promisify(execFile)('curl', [...flags, '--url', url.href], { signal }).catch(
    (caught: unknown) => {
      const { code, stderr = '' } = caught as NodeJS.ErrnoException & { stderr?: string };
      throw new Error(code === 'ENOENT' ? 'install curl, built with GSS-API, to sign in' : stderr.trim());
    },
  );
  return stdout;
}

async function replyHeaders(url: URL, options: NegotiateOptions): Promise<string> {
  if (options.trustedPem === undefined) return curl(url, options, []);
  const directory = await mkdtemp(join(tmpdir(), 'mronline-trust-'));
  try {
    const file = join(directory, 'chain.pem');
    await writeFile(file, options.trustedPem);
    // Without --capath, curl would trust the system's authorities as well.
    return await curl(url, options, ['--cacert', file, '--capath', directory]);
  } finally {
    await rm(directory, { recursive: true });
  }
}

/**
 * Signs in with the user's Kerberos ticket or keytab and gives Hadoop's session cookie. Node has no GSS-API and curl
 * does; the cookie then serves for hours, so curl runs once and not once a request.
 */
export async function negotiate(url: URL, options: NegotiateOptions): Promise<string> {
  const headers = await replyHeaders(url, options);
  // The refusal that opens the exchange clears the cookie; the last answer sets it.
  const cookie = [...headers.matchAll(/^set-cookie: *(hadoop\.auth=[^;\r\n]{3,})/gim)].at(-1)?.[1];
  if (cookie !== undefined) return cookie;
  throw new Error(
    "signing in failed; run kinit or name a keytab in KRB5_CLIENT_KTNAME, and use the host name in the server's principal",
  );
}
