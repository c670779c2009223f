import { setTimeout as sleep } from 'node:timers/promises';
import { Events, type NatsConnection } from 'nats';
import { parseNatsUrl } from './address.js';
import { type Credentials, expectServer } from './credentials.js';
import { digestOf } from './digest.js';
import { messageOf } from './errors.js';
import { connectNats } from './nats-connection.js';

const RETRY_MS = 500;
const CONNECT_TIMEOUT_MS = 2000;
const PING_INTERVAL_MS = 5000;
const CLOSING_FLUSH_MS = 500;

/** A digest, as dots and stars in a name mean something to NATS. */
export const subjectOf = (node: string): string => `mronline.v1.node.${digestOf(node)}`;

export interface BroadcastOptions {
  url: string;
  /** With them the link is TLS or nothing. */
  credentials?: Credentials;
  /** Called once for each outage, and for each message that could not be sent or handled. */
  onProblem?: (problem: string) => void;
  /** It lasts across reconnections. What was published during an outage is missed. */
  subscription?: { subject: string; onMessage: (payload: Uint8Array) => void };
  /** Called when `connected` has changed. */
  onChange?: () => void;
}

export interface Broadcasts {
  /** At most once. Without a server, the message is dropped. */
  publish: (subject: string, payload: Uint8Array) => void;
  /** True once the server knows of the subscription. */
  connected: () => boolean;
  close: () => Promise<void>;
}

function secureOptions(url: string, { pem, nats }: Credentials) {
  const checkServerIdentity = expectServer(parseNatsUrl("NATS's address", url).host, 'nats');
  // The library hands these to Node's TLS as they are.
  return { ...nats, tls: { ca: String(pem.ca), cert: String(pem.cert), key: String(pem.key), checkServerIdentity } };
}

/** Returns at once, and keeps trying to reach the server until it is closed. */
export function connectBroadcasts(options: BroadcastOptions): Broadcasts {
  const { url, credentials, onProblem, subscription, onChange } = options;
  const closing = new AbortController();
  const isClosing = () => closing.signal.aborted;
  let current: NatsConnection | undefined;
  let ready = false;
  let outageReported = false;

  const connected = () => ready && current !== undefined && !current.isClosed();

  function reporting(failure: string, action: () => void): void {
    try {
      action();
    } catch (caught) {
      onProblem?.(`A message ${failure}: ${messageOf(caught)}`);
    }
  }

  function listen(connection: NatsConnection): void {
    if (!subscription) return;
    connection.subscribe(subscription.subject, {
      callback(error, message) {
        if (error) onProblem?.(`NATS at ${url}: ${error.message}`);
        else reporting('from NATS was dropped', () => subscription.onMessage(message.data));
      },
    });
  }

  /** The server refuses a message that its permissions forbid, and keeps the connection. */
  async function reportRefusals(connection: NatsConnection): Promise<void> {
    for await (const { type, data } of connection.status()) {
      if (type === Events.Error && typeof data === 'string') onProblem?.(`NATS at ${url} refused a request: ${data}`);
    }
  }

  /** Resolves with the reason once this connection has ended. */
  async function holdConnection(): Promise<string> {
    // The library's own retries cannot be stopped before the first connection, so the loop is ours.
    const connection = await connectNats({
      servers: url,
      reconnect: false,
      timeout: CONNECT_TIMEOUT_MS,
      pingInterval: PING_INTERVAL_MS,
      ...(credentials && secureOptions(url, credentials)),
    });
    try {
      if (isClosing()) return 'closed';
      current = connection;
      void reportRefusals(connection);
      listen(connection);
      await Promise.race([connection.flush(), connection.closed()]);
      ready = !connection.isClosed();
      if (ready) {
        outageReported = false;
        onChange?.();
      }
      return (await connection.closed())?.message ?? 'the connection ended';
    } finally {
      const wasReady = ready;
      ready = false;
      await connection.close();
      if (wasReady && !isClosing()) onChange?.();
    }
  }

  async function stayConnected(): Promise<void> {
    while (!isClosing()) {
      const reason = await holdConnection().catch(messageOf);
      if (isClosing()) return;
      if (!outageReported) onProblem?.(`NATS at ${url} cannot be reached (${reason}); still trying`);
      outageReported = true;
      await sleep(RETRY_MS, undefined, { signal: closing.signal }).catch(() => undefined);
    }
  }

  void stayConnected();

  return {
    publish(subject, payload) {
      if (connected()) reporting('to NATS was not sent', () => current?.publish(subject, payload));
    },
    connected,
    async close() {
      closing.abort();
      if (!current || current.isClosed()) return;
      await Promise.race([current.flush().catch(() => undefined), sleep(CLOSING_FLUSH_MS, undefined, { ref: false })]);
      await current.close();
    },
  };
}
