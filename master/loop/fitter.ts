import type { Worker } from 'node:worker_threads';
import type { Logger } from 'pino';
import { startWorker } from '../../shared/start-worker.js';
import type { Phase } from '../domain/situation.js';
import { recentlyEnded } from '../tuner/needs.js';
import type { SearchState } from '../tuner/search/search.js';
import type { Fit, FitRequest } from '../tuner/strategy.js';

const IDLE_MS = 120_000;

/** All that sizing reads, so that a request's size does not follow its job's. */
const cutDown = (phase: Phase): Phase => ({ ...phase, ended: recentlyEnded(phase), latest: new Map() });

/** Fits searches on one thread of its own, in turn: a fit takes longer than other jobs' plans can wait. */
export class Fitter {
  private worker?: Worker;
  private idle?: NodeJS.Timeout;
  private readonly waiting: Fit[] = [];

  constructor(private readonly log: Logger) {}

  fit(request: FitRequest): Fit {
    const { map, reduce } = request.situation.phases;
    const situation = { ...request.situation, nodes: [], phases: { map: cutDown(map), reduce: cutDown(reduce) } };
    const worker = (this.worker ??= this.start());
    worker.postMessage({ ...request, situation } satisfies FitRequest);
    clearTimeout(this.idle);
    this.idle = setTimeout(() => void worker.terminate(), IDLE_MS).unref();
    const fit: Fit = { done: false };
    this.waiting.push(fit);
    return fit;
  }

  private start(): Worker {
    const worker = startWorker('fit', import.meta.url)
      .on('message', (state?: SearchState) => Object.assign(this.waiting.shift() ?? {}, { done: true, state }))
      .on('error', (error) => this.log.error({ err: error }, 'A search could not be fitted on its own thread'))
      .on('exit', () => {
        this.worker = undefined;
        for (const fit of this.waiting.splice(0)) fit.done = true;
      });
    worker.unref();
    return worker;
  }
}
