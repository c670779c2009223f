import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { LOOPBACK } from '../../deploy/sandbox/layout.js';
import { getJson } from '../../deploy/sandbox/records.js';
import { PATIENTLY } from '../cluster/workload.fixture.js';
import { troubleMaster, troubleNats, troubleRelay } from './bad-messages.fixture.js';
import { type Campaign, shareCampaign } from './campaign.fixture.js';
import { containerPids, whileFrozen, whileKilled } from './processes.fixture.js';
import { IMPATIENT, RECOVERY } from './recovery.fixture.js';
import { LONGEST_STALL_MS, lengthMs, type Stall } from './stalls.fixture.js';
import { until } from './until.fixture.js';

let campaign: Campaign;

shareCampaign({ nodes: 2, properties: { ...IMPATIENT, ...RECOVERY } }, (opened) => {
  campaign = opened;
  // ApplicationMasters are on the first node, so losing the second costs each job its tasks alone.
  const placement = { 'workload.host': campaign.sandbox.nodes[1]!.host };
  return campaign.startJobs({ observe: 11, conservative: 11, aggressive: 11 }, placement);
});

const applicationMasters = () => containerPids(campaign.sandbox, 'MRAppMaster');
const killAll = (pids: number[]) => pids.forEach((pid) => process.kill(pid, 'SIGKILL'));

// First, because every map that has run on the node runs again.
test('NodeManager lost', async ({ task }) => {
  const { sandbox } = campaign;
  const node = sandbox.nodes[1]!;
  await campaign.each(async (job) => {
    while ((await job.held()).host !== node.host) await job.advance();
  });
  await campaign.withstand(task.name, () =>
    whileKilled(sandbox, 'nodemanager-2', async () => {
      killAll(containerPids(sandbox, node.containerLogDirectory));
      await until('YARN to give the node up', async () => {
        const url = `${sandbox.urls.resourceManager}/ws/v1/cluster/nodes/${node.id}`;
        return (await getJson<{ node: { state: string } }>(url)).node.state === 'LOST';
      });
      await campaign.each((job) => job.held());
    }),
  );
});

test('ResourceManager restarted', async ({ task }) => {
  await campaign.withstand(task.name, () =>
    whileKilled(campaign.sandbox, 'resourcemanager', async () => {
      await campaign.each((job) => job.endHeld());
    }),
  );
  expect(campaign.jobs.map((job) => job.applicationMasters().length)).toEqual([1, 1, 1]);
});

test('ApplicationMaster killed', async ({ task }) => {
  const before = await campaign.each((job) => job.detail());
  await campaign.withstand(task.name, async () => {
    killAll(applicationMasters());
    await campaign.each((job) => until('a second ApplicationMaster', () => job.applicationMasters().length === 2));
  });
  for (const [index, after] of (await campaign.each((job) => job.detail())).entries()) {
    expect.soft(after.startMs).toBe(before[index]!.startMs);
    expect.soft(after.taskGbSeconds).toBeGreaterThan(before[index]!.taskGbSeconds);
  }
});

test('Duplicate, late and malformed messages', ({ task }) =>
  campaign.withstand(task.name, () =>
    campaign.each(async (job) => {
      await troubleRelay(campaign, job);
      await troubleMaster(campaign, job);
      if (job.mode !== 'observe') await troubleNats(campaign, job);
    }),
  ));

async function shortestStallMs(sinceMs: number, kind: Stall['kind']) {
  return Math.min(...(await campaign.longestStalls(sinceMs, kind)).map(lengthMs));
}

async function expectStall(fault: string, kind: Stall['kind'], cause: () => Promise<unknown>) {
  const fromMs = Date.now();
  await cause();
  await expect.poll(() => shortestStallMs(fromMs, kind), PATIENTLY).toBeGreaterThan(LONGEST_STALL_MS);
  campaign.note({ fault, stalls: await campaign.longestStalls(fromMs, kind) });
}

/** Answers each report in the first agent's place, with a policy that lets no map start. */
async function holdEveryMapBack() {
  const heardByContainer = new Map<string, number>();
  const standIn = createServer((request, response) => {
    void json(request).then(async (body) => {
      const { applicationMasterContainerId, sequence, containerId } = body as Record<string, string>;
      if (applicationMasterContainerId) heardByContainer.set(applicationMasterContainerId, Number(sequence));
      if (request.url !== '/v1/policy') return response.end('{}');
      await sleep(200);
      const terms = { heardSequence: heardByContainer.get(containerId!), leaseMs: 4000, reportIntervalMs: 200 };
      return response.end(JSON.stringify({ version: Date.now(), ...terms, stages: [{ stageId: 'map', atOnce: 0 }] }));
    });
  });
  await once(standIn.listen(0, LOOPBACK), 'listening');
  const { port } = standIn.address() as AddressInfo;
  writeFileSync(join(campaign.sandbox.nodes[0]!.agentDirectory, 'relay.port'), `${port}\n`);
  await until('each job to report to the stand-in', () =>
    Promise.resolve(heardByContainer.size === campaign.jobs.length),
  );
  await sleep(1000);
  await campaign.each((job) => job.endHeld());
  await sleep(2 * LONGEST_STALL_MS);
  standIn.close().closeAllConnections();
}

test('Control: policies that hold every map back', ({ task }) =>
  expectStall(task.name, 'nothing asked', () =>
    // The stand-in swallows news of ended maps, which a restarted master is told again.
    whileKilled(campaign.sandbox, 'master', () => whileKilled(campaign.sandbox, 'agent-1', holdEveryMapBack)),
  ));

/** A freeze that begins during a call to the ResourceManager counts as part of that call, and is tried again. */
function freezeBetweenCalls() {
  const fromMs = Date.now();
  return until('each ApplicationMaster to be frozen between calls', async () => {
    await whileFrozen(applicationMasters(), () => sleep(LONGEST_STALL_MS + 2000));
    await sleep(2000);
    return (await shortestStallMs(fromMs, 'between calls')) > LONGEST_STALL_MS;
  });
}

test('Control: ApplicationMaster frozen', ({ task }) => expectStall(task.name, 'between calls', freezeBetweenCalls));

test('Jobs end while the master is dead', ({ task }) =>
  campaign.finishThrough(task.name, (finish) => whileKilled(campaign.sandbox, 'master', finish)));
