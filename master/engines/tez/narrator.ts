import { LEAN_COMPILER, SERIAL_COLLECTOR, type TaskSettings } from '../../../shared/catalogue.js';
import { changesFrom } from '../../../shared/settings.js';
import { counted } from '../../../shared/text.js';
import { BYTES_PER_MB, formatBytes } from '../../../shared/units.js';
import type { Attempt, Choice, Proposal } from '../../domain/attempt.js';
import type { Stage } from '../../domain/job.js';
import type { Needs } from '../../domain/lessons.js';
import { type Decision, type Explain, progressOf, type Situation } from '../../domain/situation.js';
import { ownContainerMb } from '../../tuner/reservation.js';
import { FIRST_LABEL, sizedFor, sizeFor } from './sizing.js';

const keyOf = ({ label, settings }: Proposal) => JSON.stringify([label, settings]);

/** Tells of a vertex's settings once a task has really started with them. Most are proposed and never used. */
export class Narrator {
  private readonly basisByKey = new Map<string, Needs>();
  private readonly toldIds = new Set<string>();
  private seenEnded = 0;
  private toldJvm = false;

  constructor(
    private readonly stage: Stage,
    private readonly explain: Explain,
  ) {}

  noteBasis(proposal: Proposal, needs: Needs | undefined): void {
    if (needs && !this.basisByKey.has(keyOf(proposal))) this.basisByKey.set(keyOf(proposal), needs);
  }

  tellWhatRan(situation: Situation): void {
    const { stage, explain } = this;
    const { running, ended } = progressOf(situation, stage);
    const attempts = [...ended.slice(this.seenEnded), ...running];
    this.seenEnded = ended.length;
    for (const attempt of attempts) {
      const { choice, configurationId, confirmed } = attempt;
      if (!choice || choice.label === 'rescue' || choice.label === 'user' || choice.amendedByUser) continue;
      if (confirmed && !this.toldJvm) jvmReasons(attempt).forEach(explain);
      this.toldJvm ||= confirmed;
      if (this.toldIds.has(configurationId)) continue;
      this.toldIds.add(configurationId);
      const needs = this.basisByKey.get(keyOf(choice));
      const reasons = [
        withTakenOver(sizeReason(situation, stage, choice, needs), attempt),
        ...(needs ? bufferReasons(stage, choice.settings, needs) : lazyReasons(stage, choice.settings)),
      ];
      for (const reason of reasons) if (reason) explain({ ...reason, stage });
    }
  }
}

function sizeReason(
  situation: Situation,
  stage: Stage,
  { label, settings, resizable, guessedMb }: Choice,
  needs?: Needs,
): Decision | undefined {
  const { name = '', own, hasUnknownNeed } = stage;
  const ownMb = ownContainerMb(situation, stage);
  const rule = 'container-size';
  if (settings.heapMb > own.heapMb) {
    return {
      rule,
      message: `Tasks of ${name} are sized at ${settings.containerMb} MB with a heap of ${settings.heapMb} MB, as a rescued one needed.`,
    };
  }
  if (settings.containerMb === own.containerMb) {
    if (guessedMb === undefined || !resizable) return undefined;
    const unknown = `A map join or a writer of dynamic partitions may need any amount, so tasks of ${name} are sized at the query's own ${ownMb} MB until their use is seen. A smaller container that one takes over is grown, as far as YARN has room.`;
    if (hasUnknownNeed) return { rule, message: unknown };
    const { cluster } = situation;
    const mightBeSmall = cluster.virtualRatio === undefined && sizeFor(situation, stage, guessedMb) !== own.containerMb;
    const crowded = `Tasks of ${name} start at the query's own ${ownMb} MB while none has been measured and YARN might have no room to grow them all.`;
    return mightBeSmall ? { rule, message: crowded } : undefined;
  }
  const gist = `Tasks of ${name} are sized at ${settings.containerMb} MB, against the query's own ${ownMb} MB, and keep their heap limit of ${own.heapMb} MB`;
  if (label === FIRST_LABEL)
    return {
      rule,
      message: `${gist}. None had been measured, so that is a guess, and YARN is asked for more if a task needs it.`,
    };
  if (!needs) return { rule, message: `${gist}.` };
  const isUnusual = sizedFor(situation, stage, needs).residentBesideSortMb !== needs.residentBesideSortMb;
  const unusual = isUnusual ? ' That is taken to be unusual, and YARN is asked for more if a task needs it.' : '';
  return {
    rule,
    gist,
    message: `${gist}: in ${counted(needs.tasks, 'measured task')}, a JVM had at most ${needs.peakRssMb ?? 0} MB resident.${unusual}`,
    evidence: { measuredTasks: needs.tasks, peakRssMb: needs.peakRssMb ?? 0 },
  };
}

/** A container that is a little larger than its next task needs is not worth the calls to YARN. */
function withTakenOver(reason: Decision | undefined, { choice, settings, inheritedMs }: Attempt): Decision | undefined {
  const isOther = inheritedMs > 0 && settings.containerMb !== choice?.settings.containerMb;
  if (!reason || !isOther) return reason;
  return {
    ...reason,
    message: `${reason.message} The first of them took over a container of ${settings.containerMb} MB.`,
  };
}

function lazyReasons({ name = '', own }: Stage, { lazySort }: TaskSettings): Decision[] {
  const message = `A task of ${name} takes its sort buffer, of up to ${own.sortMb} MB, only as it fills it.`;
  return lazySort === own.lazySort ? [] : [{ rule: 'sort-buffer', message }];
}

function bufferReasons(stage: Stage, settings: TaskSettings, needs: Needs): Decision[] {
  const { name = '', own } = stage;
  const { sortMb, unorderedMb, retainedInputPercent, shuffleBufferPercent } = changesFrom(stage, own, settings);
  const wrote = `the largest measured task put ${formatBytes(needs.bufferBytes)} in it`;
  const inHeap = (share: number) => formatBytes(share * own.heapMb * BYTES_PER_MB);
  const gists = [
    [
      'sort-buffer',
      sortMb && `${name} asks Tez for a sort buffer of ${sortMb} MB, against the query's own ${own.sortMb} MB`,
      wrote,
    ],
    [
      'unordered-buffer',
      unorderedMb &&
        `${name} asks Tez for an unordered output buffer of ${unorderedMb} MB, against the query's own ${own.unorderedMb} MB`,
      wrote,
    ],
    [
      'shuffle-buffer',
      retainedInputPercent &&
        `A task of ${name} may keep ${inHeap(retainedInputPercent)} of fetched input in memory, and need not write it to disk first`,
      `the largest measured one had ${formatBytes(needs.inputBytes)} of input`,
    ],
    [
      'shuffle-buffer',
      shuffleBufferPercent &&
        `A task of ${name} holds at most ${inHeap(shuffleBufferPercent)} of fetched input in memory`,
      'the goal is least memory',
    ],
  ] as const;
  return gists.flatMap(([rule, gist, because]) => (gist ? [{ rule, gist, message: `${gist}: ${because}.` }] : []));
}

/** From what the task says that its JVM has. They name no vertex, so all but the first count as repeats. */
function jvmReasons({ stage: { own }, settings }: Attempt): Decision[] {
  const spared =
    settings.compiler === LEAN_COMPILER
      ? 'code, since tasks are too short to repay it'
      : 'code that runs only at their start';
  const reasons = [
    settings.collector === SERIAL_COLLECTOR &&
      own.collector !== SERIAL_COLLECTOR && {
        rule: 'collector',
        message: 'The JVMs use the serial garbage collector, which takes the least CPU where little heap is used.',
      },
    settings.compiler !== own.compiler && {
      rule: 'compiler',
      message: `The JVMs have flags that spend less CPU on compiling ${spared}.`,
    },
  ];
  return reasons.filter((reason) => reason !== false);
}
