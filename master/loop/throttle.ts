// What one master takes in or sends each second.
const HEARTBEATS_PER_SECOND = 200;
const HEARTBEAT_ATTEMPTS_PER_SECOND = 10_000;
const TASK_REPORTS_PER_SECOND = 200;
const TOTALS_PER_SECOND = 20;
/** Every agent hears each live change, and writes its file. */
const LIVE_DELIVERIES_PER_SECOND = 5000;
/** From here on, tasks' first reports alone would use most of the budget. */
const MOST_ATTEMPTS_HEARD_STARTING = 6000;
const LONGEST_REST_MS = 120_000;

export interface Crowd {
  jobs: number;
  runningAttempts: number;
  nodes: number;
}

/** Shares the master among all that run. On a small cluster it holds nothing back. */
export class Throttle {
  /** No job is told to call more often than this. Its own interval still stands. */
  leastHeartbeatMs = 0;
  /** Between one task's reports; 0 while each may report every second. */
  reportRestMs = 0;
  /** Whether tasks may begin with that rest. Nothing can be changed inside one until it has reported. */
  skipsFirstReports = false;
  /** Between two writes of a running job's totals and best settings; 0 while they go with all its news. */
  totalsRestMs = 0;
  /** How many more the tuner may make before the next update. */
  liveChangesLeft = Infinity;
  /** Whether slow work for one job would hold up another. */
  shared = false;

  /** Call about once a second. */
  update({ jobs, runningAttempts, nodes }: Crowd): void {
    const seconds = Math.max(jobs / HEARTBEATS_PER_SECOND, runningAttempts / HEARTBEAT_ATTEMPTS_PER_SECOND);
    this.leastHeartbeatMs = Math.ceil(1000 * seconds);
    const restMs = Math.ceil((1000 * runningAttempts) / TASK_REPORTS_PER_SECOND);
    this.reportRestMs = restMs > 1000 ? Math.min(restMs, LONGEST_REST_MS) : 0;
    this.skipsFirstReports = runningAttempts > MOST_ATTEMPTS_HEARD_STARTING;
    this.totalsRestMs = jobs > TOTALS_PER_SECOND ? (1000 * jobs) / TOTALS_PER_SECOND : 0;
    this.liveChangesLeft = Math.ceil(LIVE_DELIVERIES_PER_SECOND / nodes);
    this.shared = jobs > 1;
  }
}
