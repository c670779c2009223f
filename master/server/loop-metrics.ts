import { monitorEventLoopDelay } from 'node:perf_hooks';
import { Counter, Gauge, type Registry } from 'prom-client';
import type { Core } from '../loop/core.js';
import { STEPS } from '../loop/step-times.js';

const LAG_RESOLUTION_MS = 20;
/** Lag is told for the last whole period of this length, so that several scrapers see the same. */
const LAG_PERIOD_MS = 15_000;

/** Whether the master keeps up. Returns the function that stops measuring. */
export function addLoopMetrics(registry: Registry, { times, jobs, commits, now }: Core): () => void {
  const registers = [registry];
  const byStep = (name: string, help: string, figure: (total: { runs: number; ms: number }) => number) =>
    new Counter({
      name: `mronline_${name}`,
      help,
      labelNames: ['step'],
      registers,
      collect() {
        this.reset();
        for (const step of STEPS) this.inc({ step }, figure(times.totals[step]));
      },
    });
  byStep('step_seconds_total', "Time that the master's main thread has spent in each step.", ({ ms }) => ms / 1000);
  byStep('step_runs_total', 'How often each step has run.', ({ runs }) => runs);

  new Gauge({
    name: 'mronline_queued_jobs',
    help: 'Jobs that wait for a new plan, or for their news to be stored.',
    labelNames: ['queue'],
    registers,
    collect() {
      this.set({ queue: 'plan' }, jobs.changedCount);
      this.set({ queue: 'store' }, commits.waitingJobs);
    },
  });

  const delays = monitorEventLoopDelay({ resolution: LAG_RESOLUTION_MS });
  const delayMs = () => Math.max(0, delays.percentile(99) / 1e6 - LAG_RESOLUTION_MS);
  let lastPeriodMs: number | undefined;
  delays.enable();
  const timer = setInterval(() => {
    lastPeriodMs = delayMs();
    delays.reset();
  }, LAG_PERIOD_MS).unref();
  new Gauge({
    name: 'mronline_lag_seconds',
    help: 'How long work waits for the main thread (99th percentile), and the age of the oldest news not yet stored.',
    labelNames: ['of'],
    registers,
    collect() {
      this.set({ of: 'main-thread' }, (lastPeriodMs ?? delayMs()) / 1000);
      this.set({ of: 'store' }, (now() - (commits.waitingSinceMs ?? now())) / 1000);
    },
  });

  return () => {
    clearInterval(timer);
    delays.disable();
  };
}
