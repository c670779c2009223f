import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { addOperation, type Operation } from './operations.js';
import { TELEMETRY_PATH } from './push.js';

// As input, an object admits further fields, which a later release may add.
const jsonSchema = (schema: z.ZodType) => z.toJSONSchema(schema, { io: 'input' });
const json = (schema: z.ZodType) => ({ 'application/json': { schema: jsonSchema(schema) } });

function describe(method: string, route: string, { summary, query, body, answer, perUser, changes }: Operation) {
  const streams = method === 'GET' && !changes;
  const inPath = route.includes(':id') ? [{ name: 'id', in: 'path', required: true, schema: { type: 'string' } }] : [];
  const queryFields = (query && jsonSchema(query).properties) ?? {};
  const inQuery = Object.entries(queryFields).map(([name, schema]) => ({ name, in: 'query', schema }));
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

function openApi(operations: ReadonlyMap<string, Operation>) {
  const paths: Record<string, Record<string, unknown>> = {};
  for (const [key, operation] of operations) {
    const [method = '', route = ''] = key.split(' ');
    (paths[route.replace(':id', '{id}')] ??= {})[method.toLowerCase()] = describe(method, route, operation);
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

export function addOpenApi(server: FastifyInstance): void {
  addOperation(server, 'GET /api/v1/openapi.json', {
    summary: 'This description',
    perUser: true,
    answer: z.looseObject({ openapi: z.string() }),
    handle: () => openApi(server.operations),
  });
}
