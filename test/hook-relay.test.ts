import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chown, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { createInterface } from 'node:readline';
import { buffer } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { findJavaHome } from '../deploy/sandbox/downloads.js';
import { HOOK_JAR_FILE, TEST_JOBS_JAR } from '../shared/package-files.js';

const PATIENT_MS = 30_000;

/** Echoes, except that it never reads a request for /frozen and refuses /busy. */
async function startAgent(directory: string) {
  const server = createServer((request, response) => {
    if (request.url === '/frozen') return;
    response.statusCode = request.url === '/busy' ? 503 : 200;
    void buffer(request).then((body) => response.end(body));
  });
  server.keepAliveTimeout = 0;
  let connections = 0;
  server.on('connection', () => (connections += 1));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  await writeFile(join(directory, 'relay.port'), `${(server.address() as AddressInfo).port}\n`);
  const stop = () => server.close().closeAllConnections();
  onTestFinished(stop);
  return { stop, connections: () => connections };
}

async function startClient() {
  const directory = await mkdtemp(join(tmpdir(), 'mronline-relay-'));
  const jars = [HOOK_JAR_FILE, TEST_JOBS_JAR].join(delimiter);
  const driver = spawn(join(await findJavaHome(), 'bin', 'java'), ['-cp', jars, 'mronline.hook.RelayDriver'], {
    env: { MRONLINE_AGENT_DIR: directory },
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  onTestFinished(async () => {
    driver.kill();
    await rm(directory, { recursive: true });
  });
  const lines = createInterface(driver.stdout)[Symbol.asyncIterator]();
  async function post(path: string, bytes: number, deadlineMs = PATIENT_MS) {
    driver.stdin.write(`${path} ${bytes} ${deadlineMs}\n`);
    return (await lines.next()).value as string;
  }
  return { directory, post };
}

test("the hook's client keeps its connection, follows a restarted agent, and gives up on a frozen one", async () => {
  const { directory, post } = await startClient();
  expect(await post('/', 2)).toMatch(/NoSuchFileException.*relay.port/);
  const first = await startAgent(directory);
  expect(await post('/', 2)).toBe('2');
  expect(await post('/', 5_000_000)).toBe('5000000');
  expect(first.connections()).toBe(1);

  first.stop();
  await startAgent(directory);
  expect(await post('/', 3)).toBe('3');
  expect(await post('/busy', 3)).toMatch(/IOException.*503/);
  // Far more than the sockets' buffers take, so this one is stuck in the write, and the next in the read.
  expect(await post('/frozen', 50_000_000, 300)).toMatch(/SocketTimeoutException/);
  expect(await post('/frozen', 2, 300)).toMatch(/SocketTimeoutException/);
  expect(await post('/', 4)).toBe('4');
});

test.runIf(process.getuid?.() === 0)('it talks only to the user who wrote the port file', async () => {
  const uid = 65_534;
  const script = `let calls = 0;
    const server = http.createServer((_, response) => response.end('x'.repeat(++calls)))
      .listen(0, '127.0.0.1', () => console.log(String(server.address().port)))`;
  const listener = spawn(process.execPath, ['-e', script], { uid, cwd: '/' });
  onTestFinished(() => void listener.kill());
  const [port] = (await once(listener.stdout, 'data')) as [Buffer];
  const { directory, post } = await startClient();
  const portFile = join(directory, 'relay.port');
  await writeFile(portFile, port);
  expect(await post('/', 2)).toMatch(/IOException: User 65534 listens on port \d+, but did not write/);
  await chown(portFile, uid, uid);
  // The first call that it has had.
  expect(await post('/', 2)).toBe('1');
});
