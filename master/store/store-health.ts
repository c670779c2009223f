import { statSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Logger } from 'pino';
import { isDiskFull } from '../../shared/disk.js';
import { messageOf } from '../../shared/errors.js';
import { type Database, formatOf, isDamage } from './database.js';
import { scanStore } from './scan.js';
import { STORE_FAULTS, type StoreFault } from './store-faults.js';

const LEAST_SCAN_INTERVAL_MS = 30_000;
/** Scans rest this many times as long as they work. */
const SCAN_REST_FACTOR = 100;

interface SeenFault {
  fault: StoreFault;
  detail: string;
}

/** What is wrong with the store. It looks for itself, as an idle master meets no error. */
export class StoreHealth {
  private readonly inode: number;
  private readonly seenFaults: { probe?: SeenFault; scan?: SeenFault } = {};
  private readonly closing = new AbortController();
  private scanning: Promise<void> | undefined;
  private nextScanMs = 0;

  constructor(private readonly options: { database: Database; now: () => number; log: Logger }) {
    this.inode = statSync(options.database.name).ino;
  }

  /** The worst first. */
  get faults(): StoreFault[] {
    return [...new Set([this.seenFaults.scan?.fault, this.seenFaults.probe?.fault])].filter(
      (fault) => fault !== undefined,
    );
  }

  /** Takes any error that the master meets, so that damage need not wait for the next scan. */
  notice(caught: unknown): void {
    if (isDamage(caught)) this.record('scan', { fault: 'damaged', detail: messageOf(caught) });
  }

  /** Cheap enough for every few seconds. */
  probe(): void {
    this.record('probe', this.tryWriting());
  }

  async scanIfDue(): Promise<void> {
    const { now } = this.options;
    if (this.scanning || now() < this.nextScanMs) return;
    const startMs = now();
    this.scanning = this.scan().finally(() => {
      this.scanning = undefined;
      this.nextScanMs = now() + Math.max(LEAST_SCAN_INTERVAL_MS, (now() - startMs) * SCAN_REST_FACTOR);
    });
    await this.scanning;
  }

  async close(): Promise<void> {
    this.closing.abort();
    await this.scanning?.catch(() => undefined);
  }

  private async scan(): Promise<void> {
    const before = this.seenFaults.scan;
    // The quick check does not compare indexes with their tables, so it cannot show that damage is gone.
    const detail = await scanStore(
      this.options.database.name,
      before ? 'integrity_check' : 'quick_check',
      this.closing.signal,
    );
    if (detail !== undefined) this.record('scan', { fault: 'damaged', detail });
    else if (this.seenFaults.scan === before && !this.closing.signal.aborted) this.record('scan', undefined);
  }

  private tryWriting(): SeenFault | undefined {
    const { database } = this.options;
    const timeoutMs = database.pragma('busy_timeout', { simple: true }) as number;
    try {
      if (statSync(database.name, { throwIfNoEntry: false })?.ino !== this.inode) {
        return { fault: 'damaged', detail: 'the file was removed or replaced under the running master' };
      }
      // A write-ahead log that has already grown is written over in place, so a write alone would hide a full disk.
      if (isDiskFull(dirname(database.name))) return { fault: 'disk-full', detail: 'little or no room is left' };
      // Tuning must not wait while some other program holds the store.
      database.pragma('busy_timeout = 0');
      database.pragma(`user_version = ${formatOf(database)}`);
      return undefined;
    } catch (caught) {
      const isFull = (caught as { code?: string }).code === 'SQLITE_FULL';
      return { fault: isDamage(caught) ? 'damaged' : isFull ? 'disk-full' : 'unwritable', detail: messageOf(caught) };
    } finally {
      database.pragma(`busy_timeout = ${timeoutMs}`);
    }
  }

  private record(source: 'probe' | 'scan', seen: SeenFault | undefined): void {
    const { database, log } = this.options;
    const before = this.seenFaults[source];
    this.seenFaults[source] = seen;
    if (seen?.fault === before?.fault) return;
    if (seen) log.error({ store: database.name, detail: seen.detail }, STORE_FAULTS[seen.fault]);
    else if (this.faults.length === 0) log.info({ store: database.name }, 'The store is well again');
  }
}
