import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer, type RequestListener, type Server } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { register } from '../../master/cli/import.js';
import { commandsOf } from '../../master/cli/in-process.fixture.js';
import { attempts, JOB_ID, jobOf } from '../../master/offline/history/history.fixture.js';
import { historyOf } from '../../master/offline/history/jhist/writer.fixture.js';
import { serveHttp } from '../../master/server/http.fixture.js';
import { TestAuthority } from '../credentials.fixture.js';
import { askMaster } from './ask-master.js';

const serve = (listener: RequestListener) => listen(createServer(listener));

async function listen(server: Server) {
  server.listen(0, '127.0.0.1');
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

test('a master that is slow is not said to be absent, and may have made the change', async () => {
  const url = await serve(() => undefined);
  await expect(askMaster(url, 'history', { method: 'POST', body: {}, deadlineMs: 500 })).rejects.toThrow(
    'did not answer within 0.5 s; it may have made the change',
  );
});

test.each<[string, RequestListener]>([
  ['before', ({ socket }) => socket.destroy()],
  ['during', ({ socket }, response) => response.write('{', () => socket.destroy())],
])('a master that dies %s its answer is not said to need HTTPS', async (_, listener) => {
  await expect(askMaster(await serve(listener), 'jobs')).rejects.toThrow(/closed the connection .* may have stopped$/);
});

test('a master that does need HTTPS is said to', async () => {
  const authority = new TestAuthority();
  onTestFinished(() => authority.remove());
  const folder = authority.issue('master');
  const [cert, key] = ['cert.pem', 'key.pem'].map((name) => readFileSync(join(folder, name)));
  const url = await listen(createTlsServer({ cert, key }));
  await expect(askMaster(url, 'jobs')).rejects.toThrow('needs https://');
});

test('a proxy without its master is not taken for another program', async () => {
  const url = await serve((_, response) => response.writeHead(502).end('Bad Gateway'));
  await expect(askMaster(url, 'jobs')).rejects.toThrow('answered 502');
});

test("import names the master's full disk, and goes on once there is room", async () => {
  const { core, directory, url } = await serveHttp();
  writeFileSync(join(directory, 'a.jhist'), Buffer.concat([...historyOf('binary', jobOf(attempts('map', 100)))]));
  const importAll = () => commandsOf(register)('import', directory, '--url', url);
  core.database.pragma('max_page_count = 1');
  await expect(importAll()).rejects.toMatchObject({
    code: 'unavailable',
    message: expect.stringMatching(`stopped at ${JOB_ID}: .*disk is full`),
  });
  core.database.pragma('max_page_count = 100000');
  expect((await importAll()).stdout).toBe('Added 1 job.\n');
});
