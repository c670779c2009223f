import type { Reporter, TestModule, Vitest } from 'vitest/node';

/** Ends a run by naming each test that passed only on a retry, with what it first failed on. */
export class RetryReporter implements Reporter {
  private logger?: Vitest['logger'];

  onInit({ logger }: Vitest): void {
    this.logger = logger;
  }

  onTestRunEnd(modules: readonly TestModule[]): void {
    const passed = modules.flatMap(({ children }) => [...children.allTests('passed')]);
    for (const test of passed.filter((one) => one.diagnostic()?.flaky)) {
      this.logger?.error(`\nPassed only on a retry: ${test.module.relativeModuleId} > ${test.fullName}`);
      for (const error of test.result().errors ?? []) this.logger?.printError(error, { project: test.project });
    }
  }
}
