import type { Logger } from 'pino';
import { createWorkerPool } from '../../shared/worker-pool.js';
import type { StageProgress } from '../domain/situation.js';
import { recentlyEnded } from '../tuner/needs.js';
import type { SearchState } from '../tuner/search/search.js';
import type { Fit, FitRequest } from '../tuner/strategy.js';

const IDLE_MS = 120_000;

/** All that sizing reads, so that a request's size does not follow its job's. */
const cutDown = (progress: StageProgress) => ({ ...progress, ended: recentlyEnded(progress), latest: new Map() });

/** Fits searches on one thread of its own, in turn: a fit takes longer than other jobs' plans can wait. */
export class Fitter {
  private readonly pool = createWorkerPool<FitRequest, SearchState | undefined>('fit', import.meta.url, {
    maxThreads: 1,
    idleTimeout: IDLE_MS,
    resourceLimits: { maxYoungGenerationSizeMb: 12 },
  });

  constructor(private readonly log: Logger) {
    // A thread that could not start leaves its fits queued. This fails them, and the next fit starts another.
    this.pool.on('error', (error) => {
      this.report(error);
      void this.pool.destroy();
    });
  }

  fit(request: FitRequest, onDone?: () => void): Fit {
    const situation = { ...request.situation, nodes: [], progress: request.situation.progress.map(cutDown) };
    const fit: Fit = { done: false };
    void this.pool
      .run({ ...request, situation })
      .catch((error: unknown) => this.report(error))
      .then((state) => Object.assign(fit, { done: true, state }))
      .then(onDone);
    return fit;
  }

  private report(error: unknown): void {
    this.log.error({ err: error }, 'A search could not be fitted on its own thread');
  }
}
