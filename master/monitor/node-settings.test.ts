import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { JobDescription } from '../../shared/generated/mronline/v1/hook.js';
import { clusterTraits } from './cluster-traits.js';
import { NodeSettings } from './node-settings.js';
import { ResourceManager } from './resource-manager.js';

const job = JobDescription.create({ hadoopVersion: '3.4.2' });

async function serve(listener: RequestListener) {
  const server = createServer(listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}

test('one node that checks memory is found, by its settings or by its release', async () => {
  const properties = [{ key: 'a.password', value: 'secret' }];
  const open = await serve((_, response) => response.end(JSON.stringify({ properties })));
  const closed = await serve((_, response) => response.writeHead(403).end());
  const node = [
    { id: 'a:1', version: '3.4.2', nodeHTTPAddress: open },
    { id: 'b:1', version: '3.4.2', nodeHTTPAddress: closed },
  ];
  const yarn = new ResourceManager([
    `http://${await serve((_, response) => response.end(JSON.stringify({ nodes: { node } })))}`,
  ]);
  onTestFinished(() => yarn.close());
  const settings = new NodeSettings((one) => yarn.nodeProperties(one));
  const enforces = async () => {
    await settings.refresh(await yarn.nodeManagers());
    return clusterTraits({}, job, settings.sites).enforcesMemory;
  };

  expect(await enforces()).toBe(false);
  expect(JSON.stringify(settings.sites)).not.toContain('secret');
  node[1]!.version = '3.5.1';
  expect(await enforces()).toBe(true);
  node.pop();
  expect(await enforces()).toBe(false);
  properties.push({ key: 'yarn.nodemanager.resource.memory.enforced', value: 'false' });
  expect(await enforces()).toBe(true);
});

test('a large cluster is read once, and then a few nodes at a time', async () => {
  const running = Array.from({ length: 1000 }, (_, index) => ({ id: `n${index}`, version: '3.4.2', webAddress: '' }));
  const read: string[] = [];
  const settings = new NodeSettings(({ id }) => {
    read.push(id);
    return Promise.resolve({});
  });
  await settings.refresh(running);
  expect([read.splice(0).length, settings.sites.length]).toEqual([1000, 1]);
  for (let time = 0; time < 16; time++) await settings.refresh(running);
  expect([read.length, new Set(read).size]).toEqual([1024, 1000]);
});
