export interface Verdict {
  link: 'master' | 'store' | 'nats' | 'control' | 'hadoop' | 'hook' | 'agents' | 'releases' | 'certificates' | 'clocks';
  severity: 'ok' | 'warning' | 'error';
  message: string;
  /** What to do about it. */
  fix?: string;
}

export function verdictsOn(link: Verdict['link']) {
  return {
    ok: (message: string): Verdict => ({ link, severity: 'ok', message }),
    warning: (message: string, fix: string): Verdict => ({ link, severity: 'warning', message, fix }),
    error: (message: string, fix: string): Verdict => ({ link, severity: 'error', message, fix }),
  };
}
