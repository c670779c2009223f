import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { ControlStateSchema } from '../loop/control/control.js';
import { RolloutSchema } from '../loop/control/rollout.js';
import type { Core } from '../loop/core.js';
import { AuditEntrySchema } from '../store/audit-log.js';

const PauseBody = z.strictObject({ reason: z.string().max(500).default('') });
const AuditQuery = z.object({ limit: z.coerce.number().int().min(1).max(10_000).default(100) });

export const CONTROL_OPERATIONS = {
  'GET /api/v1/control': { summary: 'Whether tuning is paused, and the rollout', answer: ControlStateSchema },
  'PUT /api/v1/control/pause': { summary: 'Stop all tuning', body: PauseBody, answer: ControlStateSchema },
  'DELETE /api/v1/control/pause': { summary: 'Resume tuning', answer: ControlStateSchema },
  'PUT /api/v1/control/rollout': {
    summary: 'Choose the jobs to tune',
    body: RolloutSchema,
    answer: ControlStateSchema,
  },
  'GET /api/v1/audit': {
    summary: 'Changes and who made them, newest first',
    query: AuditQuery,
    answer: z.object({ entries: z.array(AuditEntrySchema) }),
  },
};

export function addControlRoutes(server: FastifyInstance, { control, audit }: Core): void {
  server.get('/api/v1/control', () => control.state);

  server.put('/api/v1/control/pause', ({ body, caller }) => {
    control.pauseTuning(caller.name, PauseBody.parse(body ?? {}).reason);
    return control.state;
  });

  server.delete('/api/v1/control/pause', () => {
    control.resumeTuning();
    return control.state;
  });

  server.put('/api/v1/control/rollout', ({ body }) => {
    control.rollOut(RolloutSchema.parse(body));
    return control.state;
  });

  server.get('/api/v1/audit', ({ query }) => ({ entries: audit.list(AuditQuery.parse(query).limit) }));
}
