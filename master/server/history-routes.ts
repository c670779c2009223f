import type { FastifyInstance } from 'fastify';
import { BYTES_PER_MB } from '../../shared/units.js';
import type { Core } from '../loop/core.js';
import { LARGEST_JOB_MB } from '../offline/history/imported-job.js';
import { ImportedJobSchema } from './schemas.js';

export function addHistoryRoutes(server: FastifyInstance, { history, now }: Core): void {
  server.get('/api/v1/history', () => ({ jobIds: history.knownIds() }));
  server.post('/api/v1/history', { bodyLimit: LARGEST_JOB_MB * BYTES_PER_MB }, async ({ body }) => {
    const job = ImportedJobSchema.parse(body);
    return { outcome: await history.add({ ...job, summary: { ...job.summary, imported: true } }, now()) };
  });
}
