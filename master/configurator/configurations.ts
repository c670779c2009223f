import { createHash } from 'node:crypto';
import { DEFAULT_SETTINGS, nameOf, parametersOf, type TaskSettings } from '../../shared/catalogue.js';
import type { Configuration, HeartbeatResponse, LaunchPlan } from '../../shared/generated/mronline/v1/hook.js';
import type { TaskType } from '../../shared/hadoop-ids.js';
import { jvmFlagsFor } from '../../shared/jvm-options.js';
import { changesFrom, formatSettings } from '../../shared/settings.js';
import { killsForMemory } from '../domain/memory-limits.js';
import type { Batch, JobPlan, NamedChoice } from '../domain/plan.js';
import { changesProgram, heapTakenMb } from '../domain/settings.js';
import type { Choice, ClusterTraits, JobProfile, TaskProfile } from '../domain/situation.js';
import type { TaskFiles } from './task-files.js';

/** A program that caught the error could go on with records missing. Dying is safe, as the death is forgiven. */
const DIE_OF_FULL_HEAP = '-XX:+ExitOnOutOfMemoryError';

/** A configuration that no plan has named for this long leaves the list from which agents catch up. */
const UNUSED_AFTER_MS = 30_000;

/** The part of a change that travels in a per-task file. */
export function fileProperties(type: TaskType, changes: Partial<TaskSettings>): Record<string, string> {
  const inFile = new Set(parametersOf(type).flatMap(({ name, carrier }) => (carrier === 'file' ? [name] : [])));
  return Object.fromEntries(Object.entries(formatSettings(type, changes)).filter(([name]) => inFile.has(name)));
}

/** Where the script that holds an attempt reads its limit. */
export const limitFileOf = (attemptId: string) => `${attemptId}.limit`;

function jvmFlagsOf(
  { own, limitsDirectMemory }: TaskProfile,
  type: TaskType,
  { settings, forgivable }: Choice,
): string[] {
  const changes = changesFrom(type, own, settings);
  if (changes.initialHeapMb) changes.initialHeapMb = Math.min(changes.initialHeapMb, settings.heapMb);
  return [
    ...jvmFlagsFor(changes),
    // Their limit follows the heap's, and a program can catch that error unseen.
    ...(settings.heapMb < own.heapMb && !limitsDirectMemory ? [`-XX:MaxDirectMemorySize=${own.heapMb}m`] : []),
    ...(forgivable && changesProgram(type, own, settings) ? [DIE_OF_FULL_HEAP] : []),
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

  response({ launches, limits, ...rest }: Omit<JobPlan, 'claim'>, nowMs: number): PlanResponse {
    const { job, files } = this.options;
    const maps = launches && this.launchPlan('map', launches.map, nowMs);
    const reduces = launches && this.launchPlan('reduce', launches.reduce, nowMs);
    for (const { attempt, limitMb } of limits) {
      const limit = { [nameOf(attempt.type, 'containerMb')]: String(limitMb) };
      files.write(job.id, limitFileOf(attempt.id), limit, attempt.sampledBy);
    }
    for (const [id, { namedMs }] of this.broadcast) {
      if (nowMs - namedMs > UNUSED_AFTER_MS && this.broadcast.delete(id)) files.retire(job.id, id);
    }
    return { ...rest, descriptionWanted: undefined, maps, reduces };
  }

  private launchPlan(
    type: TaskType,
    { batches, liveChanges }: { batches: Batch[]; liveChanges: boolean },
    nowMs: number,
  ): LaunchPlan {
    return {
      liveChanges,
      slots: batches.map(({ choice, count, taskIds = [] }) => ({
        configuration: choice && this.configuration(type, choice, nowMs),
        count,
        taskIds,
      })),
    };
  }

  private configuration(type: TaskType, choice: Choice, nowMs: number): Configuration {
    const { job, cluster, files, onNew } = this.options;
    const { settings, label, forgivable, resizable = false } = choice;
    const { own, startsChildren } = job.tasks[type];
    const changes = changesFrom(type, own, settings);
    const hold =
      resizable && killsForMemory(cluster)
        ? { virtualPercent: Math.floor(100 * (cluster.virtualRatio ?? 0)), watchesChildren: startsChildren }
        : undefined;
    // Named by content, so that a restarted master never gives an old name to other values.
    const digest = createHash('sha256')
      .update(JSON.stringify([label, forgivable, resizable, hold, changes]))
      .digest('hex');
    const id = `${type}-${digest.slice(0, 10)}`;
    const sent = this.broadcast.get(id);
    if (sent) {
      sent.namedMs = nowMs;
      return sent.configuration;
    }

    const configuration = {
      id,
      containerMb: settings.containerMb,
      vcores: settings.vcores,
      jvmFlags: jvmFlagsOf(job.tasks[type], type, choice),
      properties: fileProperties(type, changes),
      forgivable,
      changesProgram: label !== 'rescue' && changesProgram(type, own, settings),
      resizable,
      hold,
      endsThrashing: forgivable && heapTakenMb(type, own, settings) > 0,
    };
    if (!this.choices.has(id)) onNew({ id, type, choice });
    this.choices.set(id, choice);
    this.broadcast.set(id, { configuration, namedMs: nowMs });
    files.write(job.id, id, configuration.properties);
    return configuration;
  }
}
