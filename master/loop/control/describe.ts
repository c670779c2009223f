import type { ControlState } from './control.js';
import type { Rollout } from './rollout.js';

export function describePause({ by, reason, sinceMs }: NonNullable<ControlState['pause']>): string {
  const since = `${new Date(sinceMs).toISOString().slice(0, 16)}Z`;
  return `tuning was paused by ${by} at ${since}${reason === '' ? '' : ` (${reason})`}`;
}

function describeRollout({ queues, users, names, percent }: Rollout): string {
  const limit = (words: string, list: string[]) => (list.length > 0 ? [`${words} ${list.join(' or ')}`] : []);
  const limits = [...limit('in the queue', queues), ...limit('of the user', users), ...limit('named', names)];
  return `${percent === 100 ? 'all' : `${percent}% of`} jobs ${limits.join(', ') || 'that opt in'}`;
}

export function describeControl({ pause, rollout }: ControlState): string[] {
  return [
    pause ? `Nothing is tuned until \`mronline resume\`: ${describePause(pause)}.` : 'Tuning is on.',
    `The rollout covers ${describeRollout(rollout)}.`,
  ];
}
