import { existsSync } from 'node:fs';
import { z } from 'zod';
import { badInput } from '../../../shared/errors.js';
import { readJson, writeText } from '../predict/files.js';
import { KNOB_NAMES } from '../predict/models/job-wide.js';

const FORMAT = 'mronline-autotune';
const VERSION = 1;

const knob = z.enum(KNOB_NAMES);
const TRIAL = z.object({
  purpose: z.enum(['own', 'sample', 'check']),
  settings: z.partialRecord(knob, z.number()),
  predictedSeconds: z.number().optional(),
  /** Written before the command starts, so that its path is never given out twice. */
  output: z.string().optional(),
  /** `started` is what an interruption leaves. */
  state: z.enum(['started', 'succeeded', 'failed']),
  seconds: z.number().nonnegative().default(0),
  jobIds: z.array(z.string()).default([]),
  problem: z.string().optional(),
  /** What its jobs read first and wrote last, where their history was at hand. */
  records: z.object({ read: z.number(), written: z.number() }).optional(),
});

const JOURNAL = z.object({
  format: z.literal(FORMAT),
  version: z.literal(VERSION),
  /** Of the command and the parameters chosen. A command can hold secrets, so it is not kept. */
  digest: z.string(),
  /** Sets this journal's trial outputs apart from those of any other. */
  tag: z.string().regex(/^\w+$/),
  /** Settled once the job has run as it is. */
  space: z.array(z.object({ name: knob, lowest: z.number(), highest: z.number() })).optional(),
  trials: z.array(TRIAL),
});

export type TrialRecord = z.infer<typeof TRIAL>;
export type Journal = z.infer<typeof JOURNAL>;

export function newJournal(digest: string, tag: string): Journal {
  return { format: FORMAT, version: VERSION, digest, tag, trials: [] };
}

export async function loadJournal(path: string): Promise<Journal | undefined> {
  if (!existsSync(path)) return undefined;
  const parsed = await readJson(path, 'is not a journal of autotune: it is not JSON');
  const { data: head } = z.object({ format: z.literal(FORMAT), version: z.number() }).safeParse(parsed);
  if (!head) throw badInput(`${path} is not a journal of autotune`);
  if (head.version !== VERSION)
    throw badInput(`${path} has format ${head.version}, and this mronline reads ${VERSION}`);
  const { data, error } = JOURNAL.safeParse(parsed);
  if (!data) throw badInput(`${path} is damaged at ${error.issues[0]?.path.join('.') ?? 'its start'}`);
  return data;
}

export function saveJournal(path: string, journal: Journal): Promise<void> {
  return writeText(path, `${JSON.stringify(journal, null, 2)}\n`);
}
