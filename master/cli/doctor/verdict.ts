export interface Verdict {
  link: 'master' | 'store' | 'nats' | 'control' | 'hadoop' | 'hook' | 'agents' | 'releases' | 'certificates' | 'clocks';
  severity: 'ok' | 'warning' | 'error';
  message: string;
  /** What to do about it. */
  fix?: string;
}

const MOST_NAMED = 5;

/** Keeps a line short on a cluster of thousands. */
export function some(names: readonly string[]): string {
  const rest = names.length - MOST_NAMED;
  return names.slice(0, MOST_NAMED).join(', ') + (rest > 0 ? ` and ${rest} more` : '');
}

export function verdictsOn(link: Verdict['link']) {
  return {
    ok: (message: string): Verdict => ({ link, severity: 'ok', message }),
    warning: (message: string, fix: string): Verdict => ({ link, severity: 'warning', message, fix }),
    error: (message: string, fix: string): Verdict => ({ link, severity: 'error', message, fix }),
  };
}
