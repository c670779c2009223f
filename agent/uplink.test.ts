import { expect, onTestFinished, test, vi } from 'vitest';
import { AgentHealth } from '../shared/generated/mronline/v1/telemetry.js';
import { eventually, quietProblems } from './agent.fixture.js';
import { createMasterClient } from './master-client.js';
import { StandInMaster } from './servers.fixture.js';
import { startUplink, type UplinkOptions } from './uplink.js';

/** An uplink whose first batch has been acknowledged. */
async function connectedUplink(options: Partial<UplinkOptions> = {}) {
  const master = await new StandInMaster().start();
  const client = createMasterClient(master.address);
  const [problems, onResponse, onLost] = [quietProblems(), vi.fn(), vi.fn()];
  const identity = { node: 'worker:8041', machine: 'machine', health: () => AgentHealth.create() };
  const uplink = startUplink({ client, ...identity, problems, onResponse, onLost, ...options });
  onTestFinished(() => {
    uplink.close();
    client.close();
    master.stop();
  });
  const send = (count: number, nextSummaryMs = 0) => {
    for (let sent = 0; sent < count; sent++) uplink.send({ timeMs: 1, containers: [], taskReports: [], nextSummaryMs });
  };
  send(1);
  await eventually(() => expect(onResponse).toHaveBeenCalledWith(expect.objectContaining({ sequence: 1 })));
  return { master, uplink, problems, onLost, send, received: () => master.batches.map(({ sequence }) => sequence) };
}

const range = (first: number, last: number) => Array.from({ length: last - first + 1 }, (_, index) => first + index);

test('delivers a burst larger than its window, in order and once', async () => {
  const { send, received } = await connectedUplink();
  send(99);
  await eventually(() => expect(received()).toEqual(range(1, 100)));
});

test('keeps the newest batches while the master is away', async () => {
  const { master, problems, onLost, send, received } = await connectedUplink({ mostKeptBatches: 20 });
  master.stop();
  await eventually(() => expect(onLost).toHaveBeenCalled());
  expect(problems.current()).toHaveLength(1);
  send(50);
  await master.start();
  await eventually(() => expect(received()).toEqual([1, ...range(32, 51)]));
  expect(problems.current()).toEqual([]);
});

test('holds back from a frozen master, notices it, and loses nothing', async () => {
  const { master, uplink, problems, send, received } = await connectedUplink();
  master.freeze();
  send(37);
  send(3, 5000);
  await eventually(() => expect(received()).toEqual(range(1, 17)));
  expect(uplink.connected()).toBe(true);
  send(1, 5000);
  expect([uplink.connected(), problems.current()]).toEqual([false, [expect.stringContaining('does not answer')]]);
  master.thaw();
  await eventually(() => expect(received()).toEqual(range(1, 42)));
  expect([uplink.connected(), problems.current()]).toEqual([true, []]);
});

test('repeats on a new stream what was not acknowledged, under the same run and numbers', async () => {
  const { master, send, received } = await connectedUplink();
  master.freeze();
  send(2);
  await eventually(() => expect(received()).toEqual([1, 2, 3]));
  master.stop();
  send(1);
  await master.start();
  await eventually(() => expect(received()).toEqual([1, 2, 3, 2, 3, 4]));
  expect(master.greetings[1]?.runId).toBe(master.greetings[0]?.runId);
});
