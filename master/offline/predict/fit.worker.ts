import { parentPort, workerData } from 'node:worker_threads';
import { MronlineError } from '../../../shared/errors.js';
import type { Dataset } from './models/dataset.js';
import { TASKS, type TaskKind, type WorkerMessage } from './tasks.js';

const send = (message: WorkerMessage) => parentPort?.postMessage(message);
const context = { dataset: workerData as Dataset, onStep: (step: string) => send({ kind: 'step', step }) };

parentPort?.on('message', ({ kind, input }: { kind: TaskKind; input: never }) => {
  try {
    send({ kind: 'done', output: TASKS[kind](context, input) });
  } catch (caught) {
    if (!(caught instanceof MronlineError)) throw caught;
    send({ kind: 'refused', message: caught.message });
  }
});
