import { MS_PER_DAY } from '../../shared/units.js';
import type { MemoryKind } from '../domain/memory-limits.js';
import type { Database } from './database.js';

/** Long enough for monthly jobs, and yet a cluster that stops enforcing is believed in the end. */
const REMEMBERED_MS = 90 * MS_PER_DAY;

/** When a NodeManager last killed a container for a kind of memory that the site files say it does not check. */
export class MemoryKills {
  private readonly lastMs: Map<MemoryKind, number>;

  constructor(private readonly database: Database) {
    this.lastMs = new Map(
      database.prepare('SELECT kind, time_ms FROM memory_kills').raw().all() as [MemoryKind, number][],
    );
  }

  isChecked(kind: MemoryKind, nowMs: number): boolean {
    return nowMs - (this.lastMs.get(kind) ?? -Infinity) < REMEMBERED_MS;
  }

  add(kind: MemoryKind, nowMs: number): void {
    this.lastMs.set(kind, nowMs);
    this.database.prepare('INSERT OR REPLACE INTO memory_kills VALUES (?, ?)').run(kind, nowMs);
  }
}
