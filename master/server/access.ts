import type { FastifyInstance, FastifyRequest } from 'fastify';
import type { Operation } from './operations.js';
import type { Security } from './security.js';
import { findSession, sessionCookie, signedOutCookie } from './sessions.js';
import type { ApiCaller } from './tokens.js';

export type { ApiCaller };

declare module 'fastify' {
  interface FastifyRequest {
    /** Set for refused requests too; `anonymous` where there is no valid token. */
    caller: ApiCaller;
    /** False once the caller's token is revoked or altered. For answers that last. */
    isStillAllowed: () => boolean;
  }
  interface FastifyContextConfig extends Pick<Operation, 'perUser' | 'changes'> {
    isPublic?: boolean;
  }
}

/** Route options: it needs no token. */
export const PUBLIC = { config: { isPublic: true } };

export const LOCAL_CALLER: ApiCaller = { name: 'local', role: 'change' };
const ANONYMOUS: ApiCaller = { name: 'anonymous', role: 'read', hadoopUser: '' };
export const NO_TOKEN = 'the master needs a valid token: commands take it from MRONLINE_TOKEN or MRONLINE_TOKEN_FILE';
const WHO_NEEDS_NONE = "Only the master's own user and root need none";

export function mayReach({ hadoopUser }: ApiCaller, owner: string | undefined): boolean {
  return hadoopUser === undefined || hadoopUser === owner;
}

/** Narrows a list's filter to what the caller may see. Asking for another user gives nothing. */
export function ownFilter<Filter extends { user?: string }>({ hadoopUser }: ApiCaller, filter: Filter): Filter {
  if (hadoopUser === undefined) return filter;
  return { ...filter, user: hadoopUser, ...((filter.user ?? hadoopUser) !== hadoopUser && { limit: 0 }) };
}

function refusalOf({ caller, method, routeOptions: { config }, is404 }: FastifyRequest): string | undefined {
  const changes = config.changes === true || (method !== 'GET' && method !== 'HEAD');
  if (changes && caller.role !== 'change') return `the token of ${caller.name} may only read`;
  if (caller.hadoopUser === undefined || config.perUser || is404) return undefined;
  return `this concerns the whole cluster, and the token of ${caller.name} reaches only the jobs of ${caller.hadoopUser}`;
}

/** Gives every request its `caller`. */
export function addAccess(server: FastifyInstance, now: () => number, security: Security): void {
  const { tokens } = security;
  const noToken = security.identity ? NO_TOKEN : `${NO_TOKEN}. ${WHO_NEEDS_NONE}`;

  function personWith(authorization: string | undefined) {
    const entry = tokens.find(authorization);
    return entry?.caller.role === 'agent' ? undefined : entry;
  }

  function identify({ headers, socket }: FastifyRequest): ApiCaller {
    const entry = personWith(headers.authorization);
    if (entry) return entry.caller;
    if (security.isOwn(socket)) return LOCAL_CALLER;
    if (headers.authorization !== undefined) return ANONYMOUS;
    const session = findSession(security, tokens.current(), headers.cookie, now());
    // A cookie travels without being asked for, so it never changes anything.
    return session && session.caller.role !== 'agent' ? { ...session.caller, role: 'read' } : ANONYMOUS;
  }

  server.decorateRequest('caller');
  server.decorateRequest('isStillAllowed', function (this: FastifyRequest) {
    const current = identify(this);
    return current !== ANONYMOUS && current.hadoopUser === this.caller.hadoopUser;
  });
  server.addHook('onRequest', async (request, reply) => {
    request.caller = identify(request);
    if (request.routeOptions.config.isPublic) return;
    if (request.caller === ANONYMOUS)
      return reply.code(401).header('www-authenticate', 'Bearer').send({ error: noToken });
    const error = refusalOf(request);
    if (error) return reply.code(403).send({ error });
  });

  server.get('/session', { config: { perUser: true } }, ({ caller }) =>
    caller === LOCAL_CALLER ? {} : { name: caller.name },
  );
  server.post('/session', PUBLIC, ({ headers }, reply) => {
    const entry = personWith(headers.authorization);
    if (!entry) return reply.code(401).send({ error: 'the master does not know this token' });
    return reply.header('set-cookie', sessionCookie(security, entry, now())).send({});
  });
  server.delete('/session', PUBLIC, (_, reply) => reply.header('set-cookie', signedOutCookie(security)).send({}));
}
