import { z } from 'zod';
import type { HadoopWebClient } from '../../../../shared/client/hadoop-web-client.js';
import { MronlineError } from '../../../../shared/errors.js';

/** Hadoop's JSON gives an empty list as null, "" or nothing, and some releases give a list of one as the item. */
export function arrayOf<Item>(item: z.ZodType<Item>): z.ZodType<Item[]> {
  return z.preprocess((value) => (value ? [value].flat() : []), z.array(item));
}

/** A list inside an object of its own, as in `{"job": [...]}`. */
export function listOf<Item>(name: string, item: z.ZodType<Item>): z.ZodType<Item[]> {
  return z.preprocess((value) => (value as Record<string, unknown> | null | undefined)?.[name], arrayOf(item));
}

export async function ask<Reply>(
  client: HadoopWebClient,
  shape: z.ZodType<Reply>,
  path: string,
  query?: Record<string, number>,
): Promise<Reply> {
  const parsed = shape.safeParse(await client.get(path, query));
  if (parsed.success) return parsed.data;
  const place = parsed.error.issues[0]?.path.join('.') ?? '';
  throw new MronlineError('failed', `the answer to ${path} is not a JobHistoryServer's (at "${place}")`);
}
