import type { Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import type { FastifyInstance } from 'fastify';
import { MronlineError } from '../../shared/errors.js';

const MOST_READERS = 200;
/** All streams together rest this many times as long as they work, so that watching never starves tuning. */
const REST_FACTOR = 10;
const STALLED_AFTER_MS = 60_000;
/** Proxies close a connection that is silent for long. */
const KEEP_ALIVE_MS = 15_000;

interface Topic {
  read: () => unknown;
  readers: Map<Writable, { sent: string; sentMs: number; isAllowed: () => boolean }>;
}

/** Sends each reader the newest answer to its question. Nothing is queued: a slow reader skips what it has missed. */
export class Push {
  private readonly topics = new Map<string, Topic>();
  private readerCount = 0;

  constructor(private readonly now: () => number) {}

  get isFull(): boolean {
    return this.readerCount >= MOST_READERS;
  }

  /** Readers of one key share one call of `read`. */
  add(key: string, read: () => unknown, reader: Writable, first: unknown, isAllowed = () => true): void {
    const topic: Topic = this.topics.get(key) ?? { read, readers: new Map() };
    this.topics.set(key, topic);
    const sent = JSON.stringify(first);
    topic.readers.set(reader, { sent, sentMs: this.now(), isAllowed });
    this.readerCount++;
    reader.once('close', () => {
      this.readerCount--;
      topic.readers.delete(reader);
      if (topic.readers.size === 0) this.topics.delete(key);
    });
    reader.write(`retry: 2000\ndata: ${sent}\n\n`);
  }

  async round(): Promise<void> {
    for (const { read, readers } of [...this.topics.values()]) {
      try {
        // An answer that nobody could be sent is not worked out.
        const stalled = [...readers.keys()].every((reader) => reader.writableNeedDrain);
        const text = stalled ? undefined : JSON.stringify(await read());
        for (const [reader, last] of readers) {
          const idleMs = this.now() - last.sentMs;
          if (!last.isAllowed()) {
            reader.destroy();
          } else if (text === undefined || reader.writableNeedDrain) {
            if (idleMs > STALLED_AFTER_MS) reader.destroy();
          } else if (text !== last.sent || idleMs > KEEP_ALIVE_MS) {
            reader.write(text === last.sent ? ':\n\n' : `data: ${text}\n\n`);
            readers.set(reader, { ...last, sent: text, sentMs: this.now() });
          }
        }
      } catch {
        // They ask again, and get the error as an ordinary answer.
        for (const reader of readers.keys()) reader.destroy();
      }
      await sleep(0);
    }
  }
}

export const TELEMETRY_PATH = '/api/v1/telemetry';

/** Makes every GET route under /api/v1 that is added later answer `Accept: text/event-stream` with a stream. */
export function addPush(server: FastifyInstance, now: () => number): void {
  const push = new Push(now);
  server.addHook('onRoute', (route) => {
    if (route.method !== 'GET' || route.config?.changes || !route.url.startsWith('/api/v1/')) return;
    const { handler } = route;
    route.handler = async (request, reply) => {
      const read = (): unknown => handler.call(server, request, reply);
      const streams = route.url === TELEMETRY_PATH || request.headers.accept?.includes('text/event-stream');
      if (!streams || request.method !== 'GET') return read();
      if (push.isFull) throw new MronlineError('unavailable', `${MOST_READERS} streams are open already`);
      const first = await read();
      reply.hijack();
      if (reply.raw.destroyed) return;
      reply.raw.writeHead(200, {
        'content-type': 'text/event-stream',
        'cache-control': 'no-store',
        'x-accel-buffering': 'no',
      });
      // Only callers who would get the same answer share one.
      const key = JSON.stringify([request.url, request.caller.hadoopUser, request.caller.role]);
      push.add(key, read, reply.raw, first, () => request.isStillAllowed());
    };
  });

  let timer: NodeJS.Timeout | undefined;
  let closed = false;
  const repeat = async () => {
    const startMs = performance.now();
    await push.round();
    const restMs = Math.max(1000, (performance.now() - startMs) * REST_FACTOR);
    if (!closed) timer = setTimeout(() => void repeat(), restMs).unref();
  };
  void repeat();
  server.addHook('preClose', (done) => {
    closed = true;
    clearTimeout(timer);
    done();
  });
}
