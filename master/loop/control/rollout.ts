import { createHash } from 'node:crypto';
import { z } from 'zod';
import type { JobProfile } from '../../domain/job.js';

const patterns = z.array(z.string().min(1).max(200)).max(1000).default([]);

/** Which jobs are tuned. An empty list admits all, and a job must pass every part. */
export const RolloutSchema = z.strictObject({
  queues: patterns,
  users: patterns,
  names: patterns,
  percent: z.number().min(0).max(100).default(100),
});
export type Rollout = z.infer<typeof RolloutSchema>;

/** `*` stands for any text. No regular expression is built, so no job's name can make this slow. */
export function matchesPattern(pattern: string, text: string): boolean {
  const [first = '', ...middle] = pattern.split('*');
  const last = middle.pop();
  if (last === undefined) return text === first;
  let position = text.startsWith(first) ? first.length : -1;
  for (const part of middle) {
    const found = position < 0 ? -1 : text.indexOf(part, position);
    position = found < 0 ? -1 : found + part.length;
  }
  return position >= 0 && text.slice(position).endsWith(last);
}

type Job = Pick<JobProfile, 'queue' | 'user' | 'name'>;

/** From 0 up to 100. Digits are left out, so that runs whose names differ only in those fall on the same side. */
function placeOf({ user, name }: Job): number {
  const digest = createHash('sha256')
    .update(`${user}\n${name.replace(/\d+/g, '')}`)
    .digest();
  return (digest.readUInt32BE() / 2 ** 32) * 100;
}

const admits = (allowed: readonly string[], ...texts: string[]) =>
  allowed.length === 0 || allowed.some((pattern) => texts.some((text) => matchesPattern(pattern, text)));

/** Undefined for a job that is inside the rollout. */
export function leftOutBecause({ queues, users, names, percent }: Rollout, job: Job): string | undefined {
  // Schedulers and Hadoop's releases differ on whether a queue's name starts at the root.
  const queue = job.queue.replace(/^root\./, '');
  if (!admits(queues, queue, `root.${queue}`)) return 'its queue is not in the rollout';
  if (!admits(users, job.user)) return 'its user is not in the rollout';
  if (!admits(names, job.name)) return 'its name is not in the rollout';
  return placeOf(job) < percent ? undefined : `it is not among the ${percent}% of jobs in the rollout`;
}
