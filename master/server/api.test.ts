import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import type { FastifyInstance } from 'fastify';
import { expect, test } from 'vitest';
import { SimulatedJob } from '../loop/simulated-job.fixture.js';
import { attempts, JOB_ID, jobOf } from '../offline/history/history.fixture.js';
import { importedJob } from '../offline/history/imported-job.js';
import { reportNode, serveHttp } from './http.fixture.js';
import { MOST_BARS } from './job-page.js';

test('the OpenAPI description has exactly the routes that are registered', async () => {
  const registered: string[] = [];
  const watch = (message: unknown) =>
    (message as { fastify: FastifyInstance }).fastify.addHook('onRoute', ({ method, url }) => {
      if (method !== 'HEAD' && url.startsWith('/api/v1/')) registered.push(`${String(method)} ${url}`);
    });
  subscribe('fastify.initialization', watch);
  const { get } = await serveHttp();
  unsubscribe('fastify.initialization', watch);
  const described = Object.entries((await get('openapi.json')).paths).flatMap(([path, methods]) =>
    Object.keys(methods as object).map((method) => `${method.toUpperCase()} ${path.replace(/\{(\w+)\}/g, ':$1')}`),
  );
  expect(described.sort()).toEqual(registered.sort());
});

test('answers have the described shape', async () => {
  const { core, clock, server, get } = await serveHttp();
  const job = new SimulatedJob(core, {}, clock);
  job.run(({ launched }) => launched.length > 8);
  const check = async (route: string, path = route) => {
    const answer = await get(path);
    expect(server.operations.get(`GET /api/v1/${route}`)!.answer.safeParse(answer).error).toBeUndefined();
    return answer;
  };
  await check('nodes');
  await check('jobs');
  await check('jobs/:id', `jobs/${job.spec.id}`);
  job.run();
  await check('recurring/:id', `recurring/${(await check('recurring')).recurring[0].id}`);
});

test('metrics follow the cluster, and their series do not grow with nodes, jobs or addresses', async () => {
  const { core, clock, server } = await serveHttp();
  const scrape = async () => (await server.inject('/metrics')).body;
  await server.inject('/api/v1/jobs/job_1_0001');
  await scrape();
  const before = await scrape();
  new SimulatedJob(core, {}, clock).run(({ running }) => running.length > 0);
  for (let index = 0; index < 50; index++) {
    reportNode(core, `host-${index}:1`);
    await server.inject(`/api/v1/jobs/job_2_10${index}`);
  }
  const after = await scrape();
  expect(after).toContain('mronline_nodes{state="reporting"} 51');
  expect(after).toContain('mronline_running_jobs{mode="conservative"} 1');
  expect(after.split('\n')).toHaveLength(before.split('\n').length);
});

test("other sites' names and pages are refused", async () => {
  const { server } = await serveHttp();
  const status = async (headers: Record<string, string>, method: 'GET' | 'POST' = 'GET') =>
    (await server.inject({ url: '/api/v1/history', method, headers })).statusCode;
  for (const host of ['localhost:7410', '127.0.0.1:7410', '[::1]:7410']) expect(await status({ host })).toBe(200);
  expect(await status({ host: 'other.example:7410' })).toBe(403);
  expect(await status({ host: 'localhost:7410', origin: 'http://other.example' }, 'POST')).toBe(403);
  expect(await status({ host: 'localhost:7410', origin: 'http://localhost:7410' }, 'POST')).toBe(400);
});

test('the page of a large job is bounded, counts everything and keeps what stands out', async () => {
  const { core, get } = await serveHttp();
  const odd = { 4321: { error: 'Error: Java heap space' }, 7777: { seconds: 900 } } as Record<number, object>;
  const all = attempts('map', 9000, (index) => ({ at: index, ...odd[index] }));
  await core.history.add(importedJob(jobOf(all)), core.now());
  const { bars, groups, attemptCount } = await get(`pages/jobs/${JOB_ID}`);
  expect(bars.length).toBeLessThanOrEqual(MOST_BARS);
  expect(bars.map(({ id }: { id: string }) => id)).toEqual(expect.arrayContaining([all[4321]!.id, all[7777]!.id]));
  expect([attemptCount, groups]).toMatchObject([9000, [{ attempts: 9000, died: 1, durationMs: 120_000 }]]);
});

test('the page of a large cluster is bounded, with quiet and hot nodes first', async () => {
  const { core, clock, get } = await serveHttp();
  reportNode(core, 'z-quiet:1');
  clock.nowMs += 10_000;
  for (let index = 0; index < 999; index++) reportNode(core, `host-${index}:1`, index === 500 ? 0.95 : 0.2);
  expect(await get('pages/cluster?limit=3')).toMatchObject({
    nodeCount: 1000,
    hotCount: 1,
    nodes: [{ node: 'z-quiet:1', quiet: true }, { node: 'host-500:1', hot: 'cpu' }, { node: 'host-0:1' }],
  });
});
