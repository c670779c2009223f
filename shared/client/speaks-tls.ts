import { hostOfUrl } from '../address.js';

const DEADLINE_MS = 2000;

/** Only shakes hands. Nothing is sent, so it does not matter whose certificate it is. */
export async function speaksTls(url: URL): Promise<boolean> {
  const { connect } = await import('node:tls');
  const host = hostOfUrl(url);
  const socket = connect({ host, port: Number(url.port || 80), rejectUnauthorized: false, timeout: DEADLINE_MS });
  return new Promise<boolean>((resolve) => {
    socket.on('secureConnect', () => resolve(true));
    for (const event of ['error', 'timeout', 'close']) socket.on(event, () => resolve(false));
  }).finally(() => socket.destroy());
}
