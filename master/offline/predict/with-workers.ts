import { availableParallelism } from 'node:os';
import { badInput } from '../../../shared/errors.js';
import { createWorkerPool } from '../../../shared/worker-pool.js';
import type { Dataset } from './models/dataset.js';
import type { FitReply, FitCall, Fits } from './fit.worker.js';

/** Each worker may hold a kernel of 100 MB. */
const MOST_DEFAULT_WORKERS = 4;

export interface PoolOptions {
  workers?: number | undefined;
  onProgress?: ((text: string) => void) | undefined;
}

type RunFit = <N extends keyof Fits>(name: N, input: Parameters<Fits[N]>[0]) => Promise<ReturnType<Fits[N]>>;

/** Lends `use` a way to run fits on worker threads, in the order given. The threads end when `use` does. */
export async function withWorkers<Result>(
  dataset: Dataset,
  options: PoolOptions,
  use: (run: RunFit) => Promise<Result>,
): Promise<Result> {
  const maxThreads = options.workers ?? Math.min(availableParallelism(), MOST_DEFAULT_WORKERS);
  const settings = { maxThreads, idleTimeout: Infinity, workerData: dataset };
  const pool = createWorkerPool<FitCall, FitReply>('fit', import.meta.url, settings);
  pool.on('message', (step: string) => options.onProgress?.(step));
  const run: RunFit = async (name, input) => {
    const reply = await pool.run({ name, input });
    if ('refusal' in reply) throw badInput(reply.refusal);
    return reply.output as ReturnType<Fits[typeof name]>;
  };
  // A thread that cannot start fails no task: the pool tells of it in an event.
  const broken = new Promise<never>((_, reject) => pool.on('error', reject));
  try {
    return await Promise.race([use(run), broken]);
  } finally {
    await pool.destroy();
  }
}
