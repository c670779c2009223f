import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import type { Socket } from 'node:net';

const CHANNEL = 'net.server.socket';

/**
 * gRPC names a call's peer but hides its socket, so this process's open connections are kept by that name. A name alone
 * could not be trusted for long: once its connection ends, another user may take the port.
 */
export function watchAcceptedSockets() {
  const open = new Map<string, Socket>();
  function add(message: unknown): void {
    const { socket } = message as { socket: Socket };
    const key = `${socket.localPort ?? ''} ${socket.remoteAddress ?? ''}:${socket.remotePort ?? ''}`;
    open.set(key, socket);
    socket.once('close', () => open.get(key) === socket && open.delete(key));
  }
  subscribe(CHANNEL, add);
  return {
    find: (localPort: number, peer: string) => open.get(`${localPort} ${peer}`),
    /** Stops watching, and cuts the connections to one port. */
    close(localPort: number): void {
      unsubscribe(CHANNEL, add);
      for (const [key, socket] of open) if (key.startsWith(`${localPort} `)) socket.destroy();
    },
  };
}
