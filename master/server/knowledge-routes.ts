import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { MronlineError } from '../../shared/errors.js';
import { asJobId, TASK_TYPES } from '../../shared/hadoop-ids.js';
import type { RecurringDetail } from '../domain/recurring-views.js';
import type { Core } from '../loop/core.js';
import { changedChoices } from '../loop/knowledge/choices.js';
import { adviseSubmission } from '../loop/knowledge/submission-advice.js';
import type { KnowledgeStore, Recurring } from '../store/knowledge-store.js';
import { type ApiCaller, mayReach, ownFilter, PER_USER } from './access.js';

interface WithId {
  Params: { id: string };
}

const text = z.string().max(500);
export const ListQuery = z.object({
  user: text.optional(),
  limit: z.coerce.number().int().min(1).max(10_000).default(100),
});
export const ChoicesBody = z.strictObject({
  pin: z.record(text, text).default({}),
  exclude: z.array(text).default([]),
  release: z.array(text).default([]),
});

function requireRecurring(knowledge: KnowledgeStore, caller: ApiCaller, id: string): Recurring {
  const found = knowledge.find(knowledge.enrolled(asJobId(id))?.recurringId ?? id);
  if (found && mayReach(caller, found.user)) return found;
  throw new MronlineError('not-found', `no recurring job is known as ${id}; \`mronline knowledge list\` shows them`);
}

function detailOf(knowledge: KnowledgeStore, caller: ApiCaller, id: string): RecurringDetail {
  const { memory, ...recurring } = requireRecurring(knowledge, caller, id);
  const lessons: RecurringDetail['lessons'] = {};
  for (const type of TASK_TYPES) {
    const lesson = memory?.lessons[type];
    if (!lesson) continue;
    const { programHeapMb, outsideHeapMb, estimated } = lesson.needs;
    lessons[type] = { programHeapMb, outsideHeapMb, estimated, best: lesson.best };
  }
  return { ...recurring, lessons, runs: knowledge.runs(recurring.id) };
}

/** An id in a path is a recurring job's, or that of one of its runs. */
export function addKnowledgeRoutes(server: FastifyInstance, { knowledge, control, now }: Core): void {
  server.get('/api/v1/recurring', PER_USER, ({ caller, query }) => ({
    recurring: knowledge.list(ownFilter(caller, ListQuery.parse(query))),
  }));

  server.get<WithId>('/api/v1/recurring/:id', PER_USER, ({ caller, params }) => detailOf(knowledge, caller, params.id));

  server.post<WithId>('/api/v1/recurring/:id/choices', PER_USER, ({ caller, params, body }) => {
    const { id, memory, ...before } = requireRecurring(knowledge, caller, params.id);
    const choices = changedChoices(before, ChoicesBody.parse(body));
    knowledge.atomically(() => {
      knowledge.saveChoices(id, choices);
      // Runs under other choices are no yardstick for the next.
      if (memory) knowledge.saveMemory(id, { ...memory, costs: [] });
    });
    return detailOf(knowledge, caller, id);
  });

  server.delete<WithId>('/api/v1/recurring/:id', PER_USER, ({ caller, params }) => {
    const { id } = requireRecurring(knowledge, caller, params.id);
    knowledge.forget(id);
    return { forgotten: id };
  });

  const countsAsSubmission = { exposeHeadRoute: false, config: { ...PER_USER.config, changes: true } };
  server.get<WithId>('/api/v1/submissions/:id', countsAsSubmission, ({ caller, params }) => {
    if (control.pause) return { properties: {}, reason: 'the ApplicationMaster keeps its size: tuning is paused' };
    const before = knowledge.command(params.id);
    const isOwn = before.jobs.length > 0 && before.jobs.every(({ user }) => mayReach(caller, user));
    if (caller.hadoopUser !== undefined && !isOwn) return adviseSubmission({}, [], now()).advice;
    const { advice, state } = adviseSubmission(before.state, before.jobs, now());
    knowledge.saveCommandState(params.id, state);
    return advice;
  });
}
