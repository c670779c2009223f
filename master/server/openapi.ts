import { z } from 'zod';
import { CONTROL_OPERATIONS } from './control-routes.js';
import { JobQuery } from './job-routes.js';
import { ChoicesBody, ListQuery } from './knowledge-routes.js';
import { ClusterQuery, TelemetryQuery } from './page-routes.js';
import { TELEMETRY_PATH } from './push.js';
import * as schemas from './schemas.js';

interface Operation {
  summary: string;
  query?: z.ZodObject;
  body?: z.ZodType;
  answer: z.ZodType;
  /** A GET that changes something, and so cannot be streamed. */
  once?: boolean;
}

const listOf = (name: string, item: z.ZodType) => z.object({ [name]: z.array(item) });
const page = z.looseObject({}).describe('For the dashboard: its fields may change from one release to the next.');

/** By method and route, as registered. A test fails when the two differ. */
export const OPERATIONS: Record<string, Operation> = {
  'GET /api/v1/jobs': {
    summary: 'Jobs, newest first',
    query: JobQuery,
    answer: listOf('jobs', schemas.JobSummarySchema),
  },
  'GET /api/v1/jobs/:id': {
    summary: 'A job with its attempts, decisions and findings',
    answer: schemas.JobDetailSchema,
  },
  'GET /api/v1/nodes': { summary: 'Nodes and their containers', answer: listOf('nodes', schemas.NodeSchema) },
  [`GET ${TELEMETRY_PATH}`]: {
    summary: 'The latest samples of every node, or of one, as a stream',
    query: TelemetryQuery,
    answer: listOf('nodes', schemas.NodeSchema),
  },
  'GET /api/v1/recurring': {
    summary: 'Recurring jobs, latest first',
    query: ListQuery,
    answer: listOf('recurring', schemas.RecurringSummarySchema),
  },
  'GET /api/v1/recurring/:id': {
    summary: "A recurring job's runs and lessons, by its id or a run's",
    answer: schemas.RecurringDetailSchema,
  },
  'POST /api/v1/recurring/:id/choices': {
    summary: 'Pin, exclude or release parameters',
    body: ChoicesBody,
    answer: schemas.RecurringDetailSchema,
  },
  'DELETE /api/v1/recurring/:id': { summary: 'Forget a recurring job', answer: z.object({ forgotten: z.string() }) },
  'GET /api/v1/submissions/:id': {
    summary: 'The properties with which `mronline run` should submit a command. Asking counts as a submission.',
    answer: z.object({ properties: z.record(z.string(), z.string()), reason: z.string() }),
    once: true,
  },
  'GET /api/v1/history': {
    summary: 'The jobs whose whole history is imported, with their configuration',
    answer: listOf('jobIds', z.string()),
  },
  'POST /api/v1/history': {
    summary: 'Import one finished job',
    body: schemas.ImportedJobSchema,
    answer: z.object({ outcome: z.enum(['added', 'diagnosed', 'replaced', 'known', 'poorer']) }),
  },
  ...CONTROL_OPERATIONS,
  'GET /api/v1/pages/cluster': { summary: "The dashboard's cluster page", query: ClusterQuery, answer: page },
  'GET /api/v1/pages/jobs': { summary: "The dashboard's list of jobs, with totals", query: JobQuery, answer: page },
  'GET /api/v1/pages/jobs/:id': { summary: "The dashboard's page of one job", answer: page },
  'GET /api/v1/openapi.json': { summary: 'This description', answer: z.looseObject({ openapi: z.string() }) },
};

// As input, an object admits further fields, which a later release may add.
const jsonSchema = (schema: z.ZodType) => z.toJSONSchema(schema, { io: 'input' });
const json = (schema: z.ZodType) => ({ 'application/json': { schema: jsonSchema(schema) } });

function describe(method: string, route: string, { summary, query, body, answer, once }: Operation, perUser: boolean) {
  const streams = method === 'GET' && !once;
  const inPath = [...route.matchAll(/:(\w+)/g)].map(([, name]) => ({
    name,
    in: 'path',
    required: true,
    schema: { type: 'string' },
  }));
  const inQuery = Object.entries((query && jsonSchema(query).properties) ?? {}).map(([name, schema]) => ({
    name,
    in: 'query',
    schema,
  }));
  const stream = { 'text/event-stream': { schema: { type: 'string', contentSchema: jsonSchema(answer) } } };
  return {
    summary,
    description: perUser
      ? "A token bound to a Hadoop user reaches that user's jobs only."
      : 'A token bound to a Hadoop user is refused.',
    security: [{ token: [streams ? 'read' : 'change'] }],
    parameters: [...inPath, ...inQuery],
    ...(body && { requestBody: { required: true, content: json(body) } }),
    responses: {
      200: {
        description: streams ? 'In a stream, each event holds the whole answer.' : 'Done.',
        content: { ...(route !== TELEMETRY_PATH && json(answer)), ...(streams && stream) },
      },
      default: { description: 'What is wrong, in a sentence.', content: json(z.object({ error: z.string() })) },
    },
  };
}

/** `perUserRoutes` holds the keys of the operations that serve a token bound to a Hadoop user. */
export function openApi(perUserRoutes: ReadonlySet<string>) {
  const paths: Record<string, Record<string, unknown>> = {};
  for (const [key, operation] of Object.entries(OPERATIONS)) {
    const [method = '', route = ''] = key.split(' ');
    (paths[route.replace(/:(\w+)/g, '{$1}')] ??= {})[method.toLowerCase()] = describe(
      method,
      route,
      operation,
      perUserRoutes.has(key),
    );
  }
  const description = 'Times are milliseconds since 1970. MB and GB are powers of two.';
  const token = {
    type: 'http',
    scheme: 'bearer',
    description:
      "Needed by everyone, except root and the master's user where it has no credentials: 401 without it, 403 if it may not. A change token also reads.",
  };
  const info = { title: 'mronline', version: '1', description };
  return { openapi: '3.1.0', info, paths, components: { securitySchemes: { token } } };
}
