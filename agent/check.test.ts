import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { temporaryDirectory } from './agent.fixture.js';
import { checkAgent } from './check.js';
import { portFileOf } from './relay/port-file.js';

test.each(['null', '{"ok":true}'])("a program that answers %s on a dead agent's port is no agent", async (body) => {
  const server = createServer((_, response) => response.end(body));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const directory = temporaryDirectory();
  writeFileSync(portFileOf(directory), `${(server.address() as AddressInfo).port}\n`);
  await expect(checkAgent(directory)).rejects.toThrow('another program has its port');
});
