import { STATUS_CODES } from 'node:http';
import type { Socket } from 'node:net';
import { Refusal } from './refusal.js';

// As much of HTTP/1.1 as hooks and health checks use: one call at a time, each with a length. Every task calls once a
// second, and Node's own server would spend most of the agent's budget on that.

export interface CallHead {
  method: string;
  path: string;
  bodyBytes: number;
}

export type Answer = [httpStatus: number, json: unknown];

export interface CallHandler {
  /** Throws to refuse a call before its body is read. */
  admit(head: CallHead): void;
  /** Throws to refuse a call whose body has grown by so much. Less than 0 gives the room back. */
  hold(bytes: number): void;
  answer(head: CallHead, body: Buffer, socket: Socket): Answer | Promise<Answer>;
  /** For whatever the others throw. */
  refuse(caught: unknown, path: string): Answer;
}

const MOST_HEAD_BYTES = 16_384;
const REQUEST_LINE = /^([A-Z]+) (\S+) HTTP\/1\.[01]\r\n/;
const LENGTH = /\r\ncontent-length: *(\d+) *\r\n/i;
const ENCODING = /\r\ntransfer-encoding:/i;
const NOTHING = Buffer.alloc(0);

function parseHead(text: string): CallHead {
  const line = REQUEST_LINE.exec(text);
  if (!line) throw new Refusal(400, 'The request is not HTTP');
  if (ENCODING.test(text)) throw new Refusal(411, 'Send the body with a Content-Length');
  return { method: line[1] ?? '', path: line[2] ?? '', bodyBytes: Number(LENGTH.exec(text)?.[1] ?? 0) };
}

function format([httpStatus, json]: Answer, moreHeaders = ''): string {
  const body = JSON.stringify(json);
  const headers = `Content-Type: application/json\r\nContent-Length: ${Buffer.byteLength(body)}\r\n${moreHeaders}`;
  return `HTTP/1.1 ${httpStatus} ${STATUS_CODES[httpStatus] ?? ''}\r\n${headers}\r\n${body}`;
}

export function serveCalls(socket: Socket, handler: CallHandler): void {
  let head: CallHead | undefined;
  let chunks: Buffer[] = [];
  let heldBytes = 0;
  let answering = false;

  function release(): void {
    handler.hold(-heldBytes);
    heldBytes = 0;
    chunks = [];
    head = undefined;
    answering = false;
  }

  function reply(answer: Answer): void {
    release();
    // A caller that does not read its answers would make them pile up.
    if (socket.writableNeedDrain) socket.destroy();
    else if (socket.writable) socket.write(format(answer));
  }

  /** What follows the head, which is nothing until that is whole. */
  function readHead(chunk: Buffer): Buffer {
    const bytes = chunks.length > 0 ? Buffer.concat([...chunks.splice(0), chunk]) : chunk;
    const text = bytes.toString('latin1', 0, MOST_HEAD_BYTES);
    const end = text.indexOf('\r\n\r\n');
    if (end < 0 && bytes.length >= MOST_HEAD_BYTES) throw new Refusal(431, 'The headers are too long');
    if (end < 0) {
      chunks.push(bytes);
      return NOTHING;
    }
    head = parseHead(text.slice(0, end + 2));
    handler.admit(head);
    return bytes.subarray(end + 4);
  }

  function answer(whole: CallHead, body: Buffer): void {
    const fail = (caught: unknown) => reply(handler.refuse(caught, whole.path));
    answering = true;
    chunks = [];
    try {
      const given = handler.answer(whole, body, socket);
      if (given instanceof Promise) given.then(reply, fail);
      else reply(given);
    } catch (caught) {
      fail(caught);
    }
  }

  function take(chunk: Buffer): void {
    const piece = head ? chunk : readHead(chunk);
    if (!head) return;
    heldBytes += piece.length;
    handler.hold(piece.length);
    if (answering || heldBytes > head.bodyBytes) throw new Refusal(400, 'Make one call at a time');
    chunks.push(piece);
    if (heldBytes === head.bodyBytes) answer(head, chunks.length === 1 ? piece : Buffer.concat(chunks));
  }

  socket.on('data', (chunk: Buffer) => {
    // After a refusal the rest is read and thrown away, so that the caller gets the answer and not a broken pipe.
    if (socket.writableEnded) return;
    try {
      take(chunk);
    } catch (caught) {
      socket.end(format(handler.refuse(caught, head?.path ?? ''), 'Connection: close\r\n'));
      release();
    }
  });
  // Every error is followed by a close.
  socket.on('error', () => undefined).on('close', release);
}
