import { BYTES_PER_MB } from './units.js';

/** The exit code with which the hook ends a trial that does little but collect garbage. */
const GC_OVERHEAD_EXIT_CODE = 87;

export type FailureCause =
  | 'heap'
  /** Killed for the container's physical memory, or out of direct buffers or class space. */
  | 'off-heap'
  | 'virtual'
  /** Held at its container's limit, and ended by mronline because its node had no room for a larger one. */
  | 'no-room'
  /** Out of heap while holding fetched map output. */
  | 'shuffle'
  /** Hadoop refused the shuffle's fractions. */
  | 'shuffle-setting'
  /** The map's buffer was refused, or did not fit in the heap. */
  | 'sort-buffer'
  | 'gc-overhead'
  /** The JVM refused its options. */
  | 'jvm-flag'
  | 'timeout'
  /** The job asked for more than the scheduler's largest container. */
  | 'request-too-large'
  | 'disk'
  /** Reducers could not fetch a map's output. */
  | 'fetch'
  | 'preempted'
  | 'node-lost'
  /** Lost the race with another attempt of its task. */
  | 'speculation'
  /** Ended by a user, or by the ApplicationMaster because the job was over. */
  | 'cancelled'
  | 'user-code'
  | 'unknown';

const OUT_OF_HEAP = /Java heap space|GC overhead limit exceeded|Requested array size exceeds VM limit/;
/** All that is printed when the error strikes a thread other than the task's own. Neither line says which memory. */
const OUT_OF_SOME_MEMORY =
  /Halting due to Out Of Memory Error|OutOfMemoryError thrown from the UncaughtExceptionHandler/;
const NO_WORD_OF_THREADS = /^(?![^]*(?:unable to create (?:new )?native thread|pthread_create failed))/;
const MEMORY_KILL = /beyond (?:the )?'?(physical|virtual)'? memory limit/i;

/** Hadoop's wordings of a container's status. A streaming child's "failed with code 3" is not among them. */
function exitCode(code: number): RegExp {
  return new RegExp(`(?:[Ee]xit code(?: is|:)? |exitCode[=:] ?|exit status:? )${code}(?!\\d)`);
}

/** The first cause whose patterns all match wins, so symptoms come after what causes them. */
const SIGNS: readonly (readonly [FailureCause, ...RegExp[]])[] = [
  ['virtual', /beyond (?:the )?'?virtual'? memory limit/i],
  ['off-heap', MEMORY_KILL],
  ['no-room', /Its node had no room for it to grow/],
  ['request-too-large', /capability (?:required )?is more than the supported max|Invalid resource request/],
  ['sort-buffer', /Invalid "(?:mapreduce\.task\.io\.sort\.mb|io\.sort\.mb|mapreduce\.map\.sort\.spill\.percent)"/],
  ['sort-buffer', OUT_OF_HEAP, /MapOutputBuffer\.(?:<init>|init)\(/],
  ['shuffle-setting', /maxSingleShuffleLimit should be less than|Invalid value for mapreduce\.reduce\.shuffle\./],
  ['shuffle', OUT_OF_HEAP, /ShuffleError|error in shuffle|InMemoryMapOutput|shuffleInMemory/],
  ['gc-overhead', /GC overhead limit exceeded/],
  ['heap', OUT_OF_HEAP],
  [
    'off-heap',
    /Direct buffer memory|bytes of direct buffer memory|Error: (?:Metaspace|PermGen space|Compressed class)/,
  ],
  [
    'jvm-flag',
    /Could not create the Java Virtual Machine|Error occurred during initialization of VM|Unrecognized (?:VM )?option|Invalid (?:maximum|initial) heap size/,
  ],
  ['timeout', /Timed out after \d+ secs|failed to report status for \d+ seconds|task timeout set: \d+s/],
  ['speculation', /Speculation: attempt_\w+ succeeded first/],
  ['preempted', /preempted (?:by (?:the )?scheduler|to make room)|Container preempted/i],
  ['node-lost', /on a \*lost\* node|ran on unusable node|Container expired since it was unused/],
  [
    'disk',
    /No space left on device|Could not find any valid local directory|DiskErrorException|No space available in any of the local/,
  ],
  ['fetch', /Too many fetch[- ]failures|Exceeded MAX_FAILED_UNIQUE_FETCHES/i],
  ['gc-overhead', exitCode(GC_OVERHEAD_EXIT_CODE)],
  // What -XX:+ExitOnOutOfMemoryError exits with.
  ['heap', exitCode(3)],
  ['heap', OUT_OF_SOME_MEMORY, NO_WORD_OF_THREADS],
  ['off-heap', exitCode(-104)],
  ['virtual', exitCode(-103)],
  ['preempted', exitCode(-102)],
  [
    'cancelled',
    /Kill (?:job|task(?: attempt)?) \w+ received from|Task KILL is received|Job received Kill|killed by user/,
  ],
  // A task reports what it threw after "Error: ". Exit 137 and 143 alone say only that someone ended the JVM.
  ['user-code', /(?:^|[\n,] ?)Error: |Job (?:init|setup|commit) failed/],
];

/** Why an attempt or a job ended badly, from the diagnostics that Hadoop keeps for it. */
export function classifyFailure(diagnostics: string): FailureCause {
  // A memory kill quotes the task's command line, whose words would pass for other causes; hence its place above.
  const sign = SIGNS.find(([, ...patterns]) => patterns.every((pattern) => pattern.test(diagnostics)));
  return sign?.[0] ?? 'unknown';
}

/** The hook's mark on an attempt whose death our settings or its smaller container may have caused. */
export const diedUnderOurSettings = (diagnostics: string) => diagnostics.includes('It ran with settings from mronline');

const among =
  (...causes: FailureCause[]) =>
  (cause: FailureCause | undefined) =>
    causes.some((one) => one === cause);

/** No setting of the task has a part in it. */
export const isNodeFault = among('disk', 'fetch', 'node-lost', 'preempted');
export const isContainerKill = among('off-heap', 'virtual', 'no-room');
export const isHeapFailure = among('heap', 'shuffle', 'sort-buffer', 'gc-overhead');
const isRefusal = among('shuffle-setting', 'jvm-flag');
export const followsFromSettings = (cause: FailureCause | undefined) =>
  isContainerKill(cause) || isHeapFailure(cause) || isRefusal(cause);

export interface MemoryKill {
  kind: 'physical' | 'virtual';
  /** Hadoop rounds both to a tenth of their unit, so `usedMb` can equal `limitMb`. */
  usedMb: number;
  limitMb: number;
}

function sizeMb(amount = '', unit = ''): number {
  return Math.round((Number(amount) * 1024 ** ['', 'K', 'M', 'G', 'T'].indexOf(unit.toUpperCase())) / BYTES_PER_MB);
}

/** The figures in a NodeManager's notice that it killed a container for memory. */
export function memoryKillOf(diagnostics: string): MemoryKill | undefined {
  const named = MEMORY_KILL.exec(diagnostics)?.[1]?.toLowerCase();
  if (named !== 'physical' && named !== 'virtual') return undefined;
  const size = '(\\d{1,6}(?:\\.\\d{1,3})?) ?([KMGT]?)B';
  const usage = new RegExp(`${size} of ${size} ${named} memory used`, 'i').exec(diagnostics);
  if (!usage) return undefined;
  const limitMb = sizeMb(usage[3], usage[4]);
  // Hadoop 3 also gives the excess to the byte.
  const excessBytes = /is running (\d{1,15})B beyond/.exec(diagnostics)?.[1];
  const usedMb = excessBytes ? limitMb + Math.ceil(Number(excessBytes) / BYTES_PER_MB) : sizeMb(usage[1], usage[2]);
  return { kind: named, usedMb, limitMb };
}
