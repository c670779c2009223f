import { classifyFailure, diedUnderOurSettings, memoryKillOf } from '../../../shared/failure.js';
import { errorIdOf } from '../../../shared/harm.js';
import { BYTES_PER_MB } from '../../../shared/units.js';
import type { Failure } from './finished-job.js';

const LONGEST_SUMMARY = 400;
const PAGE_BYTES = 4096;
const PROCESS_LINE = /^\s*\|- \d+ \d+ \d+ \d+ \(.{0,64}?\) \d+ \d+ \d+ (\d+) (.*)/;
const TELLING_LINE =
  /Error\b|Exception:|memory limit|Timed out after|Unrecognized |Invalid |supported max|Job failed as/;

/** The first line that says something, and the root cause if there is one. */
function summarize(lines: readonly string[]): string {
  const prose = lines.map((line) => line.trim()).filter((line) => line !== '' && !/^(at |\|- )/.test(line));
  const first = prose.find((line) => TELLING_LINE.test(line) && !line.includes('Error file')) ?? prose[0] ?? '';
  const root = prose.findLast((line) => line.startsWith('Caused by: '));
  const parts = root && root !== first ? [first, root] : [first];
  const text = parts.map((part) => part.slice(0, LONGEST_SUMMARY / parts.length)).join(' ');
  // A copy: a slice would keep the whole of the diagnostics alive.
  return Buffer.from(text).toString();
}

function roleOf(diagnostics: string): Failure['role'] {
  if (/AM Container|MRAppMaster|Invalid resource request/.test(diagnostics)) return 'master';
  const letter = /(?:attempt|task)_\d+_\d+_([mr])_/.exec(diagnostics)?.[1];
  if (letter) return letter === 'm' ? 'map' : 'reduce';
  if (/REDUCE capability|ReduceTask|ShuffleError/.test(diagnostics)) return 'reduce';
  return /MAP capability|MapTask|io\.sort\.mb/.test(diagnostics) ? 'map' : undefined;
}

/** From the process tree in a kill notice. The task's own shell and JVM have its attempt on their command lines. */
function childProcessesMb(lines: readonly string[]): number {
  let pages = 0;
  for (const line of lines) {
    const [, resident, command = ''] = PROCESS_LINE.exec(line) ?? [];
    if (resident && !/attempt_\d|MRAppMaster/.test(command)) pages += Number(resident);
  }
  return Math.round((pages * PAGE_BYTES) / BYTES_PER_MB);
}

function requestOf(diagnostics: string): Failure['request'] {
  const asked = /(?:requestedMemory=|Requested resource=<memory:|ResourceRequest: <memory:)(\d+)/.exec(diagnostics);
  const most = /(?:maxMemory=|allowed allocation=<memory:|maxContainerCapability: ?<memory:)(\d+)/.exec(diagnostics);
  return asked && most ? { askedMb: Number(asked[1]), maximumMb: Number(most[1]) } : undefined;
}

export function describeFailure(diagnostics: string): Failure {
  const lines = diagnostics.split('\n');
  const role = roleOf(diagnostics);
  const memoryKill = memoryKillOf(diagnostics);
  const childrenMb = memoryKill ? childProcessesMb(lines) : 0;
  const request = requestOf(diagnostics);
  return {
    cause: classifyFailure(diagnostics),
    summary: summarize(lines),
    errorId: errorIdOf(diagnostics),
    ...(diedUnderOurSettings(diagnostics) && { diedUnderOurSettings: true }),
    ...(role && { role }),
    ...(memoryKill && { memoryKill }),
    ...(childrenMb > 0 && { childProcessesMb: childrenMb }),
    ...(request && { request }),
  };
}
