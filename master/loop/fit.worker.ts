import { parentPort } from 'node:worker_threads';
import { fit } from '../tuner/aggressive/fit.js';
import type { FitRequest } from '../tuner/strategy.js';

parentPort?.on('message', (request: FitRequest) => parentPort?.postMessage(fit(request)));
