import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import { Allowance, allowancesBy } from '../../shared/allowance.js';
import { MronlineError, messageOf } from '../../shared/errors.js';
import { RELEASE } from '../../shared/release.js';
import { findSocketOwner } from '../../shared/socket-owner.js';
import { BYTES_PER_MB, formatBytes } from '../../shared/units.js';
import type { Problems } from '../problems.js';
import { Refusal } from './refusal.js';
import type { Route } from './routes.js';

export interface RelayOptions {
  node: string;
  routes: readonly Route[];
  procfsRoot: string;
  state: () => Pick<AgentStatus, 'master' | 'nats' | 'diskFull'>;
  /** Needed by a master that checks who owns a job. */
  userNameOf?: (userId: number) => Promise<string | undefined>;
  problems: Problems;
  callUnits?: typeof CALL_UNITS;
}

export const HEALTH_PATH = '/healthz';

export interface AgentStatus {
  node: string;
  release: string;
  master: boolean;
  nats: boolean;
  diskFull: boolean;
  problems: string[];
}

const KEEP_ALIVE_MS = 60_000;
const REQUEST_TIMEOUT_MS = 30_000;
const MOST_CONNECTIONS = 2048;
/** Over all requests in progress: two of the largest reports, and room for everyone else. */
const MOST_HELD_BYTES = 160 * BYTES_PER_MB;
/** For each local user, and below the master's limit for the node. A call costs one, and one more for each 16 KB. */
const CALL_UNITS = { perSecond: 300, burst: 4000 };
const BYTES_PER_UNIT = 16_384;
/** Any local user can cause a refusal, and must not be able to fill the log. */
const REPORTS = { perSecond: 0.1, burst: 20 };

function httpStatusOf(caught: unknown): number {
  if (caught instanceof Refusal) return caught.httpStatus;
  return caught instanceof MronlineError ? 400 : 500;
}

/** Always with a length and never in chunks: a task reads the answer from a bare socket. */
function answer(response: ServerResponse, httpStatus: number, json: unknown): void {
  const body = JSON.stringify(json);
  response.writeHead(httpStatus, { 'Content-Type': 'application/json', 'Content-Length': Buffer.byteLength(body) });
  response.end(body);
}

/** Passes the calls of this machine's hooks to the master, and vouches for who made them. */
export async function startRelay(options: RelayOptions) {
  const { node, routes, procfsRoot, problems } = options;
  const allowanceOf = allowancesBy(options.callUnits ?? CALL_UNITS);
  const reports = new Allowance(REPORTS);
  let heldBytes = 0;

  function ownerOf(socket: Socket): number {
    const userId = findSocketOwner(procfsRoot, socket);
    if (userId === undefined) throw new Refusal(403, 'The kernel names no owner for the calling socket');
    return userId;
  }

  function readBody(request: IncomingMessage, response: ServerResponse, limitBytes: number): Promise<Buffer> {
    return new Promise((resolve, reject) => {
      const chunks: Buffer[] = [];
      let bytes = 0;
      const refuse = (refusal: Refusal) => {
        // The rest is read and thrown away, so that the caller gets the answer and not a broken pipe.
        request.off('data', take).resume();
        chunks.length = 0;
        reject(refusal);
      };
      const refuseSize = () => refuse(new Refusal(413, `The body is over the limit of ${formatBytes(limitBytes)}`));
      const take = (chunk: Buffer) => {
        chunks.push(chunk);
        bytes += chunk.length;
        heldBytes += chunk.length;
        if (bytes > limitBytes) refuseSize();
        else if (heldBytes > MOST_HELD_BYTES) refuse(new Refusal(503, 'Too many large requests are in progress'));
      };
      response.once('close', () => {
        request.off('data', take);
        heldBytes -= bytes;
      });
      request.on('data', take).on('error', reject);
      request.on('end', () => resolve(Buffer.concat(chunks.splice(0))));
      if (Number(request.headers['content-length']) > limitBytes) refuseSize();
    });
  }

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<unknown> {
    const route = routes.find(({ path }) => path === request.url);
    if (!route)
      throw new Refusal(
        404,
        `Its path is unknown to release ${RELEASE}, so its job runs untuned. Its hook may be of another release`,
      );
    if (request.method !== 'POST') throw new Refusal(405, 'Use POST');
    const body = await readBody(request, response, route.limitBytes);
    const userId = ownerOf(request.socket);
    const units = 1 + body.length / BYTES_PER_UNIT;
    if (!allowanceOf(userId).trySpend(units, performance.now()))
      throw new Refusal(429, `User ${userId} calls too often`);
    const caller = { node, userId, userName: await options.userNameOf?.(userId) };
    return route.answer(body, caller, () => request.socket.destroyed);
  }

  const server = createServer(
    { keepAliveTimeout: KEEP_ALIVE_MS, requestTimeout: REQUEST_TIMEOUT_MS, requireHostHeader: false },
    (request, response) => {
      if (request.url === HEALTH_PATH) {
        const health: AgentStatus = { node, release: RELEASE, ...options.state(), problems: problems.current() };
        answer(response, health.master && health.nats && !health.diskFull ? 200 : 503, health);
        return;
      }
      serve(request, response).then(
        (json) => {
          problems.clear('relay');
          answer(response, 200, json);
        },
        (caught: unknown) => {
          const httpStatus = httpStatusOf(caught);
          // Hooks fall back quietly, so a refusal would otherwise go unseen. An absent master is reported elsewhere.
          if (httpStatus !== 503 && reports.trySpend(1, performance.now())) {
            problems.report('relay', `A hook's call got ${httpStatus}: ${messageOf(caught)}`);
          }
          answer(response, httpStatus, { error: messageOf(caught) });
        },
      );
    },
  );
  server.maxConnections = MOST_CONNECTIONS;
  await once(server.listen(0, '127.0.0.1'), 'listening');
  server.on('error', (error) => problems.report('relay', `The relay could not take a connection: ${error.message}`));

  return {
    port: (server.address() as AddressInfo).port,
    close: () => server.close().closeAllConnections(),
  };
}
