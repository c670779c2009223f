import { availableParallelism } from 'node:os';
import { badInput } from '../../../shared/errors.js';
import { createFitPool } from '../../../shared/worker-pool.js';
import type { Dataset } from './models/dataset.js';
import type { Reply, Task, TaskInput, TaskKind, TaskOutput } from './fit.worker.js';

/** Each worker may hold a kernel of 100 MB. */
const MOST_DEFAULT_WORKERS = 4;

export interface PoolOptions {
  workers?: number | undefined;
  onProgress?: ((text: string) => void) | undefined;
}

export type RunTask = <Kind extends TaskKind>(kind: Kind, input: TaskInput<Kind>) => Promise<TaskOutput<Kind>>;

/** Lends `use` a way to run tasks on worker threads, in the order given. The threads end when `use` does. */
export async function withWorkers<Result>(
  dataset: Dataset,
  options: PoolOptions,
  use: (run: RunTask) => Promise<Result>,
): Promise<Result> {
  const maxThreads = options.workers ?? Math.min(availableParallelism(), MOST_DEFAULT_WORKERS);
  const pool = createFitPool<Task, Reply>(import.meta.url, { maxThreads, idleTimeout: Infinity, workerData: dataset });
  pool.on('message', (step: string) => options.onProgress?.(step));
  const run: RunTask = async (kind, input) => {
    const reply = await pool.run({ kind, input });
    if ('refusal' in reply) throw badInput(reply.refusal);
    return reply.output as TaskOutput<typeof kind>;
  };
  // A thread that cannot start fails no task: the pool tells of it in an event.
  const broken = new Promise<never>((_, reject) => pool.on('error', reject));
  try {
    return await Promise.race([use(run), broken]);
  } finally {
    await pool.destroy();
  }
}
