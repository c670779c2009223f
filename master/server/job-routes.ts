import { setImmediate as yieldTurn } from 'node:timers/promises';
import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { MronlineError } from '../../shared/errors.js';
import { asJobId } from '../../shared/hadoop-ids.js';
import type { AttemptView, JobDetail, NodeView } from '../domain/views.js';
import type { Core } from '../loop/core.js';
import { type ApiCaller, mayReach, ownFilter, PER_USER } from './access.js';

const NODES_PER_TURN = 50;

const text = z.string().max(500).optional();
export const JobQuery = z.object({
  run: text,
  user: text,
  queue: text,
  state: text,
  search: text,
  limit: z.coerce.number().int().min(1).max(10_000).default(100),
});

const unknownJob = (id: string) =>
  new MronlineError('not-found', `the master has no record of ${id}; \`mronline jobs\` lists those it has`);

/** Takes an application's id too. Another user's job is refused in the same words as one that does not exist. */
export function reachableJobId({ store }: Core, caller: ApiCaller, id: string): string {
  const jobId = asJobId(id);
  if (caller.hadoopUser === undefined || mayReach(caller, store.summary(jobId)?.user)) return jobId;
  throw unknownJob(jobId);
}

export function findJob({ jobs, history, store }: Core, id: string, storedAttempts?: AttemptView[]): JobDetail {
  const detail = jobs.detail(id, storedAttempts);
  if (detail) return { ...detail, ...history.diagnosis(detail.id), ...store.siblings(detail) };
  throw unknownJob(id);
}

/** Heartbeats are answered in between. */
export async function nodeViews({ nodes, jobs, now }: Core): Promise<NodeView[]> {
  const views: NodeView[] = [];
  for (const view of nodes.views(now(), (containerId, attemptId) => jobs.containerMb(containerId, attemptId))) {
    if (views.push(view) % NODES_PER_TURN === 0) await yieldTurn();
  }
  return views.sort((one, other) => one.node.localeCompare(other.node));
}

/** Every node, with only the containers that the caller may see. An agent's problems can name anyone's job. */
export async function nodesFor(core: Core, caller: ApiCaller): Promise<NodeView[]> {
  const views = await nodeViews(core);
  if (caller.hadoopUser === undefined) return views;
  return views.map((view) => ({
    ...view,
    agentProblems: [],
    containers: view.containers.filter(({ jobId }) => mayReach(caller, core.jobs.find(jobId)?.job.user)),
  }));
}

export function addJobRoutes(server: FastifyInstance, core: Core): void {
  server.get('/api/v1/jobs', PER_USER, ({ caller, query }) => ({
    jobs: core.store.list(ownFilter(caller, JobQuery.parse(query))),
  }));

  server.get<{ Params: { id: string } }>('/api/v1/jobs/:id', PER_USER, ({ caller, params }) =>
    findJob(core, reachableJobId(core, caller, params.id)),
  );

  server.get('/api/v1/nodes', PER_USER, async ({ caller }) => ({ nodes: await nodesFor(core, caller) }));
}
