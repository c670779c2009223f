import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { BYTES_PER_MB } from '../../shared/units.js';
import { ImportedJob, ImportOutcome } from '../domain/imported-job.js';
import type { Core } from '../loop/core.js';
import { LARGEST_JOB_MB } from '../offline/history/imported-job.js';
import { addOperation } from './operations.js';

export function addHistoryRoutes(server: FastifyInstance, { history, now }: Core): void {
  addOperation(server, 'GET /api/v1/history', {
    summary: 'The jobs whose whole history is imported, with their configuration',
    answer: z.object({ jobIds: z.array(z.string()) }),
    handle: () => ({ jobIds: history.knownIds() }),
  });

  addOperation(server, 'POST /api/v1/history', {
    summary: 'Import one finished job',
    body: ImportedJob,
    largestBodyBytes: LARGEST_JOB_MB * BYTES_PER_MB,
    answer: z.object({ outcome: ImportOutcome }),
    async handle({ readBody }) {
      const job = readBody();
      return { outcome: await history.add({ ...job, summary: { ...job.summary, imported: true } }, now()) };
    },
  });
}
