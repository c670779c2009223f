import type { IncomingMessage } from 'node:http';
import { hostOfUrl } from '../address.js';
import { expectServer } from '../credentials.js';
import { checkListener } from '../listener-check.js';
import { httpAccess, masterUserOf } from './environment.js';

export interface HttpCall {
  method?: string;
  /** Sent as JSON. */
  body?: unknown;
  signal: AbortSignal;
  largestReplyBytes?: number;
  /** From then on, the master may act on the request whether or not it answers. */
  onConnect?: () => void;
}

/** A master behind a proxy may have a path in its address. */
export function apiUrl(masterUrl: string, path: string): URL {
  const { origin, pathname } = new URL(masterUrl);
  return new URL(`${origin}${pathname.replace(/\/+$/, '')}/api/v1/${path}`);
}

/**
 * One request to the master, with the token and the authority that the environment names. Not `fetch`, which takes no
 * authority and is slow to load. No redirect is followed, so the token goes to no one else.
 */
export async function callHttp(url: URL, call: HttpCall): Promise<{ status: number; text: string }> {
  const { method, body, signal, onConnect, largestReplyBytes = Infinity } = call;
  const { headers, ca } = httpAccess(url, process.env);
  if (body !== undefined) headers['content-type'] = 'application/json';
  // Under a public authority the server is a proxy, whose certificate has no role.
  const trust = ca && { ca, checkServerIdentity: expectServer(hostOfUrl(url), 'master') };
  const secure = url.protocol === 'https:';
  const json = body === undefined ? undefined : JSON.stringify(body);
  const { request } = await (secure ? import('node:https') : import('node:http'));
  const sending = request(url, { method, headers, signal, agent: false, ...trust });
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    sending.on('response', resolve).on('error', reject);
    sending.on('socket', (socket) =>
      // Not even the headers leave before `end`.
      socket.once(secure ? 'secureConnect' : 'connect', () => {
        try {
          if (!secure) checkListener(socket, masterUserOf(process.env));
          onConnect?.();
          sending.end(json);
        } catch (caught) {
          sending.destroy(caught as Error);
        }
      }),
    );
  });
  const pieces: Buffer[] = [];
  let bytes = 0;
  for await (const piece of response as AsyncIterable<Buffer>) {
    bytes += piece.length;
    if (bytes > largestReplyBytes) throw new Error('its reply is too large');
    pieces.push(piece);
  }
  return { status: response.statusCode ?? 0, text: Buffer.concat(pieces).toString('utf8') };
}
