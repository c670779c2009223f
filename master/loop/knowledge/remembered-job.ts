import { digestOf } from '../../../shared/digest.js';
import { messageOf } from '../../../shared/errors.js';
import type { JobReport } from '../../../shared/generated/mronline/v1/hook.js';
import { applicationAttemptOf } from '../../../shared/hadoop-ids.js';
import { formatChanges, formatSettings } from '../../../shared/settings.js';
import { type JobProfile, type PerStage, taskCountOf } from '../../domain/job.js';
import type { Lessons } from '../../domain/lessons.js';
import type { ClusterTraits, Explain, Situation } from '../../domain/situation.js';
import type { JobSummary } from '../../domain/views.js';
import { noteChildren } from '../../monitor/job-monitor.js';
import type { NodeTable } from '../../monitor/node-table.js';
import type { KnowledgeStore } from '../../store/knowledge-store.js';
import type { ScopedValues } from '../../store/user-value-store.js';
import { needsOf } from '../../tuner/needs.js';
import { lockedFields } from '../../tuner/safety.js';
import type { Strategy } from '../../tuner/strategy.js';
import type { Control } from '../control/control.js';
import { asGranted, checkedLaunch, mayHaveTasks, readChange, takes, valuesOf } from '../parameters/parameter-rules.js';
import { codeChange, type EndedRun, learn } from './learning.js';
import { recall } from './recall.js';
import { RunTotals } from './run-totals.js';
import { obstacleOf } from './submission-advice.js';

export interface RememberedJobOptions {
  knowledge: KnowledgeStore;
  control: Pick<Control, 'pause'>;
  nodes: NodeTable;
  job: JobProfile;
  cluster: ClusterTraits;
  explain: Explain;
  now: () => number;
}

export interface JobEnd {
  situation: Situation;
  summary: JobSummary;
  totals: RunTotals;
  strategyOf: PerStage<Strategy>;
  lastReport: JobReport;
  /** Whether the run was disturbed: by values through the parameter API, a pause, or a new ApplicationMaster. */
  steered: boolean;
}

/** The tuner looks only at the latest tasks. They have the smallest splits, and the next run starts with the largest. */
function wholeRunNeeds({ progress }: Situation): EndedRun['measured'] {
  return Object.fromEntries(progress.map(({ stage, ended }) => [stage.id, needsOf(ended)]));
}

function conditionsOf({ job, cluster }: Situation): string {
  const { limits, enforcesMemory, virtualRatio, growsContainers } = cluster;
  const locked = job.stages.map((stage) => [...lockedFields({ job, cluster }, stage)].sort());
  const helps = [job.watchOnlyBecause === undefined, job.options.prefixSort, job.options.classArchive];
  return digestOf([limits.minimumMb, limits.stepMb, enforcesMemory, virtualRatio, growsContainers, locked, helps]);
}

/** Where filters differ, a new share is no sign of new data, and runs compare by all that their tasks took in. */
function dataOf({ inputKnownLate, inputBytes }: JobProfile, { readBytes, handledBytes, outputShare }: RunTotals) {
  return inputKnownLate
    ? { inputBytes: readBytes, comparedBytes: handledBytes, outputShare: undefined }
    : { inputBytes, comparedBytes: inputBytes, outputShare };
}

function lessonsOf({ situation, strategyOf }: JobEnd, measured: EndedRun['measured']): Lessons {
  const lessons: Lessons = {};
  for (const stage of situation.job.stages) {
    const { own, count, name: vertex } = stage;
    const lesson = count > 0 ? strategyOf(stage).lesson(situation) : undefined;
    if (!lesson) continue;
    const best = strategyOf(stage).best(situation, 'standalone') ?? own;
    const whole = measured[stage.id];
    const needs = whole && whole.tasks > lesson.needs.tasks ? whole : lesson.needs;
    lessons[stage.id] = { ...lesson, needs, best: formatChanges(stage, own, best), vertex };
  }
  return lessons;
}

/** One run's dealings with the knowledge base. It adds to the job's profile what earlier runs and the user forbid. */
export class RememberedJob {
  readonly id: string;
  readonly lessons: Lessons;
  readonly pins: ScopedValues;
  private readonly wasHarmed: boolean;

  constructor(
    private readonly options: RememberedJobOptions,
    report: JobReport,
  ) {
    const { knowledge, job, explain } = options;
    this.id = knowledge.atomically(() => this.enrol());
    const { memory, runCount = 0, pinned = {}, excluded = [], harmedJobId } = knowledge.find(this.id) ?? {};
    const changed = memory && codeChange(memory.code, job.code);
    this.lessons = memory && !changed ? recall(memory.lessons, { job, runCount, explain }) : {};
    for (const stage of job.stages) {
      for (const { name, field } of stage.parameters) if (excluded.includes(name)) stage.fixed.add(field);
      if (this.lessons[stage.id]?.needs.hasChildProcesses) noteChildren(job, stage);
    }
    this.wasHarmed = harmedJobId !== undefined && harmedJobId !== job.id;
    if (harmedJobId && this.wasHarmed) {
      job.watchOnlyBecause ??= `an attempt of its run ${harmedJobId} died under mronline's settings, and that run has not succeeded; \`mronline knowledge forget ${this.id}\` lets it be tuned again`;
    }

    const evidence = { recurringId: this.id, earlierRuns: runCount };
    if (changed) {
      const message = `This job has run before, but ${changed}, so it learns again.`;
      explain({ rule: 'knowledge-code-changed', message, evidence });
    } else if (Object.keys(this.lessons).length > 0) {
      const tasks = options.control.pause
        ? 'If tuning is resumed, its tasks are to start'
        : 'Its first tasks are to start';
      const who = job.watchOnlyBecause ? 'The advice starts' : tasks;
      const scaled = job.inputKnownLate ? '' : ", scaled to today's input";
      const message = `This job has run before. ${who} from what that taught${scaled}.`;
      explain({ rule: 'knowledge-used', message, evidence });
    }
    this.pins = job.watchOnlyBecause ? new Map<string, never>() : this.checkedPins(pinned);
    this.noteApplicationMaster(report, 0, false);
  }

  /** Does nothing for a job that was forgotten while it ran, or whose end is told twice. */
  end(end: JobEnd): void {
    const { knowledge, job, explain } = this.options;
    const { situation, summary, totals, lastReport: report, steered } = end;
    const { id, state, startMs, durationMs, gbSeconds, mode, goal } = summary;
    if (state === 'RUNNING' || state === 'UNKNOWN' || knowledge.enrolled(id)?.ended !== 0) return;
    const used = job.watchOnlyBecause ? {} : this.lessons;
    const { workMs, workGbSeconds, deaths } = totals;
    const { inputBytes, comparedBytes, outputShare } = dataOf(job, totals);
    const measured = wholeRunNeeds(situation);
    const { outcome, memory, decision } = learn(knowledge.find(this.id)?.memory, {
      used,
      goal,
      deaths,
      outputShare,
      cost: { workMs, workGbSeconds, inputBytes: comparedBytes, conditions: conditionsOf(situation) },
      succeeded: state === 'SUCCEEDED',
      readers: job.stages[0]?.plural ?? 'tasks',
      code: job.code,
      taught: lessonsOf(end, measured),
      measured,
      typical: mode !== 'aggressive' && !steered,
    });
    knowledge.atomically(() => {
      if (memory) knowledge.saveMemory(this.id, memory);
      const usedLessons = Object.keys(used).length > 0;
      knowledge.addRun(this.id, { id, state, startMs, durationMs, gbSeconds, inputBytes, mode, usedLessons, outcome });
      this.noteApplicationMaster(report, durationMs, outcome === 'relearned');
    });
    explain(decision);
  }

  private enrol(): string {
    const { knowledge, job } = this.options;
    const known = knowledge.enrolled(job.id);
    if (known) return known.recurringId;
    const { runId, name = job.name } = job.options;
    const { kind } = job;
    // Jobs of one command that look alike are told apart by their order, which says nothing in a session.
    const place = runId === undefined || job.inSession ? 0 : knowledge.countInRun(runId, kind);
    const recurringId = digestOf([kind, place]);
    knowledge.enrol({ jobId: job.id, recurringId, kind, runId, user: job.user, name, startMs: job.startMs });
    return recurringId;
  }

  private checkedPins(pinned: Record<string, string>): ScopedValues {
    const { job, cluster, explain } = this.options;
    const change = asGranted({ cluster }, readChange(pinned));
    const pins: ScopedValues = new Map();
    for (const stage of job.stages) {
      const values = valuesOf(change, (parameter) => takes(stage, parameter));
      const words = Object.entries(formatSettings(stage, values)).map(([name, value]) => `${name}=${value}`);
      if (words.length === 0 || !mayHaveTasks(stage)) continue;
      try {
        checkedLaunch({ job, cluster }, stage, values);
        pins.set(stage.id, values);
        explain({ rule: 'knowledge-pinned', stage, message: `The user has pinned ${words.join(', ')}.` });
      } catch (caught) {
        const message = `The pinned ${words.join(', ')} cannot be used in this run: ${messageOf(caught)}.`;
        explain({ rule: 'knowledge-pin-refused', stage, message });
      }
    }
    return pins;
  }

  private noteApplicationMaster(report: JobReport, durationMs: number, changed: boolean): void {
    const { knowledge, nodes, job, cluster, now } = this.options;
    const { commandKey, runId } = job.options;
    if (commandKey === undefined || runId === undefined) return;
    const containerId = report.applicationMasterContainerId;
    const usage = nodes.usageOf(containerId);
    knowledge.saveCommandJob(commandKey, job.id, {
      runId,
      durationMs,
      changed,
      user: job.user,
      recurringId: this.id,
      seenMs: now(),
      tasks: taskCountOf(job.stages),
      containerMb: job.applicationMasterMb,
      liveHeapMb: report.applicationMasterLiveHeapMb,
      peakRssMb: usage?.peakRssMb ?? 0,
      virtualNeedMb: (usage?.peakVirtualMb ?? 0) / (cluster.virtualRatio ?? Infinity),
      limits: cluster.limits,
      inSession: job.inSession,
      restarted: applicationAttemptOf(containerId) > 1,
      obstacle: this.wasHarmed ? 'has been harmed by tuning' : obstacleOf(job),
    });
  }
}
