import { once } from 'node:events';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { connect } from 'nats';
import { expect, onTestFinished, test, vi } from 'vitest';
import { eventually } from '../agent/agent.fixture.js';
import { NatsServer } from '../agent/servers.fixture.js';
import { connectBroadcasts } from './broadcast.js';
import { Broadcast } from './generated/mronline/v1/delivery.js';

const ended = (value: string): Broadcast => ({ event: { $case: 'endedJobId', value } });

async function startServer() {
  const server = await new NatsServer().start();
  onTestFinished(() => server.stop());
  return server;
}

function listen(url: string) {
  const [onProblem, onConnected] = [vi.fn(), vi.fn()];
  const link = connectBroadcasts({ url, onProblem, onConnected });
  link.trust(link.key);
  const heard: Broadcast[] = [];
  link.subscribe((broadcast) => heard.push(broadcast));
  onTestFinished(link.close);
  return { link, heard, onProblem, onConnected };
}

test('outlasts an absent and a restarted server, and sends what waited', async () => {
  const server = await startServer();
  await server.stop();
  const { link, heard, onProblem, onConnected } = listen(server.url);
  for (const outage of [1, 2]) {
    await eventually(() => expect(onProblem).toHaveBeenCalledTimes(outage));
    expect(link.connected()).toBe(false);
    link.publish(ended(`job ${outage}`));
    await server.start();
    await eventually(() => expect(onConnected).toHaveBeenCalledTimes(outage));
    await server.stop();
  }
  expect(heard).toEqual([ended('job 1'), ended('job 2')]);
});

test('goes on after a malformed and an oversized message, and delivers what was published just before closing', async () => {
  const { url } = await startServer();
  const [sender, receiver] = [listen(url), listen(url)];
  await eventually(() => [sender, receiver].map(({ onConnected }) => expect(onConnected).toHaveBeenCalled()));
  receiver.link.trust(sender.link.key);
  const stranger = await connect({ servers: url });
  stranger.publish('mronline.v1.files', Uint8Array.of(10, 200, 1));
  await stranger.drain();
  await eventually(() => expect(receiver.onProblem).toHaveBeenCalledWith(expect.stringContaining('dropped')));

  sender.link.publish(ended('x'.repeat(2 ** 21)));
  expect(sender.onProblem).toHaveBeenCalledWith(expect.stringContaining('not sent'));
  sender.link.publish(ended('last'));
  await sender.link.close();
  await eventually(() => expect(receiver.heard).toEqual([ended('last')]));
});

test('on a server without passwords, others can neither read a broadcast, nor make one, nor repeat one', async () => {
  const { url } = await startServer();
  const [master, agent, otherMaster] = [listen(url), listen(url), listen(url)];
  await eventually(() => [master, agent, otherMaster].map(({ onConnected }) => expect(onConnected).toHaveBeenCalled()));
  agent.link.trust(master.link.key);
  const other = await connect({ servers: url });
  const overheard: Buffer[] = [];
  other.subscribe('>', { callback: (_, { data }) => void overheard.push(Buffer.from(data)) });
  await other.flush();
  master.link.publish(ended('job_first'));
  await eventually(() => expect(overheard).toHaveLength(1));
  expect(overheard[0]!.includes('job_first')).toBe(false);

  other.publish('mronline.v1.files', overheard[0]);
  other.publish('mronline.v1.files', Broadcast.encode(ended('job_plain')).finish());
  for (const name of ['job_a', 'job_b']) otherMaster.link.publish(ended(name));
  await eventually(() => expect(overheard).toHaveLength(5));
  await other.close();
  master.link.publish(ended('job_last'));
  await eventually(() => expect(agent.heard).toEqual([ended('job_first'), ended('job_last')]));
  expect(agent.onProblem).toHaveBeenCalledOnce();
});

test('an attempt that times out leaves no socket open', async () => {
  const silent = createServer().listen(0, '127.0.0.1');
  onTestFinished(() => void silent.close());
  await once(silent, 'listening');
  const { onProblem } = listen(`nats://127.0.0.1:${(silent.address() as AddressInfo).port}`);
  const [socket] = (await once(silent, 'connection')) as [Socket];
  await once(socket.resume(), 'close');
  await eventually(() => expect(onProblem).toHaveBeenCalledWith(expect.stringContaining('TIMEOUT')));
});
