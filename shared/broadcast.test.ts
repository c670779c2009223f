import { once } from 'node:events';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { expect, onTestFinished, test, vi } from 'vitest';
import { eventually } from '../agent/agent.fixture.js';
import { NatsServer } from '../agent/servers.fixture.js';
import { connectBroadcasts, subjectOf } from './broadcast.js';

async function startServer() {
  const server = await new NatsServer().start();
  onTestFinished(() => server.stop());
  return server;
}

function listen(url: string, node = 'worker:8041') {
  const [onProblem, onChange] = [vi.fn(), vi.fn()];
  const heard: string[] = [];
  function onMessage(payload: Uint8Array) {
    if (payload.length === 0) throw new Error('it is empty');
    heard.push(Buffer.from(payload).toString());
  }
  const link = connectBroadcasts({ url, onProblem, onChange, subscription: { subject: subjectOf(node), onMessage } });
  onTestFinished(link.close);
  const say = (text: string, to = node) => link.publish(subjectOf(to), Buffer.from(text));
  return { link, heard, say, onProblem, onChange, ready: () => eventually(() => expect(link.connected()).toBe(true)) };
}

test('outlasts an absent and a restarted server, and drops what is published meanwhile', async () => {
  const server = await startServer();
  await server.stop();
  const { link, heard, say, ready, onProblem, onChange } = listen(server.url);
  for (const outage of [1, 2]) {
    await eventually(() => expect(onProblem).toHaveBeenCalledTimes(outage));
    expect(link.connected()).toBe(false);
    say('dropped');
    await server.start();
    await ready();
    expect(onChange).toHaveBeenCalledTimes(2 * outage - 1);
    say(`after ${outage}`);
    await eventually(() => expect(heard).toHaveLength(outage));
    await server.stop();
  }
  expect(heard).toEqual(['after 1', 'after 2']);
});

test('goes on after a malformed and an oversized message, and delivers what was published just before closing', async () => {
  const { url } = await startServer();
  const [sender, receiver] = [listen(url), listen(url)];
  await Promise.all([sender.ready(), receiver.ready()]);
  sender.say('');
  await eventually(() => expect(receiver.onProblem).toHaveBeenCalledWith(expect.stringContaining('dropped')));
  sender.say('x'.repeat(2 ** 21));
  expect(sender.onProblem).toHaveBeenCalledWith(expect.stringContaining('not sent'));
  sender.say('last');
  await sender.link.close();
  await eventually(() => expect(receiver.heard).toEqual(['last']));
});

test.each(['worker:8042', '*', '>'])('the node %s does not hear what is for another', async (node) => {
  const { url } = await startServer();
  const [sender, receiver] = [listen(url), listen(url, node)];
  await Promise.all([sender.ready(), receiver.ready()]);
  sender.say('not its own');
  sender.say('its own', node);
  await eventually(() => expect(receiver.heard).toEqual(['its own']));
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
