import { once } from 'node:events';
import { createConnection, type Socket } from 'node:net';
import type { ConnectionOptions, NatsConnection } from 'nats';
import { NatsConnectionImpl, setTransportFactory } from 'nats/lib/src/nats-base-client.js';
import { NodeTransport, nodeResolveHost } from 'nats/lib/src/node_transport.js';

/**
 * The library's transport ignores `close` until the server has greeted it. Each attempt that timed out would leave its
 * socket open, and the process alive, until the other end or the kernel gave up.
 */
class ClosableTransport extends NodeTransport {
  private dialled: Socket | undefined;

  override async dial({ hostname, port }: { hostname: string; port: number }): Promise<Socket> {
    const socket = createConnection({ host: hostname, port, noDelay: true });
    this.dialled = socket;
    await once(socket, 'connect');
    return socket;
  }

  override close(error?: Error): Promise<void> {
    if (!this.connected) this.dialled?.destroy();
    return super.close(error);
  }
}

/** The library's `connect`, but a failed attempt leaves nothing behind. */
export function connectNats(options: ConnectionOptions): Promise<NatsConnection> {
  setTransportFactory({ factory: () => new ClosableTransport(), dnsResolveFn: nodeResolveHost });
  return NatsConnectionImpl.connect(options);
}
