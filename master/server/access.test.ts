import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { TestAuthority, tokenLine } from '../../shared/credentials.fixture.js';
import { testCore } from '../loop/core.fixture.js';
import { SimulatedJob } from '../loop/simulated-job.fixture.js';
import { createHttpServer } from './http-server.js';
import { tlsSecurity } from './security.js';
import { parseTokens } from './tokens.js';

const authority = new TestAuthority();
afterAll(() => authority.remove());

function setUp() {
  const { core, clock } = testCore();
  const folder = authority.issue('master', 'master.example');
  const tokensFile = join(folder, 'tokens');
  const server = createHttpServer(core, tlsSecurity(folder, core.log));
  onTestFinished(() => server.close());
  const ask = (name: string, operation: string, headers = {}) => {
    const [method, url] = operation.split(' ') as ['GET', string];
    return server.inject({
      method,
      url,
      headers: { ...(name && { authorization: `Bearer ${name}-secret` }), ...headers },
    });
  };
  const replaceTokens = (text: string) => {
    writeFileSync(`${tokensFile}.new`, text);
    renameSync(`${tokensFile}.new`, tokensFile);
  };
  return { core, clock, ask, replaceTokens, operations: [...server.operations.keys()] };
}

test('every route needs a token, and every change a change token', async () => {
  const { ask, operations } = setUp();
  expect(operations).toContain('PUT /api/v1/control/pause');
  for (const operation of [...operations, 'GET /metrics', 'GET /%61pi/v1/jobs']) {
    expect([operation, (await ask('', operation)).statusCode]).toEqual([operation, 401]);
    expect((await ask('stranger', operation)).statusCode).toBe(401);
    if (operation.endsWith('telemetry')) continue;
    const changes = !operation.startsWith('GET') || operation.includes('submissions');
    expect([operation, (await ask('viewer', operation)).statusCode === 403]).toEqual([operation, changes]);
  }
  expect((await ask('', 'GET /healthz', { host: 'master.example:7410' })).statusCode).toBe(200);
  expect((await ask('', 'GET /healthz', { host: 'other.example:7410' })).statusCode).toBe(403);
});

test("a token bound to a user finds no trace of another's job on any route", async () => {
  const { core, clock, ask, operations } = setUp();
  const jobOf = (user: string, number: number) =>
    new SimulatedJob(core, { id: `job_1800000000000_000${number}`, maps: 4, description: { user } }, clock);
  jobOf('ann', 1).run();
  jobOf('bob', 2).run();
  jobOf('bob', 3).run(({ running }) => running.some(({ doneMs }) => doneMs > 2000));
  const traces = /bob|1800000000000_000[23]/;
  expect((await ask('operator', 'GET /api/v1/nodes')).body).toMatch(traces);
  for (const key of operations.filter((one) => !one.endsWith('telemetry'))) {
    if (key.includes(':id')) {
      const operation = key.replace(':id', 'job_1800000000000_0002');
      if (!key.includes('submissions')) expect([key, (await ask('ann', operation)).statusCode]).toEqual([key, 404]);
    } else {
      for (const query of ['', '?user=bob']) expect((await ask('ann', key + query)).body).not.toMatch(traces);
    }
  }
  for (const path of ['jobs', 'recurring', 'pages/jobs', 'recurring/job_1800000000000_0001']) {
    expect((await ask('ann', `GET /api/v1/${path}`)).body).toContain('1800000000000_0001');
  }
  for (const operation of ['GET /metrics', 'PUT /api/v1/control/pause', 'GET /api/v1/audit', 'GET /api/v1/history']) {
    expect((await ask('ann', operation)).statusCode).toBe(403);
  }
  await ask('ann', 'DELETE /api/v1/recurring/job_1800000000000_0001');
  expect(core.audit.list(10)).toMatchObject([{ by: 'ann', action: 'DELETE /api/v1/recurring/job_1800000000000_0001' }]);
});

test('a cookie only reads, and ends with its time or its token', async () => {
  const { clock, ask, replaceTokens } = setUp();
  expect((await ask('stranger', 'POST /session')).statusCode).toBe(401);
  const setCookie = String((await ask('operator', 'POST /session')).headers['set-cookie']);
  expect(setCookie).toMatch(/HttpOnly; Secure; SameSite=Strict/);
  expect(setCookie).not.toContain('secret');
  const cookie = setCookie.split(';')[0]!;
  const status = async (operation = 'GET /api/v1/jobs', sent = cookie) =>
    (await ask('', operation, { cookie: sent })).statusCode;
  expect(await status()).toBe(200);
  expect(await status('PUT /api/v1/control/pause')).toBe(403);
  expect(await status(undefined, cookie.replace('=1', '=2'))).toBe(401);
  replaceTokens(tokenLine('viewer', 'read'));
  expect(await status()).toBe(401);
  replaceTokens(`${tokenLine('operator', 'change')}half a line`);
  expect(await status()).toBe(401);
  replaceTokens(tokenLine('operator', 'change'));
  expect(await status()).toBe(200);
  clock.nowMs += 13 * 3600_000;
  expect(await status()).toBe(401);
});

test('the tokens file is read as people save it, and a bad line is named but never quoted', () => {
  const clean = tokenLine('ann', 'read', 'ann') + tokenLine('bob', 'change');
  const saved = `\ufeff# tokens\r\n\r\n${clean.replaceAll(' ', '\t').replaceAll('\n', '\r\n')}`;
  expect(parseTokens('tokens', saved)).toEqual(parseTokens('tokens', clean));
  expect(() => parseTokens('tokens', clean + tokenLine('ann', 'change'))).toThrow(
    'line 3: the same token as on line 1',
  );
  const refusal = /^tokens, line 3: expected NAME read\|change\|agent SHA256_HEX \[HADOOP_USER\]$/;
  fc.assert(
    fc.property(fc.string(), (text) => {
      expect(() => parseTokens('tokens', `${clean}cy read ${text}`)).toThrow(refusal);
    }),
    { seed: 1 },
  );
});
