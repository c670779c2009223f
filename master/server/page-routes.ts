import { setImmediate as yieldTurn } from 'node:timers/promises';
import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import type { AttemptView } from '../domain/views.js';
import type { Core } from '../loop/core.js';
import { ATTEMPTS_PER_TURN } from '../store/job-store.js';
import { ownFilter, PUBLIC } from './access.js';
import { clusterPage, loadOf } from './cluster-page.js';
import { jobPage } from './job-page.js';
import { findJob, JobQuery, nodesFor, reachableJobId } from './job-routes.js';
import { jobsPage } from './jobs-page.js';
import { addOperation } from './operations.js';
import type { JobPage, LoadPoint } from './page-views.js';
import { readWebFile, WEB_FILES } from './web-files.js';

const LOAD_INTERVAL_MS = 5000;
const LOAD_POINTS = 120;
const PAGES_KEPT = 8;

const Page: z.ZodType<object> = z
  .looseObject({})
  .describe('For the dashboard: its fields may change from one release to the next.');

async function readAttempts({ store }: Core, jobId: string): Promise<AttemptView[]> {
  const attempts: AttemptView[] = [];
  for (;;) {
    const part = store.attemptsAfter(jobId, attempts.at(-1)?.id ?? '', ATTEMPTS_PER_TURN);
    attempts.push(...part);
    if (part.length < ATTEMPTS_PER_TURN) return attempts;
    await yieldTurn();
  }
}

/** An ended job's page is kept, since it changes only when its history is imported or its command starts another job. */
function jobPageReader(core: Core): (jobId: string) => Promise<JobPage> {
  const kept = new Map<string, JobPage>();
  return async (jobId) => {
    const summary = core.store.summary(jobId);
    const key = JSON.stringify([summary, core.history.diagnosis(jobId), summary && core.store.siblings(summary)]);
    const page = kept.get(key) ?? jobPage(findJob(core, jobId, await readAttempts(core, jobId)));
    if (summary?.state !== 'RUNNING') kept.set(key, page);
    for (const old of [...kept.keys()].slice(0, -PAGES_KEPT)) kept.delete(old);
    return page;
  };
}

/** The dashboard's files, and what its pages are drawn from. */
export function addPageRoutes(server: FastifyInstance, core: Core): void {
  for (const [path, { name, type }] of Object.entries(WEB_FILES)) {
    server.get(path, PUBLIC, async (_, reply) => {
      const text = await readWebFile(name);
      return reply.type(`${type}; charset=utf-8`).send(text);
    });
  }

  let load: LoadPoint[] = [];
  const timer = setInterval(() => {
    const point = loadOf(core.nodes.nodeLoads, core.now());
    load = point ? [...load, point].slice(-LOAD_POINTS) : [];
  }, LOAD_INTERVAL_MS).unref();
  server.addHook('onClose', () => clearInterval(timer));

  addOperation(server, 'GET /api/v1/pages/cluster', {
    summary: "The dashboard's cluster page",
    perUser: true,
    query: JobQuery.pick({ search: true, limit: true }),
    answer: Page,
    async handle({ caller, query }) {
      const nodes = await nodesFor(core, caller);
      const reporting = nodes.filter(({ quiet }) => !quiet);
      const first = load.length === 0 && loadOf(reporting, core.now());
      if (first) load = [first];
      return clusterPage(nodes, load, query);
    },
  });

  addOperation(server, 'GET /api/v1/pages/jobs', {
    summary: "The dashboard's list of jobs, with totals",
    perUser: true,
    query: JobQuery,
    answer: Page,
    handle: ({ caller, query }) => jobsPage(core.store, ownFilter(caller, query)),
  });

  const readJobPage = jobPageReader(core);
  addOperation(server, 'GET /api/v1/pages/jobs/:id', {
    summary: "The dashboard's page of one job",
    perUser: true,
    answer: Page,
    handle: ({ caller, id }) => readJobPage(reachableJobId(core, caller, id)),
  });
}
