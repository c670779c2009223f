import { expect, onTestFinished, test, vi } from 'vitest';
import { StreamSamplesRequest } from '../shared/generated/mronline/v1/telemetry.js';
import { eventually, quietProblems } from './agent.fixture.js';
import { createMasterClient } from './master-client.js';
import { StandInMaster } from './servers.fixture.js';
import { startUplink, type UplinkOptions } from './uplink.js';

/** An uplink whose first tick has been acknowledged. */
async function connectedUplink(options: Partial<UplinkOptions>) {
  const master = await new StandInMaster().start();
  const client = createMasterClient(master.address);
  const problems = quietProblems();
  const onConnected = vi.fn();
  const uplink = startUplink({ client, problems, onConnected, ...options });
  onTestFinished(() => {
    uplink.close();
    client.close();
    master.stop();
  });
  let sequence = 0;
  const send = (count: number) => {
    for (let sent = 0; sent < count; sent++) uplink.send(StreamSamplesRequest.create({ sequence: ++sequence }));
  };
  send(1);
  await eventually(() => expect(onConnected).toHaveBeenCalledTimes(1));
  return { master, uplink, problems, onConnected, send, received: () => master.ticks.map((tick) => tick.sequence) };
}

const range = (first: number, last: number) => Array.from({ length: last - first + 1 }, (_, index) => first + index);

test('delivers a burst larger than its window, in order and once', async () => {
  const { send, received } = await connectedUplink({ silenceTicks: 1000 });
  send(99);
  await eventually(() => expect(received()).toEqual(range(1, 100)));
});

test('keeps the newest ticks while the master is away', async () => {
  const { master, problems, onConnected, send, received } = await connectedUplink({ bufferTicks: 20 });
  master.stop();
  await eventually(() => expect(problems.current()).toHaveLength(1));
  send(50);
  await master.start();
  await eventually(() => expect(received()).toEqual([1, ...range(32, 51)]));
  await eventually(() => expect(onConnected).toHaveBeenCalledTimes(2));
  expect(problems.current()).toEqual([]);
});

test('holds back from a frozen master, notices it, and loses nothing', async () => {
  const { master, uplink, send, received } = await connectedUplink({ silenceTicks: 40 });
  master.frozen = true;
  send(40);
  await eventually(() => expect(received()).toEqual(range(1, 17)));
  expect(uplink.masterSilent()).toBe(false);
  master.frozen = false;
  send(1);
  expect(uplink.masterSilent()).toBe(true);
  await eventually(() => expect(received()).toEqual([...range(1, 17), ...range(2, 42)]));
  expect(uplink.masterSilent()).toBe(false);
});
