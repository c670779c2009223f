import { apiUrl, callHttp } from '../../../shared/client/http-call.js';
import type { Properties } from '../../../shared/hadoop-xml/index.js';

/** A job waits for this answer. */
const ADVICE_DEADLINE_MS = 1000;
/** The jobs are over by now, and this answer may tell of harm. */
const LIST_DEADLINE_MS = 5000;
const LARGEST_REPLY_BYTES = 2 ** 23;

export interface Advice {
  properties: Properties;
  reason?: string;
}

export interface SeenJob {
  id: string;
  name: string;
  state: string;
  gbSeconds: number;
  gbSecondsAtOwnSizes: number;
  /** Whether those stop short of its end. */
  partial: boolean;
  forgivenAttempts: number;
  /** Empty where they do not apply. */
  killedBy: string;
  harm: string;
  notResized: string;
}

const fieldsOf = (value: unknown): Record<string, unknown> => (typeof value === 'object' ? { ...value } : {});
const textOf = (value: unknown) => (typeof value === 'string' ? value : '');
const numberOf = (value: unknown) => (typeof value === 'number' ? value : 0);

/** Not zod: loading it would take longer than all the rest of this command's start. */
async function getJson(masterUrl: string, path: string, deadlineMs: number): Promise<Record<string, unknown>> {
  const url = apiUrl(masterUrl, path);
  const signal = AbortSignal.timeout(deadlineMs);
  try {
    const { status, text } = await callHttp(url, { signal, largestReplyBytes: LARGEST_REPLY_BYTES });
    if (status === 401) throw new Error('it needs a valid token in MRONLINE_TOKEN or MRONLINE_TOKEN_FILE');
    if (status !== 200) throw new Error(`it answered with status ${status}`);
    return fieldsOf(JSON.parse(text));
  } catch (caught) {
    if (signal.aborted) throw new Error(`no answer in ${deadlineMs} ms`, { cause: caught });
    throw caught instanceof SyntaxError ? new Error('its reply is not JSON', { cause: caught }) : caught;
  }
}

/** What earlier runs of a command taught about the settings that are fixed at submission. */
export async function fetchAdvice(masterUrl: string, commandKey: string): Promise<Advice> {
  const { properties, reason } = await getJson(masterUrl, `submissions/${commandKey}`, ADVICE_DEADLINE_MS);
  const entries = Object.entries(fieldsOf(properties)).map(([key, value]) => [key, String(value)] as const);
  return { properties: Object.fromEntries(entries), reason: textOf(reason) || undefined };
}

async function listJobs(masterUrl: string, runId: string, offset = 0): Promise<unknown[]> {
  const path = `jobs?run=${runId}${offset > 0 ? `&offset=${offset}` : ''}`;
  const { jobs, total } = await getJson(masterUrl, path, LIST_DEADLINE_MS);
  if (!Array.isArray(jobs)) throw new Error('its reply lists no jobs');
  const page: unknown[] = jobs;
  const hasMore = page.length > 0 && offset + page.length < numberOf(total);
  return hasMore ? [...page, ...(await listJobs(masterUrl, runId, offset + page.length))] : page;
}

/** In the order in which they started. */
export async function fetchJobsOfRun(masterUrl: string, runId: string): Promise<SeenJob[]> {
  const jobs = (await listJobs(masterUrl, runId)).reverse();
  return jobs.map(fieldsOf).map((job) => ({
    id: textOf(job.id),
    name: textOf(job.name),
    state: textOf(job.state),
    gbSeconds: numberOf(job.gbSeconds),
    gbSecondsAtOwnSizes:
      numberOf(job.gbSeconds) +
      (numberOf(job.ownSizeGbSeconds) - numberOf(job.taskGbSeconds)) +
      numberOf(job.applicationMasterSavedGbSeconds),
    partial: job.lastHeardMs !== undefined,
    forgivenAttempts: numberOf(job.forgivenAttempts),
    killedBy: textOf(job.killedBy),
    harm: textOf(job.harm),
    notResized: textOf(job.notResized),
  }));
}
