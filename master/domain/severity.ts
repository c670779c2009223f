/** Worst first. */
export const SEVERITIES = ['error', 'warning', 'info'] as const;
/** `error`: it failed the job. `warning`: it may fail it, or costs a tenth of it or more. */
export type Severity = (typeof SEVERITIES)[number];
