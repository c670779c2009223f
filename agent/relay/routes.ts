import { setImmediate as nextPass } from 'node:timers/promises';
import type { Client, MethodDefinition } from '@grpc/grpc-js';
import { badInput, messageOf } from '../../shared/errors.js';
import {
  type Caller,
  HeartbeatRequest,
  HeartbeatResponse,
  HookServiceService,
  type MessageFns,
  ReportTaskRequest,
  ReportTaskResponse,
} from '../../shared/generated/mronline/v1/hook.js';
import { isJobId, jobOfAttempt } from '../../shared/hadoop-ids.js';
import { BYTES_PER_MB } from '../../shared/units.js';
import { callMaster } from '../master-client.js';

interface RouteDefinition<Request, Response> {
  path: string;
  limitBytes: number;
  method: MethodDefinition<Request, Response>;
  request: MessageFns<Request>;
  response: MessageFns<Response>;
  idField: string;
  hasId: (request: Request) => boolean;
}

/** A long list of attempts is encoded in parts, so that samples and other jobs' calls pass in between. */
const ATTEMPTS_PER_PASS = 250;
const DEADLINE_MS = 1000;
// The first heartbeat of a huge job could never be taken in within the usual deadline.
const EXTRA_DEADLINE_MS_PER_MB = 250;

function route<Request, Response>(definition: RouteDefinition<Request, Response>) {
  const { path, limitBytes, method, request, response, idField, hasId } = definition;

  async function encode(body: Buffer, caller: Caller): Promise<Buffer> {
    try {
      const json = JSON.parse(body.toString()) as { attempts?: unknown };
      const attempts: unknown[] = Array.isArray(json.attempts) ? json.attempts : [];
      const message = request.fromJSON({ ...json, attempts: attempts.slice(0, ATTEMPTS_PER_PASS) });
      if (!hasId(message)) throw badInput(`it has no valid ${idField}`);
      const parts = [method.requestSerialize({ ...message, caller })];
      // Protobuf reads messages laid end to end as one, with their lists joined.
      for (let start = ATTEMPTS_PER_PASS; start < attempts.length; start += ATTEMPTS_PER_PASS) {
        await nextPass();
        parts.push(
          method.requestSerialize(request.fromJSON({ attempts: attempts.slice(start, start + ATTEMPTS_PER_PASS) })),
        );
      }
      return Buffer.concat(parts);
    } catch (caught) {
      throw badInput(`The body was refused: ${messageOf(caught).slice(0, 200)}`, caught);
    }
  }

  return {
    path,
    limitBytes,
    /** Rejects with a bad-input error for a bad body, and with gRPC's error for a failed call. */
    async forward(client: Client, body: Buffer, caller: Caller): Promise<unknown> {
      const timeoutMs = DEADLINE_MS + Math.floor(body.length / BYTES_PER_MB) * EXTRA_DEADLINE_MS_PER_MB;
      return response.toJSON(await callMaster(client, method, await encode(body, caller), timeoutMs));
    },
  };
}

export const ROUTES = [
  route<HeartbeatRequest, HeartbeatResponse>({
    path: '/v1/heartbeat',
    limitBytes: 64 * BYTES_PER_MB,
    method: HookServiceService.heartbeat,
    request: HeartbeatRequest,
    response: HeartbeatResponse,
    idField: 'jobId',
    hasId: ({ jobId }) => isJobId(jobId),
  }),
  route<ReportTaskRequest, ReportTaskResponse>({
    path: '/v1/task-report',
    limitBytes: 2 * BYTES_PER_MB,
    method: HookServiceService.reportTask,
    request: ReportTaskRequest,
    response: ReportTaskResponse,
    idField: 'attemptId',
    hasId: ({ attemptId }) => jobOfAttempt(attemptId) !== undefined,
  }),
];
