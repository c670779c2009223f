import { setImmediate as yieldTurn } from 'node:timers/promises';
import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { MronlineError } from '../../shared/errors.js';
import { asJobId } from '../../shared/hadoop-ids.js';
import { type AttemptView, JobDetail, JobSummary, NodeView } from '../domain/views.js';
import type { Core } from '../loop/core.js';
import { type ApiCaller, mayReach, ownFilter } from './access.js';
import { addOperation, listLimit, shortText } from './operations.js';
import { TELEMETRY_PATH } from './push.js';

const NODES_PER_TURN = 50;

const text = shortText.optional();
export const JobQuery = z.object({ run: text, user: text, queue: text, state: text, search: text, limit: listLimit });
const NodeList = z.object({ nodes: z.array(NodeView) });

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
  addOperation(server, 'GET /api/v1/jobs', {
    summary: 'Jobs, newest first',
    perUser: true,
    query: JobQuery,
    answer: z.object({ jobs: z.array(JobSummary) }),
    handle: ({ caller, query }) => ({ jobs: core.store.list(ownFilter(caller, query)) }),
  });

  addOperation(server, 'GET /api/v1/jobs/:id', {
    summary: 'A job with its attempts, decisions and findings',
    perUser: true,
    answer: JobDetail,
    handle: ({ caller, id }) => findJob(core, reachableJobId(core, caller, id)),
  });

  addOperation(server, 'GET /api/v1/nodes', {
    summary: 'Nodes and their containers',
    perUser: true,
    answer: NodeList,
    handle: async ({ caller }) => ({ nodes: await nodesFor(core, caller) }),
  });

  addOperation(server, `GET ${TELEMETRY_PATH}`, {
    summary: 'The latest samples of every node, or of one, as a stream',
    perUser: true,
    query: z.object({ node: text }),
    answer: NodeList,
    handle: async ({ caller, query: { node } }) => ({
      nodes: (await nodesFor(core, caller)).filter((view) => node === undefined || view.node === node),
    }),
  });
}
