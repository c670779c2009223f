import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import Sqlite from 'better-sqlite3';
import { expect, test } from 'vitest';
import { storePath } from '../../master/store/database.js';
import { messagesOf } from '../cluster/workload.fixture.js';
import { type Campaign, shareCampaign } from './campaign.fixture.js';
import { daemonPid, whileFrozen, whileKilled } from './processes.fixture.js';
import { CAN_MOUNT, NEEDS_ROOT, type SmallDisk } from './small-disk.fixture.js';
import { until } from './until.fixture.js';

/** Twice the longest stall allowed, so that a job that waited for the part would show. */
const OUTAGE_MS = 10_000;
/** Longer than gRPC's and NATS's pings take to end a connection. */
const FREEZE_MS = 22_000;

let campaign: Campaign;
let agentDisk: SmallDisk | undefined;
let masterDisk: SmallDisk | undefined;

shareCampaign({ nodes: 1, nodeMemoryMb: 8192 }, async (opened) => {
  campaign = opened;
  if (CAN_MOUNT) {
    masterDisk = await campaign.mountDisk('master', campaign.masterDirectory);
    agentDisk = await campaign.mountDisk('agent-1', campaign.sandbox.nodes[0]!.agentDirectory);
  }
  await campaign.startJobs({ observe: 21, conservative: 21, aggressive: 27 });
});

/** In each job one map ends and the next starts. */
const handOver = (leastMs: number) => () => Promise.all([campaign.each((job) => job.advance()), sleep(leastMs)]);

function whileMasterDiskFull(act: () => Promise<unknown>) {
  // A write-ahead log that has already grown is written over in place, and would hide the full disk for a while.
  const store = new Sqlite(storePath(campaign.masterDirectory));
  store.pragma('wal_checkpoint(TRUNCATE)');
  store.close();
  return masterDisk!.whileFull(act);
}

for (const [part, daemon] of [
  ['Master', 'master'],
  ['NATS', 'nats'],
  ['Agent', 'agent-1'],
] as const) {
  test(`${part} killed`, ({ task }) =>
    campaign.withstand(task.name, () => whileKilled(campaign.sandbox, daemon, handOver(OUTAGE_MS))));

  test(`${part} frozen`, ({ task }) =>
    campaign.withstand(task.name, () => whileFrozen([daemonPid(campaign.sandbox, daemon)], handOver(FREEZE_MS))));
}

test("Agent's disk full", async ({ task, skip }) => {
  skip(!CAN_MOUNT, NEEDS_ROOT);
  await campaign.withstand(task.name, () =>
    agentDisk!.whileFull(async () => {
      await handOver(OUTAGE_MS)();
      await until('the agent to report its disk', async () =>
        /is full/.test(`${(await campaign.nodes())[0]!.agentProblems}`),
      );
    }),
  );
});

test("Master's disk full", async ({ task, skip }) => {
  skip(!CAN_MOUNT, NEEDS_ROOT);
  const health = async () => (await fetch(`${campaign.sandbox.urls.master}/healthz`)).text();
  await campaign.withstand(task.name, () =>
    whileMasterDiskFull(async () => {
      await handOver(OUTAGE_MS)();
      await until('the master to report its disk', async () => (await health()).includes('disk-full'));
    }),
  );
  await until('the master to be well', async () => (await health()).includes('"ok":true'));
  for (const job of campaign.jobs) expect(messagesOf(await job.detail(), 'fault').join()).toContain('disk is full');
});

test(CAN_MOUNT ? "Jobs end while the master's disk is full" : 'Jobs end', ({ task }) =>
  campaign.finishThrough(task.name, (finish) => (CAN_MOUNT ? whileMasterDiskFull(finish) : finish())),
);

test("a running master's backup replaces a lost store", async () => {
  if (!campaign.jobsEnded) await campaign.finishThrough('Jobs end', (finish) => finish());
  const { cluster, sandbox, masterDirectory } = campaign;
  const flags = [join(sandbox.directory, 'backup.db'), '--data-dir', masterDirectory];
  const attempts = () => campaign.each(async (job) => (await job.detail()).attempts);
  const before = await attempts();
  await cluster.succeed(['mronline', 'backup', ...flags]);
  await whileKilled(sandbox, 'master', async () => {
    for (const suffix of ['', '-wal', '-shm']) rmSync(storePath(masterDirectory) + suffix);
    await cluster.succeed(['mronline', 'restore', ...flags]);
  });
  expect(await attempts()).toEqual(before);
});
