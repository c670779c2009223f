import { z } from 'zod';
import type { HadoopWebClient } from '../../../../shared/client/hadoop-web-client.js';
import { isJobId } from '../../../../shared/hadoop-ids.js';
import { median } from '../../../../shared/statistics.js';
import { ask, listOf } from './replies.js';

const JOB_LIST = z.object({
  jobs: listOf('job', z.object({ id: z.string().refine(isJobId), finishTime: z.number() })),
});

/**
 * The ids of the jobs that finished from `fromMs` to `toMs`, both included, oldest first. The server has a limit but
 * no offset and no promised order, so a window of time that fills a page is asked for again in two halves.
 */
export async function* listJobs(
  client: HadoopWebClient,
  pageSize: number,
  fromMs: number,
  toMs = Number.MAX_SAFE_INTEGER,
): AsyncGenerator<string> {
  const divisible = fromMs < toMs;
  const query = { finishedTimeBegin: fromMs, finishedTimeEnd: toMs, ...(divisible && { limit: pageSize }) };
  const { jobs } = await ask(client, JOB_LIST, 'jobs', query);
  const inWindow = jobs.filter(({ finishTime }) => finishTime >= fromMs && finishTime <= toMs);
  if (divisible && inWindow.length === pageSize) {
    const middleMs = Math.min(Math.floor(median(inWindow.map(({ finishTime }) => finishTime))), toMs - 1);
    yield* listJobs(client, pageSize, fromMs, middleMs);
    yield* listJobs(client, pageSize, middleMs + 1, toMs);
  } else {
    yield* inWindow.sort((one, other) => one.finishTime - other.finishTime).map(({ id }) => id);
  }
}
