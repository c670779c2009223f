import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { HadoopWebClient } from '../../../../shared/client/hadoop-web-client.js';
import { itemsIn, jobsIn } from '../history.fixture.js';

const QUICK = { retryDelayMs: 1 };
const idOf = (index: number) => `job_1700000000000_${String(index + 1).padStart(4, '0')}`;
// Out of order, and with more jobs ending in one millisecond than fit in a page.
const JOBS = [900, 100, 500, 500, 500, 500, 300].map((finishTime, index) => ({ id: idOf(index), finishTime }));

function replyTo({ pathname, searchParams }: URL) {
  const [, id, part, task, , attempt] = pathname.replace(/.*\/ws\/v1\/history\/mapreduce\//, '').split('/');
  const asked = (name: string, otherwise: number) => Number(searchParams.get(name) ?? otherwise);
  if (!id) {
    const within = JOBS.filter(
      ({ finishTime }) => finishTime >= asked('finishedTimeBegin', 0) && finishTime <= asked('finishedTimeEnd', 1e9),
    );
    return { jobs: within.length > 0 ? { job: within.slice(0, asked('limit', 1e9)) } : null };
  }
  const counter = [{ name: 'SPILLED_RECORDS', value: 12 }];
  const group = { counterGroupName: 'org.apache.hadoop.mapreduce.TaskCounter', counter };
  if (attempt) return { jobTaskAttemptCounters: { taskAttemptCounterGroup: [group] } };
  const times = { startTime: 10, finishTime: 90, state: 'SUCCEEDED' };
  if (task)
    return {
      taskAttempts: {
        taskAttempt: [{ id: `${task.replace('task', 'attempt')}_0`, nodeHttpAddress: 'n1:8042', ...times }],
      },
    };
  if (part === 'tasks') return { tasks: { task: { id: `${id.replace('job', 'task')}_m_000000` } } };
  if (part === 'conf')
    return {
      conf: {
        property: [
          { name: 'io.sort.mb', value: '64' },
          { name: 'db.password', value: 'x' },
        ],
      },
    };
  if (part === 'jobattempts') return { jobAttempts: { jobAttempt: [{}] } };
  if (part === 'counters') return { jobCounters: { id } };
  return { job: { name: 'a job', user: 'etl', mapsTotal: 1, reducesTotal: 0, ...times } };
}

let scratch: string;
let servers: http.Server[];
let requests: string[];

beforeEach(() => {
  [scratch, servers, requests] = [mkdtempSync(join(tmpdir(), 'mronline-server-')), [], []];
});
afterEach(() => {
  for (const server of servers) server.close().closeAllConnections();
  vi.unstubAllEnvs();
  rmSync(scratch, { recursive: true });
});

/** A history server. `intercept` answers in its place by returning anything but false. */
async function serve(
  intercept: (request: http.IncomingMessage, response: http.ServerResponse) => unknown = () => false,
  tls?: https.ServerOptions,
) {
  const server = tls ? https.createServer(tls) : http.createServer();
  server.on('request', (request: http.IncomingMessage, response: http.ServerResponse) => {
    requests.push(request.url!);
    if (!intercept(request, response)) response.end(JSON.stringify(replyTo(new URL(request.url!, 'http://localhost'))));
  });
  servers.push(server.listen(0, '127.0.0.1'));
  await once(server, 'listening');
  return `${tls ? 'https' : 'http'}://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

it('pages through every job once, oldest first', async () => {
  const jobs = await jobsIn(await serve(), { pageSize: 2 });
  expect(jobs.map(({ id }) => id)).toEqual([1, 6, 2, 3, 4, 5, 0].map(idOf));
  expect(jobs[0]?.attempts).toMatchObject([{ node: 'n1', counters: { SPILLED_RECORDS: 12 } }]);
  expect(jobs[0]?.configuration).toEqual({ 'mapreduce.task.io.sort.mb': '64' });
});

it('asks nothing about earlier or known jobs', async () => {
  const address = await serve();
  expect(await itemsIn(address, { finishedSinceMs: 501, isKnown: () => true })).toEqual([
    { kind: 'known', id: idOf(0) },
  ]);
  expect(await itemsIn(address, { finishedSinceMs: 901 })).toEqual([]);
  expect(requests).toHaveLength(2);
});

it("reads one job from its page's address, below a gateway", async () => {
  expect(await jobsIn(`${await serve()}/gateway/jobhistory/job/${idOf(2)}?user.name=etl`)).toHaveLength(1);
  expect(requests[0]).toBe(`/gateway/ws/v1/history/mapreduce/jobs/${idOf(2)}?user.name=etl`);
});

it('retries after an overload and a dropped connection', async () => {
  const address = await serve((request, response) => {
    if (requests.length === 1) return response.writeHead(503).end();
    return requests.length === 2 && request.socket.destroy();
  });
  expect(await jobsIn(address, QUICK)).toHaveLength(JOBS.length);
});

it('gives up on a server that stalls in mid-answer', async () => {
  const address = await serve((_, response) => response.write('{'));
  await expect(itemsIn(address, { ...QUICK, timeoutMs: 50 })).rejects.toThrow('no answer in 0.05 s');
});

it.each([404, 401, 500])('names a job that answers %d and goes on', async (status) => {
  const address = await serve(
    (request, response) => request.url!.includes(idOf(1)) && response.writeHead(status).end(),
  );
  const [first, ...rest] = await itemsIn(address, QUICK);
  expect(first).toEqual({ kind: 'problem', source: idOf(1), message: expect.stringContaining(`answered ${status}`) });
  expect(rest.filter(({ kind }) => kind === 'job')).toHaveLength(JOBS.length - 1);
});

it.each([
  [404, {}, 'is not a JobHistoryServer'],
  [200, {}, 'did not answer in JSON'],
  [307, { location: '/standby' }, 'redirects to /standby'],
  [401, { 'www-authenticate': 'PseudoAuth' }, '401 Unauthorized and asks for PseudoAuth: add ?user.name='],
])('explains a server that answers %d', async (status, headers, message) => {
  const address = await serve((_, response) => response.writeHead(status, headers).end('<html>'));
  await expect(itemsIn(address)).rejects.toThrow(message);
});

const askForKerberos = (response: http.ServerResponse) =>
  response.writeHead(401, { 'www-authenticate': 'Negotiate' }).end();

it('15: a demand for Kerberos is named as a 401, and no job is called failed', async () => {
  vi.stubEnv('KRB5CCNAME', join(scratch, 'no-ticket'));
  const address = await serve((_, response) => askForKerberos(response));
  await expect(itemsIn(address)).rejects.toMatchObject({
    code: 'unavailable',
    message: expect.stringContaining('401 Unauthorized and asks for Kerberos'),
  });
});

it('signs in once through curl, and again when the cookie has expired', async () => {
  const calls = join(scratch, 'calls');
  const script = `#!/bin/sh\necho >> "${calls}"\nprintf 'Set-Cookie: hadoop.auth=; Path=/\\r\\nSet-Cookie: hadoop.auth="s=%d"; Path=/\\r\\n' $(wc -l < "${calls}")\n`;
  writeFileSync(join(scratch, 'curl'), script, { mode: 0o755 });
  vi.stubEnv('PATH', `${scratch}:${process.env.PATH}`);
  const address = await serve(
    ({ headers }, response) =>
      headers.cookie !== `hadoop.auth="s=${requests.length < 12 ? 1 : 2}"` && askForKerberos(response),
  );
  expect(await jobsIn(address)).toHaveLength(JOBS.length);
  expect(readFileSync(calls, 'utf8')).toBe('\n\n');
});

it('names the daemon it was meant for, and signs in again after a failure', async () => {
  const ticket = join(scratch, 'ticket');
  const script = `#!/bin/sh\n[ -e "${ticket}" ] && printf 'Set-Cookie: hadoop.auth="s=1"\\r\\n'\n`;
  writeFileSync(join(scratch, 'curl'), script, { mode: 0o755 });
  vi.stubEnv('PATH', `${scratch}:${process.env.PATH}`);
  const address = await serve(({ headers }, response) =>
    headers.cookie ? response.end('<html>') : askForKerberos(response),
  );
  const client = new HadoopWebClient('ResourceManager', new URL(address), QUICK);
  await expect(client.get('conf')).rejects.toThrow('asks for Kerberos');
  writeFileSync(ticket, '');
  await expect(client.get('conf')).rejects.toThrow('is it a ResourceManager?');
  client.close();
});

it('reads over HTTPS, but only from a server that it can trust', async () => {
  const [keyFile, caFile] = [join(scratch, 'key.pem'), join(scratch, 'ca.pem')];
  const request =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1';
  execFileSync('openssl', [...request.split(' '), '-keyout', keyFile, '-out', caFile], { stdio: 'ignore' });
  const address = await serve(undefined, { key: readFileSync(keyFile), cert: readFileSync(caFile) });
  await expect(itemsIn(address)).rejects.toThrow('--ca-file');
  expect(await jobsIn(address, { caFile })).toHaveLength(JOBS.length);
});
