/**
 * Avro's binary encoding, for the types that history files use. A general library will not do: Hadoop's counters
 * can exceed 2^53, and a damaged length must not be believed.
 */

export interface Cursor {
  bytes: Buffer;
  offset: number;
}

export type Decoder = (cursor: Cursor) => unknown;

/** The value goes on past the bytes at hand. */
export class OutOfBytes extends Error {}

const DEEPEST_SCHEMA = 16;

/** Rounds values above 2^53. */
function readLong(cursor: Cursor): number {
  let zigzag = 0;
  let odd = false;
  for (let scale = 1; scale <= 2 ** 63; scale *= 128) {
    const byte = cursor.bytes[cursor.offset++];
    if (byte === undefined) throw new OutOfBytes();
    if (scale === 1) odd = (byte & 1) === 1;
    zigzag += (byte & 0x7f) * scale;
    if (byte < 0x80) return odd ? -(zigzag + 1) / 2 : zigzag / 2;
  }
  throw new Error('a number has no end');
}

function skipString(cursor: Cursor): number {
  const length = readLong(cursor);
  if (length < 0) throw new Error('a string has a negative length');
  cursor.offset += length;
  if (cursor.offset > cursor.bytes.length) throw new OutOfBytes();
  return length;
}

function readString(cursor: Cursor): string {
  const length = skipString(cursor);
  return cursor.bytes.toString('utf8', cursor.offset - length, cursor.offset);
}

function readChoice<Choice>(cursor: Cursor, choices: readonly Choice[]): Choice {
  const choice = choices[readLong(cursor)];
  if (choice === undefined) throw new Error('a value is not in the schema');
  return choice;
}

function listOf(readItem: Decoder): Decoder {
  return (cursor) => {
    const items: unknown[] = [];
    for (let count = readLong(cursor); count !== 0; count = readLong(cursor)) {
      // A negative count is followed by the block's size in bytes.
      if (count < 0) readLong(cursor);
      for (let left = Math.abs(count); left > 0; left--) items.push(readItem(cursor));
    }
    return items;
  };
}

interface Definition {
  type: Schema;
  name?: string;
  fields?: { name: string; type: Schema }[];
  symbols?: string[];
  items?: Schema;
  values?: Schema;
}
export type Schema = string | Schema[] | Definition;

const shortName = (name = '') => name.slice(name.lastIndexOf('.') + 1);

/**
 * Unions give their bare value. Maps, and fields that `isWanted` turns down, are stepped over. Every type allowed
 * here takes at least a byte, so the work cannot outgrow the input.
 */
export function compileDecoder(root: Schema, isWanted: (record: string, field: string) => boolean): Decoder {
  const named = new Map<string, Definition>();
  let typesLeft = 100_000;

  function compileRecord(record: Definition, keep: boolean, depth: number): Decoder {
    if (!record.fields?.length) throw new Error('a record has no fields');
    const fields = record.fields.map(({ name, type }) => {
      const wanted = keep && isWanted(shortName(record.name), name);
      return { name, wanted, read: compile(type, wanted, depth) };
    });
    return (cursor) => {
      const values: Record<string, unknown> = {};
      for (const { name, wanted, read } of fields) {
        const value = read(cursor);
        if (wanted) values[name] = value;
      }
      return values;
    };
  }

  function compile(schema: Schema | undefined, keep: boolean, above: number): Decoder {
    const depth = above + 1;
    if (depth > DEEPEST_SCHEMA || --typesLeft < 0) throw new Error('it is too deeply nested');
    if (schema === undefined) throw new Error('a type is missing');
    if (schema === 'int' || schema === 'long') return readLong;
    if (schema === 'boolean') return (cursor) => readLong(cursor) !== 0;
    if (schema === 'string') return keep ? readString : skipString;
    if (typeof schema === 'string') return compile(named.get(shortName(schema)), keep, depth);
    if (Array.isArray(schema)) {
      const branches = schema.map((branch) => (branch === 'null' ? () => null : compile(branch, keep, depth)));
      return (cursor) => readChoice(cursor, branches)(cursor);
    }
    if (schema.name) named.set(shortName(schema.name), schema);
    if (schema.type === 'record') return compileRecord(schema, keep, depth);
    if (schema.type === 'enum') return (cursor) => readChoice(cursor, schema.symbols ?? []);
    if (schema.type === 'array') return listOf(compile(schema.items, keep, depth));
    if (schema.type !== 'map') return compile(schema.type, keep, depth);
    const skipValue = compile(schema.values, false, depth);
    return listOf((cursor) => {
      skipString(cursor);
      skipValue(cursor);
    });
  }

  return compile(root, true, 0);
}
