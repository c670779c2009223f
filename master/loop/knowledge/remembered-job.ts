import { parametersOf } from '../../../shared/catalogue.js';
import { messageOf } from '../../../shared/errors.js';
import type { HeartbeatRequest, JobDescription } from '../../../shared/generated/mronline/v1/hook.js';
import { applicationAttemptOf, TASK_TYPES, type TaskType } from '../../../shared/hadoop-ids.js';
import { changesFrom, formatSettings } from '../../../shared/settings.js';
import type { Code, Lessons, Needs } from '../../domain/lessons.js';
import type { ClusterTraits, Explain, JobProfile, Situation } from '../../domain/situation.js';
import type { JobSummary } from '../../domain/views.js';
import { codeChange, codeOf, digestOf, kindOf } from '../../monitor/identity.js';
import { noteChildren } from '../../monitor/job-profile.js';
import type { NodeTable } from '../../monitor/node-table.js';
import type { KnowledgeStore } from '../../store/knowledge-store.js';
import type { ScopedValues } from '../../store/user-value-store.js';
import { needsOf } from '../../tuner/needs.js';
import { lockedFields } from '../../tuner/safety.js';
import type { Strategy } from '../../tuner/strategy.js';
import { asGranted } from '../parameters/parameter-changes.js';
import { checkedLaunch, readChange, valuesOf } from '../parameters/parameter-rules.js';
import { type EndedRun, learn } from './learning.js';
import { recall } from './recall.js';
import { RunTotals } from './run-totals.js';
import { obstacleOf } from './submission-advice.js';

export interface RememberedJobOptions {
  knowledge: KnowledgeStore;
  nodes: NodeTable;
  job: JobProfile;
  cluster: ClusterTraits;
  description: JobDescription;
  explain: Explain;
  now: () => number;
}

export interface JobEnd {
  situation: Situation;
  summary: JobSummary;
  totals: RunTotals;
  strategies: Record<TaskType, Strategy>;
  heartbeat: HeartbeatRequest;
  /** Whether the run was disturbed: by values through the parameter API, a pause, or a new ApplicationMaster. */
  steered: boolean;
}

function withExclusions(job: JobProfile, excluded: readonly string[]): JobProfile {
  const tasks = (type: TaskType) => {
    const fields = parametersOf(type).flatMap(({ name, field }) => (excluded.includes(name) ? [field] : []));
    return { ...job.tasks[type], fixed: new Set([...job.tasks[type].fixed, ...fields]) };
  };
  return { ...job, tasks: { map: tasks('map'), reduce: tasks('reduce') } };
}

/** The tuner looks only at the latest tasks. They have the smallest splits, and the next run starts with the largest. */
function wholeRunNeeds({ phases, job }: Situation, type: TaskType): Needs | undefined {
  return needsOf(phases[type].ended, job.tasks.reduce.count > 0);
}

function conditionsOf({ job, cluster }: Situation): string {
  const { limits, enforcesMemory, virtualRatio, growsContainers } = cluster;
  const locked = TASK_TYPES.map((type) => [...lockedFields({ job, cluster }, type)].sort());
  const helps = [job.watchOnlyBecause === undefined, job.options.prefixSort, job.options.classArchive];
  return digestOf([limits.minimumMb, limits.stepMb, enforcesMemory, virtualRatio, growsContainers, locked, helps]);
}

function lessonsOf({ situation, strategies }: JobEnd, measured: EndedRun['measured']): Lessons {
  const lessons: Lessons = {};
  for (const type of TASK_TYPES) {
    const { own, count } = situation.job.tasks[type];
    const lesson = count > 0 ? strategies[type].lesson(situation) : undefined;
    if (!lesson) continue;
    const best = strategies[type].best(situation) ?? own;
    const whole = measured[type];
    const needs = whole && whole.tasks > lesson.needs.tasks ? whole : lesson.needs;
    lessons[type] = { ...lesson, needs, best: formatSettings(type, changesFrom(type, own, best)) };
  }
  return lessons;
}

/** One run's dealings with the knowledge base: what it starts from, and what it leaves. */
export class RememberedJob {
  readonly id: string;
  /** With the parameters that the user has excluded left alone. */
  readonly job: JobProfile;
  readonly lessons: Lessons;
  readonly pins: ScopedValues;
  private readonly code: Code;
  private readonly wasHarmed: boolean;

  constructor(
    private readonly options: RememberedJobOptions,
    heartbeat: HeartbeatRequest,
  ) {
    const { knowledge, job, description, explain } = options;
    this.id = knowledge.atomically(() => this.enrol());
    const { memory, runCount = 0, pinned = {}, excluded = [], harmedJobId } = knowledge.find(this.id) ?? {};
    this.code = codeOf(job, description);
    const changed = memory && codeChange(memory.code, this.code);
    this.lessons = memory && !changed ? recall(memory.lessons, { job, runCount, explain }) : {};
    this.job = withExclusions(job, excluded);
    for (const type of TASK_TYPES) if (this.lessons[type]?.needs.hasChildProcesses) noteChildren(this.job, type);
    this.wasHarmed = harmedJobId !== undefined && harmedJobId !== job.id;
    if (harmedJobId && this.wasHarmed) {
      this.job.watchOnlyBecause ??= `an attempt of its run ${harmedJobId} died under mronline's settings, and that run has not succeeded; \`mronline knowledge forget ${this.id}\` lets it be tuned again`;
    }

    const evidence = { recurringId: this.id, earlierRuns: runCount };
    if (changed) {
      const message = `This job has run before, but ${changed}, so it learns again.`;
      explain({ rule: 'knowledge-code-changed', message, evidence });
    } else if (Object.keys(this.lessons).length > 0) {
      const who = this.job.watchOnlyBecause ? 'The advice starts' : 'Its first tasks start';
      const message = `This job has run before. ${who} from what that taught, scaled to today's input.`;
      explain({ rule: 'knowledge-used', message, evidence });
    }
    this.pins = this.job.watchOnlyBecause ? new Map<string, never>() : this.checkedPins(pinned);
    this.noteApplicationMaster(heartbeat, 0, false);
  }

  /** Does nothing for a job that was forgotten while it ran, or whose end is told twice. */
  end(end: JobEnd): void {
    const { knowledge, job, explain } = this.options;
    const { situation, summary, totals, heartbeat, steered } = end;
    const { id, state, startMs, durationMs, gbSeconds, mode, goal } = summary;
    if (state === 'RUNNING' || state === 'UNKNOWN' || knowledge.enrolled(id)?.ended !== 0) return;
    const used = this.job.watchOnlyBecause ? {} : this.lessons;
    const { inputBytes } = job;
    const { workMs, workGbSeconds, deaths, outputShare } = totals;
    const measured = { map: wholeRunNeeds(situation, 'map'), reduce: wholeRunNeeds(situation, 'reduce') };
    const { outcome, memory, decision } = learn(knowledge.find(this.id)?.memory, {
      used,
      goal,
      deaths,
      outputShare,
      cost: { workMs, workGbSeconds, inputBytes, conditions: conditionsOf(situation) },
      succeeded: state === 'SUCCEEDED',
      code: this.code,
      taught: lessonsOf(end, measured),
      measured,
      typical: mode !== 'aggressive' && !steered,
    });
    knowledge.atomically(() => {
      if (memory) knowledge.saveMemory(this.id, memory);
      const usedLessons = Object.keys(used).length > 0;
      knowledge.addRun(this.id, { id, state, startMs, durationMs, gbSeconds, inputBytes, mode, usedLessons, outcome });
      this.noteApplicationMaster(heartbeat, durationMs, outcome === 'relearned');
    });
    explain(decision);
  }

  private enrol(): string {
    const { knowledge, job, description } = this.options;
    const known = knowledge.enrolled(job.id);
    if (known) return known.recurringId;
    const { runId, name = job.name } = job.options;
    const kind = kindOf(job, description);
    // Jobs of one command that look alike are told apart by their order.
    const recurringId = digestOf([kind, runId === undefined ? 0 : knowledge.countInRun(runId, kind)]);
    knowledge.enrol({ jobId: job.id, recurringId, kind, runId, user: job.user, name, startMs: job.startMs });
    return recurringId;
  }

  private checkedPins(pinned: Record<string, string>): ScopedValues {
    const { cluster, explain } = this.options;
    const change = asGranted({ cluster }, readChange(pinned));
    const pins: ScopedValues = new Map();
    for (const taskType of TASK_TYPES) {
      const values = valuesOf(change, ({ taskTypes }) => taskTypes.includes(taskType));
      const words = Object.entries(formatSettings(taskType, values)).map(([name, value]) => `${name}=${value}`);
      if (words.length === 0 || this.job.tasks[taskType].count === 0) continue;
      try {
        checkedLaunch({ job: this.job, cluster }, taskType, values);
        pins.set(taskType, values);
        explain({ rule: 'knowledge-pinned', taskType, message: `The user has pinned ${words.join(', ')}.` });
      } catch (caught) {
        const message = `The pinned ${words.join(', ')} cannot be used in this run: ${messageOf(caught)}.`;
        explain({ rule: 'knowledge-pin-refused', taskType, message });
      }
    }
    return pins;
  }

  private noteApplicationMaster(heartbeat: HeartbeatRequest, durationMs: number, changed: boolean): void {
    const { knowledge, nodes, job, cluster, description, now } = this.options;
    const { commandKey, runId } = job.options;
    if (commandKey === undefined || runId === undefined) return;
    const containerId = heartbeat.applicationMasterContainerId;
    const usage = nodes.usageOf(containerId);
    knowledge.saveCommandJob(commandKey, job.id, {
      runId,
      durationMs,
      changed,
      user: job.user,
      recurringId: this.id,
      seenMs: now(),
      tasks: job.tasks.map.count + job.tasks.reduce.count,
      containerMb: job.applicationMasterMb,
      liveHeapMb: heartbeat.applicationMasterLiveHeapMb,
      peakRssMb: usage?.peakRssMb ?? 0,
      virtualNeedMb: (usage?.peakVirtualMb ?? 0) / (cluster.virtualRatio ?? Infinity),
      limits: cluster.limits,
      restarted: applicationAttemptOf(containerId) > 1,
      obstacle: this.wasHarmed ? 'has been harmed by tuning' : obstacleOf({ job: this.job }, description.properties),
    });
  }
}
