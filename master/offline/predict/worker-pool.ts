import { on } from 'node:events';
import { availableParallelism } from 'node:os';
import type { Worker } from 'node:worker_threads';
import { badInput } from '../../../shared/errors.js';
import { startWorker } from '../../../shared/start-worker.js';
import type { Dataset } from './models/dataset.js';
import type { TaskInput, TaskKind, TaskOutput, WorkerMessage } from './tasks.js';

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
  const most = options.workers ?? Math.min(availableParallelism(), MOST_DEFAULT_WORKERS);
  const started: Worker[] = [];
  const idle: Worker[] = [];
  const waiting: ((worker: Worker) => void)[] = [];

  const acquire = (): Worker | Promise<Worker> => {
    const worker = idle.pop();
    if (worker) return worker;
    if (started.length >= most) return new Promise((resolve) => waiting.push(resolve));
    const fresh = startWorker('fit', import.meta.url, dataset);
    started.push(fresh);
    return fresh;
  };
  const release = (worker: Worker) => {
    const next = waiting.shift();
    if (next) next(worker);
    else idle.push(worker);
  };
  const run: RunTask = async <Kind extends TaskKind>(kind: Kind, input: TaskInput<Kind>) => {
    const worker = await acquire();
    worker.postMessage({ kind, input });
    const messages = on(worker, 'message') as AsyncIterable<[WorkerMessage]>;
    let output: unknown;
    for await (const [message] of messages) {
      if (message.kind === 'refused') throw badInput(message.message);
      if (message.kind === 'done') {
        output = message.output;
        break;
      }
      options.onProgress?.(message.step);
    }
    release(worker);
    return output as TaskOutput<Kind>;
  };

  try {
    return await use(run);
  } finally {
    await Promise.all(started.map((worker) => worker.terminate()));
  }
}
