import { performance } from 'node:perf_hooks';
import { once } from 'node:events';
import { Readable, type Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import type { FastifyInstance } from 'fastify';
import { MronlineError } from '../../shared/errors.js';
import { type JsonParts, StreamedJson } from './streamed-json.js';
import { clamp } from '../../shared/statistics.js';

const MOST_READERS = 200;
/** All streams together rest this many times as long as they work, so that watching never starves tuning. */
const REST_FACTOR = 30;
const REST_MS = { least: 1000, most: 10_000 };
const STALLED_AFTER_MS = 60_000;
/** Proxies close a connection that is silent for long. */
const KEEP_ALIVE_MS = 15_000;

/** Whole, or in parts. */
type Json = string | JsonParts;

const versionOf = (json: Json) => (typeof json === 'string' ? json : json.version);

async function jsonOf(answer: unknown, isWanted: () => boolean): Promise<Json> {
  return answer instanceof StreamedJson ? answer.open(isWanted) : JSON.stringify(answer);
}

class Reader {
  sentVersion = '';
  sentMs = 0;
  private isSending = false;
  private readonly closed = new AbortController();

  constructor(
    readonly stream: Writable,
    readonly isAllowed: () => boolean,
    private readonly now: () => number,
  ) {
    stream.once('close', () => this.closed.abort());
  }

  get isBusy(): boolean {
    return this.isSending || this.stream.writableNeedDrain;
  }

  send(json: Json): void {
    this.sentVersion = versionOf(json);
    if (typeof json === 'string') this.write(`data: ${json}\n\n`);
    else this.sendParts(json).catch(() => this.stream.destroy());
  }

  write(text: string): boolean {
    this.sentMs = this.now();
    return this.stream.write(text);
  }

  private async sendParts({ parts }: JsonParts): Promise<void> {
    this.isSending = true;
    this.write('data: ');
    for await (const part of parts()) {
      if (!this.write(part)) await once(this.stream, 'drain', { signal: this.closed.signal });
    }
    this.write('\n\n');
    this.isSending = false;
  }
}

interface Topic {
  read: () => unknown;
  readers: Set<Reader>;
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
  add(key: string, read: () => unknown, stream: Writable, first: Json, isAllowed = () => true): void {
    const topic: Topic = this.topics.get(key) ?? { read, readers: new Set() };
    this.topics.set(key, topic);
    const reader = new Reader(stream, isAllowed, this.now);
    topic.readers.add(reader);
    this.readerCount++;
    stream.once('close', () => {
      this.readerCount--;
      topic.readers.delete(reader);
      if (topic.readers.size === 0) this.topics.delete(key);
    });
    reader.write('retry: 2000\n');
    reader.send(first);
  }

  async round(): Promise<void> {
    for (const { read, readers } of [...this.topics.values()]) {
      try {
        // An answer that nobody could be sent is not worked out.
        const stalled = [...readers].every(({ isBusy }) => isBusy);
        const json = stalled ? undefined : await jsonOf(await read(), () => readers.size > 0);
        for (const reader of readers) {
          const idleMs = this.now() - reader.sentMs;
          if (!reader.isAllowed()) {
            reader.stream.destroy();
          } else if (json === undefined || reader.isBusy) {
            if (idleMs > STALLED_AFTER_MS) reader.stream.destroy();
          } else if (versionOf(json) !== reader.sentVersion) {
            reader.send(json);
          } else if (idleMs > KEEP_ALIVE_MS) {
            reader.write(':\n\n');
          }
        }
      } catch {
        // They ask again, and get the error as an ordinary answer.
        for (const { stream } of readers) stream.destroy();
      }
      await sleep(0);
    }
  }
}

export const TELEMETRY_PATH = '/api/v1/telemetry';

/**
 * Makes every GET route under /api/v1 that is added later answer `Accept: text/event-stream` with a stream, and send a
 * `StreamedJson` no faster than its caller reads.
 */
export function addPush(server: FastifyInstance, now: () => number): void {
  const push = new Push(now);
  server.addHook('onRoute', (route) => {
    if (route.method !== 'GET' || route.config?.changes || !route.url.startsWith('/api/v1/')) return;
    const { handler } = route;
    route.handler = async (request, reply) => {
      const read = (): unknown => handler.call(server, request, reply);
      const streams = route.url === TELEMETRY_PATH || request.headers.accept?.includes('text/event-stream');
      const isWanted = () => !reply.raw.destroyed;
      if (!streams || request.method !== 'GET') {
        const answer = await read();
        if (!(answer instanceof StreamedJson)) return answer;
        const { parts } = await answer.open(isWanted);
        const body = Readable.from(request.method === 'GET' && isWanted() ? parts() : [], { objectMode: false });
        return reply.type('application/json; charset=utf-8').send(body);
      }
      if (push.isFull) throw new MronlineError('unavailable', `${MOST_READERS} streams are open already`);
      const first = await jsonOf(await read(), isWanted);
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
    const before = performance.eventLoopUtilization();
    await push.round();
    const restMs = clamp(performance.eventLoopUtilization(before).active * REST_FACTOR, REST_MS.least, REST_MS.most);
    if (!closed) timer = setTimeout(() => void repeat(), restMs).unref();
  };
  void repeat();
  server.addHook('preClose', (done) => {
    closed = true;
    clearTimeout(timer);
    done();
  });
}
