import type { FastifyInstance } from 'fastify';
import type { Core } from '../loop/core.js';

/** Records every accepted change under /api, whichever route made it. Asking for a submission's advice is left out. */
export function addAudit(server: FastifyInstance, { audit }: Core): void {
  // Before the answer is sent, so that a caller who hangs up is recorded too.
  server.addHook('onSend', (request, reply, payload, done) => {
    const { method, url, body, caller, routeOptions } = request;
    if (method !== 'GET' && method !== 'HEAD' && reply.statusCode < 300 && routeOptions.url?.startsWith('/api/')) {
      const imported = routeOptions.url === '/api/v1/history' && (body as { summary: { id: string } }).summary.id;
      const detail = imported || (body === undefined ? '' : JSON.stringify(body));
      audit.record({ by: caller.name, action: `${method} ${url.split('?')[0]?.slice(0, 200) ?? ''}`, detail });
    }
    done(null, payload);
  });
}
