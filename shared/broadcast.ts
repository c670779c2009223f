import { setTimeout as sleep } from 'node:timers/promises';
import { Events, type NatsConnection } from 'nats';
import { parseNatsUrl } from './address.js';
import { type Credentials, expectServer } from './credentials.js';
import { messageOf } from './errors.js';
import { Broadcast } from './generated/mronline/v1/task_files.js';
import { connectNats } from './nats-connection.js';
import { Opener, Sealer } from './seal.js';

const SUBJECT = 'mronline.v1.files';
const RETRY_MS = 500;
const CONNECT_TIMEOUT_MS = 2000;
const PING_INTERVAL_MS = 5000;
const CLOSING_FLUSH_MS = 500;
const BACKLOG_LIMIT = 1000;

export interface BroadcastOptions {
  url: string;
  /** With them the link is TLS or nothing. */
  credentials?: Credentials;
  /** Called once for each outage, and for each message that could not be sent, read or handled. */
  onProblem?: (problem: string) => void;
  /** Called after every connection, once the server knows of the subscription. */
  onConnected?: () => void;
}

/** Messages are sealed, as a NATS server without passwords lets every local user publish and subscribe. */
export interface Broadcasts {
  /** Opens what this link publishes. */
  key: Buffer;
  /** From now on, only messages sealed with this key are heard. True if the key is new. */
  trust: (key: Uint8Array) => boolean;
  /** At most once. Without a server, the newest thousand wait for its return. */
  publish: (broadcast: Broadcast) => void;
  /** Lasts across reconnections. What was published during an outage is missed. */
  subscribe: (handler: (broadcast: Broadcast) => void) => void;
  connected: () => boolean;
  close: () => Promise<void>;
}

function secureOptions(url: string, { pem, nats }: Credentials) {
  const checkServerIdentity = expectServer(parseNatsUrl("NATS's address", url).host, 'nats');
  // The library hands these to Node's TLS as they are.
  return { ...nats, tls: { ca: String(pem.ca), cert: String(pem.cert), key: String(pem.key), checkServerIdentity } };
}

/** Returns at once, and keeps trying to reach the server until it is closed. */
export function connectBroadcasts({ url, credentials, onProblem, onConnected }: BroadcastOptions): Broadcasts {
  const handlers: ((broadcast: Broadcast) => void)[] = [];
  const backlog: Broadcast[] = [];
  const closing = new AbortController();
  const isClosing = () => closing.signal.aborted;
  let current: NatsConnection | undefined;
  let outageReported = false;
  const sealer = new Sealer();
  let opener: Opener | undefined;
  let strangerReported = false;

  const connected = () => current !== undefined && !current.isClosed();

  function deliver(payload: Uint8Array): void {
    if (!opener) return;
    const plain = opener.open(payload);
    if (!plain) {
      // Anyone may be able to publish, and must not be able to fill the log.
      if (!strangerReported) onProblem?.(`Messages on ${SUBJECT} that lack the master's present seal are dropped`);
      strangerReported = true;
      return;
    }
    try {
      const broadcast = Broadcast.decode(plain);
      for (const handler of handlers) handler(broadcast);
    } catch (caught) {
      onProblem?.(`A message on ${SUBJECT} was dropped: ${messageOf(caught)}`);
    }
  }

  function listen(connection: NatsConnection): void {
    connection.subscribe(SUBJECT, {
      callback: (error, message) => (error ? onProblem?.(`NATS at ${url}: ${error.message}`) : deliver(message.data)),
    });
  }

  function publish(broadcast: Broadcast): void {
    if (!connected()) {
      if (backlog.push(broadcast) > BACKLOG_LIMIT) backlog.shift();
      return;
    }
    try {
      current?.publish(SUBJECT, sealer.seal(Broadcast.encode(broadcast).finish()));
    } catch (caught) {
      onProblem?.(`A message on ${SUBJECT} was not sent: ${messageOf(caught)}`);
    }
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
      if (handlers.length > 0) listen(connection);
      backlog.splice(0).forEach(publish);
      await Promise.race([connection.flush(), connection.closed()]);
      if (connected()) {
        outageReported = false;
        onConnected?.();
      }
      return (await connection.closed())?.message ?? 'the connection ended';
    } finally {
      await connection.close();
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
    key: sealer.key,
    trust(key) {
      if (opener && Buffer.compare(opener.key, key) === 0) return false;
      // A copy, as the key may be a view of a long list.
      opener = new Opener(Buffer.from(key));
      strangerReported = false;
      return true;
    },
    publish,
    connected,
    subscribe(handler) {
      if (handlers.push(handler) === 1 && current && connected()) listen(current);
    },
    async close() {
      closing.abort();
      if (!current || !connected()) return;
      await Promise.race([current.flush().catch(() => undefined), sleep(CLOSING_FLUSH_MS, undefined, { ref: false })]);
      await current.close();
    },
  };
}
