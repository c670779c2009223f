import { createRandom } from '../../shared/random.js';

/** Where YARN kills, only the plain and the repeatable ones shrink, so those come up most often. */
const KINDS = ['plain', 'side-files', 'plain', 'pipeline', 'plain', 'marker', 'repeatable', 'plain', 'script'] as const;
const JAVA_MEMORY = ['heap', 'array', 'direct', 'offheap'] as const;

/** A job that fits in its own containers, and so succeeds untuned. */
export interface GeneratedJob {
  number: number;
  /**
   * `side-files`: late maps create a file outside the commit, which a second attempt would fail on. `marker`: each
   * attempt appends to a file. `pipeline`: streaming, with the memory in the middle of three processes. `script`:
   * streaming, with a script that appends to a file. `repeatable`: a pipeline under --repeatable.
   */
  kind: (typeof KINDS)[number];
  maps: number;
  reduces: number;
  growsIn: 'map' | 'reduce';
  memory: (typeof JAVA_MEMORY)[number];
  /** The index of the first task that needs `lateMb`. */
  firstLate: number;
  earlyMb: number;
  lateMb: number;
  /** Before a late task starts to grow; long enough in some jobs for its container to have shrunk. */
  delayMs: number;
  mbPerSecond: number;
  /** Whether it starts from the lessons of an earlier job of its kind, which behaved differently. */
  remembers: boolean;
}

export const isStreaming = (kind: GeneratedJob['kind']) => ['pipeline', 'repeatable', 'script'].includes(kind);

export function generateJobs(seed: number, count: number): GeneratedJob[] {
  const random = createRandom(seed);
  const oneOf = <Choice>(...choices: Choice[]) => choices[Math.floor(random() * choices.length)] as Choice;
  return Array.from({ length: count }, (_, number) => {
    const kind = KINDS[(seed + number) % KINDS.length] ?? 'plain';
    const streams = isStreaming(kind);
    const maps = oneOf(2, 10, 10, 14, 14);
    const reduces = streams ? 0 : oneOf(0, 1, 3);
    const growsIn = reduces === 3 && kind === 'plain' ? 'reduce' : 'map';
    const memory = streams ? 'offheap' : oneOf(...JAVA_MEMORY);
    // One array must fit in the old generation, whichever collector the job has.
    const earlyMb = oneOf(0, 30, 70, 110, memory === 'array' ? 150 : 200);
    return {
      number,
      kind,
      maps,
      reduces,
      growsIn,
      memory,
      earlyMb,
      firstLate: growsIn === 'map' ? maps - oneOf(1, 2, Math.min(maps, 4)) : oneOf(1, 2),
      lateMb: earlyMb > 0 ? 10 * earlyMb : oneOf(700, 1200),
      delayMs: oneOf(0, 0, 3000, 9000),
      mbPerSecond: oneOf(100, 100, 400, Infinity),
      remembers: oneOf(true, false, false),
    };
  });
}

export function describeJob(job: GeneratedJob): string {
  const { kind, maps, reduces, growsIn, memory, firstLate, earlyMb, lateMb, delayMs, mbPerSecond } = job;
  const pace = mbPerSecond === Infinity || memory === 'array' ? 'at once' : `at ${mbPerSecond} MB/s`;
  return `${kind}, ${maps}+${reduces} tasks: ${earlyMb} MB of ${memory}, from ${growsIn} ${firstLate} on ${lateMb} ${pace} after ${delayMs} ms`;
}
