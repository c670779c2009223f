import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pino } from 'pino';
import { onTestFinished } from 'vitest';
import type { Broadcast } from '../../shared/generated/mronline/v1/task_files.js';
import { openDatabase } from '../store/database.js';
import { createCore } from './core.js';

/** A master without sockets, on a clock that the simulation moves. Call it inside a test. */
export function testCore(directory = mkdtempSync(join(tmpdir(), 'mronline-core-'))) {
  const clock = { nowMs: 1_800_000_000_000 };
  const broadcasts: Broadcast[] = [];
  const database = openDatabase(directory);
  onTestFinished(() => {
    database.close();
    rmSync(directory, { recursive: true, force: true });
  });
  const core = createCore({
    database,
    broadcasts: { publish: (broadcast) => void broadcasts.push(broadcast), connected: () => true },
    rescueLimits: { factor: 4, containerMb: 16_384 },
    clusterProperties: () => undefined,
    now: () => clock.nowMs,
    log: pino({ enabled: false }),
  });
  return { core, clock, broadcasts, directory };
}
