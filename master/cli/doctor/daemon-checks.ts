import { listSome } from '../../../shared/text.js';
import { MS_PER_DAY } from '../../../shared/units.js';
import { type LinkCheck, checksOn } from './link-check.js';

/** The master or an agent. */
export interface DaemonFacts {
  name: string;
  release?: string;
  /** Ahead of the master's clock. */
  clockOffsetMs?: number;
  certificateExpiresMs?: number;
}

const RENEW_WITHIN_DAYS = 30;
const LARGEST_OFFSET_MS = 5000;

const namesOf = (daemons: readonly DaemonFacts[]) => listSome(daemons.map(({ name }) => name));

export function checkReleases(masterRelease: string, agents: readonly DaemonFacts[]): LinkCheck {
  const { ok, error } = checksOn('releases');
  const others = agents.filter(({ release }) => release !== masterRelease);
  if (others.length === 0) return ok(`The master and its agents run ${masterRelease}.`);
  const fault = `The agents of ${namesOf(others)} are not on the master's ${masterRelease}, so jobs may run untuned.`;
  return error(fault, 'Finish the upgrade: run the install playbook on those nodes.');
}

export function checkCertificates(daemons: readonly DaemonFacts[], nowMs: number): LinkCheck {
  const { ok, warning, error } = checksOn('certificates');
  const daysLeft = ({ certificateExpiresMs }: DaemonFacts) => ((certificateExpiresMs || Infinity) - nowMs) / MS_PER_DAY;
  const fewestDays = daemons.reduce((fewest, daemon) => Math.min(fewest, daysLeft(daemon)), Infinity);
  const within = (days: number) => namesOf(daemons.filter((daemon) => daysLeft(daemon) <= days));
  const fix = 'Renew them, and restart those daemons; the install playbook does both for certificates that it made.';
  if (fewestDays <= 0) return error(`The certificates of ${within(0)} have expired.`, fix);
  if (fewestDays <= RENEW_WITHIN_DAYS) {
    return warning(`The certificates of ${within(RENEW_WITHIN_DAYS)} expire within ${RENEW_WITHIN_DAYS} days.`, fix);
  }
  if (fewestDays === Infinity) return ok('None is in use, so the daemons keep to loopback.');
  return ok(`The first to expire has ${Math.floor(fewestDays)} days left.`);
}

export function checkClocks(daemons: readonly DaemonFacts[]): LinkCheck {
  const { ok, warning } = checksOn('clocks');
  const adrift = daemons.flatMap(({ name, clockOffsetMs = 0 }) =>
    Math.abs(clockOffsetMs) > LARGEST_OFFSET_MS ? [`${name} (${Math.round(clockOffsetMs / 1000)} s)`] : [],
  );
  if (adrift.length === 0) return ok(`No agent's clock is over ${LARGEST_OFFSET_MS / 1000} s from the master's.`);
  return warning(
    `These clocks differ from the master's: ${listSome(adrift)}.`,
    'Keep them in step with NTP; timelines and certificates depend on it.',
  );
}
