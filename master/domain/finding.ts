/** Worst first. */
export const SEVERITIES = ['error', 'warning', 'info'] as const;
/** `error`: it failed the job. `warning`: it may fail it, or costs a tenth of it or more. */
export type Severity = (typeof SEVERITIES)[number];

/** An estimate, for one run, of following one finding alone. A negative figure is a cost. */
export interface Saving {
  /** Container size times the time held. */
  gbSeconds: number;
  /** Of the job's time from launch to finish. */
  elapsedMs: number;
  /** What the estimate assumes, as a phrase. */
  basis: string;
}

export interface Finding {
  rule: string;
  severity: Severity;
  /** What is wrong, in a sentence. */
  message: string;
  /** The figures behind it, a sentence each. */
  evidence: string[];
  /** What to do about it. */
  advice: string;
  /** Hadoop properties for the job; empty where none helps. Findings of one job never disagree on a value. */
  settings: Record<string, string>;
  /** Properties that only the cluster's operator can change. */
  clusterSettings: Record<string, string>;
  saving: Saving;
  /** Its settings fit the tasks as they ran, not the merged ones that another finding advises. */
  appliesAlone?: boolean;
}
