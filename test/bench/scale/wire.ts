// The load shares its cores with the master, so it speaks gRPC over bare HTTP/2 and has a writer of its own.

const FRAME_HEADER_BYTES = 5;
const LARGEST_MESSAGE_BYTES = 2 ** 24;

/** The part of protobuf's writer that the generated encoders call, without its allocation for each field. */
class Writer {
  readonly buffer = Buffer.allocUnsafe(LARGEST_MESSAGE_BYTES);
  end = 0;
  private readonly forks: number[] = [];

  uint32(value: number): this {
    let rest = Math.floor(value);
    for (; rest >= 128; rest = Math.floor(rest / 128)) this.buffer[this.end++] = (rest % 128) + 128;
    this.buffer[this.end++] = rest;
    return this;
  }

  uint64(value: number): this {
    return this.uint32(value);
  }

  int32(value: number): this {
    return this.uint32(value);
  }

  bool(value: boolean): this {
    return this.uint32(Number(value));
  }

  float(value: number): this {
    this.end = this.buffer.writeFloatLE(value, this.end);
    return this;
  }

  double(value: number): this {
    this.end = this.buffer.writeDoubleLE(value, this.end);
    return this;
  }

  /** All of the load's text is ASCII. */
  string(value: string): this {
    this.uint32(value.length);
    this.end += this.buffer.write(value, this.end, 'latin1');
    return this;
  }

  /** Leaves one byte for the length. */
  fork(): this {
    this.forks.push(++this.end);
    return this;
  }

  join(): this {
    const start = this.forks.pop()!;
    const length = this.end - start;
    const moreBytes = length < 128 ? 0 : Math.floor((31 - Math.clz32(length)) / 7);
    if (moreBytes > 0) this.buffer.copyWithin(start + moreBytes, start, this.end);
    this.end = start - 1;
    this.uint32(length).end += length;
    return this;
  }
}

const writer = new Writer();

export function frame<Message>(type: { encode: (message: Message, writer: never) => unknown }, message: Message) {
  writer.end = FRAME_HEADER_BYTES;
  type.encode(message, writer as never);
  writer.buffer[0] = 0;
  writer.buffer.writeUInt32BE(writer.end - FRAME_HEADER_BYTES, 1);
  return Buffer.from(writer.buffer.subarray(0, writer.end));
}

/** Gives the function that takes a stream's chunks. */
export function readFrames(onMessage: (bytes: Buffer) => void): (chunk: Buffer) => void {
  let rest: Buffer = Buffer.alloc(0);
  return (chunk) => {
    rest = rest.length > 0 ? Buffer.concat([rest, chunk]) : chunk;
    while (rest.length >= FRAME_HEADER_BYTES) {
      const end = FRAME_HEADER_BYTES + rest.readUInt32BE(1);
      if (rest.length < end) return;
      onMessage(rest.subarray(FRAME_HEADER_BYTES, end));
      rest = rest.subarray(end);
    }
  };
}
