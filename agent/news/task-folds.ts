import { isDeepStrictEqual } from 'node:util';
import type { TaskReport } from '../../shared/generated/mronline/v1/hook.js';

/** A task whose values stay the same is heard again when its age has doubled, and at least this often. */
const LONGEST_GAP_MS = 60_000;
const FORGET_AFTER_MS = 600_000;
/** Far more than a node runs. Any local user can make up attempts. */
const MOST_TASKS_OF_A_USER = 2000;

interface TaskFold {
  latest?: TaskReport;
  told?: TaskReport;
  heardMs: number;
}

function isWorthTelling(report: TaskReport, told: TaskReport | undefined): boolean {
  if (!told || !report.interim || report.elapsedMs - told.elapsedMs >= Math.min(told.elapsedMs, LONGEST_GAP_MS))
    return true;
  return (
    report.holdLimitMb !== told.holdLimitMb ||
    report.sortBuffer?.spills !== told.sortBuffer?.spills ||
    !isDeepStrictEqual(report.properties, told.properties)
  );
}

/** Keeps each task's latest report. Users are kept apart, so that none can displace another's. */
export class TaskFolds {
  private readonly byUser = new Map<number, Map<string, TaskFold>>();

  /** False if that user has too many tasks. */
  add(report: TaskReport, nowMs: number): boolean {
    const userId = report.caller?.userId ?? 0;
    const folds = this.byUser.get(userId) ?? new Map<string, TaskFold>();
    this.byUser.set(userId, folds);
    const fold = folds.get(report.attemptId);
    if (!fold && folds.size >= MOST_TASKS_OF_A_USER) return false;
    if (fold?.latest?.interim !== false)
      folds.set(report.attemptId, { told: fold?.told, latest: report, heardMs: nowMs });
    return true;
  }

  /** `all`: every report not yet told. `news`: those that say something new. `awaited`: awaited last reports. */
  take(which: 'all' | 'news' | 'awaited', nowMs: number): TaskReport[] {
    const reports: TaskReport[] = [];
    for (const folds of this.byUser.values()) {
      for (const [attemptId, fold] of folds) {
        const { latest, told } = fold;
        if (nowMs - fold.heardMs > FORGET_AFTER_MS) folds.delete(attemptId);
        if (!latest || (which === 'awaited' && (latest.interim || !latest.awaited))) continue;
        if (which === 'news' && !isWorthTelling(latest, told)) continue;
        const repeats = latest.interim && isDeepStrictEqual(latest.properties, told?.properties);
        reports.push({ ...latest, folded: latest.interim && which !== 'all', ...(repeats && { properties: {} }) });
        fold.told = latest;
        fold.latest = undefined;
        if (!latest.interim) folds.delete(attemptId);
      }
    }
    return reports;
  }

  /** For a master that may have restarted: each running task's latest report goes again, whole. */
  tellAgain(): void {
    for (const folds of this.byUser.values()) {
      for (const fold of folds.values()) {
        fold.latest ??= fold.told;
        fold.told = undefined;
      }
    }
  }
}
