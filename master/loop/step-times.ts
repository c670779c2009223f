export const STEPS = ['samples', 'monitor', 'tuner', 'configurator', 'store'] as const;
export type Step = (typeof STEPS)[number];

/** How often each step of the master's work has run on its main thread, and for how long in all. */
export class StepTimes {
  readonly totals = Object.fromEntries(STEPS.map((step) => [step, { runs: 0, ms: 0 }])) as Record<
    Step,
    { runs: number; ms: number }
  >;

  time<Result>(step: Step, action: () => Result): Result {
    const startMs = performance.now();
    try {
      return action();
    } finally {
      this.totals[step].runs++;
      this.totals[step].ms += performance.now() - startMs;
    }
  }
}
