/** What the load has seen over a stretch of time. */
export class Observations {
  /** From an attempt's end to the arrival at its job's node of the first policy that has heard of it. */
  readonly endToPolicyMs: number[] = [];
  /** The same, for the ends that the hook reports at once. */
  readonly urgentEndToPolicyMs: number[] = [];
  /** One for each second. */
  readonly runningTasks: number[] = [];
  /** What would run if each job always filled its share with the tasks that it has left. */
  readonly possibleTasks: number[] = [];
  readonly watchedNodes: number[] = [];
  launches = 0;
  launchesWithoutPolicy = 0;
  tunedLaunches = 0;
  failures = 0;
  messagesToMaster = 0;
  messagesFromMaster = 0;
  jobReports = 0;
  policies = 0;
  reconnections = 0;
  endedJobs = 0;
  /** What the load left out, as it had fallen a second behind. */
  skippedMs = 0;
  dashboardBytes = 0;
}

/** Where every part of the load notes what it sees. */
export class Notes {
  seen = new Observations();
  readonly problems = new Map<string, number>();

  readonly onProblem = (problem: string): void => {
    const kind = problem.replace(/\d+/g, 'N');
    this.problems.set(kind, (this.problems.get(kind) ?? 0) + 1);
  };

  take(): Observations {
    const { seen } = this;
    this.seen = new Observations();
    return seen;
  }
}
