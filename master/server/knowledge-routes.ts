import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { MronlineError } from '../../shared/errors.js';
import { asJobId } from '../../shared/hadoop-ids.js';
import { TASK_TYPES } from '../../shared/mapreduce/ids.js';
import { parametersOfJob } from '../../shared/parameters.js';
import { ValuesByName } from '../domain/finding.js';
import { RecurringDetail, RecurringSummary } from '../domain/recurring-views.js';
import type { Core } from '../loop/core.js';
import { ChoiceChange, changedChoices, checkChoicesFit } from '../loop/knowledge/choices.js';
import { adviseSubmission } from '../loop/knowledge/submission-advice.js';
import type { KnowledgeStore, Recurring } from '../store/knowledge-store.js';
import { type ApiCaller, mayReach, ownFilter } from './access.js';
import { addOperation, listLimit, listOffset, shortText } from './operations.js';

function requireRecurring(knowledge: KnowledgeStore, caller: ApiCaller, id: string): Recurring {
  const found = knowledge.find(knowledge.enrolled(asJobId(id))?.recurringId ?? id);
  if (found && mayReach(caller, found.user)) return found;
  throw new MronlineError('not-found', `no recurring job is known as ${id}; \`mronline knowledge list\` shows them`);
}

function detailOf(knowledge: KnowledgeStore, caller: ApiCaller, id: string): RecurringDetail {
  const { memory, ...recurring } = requireRecurring(knowledge, caller, id);
  const view: Pick<RecurringDetail, 'lessons' | 'vertices'> = { lessons: {} };
  for (const [stageId, lesson] of Object.entries(memory?.lessons ?? {})) {
    if (!lesson) continue;
    const { programHeapMb, outsideHeapMb, estimated } = lesson.needs;
    const shown = { programHeapMb, outsideHeapMb, estimated, best: lesson.best };
    const type = TASK_TYPES.find((one) => one === stageId);
    if (lesson.vertex !== undefined) (view.vertices ??= []).push({ name: lesson.vertex, ...shown });
    else if (type) view.lessons[type] = shown;
  }
  return { ...recurring, ...view, runs: knowledge.runs(recurring.id) };
}

/** An id in a path is a recurring job's, or that of one of its runs. */
export function addKnowledgeRoutes(server: FastifyInstance, { knowledge, control, now }: Core): void {
  addOperation(server, 'GET /api/v1/recurring', {
    summary: 'Recurring jobs, latest first',
    perUser: true,
    query: z.object({ user: shortText.optional(), offset: listOffset, limit: listLimit }),
    answer: z.object({
      recurring: z.array(RecurringSummary),
      more: z.boolean().describe('Whether others follow.'),
      offset: z.number(),
    }),
    handle({ caller, query }) {
      const found = knowledge.list(ownFilter(caller, { ...query, limit: query.limit + 1 }));
      return { recurring: found.slice(0, query.limit), more: found.length > query.limit, offset: query.offset ?? 0 };
    },
  });

  addOperation(server, 'GET /api/v1/recurring/:id', {
    summary: "A recurring job's runs and lessons, by its id or a run's",
    perUser: true,
    answer: RecurringDetail,
    handle: ({ caller, id }) => detailOf(knowledge, caller, id),
  });

  addOperation(server, 'POST /api/v1/recurring/:id/choices', {
    summary: 'Pin, exclude or release parameters',
    perUser: true,
    body: ChoiceChange,
    answer: RecurringDetail,
    handle({ caller, id: givenId, readBody }) {
      const { id, memory, ...before } = requireRecurring(knowledge, caller, givenId);
      const change = readBody();
      const choices = changedChoices(before, change);
      const jobId = knowledge.latestJobId(id);
      if (jobId) checkChoicesFit(change, parametersOfJob(jobId));
      knowledge.atomically(() => {
        knowledge.saveChoices(id, choices);
        // Runs under other choices are no yardstick for the next.
        if (memory) knowledge.saveMemory(id, { ...memory, costs: [] });
      });
      return detailOf(knowledge, caller, id);
    },
  });

  addOperation(server, 'DELETE /api/v1/recurring/:id', {
    summary: 'Forget a recurring job',
    perUser: true,
    answer: z.object({ forgotten: z.string() }),
    handle({ caller, id: givenId }) {
      const { id } = requireRecurring(knowledge, caller, givenId);
      knowledge.forget(id);
      return { forgotten: id };
    },
  });

  addOperation(server, 'GET /api/v1/submissions/:id', {
    summary: 'The properties with which `mronline run` should submit a command. Asking counts as a submission.',
    perUser: true,
    changes: true,
    answer: z.object({ properties: ValuesByName, reason: z.string() }),
    handle({ caller, id }) {
      if (control.pause)
        return { properties: {}, reason: 'the ApplicationMaster starts at its own size: tuning is paused' };
      const before = knowledge.command(id);
      const isOwn = before.jobs.length > 0 && before.jobs.every(({ user }) => mayReach(caller, user));
      if (caller.hadoopUser !== undefined && !isOwn) return adviseSubmission({}, [], now()).advice;
      const { advice, state } = adviseSubmission(before.state, before.jobs, now());
      knowledge.saveCommandState(id, state);
      return advice;
    },
  });
}
