import { DEFAULT_SETTINGS, nameOf, type TaskKind, type TaskSettings } from '../../shared/catalogue.js';
import { digestOf } from '../../shared/digest.js';
import type { Configuration, HeartbeatResponse, LaunchPlan } from '../../shared/generated/mronline/v1/hook.js';
import { jvmFlagsFor } from '../../shared/jvm-options.js';
import { changesFrom, formatSettings } from '../../shared/settings.js';
import type { Choice } from '../domain/attempt.js';
import type { JobProfile, Stage } from '../domain/job.js';
import { killsForMemory } from '../domain/memory-limits.js';
import type { JobPlan, NamedChoice, StageLaunches } from '../domain/plan.js';
import { changesProgram, heapTakenMb } from '../domain/settings.js';
import type { ClusterTraits } from '../domain/situation.js';
import type { TaskFiles } from './task-files.js';

/** A program that caught the error could go on with records missing. Dying is safe, as the death is forgiven. */
const DIE_OF_FULL_HEAP = '-XX:+ExitOnOutOfMemoryError';

/** A configuration that no plan has named for this long leaves the list from which agents catch up. */
const UNUSED_AFTER_MS = 30_000;

/** The part of a change that travels in a per-task file. */
export function fileProperties(kind: TaskKind, changes: Partial<TaskSettings>): Record<string, string> {
  const inFile = new Set(kind.parameters.flatMap(({ name, carrier }) => (carrier === 'file' ? [name] : [])));
  return Object.fromEntries(Object.entries(formatSettings(kind, changes)).filter(([name]) => inFile.has(name)));
}

/** Where the script that holds an attempt reads its limit. */
export const limitFileOf = (attemptId: string) => `${attemptId}.limit`;

function jvmFlagsOf(stage: Stage, { settings, forgivable }: Choice): string[] {
  const { own, limitsDirectMemory } = stage;
  const changes = changesFrom(stage, own, settings);
  if (changes.initialHeapMb) changes.initialHeapMb = Math.min(changes.initialHeapMb, settings.heapMb);
  return [
    ...jvmFlagsFor(changes),
    // Their limit follows the heap's, and a program can catch that error unseen.
    ...(settings.heapMb < own.heapMb && !limitsDirectMemory ? [`-XX:MaxDirectMemorySize=${own.heapMb}m`] : []),
    ...(forgivable && changesProgram(stage, settings) ? [DIE_OF_FULL_HEAP] : []),
  ];
}

/** The part of an answer that is about this job alone. */
export type PlanResponse = Omit<HeartbeatResponse, 'reportRestMs'>;

export interface ConfigurationsOptions {
  job: JobProfile;
  cluster: ClusterTraits;
  files: TaskFiles;
  /** Those named before the master restarted. */
  known: readonly NamedChoice[];
  onNew: (named: NamedChoice) => void;
}

/** Names one job's choices, broadcasts each one's file before its first use, and words plans for the hook. */
export class Configurations {
  private readonly choices: Map<string, Choice>;
  private readonly broadcast = new Map<string, { configuration: Configuration; namedMs: number }>();

  constructor(private readonly options: ConfigurationsOptions) {
    // An earlier release's choices lack the parameters added since.
    const whole = (choice: Choice) => ({ ...choice, settings: { ...DEFAULT_SETTINGS, ...choice.settings } });
    this.choices = new Map(options.known.map(({ id, choice }) => [id, whole(choice)]));
  }

  choiceOf(configurationId: string): Choice | undefined {
    return this.choices.get(configurationId);
  }

  response({ launches = [], limits, ...rest }: Omit<JobPlan, 'claim'>, nowMs: number): PlanResponse {
    const { job, files } = this.options;
    const plans = launches.map((launch) => this.launchPlan(launch, nowMs));
    for (const { attempt, limitMb } of limits) {
      const limit = { [nameOf(attempt.stage, 'containerMb')]: String(limitMb) };
      files.write(job.id, limitFileOf(attempt.id), limit, attempt.sampledBy);
    }
    for (const [id, { namedMs }] of this.broadcast) {
      if (nowMs - namedMs > UNUSED_AFTER_MS && this.broadcast.delete(id)) files.retire(job.id, id);
    }
    return { ...rest, descriptionWanted: undefined, plans };
  }

  private launchPlan({ stage, batches, liveChanges }: StageLaunches, nowMs: number): LaunchPlan {
    return {
      stageId: stage.id,
      liveChanges,
      slots: batches.map(({ choice, count, taskIds = [] }) => ({
        configuration: choice && this.configuration(stage, choice, nowMs),
        count,
        taskIds,
      })),
    };
  }

  private configuration(stage: Stage, choice: Choice, nowMs: number): Configuration {
    const { job, cluster, files, onNew } = this.options;
    const { settings, label, forgivable, resizable = false } = choice;
    const { own, startsChildren } = stage;
    const changes = changesFrom(stage, own, settings);
    const hold =
      resizable && killsForMemory(cluster)
        ? { virtualPercent: Math.floor(100 * (cluster.virtualRatio ?? 0)), watchesChildren: startsChildren }
        : undefined;
    // Named by content, so that a restarted master never gives an old name to other values.
    const id = `${stage.id}-${digestOf([label, forgivable, resizable, hold, changes]).slice(0, 10)}`;
    const sent = this.broadcast.get(id);
    if (sent) {
      sent.namedMs = nowMs;
      return sent.configuration;
    }

    const configuration = {
      id,
      containerMb: settings.containerMb,
      vcores: settings.vcores,
      jvmFlags: jvmFlagsOf(stage, choice),
      properties: fileProperties(stage, changes),
      forgivable,
      changesProgram: label !== 'rescue' && changesProgram(stage, settings),
      resizable,
      hold,
      endsThrashing: forgivable && heapTakenMb(stage, settings) > 0,
    };
    if (!this.choices.has(id)) onNew({ id, type: stage.type, choice });
    this.choices.set(id, choice);
    this.broadcast.set(id, { configuration, namedMs: nowMs });
    files.write(job.id, id, configuration.properties);
    return configuration;
  }
}
