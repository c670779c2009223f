import { once } from 'node:events';
import { chmodSync, writeFileSync } from 'node:fs';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { createParameterClient } from '../../shared/client/parameter-client.js';
import { tokenLine } from '../../shared/credentials.fixture.js';
import { findSocketOwner } from '../../shared/socket-owner.js';
import { testCore } from '../loop/core.fixture.js';
import { linksWithoutNats } from './agent-links.fixture.js';
import { startGrpcServer } from './grpc-server.js';
import { createHttpServer } from './http-server.js';
import { loopbackSecurity } from './security.js';

// These need no root. test/daemons.test.ts has a real second user.

const JOB = 'job_1800000000000_0001';
const hasIpv6 = Object.values(networkInterfaces())
  .flat()
  .some((one) => one?.address === '::1');
const HOSTS = hasIpv6 ? ['127.0.0.1', '::1'] : ['127.0.0.1'];

async function serve(host: string, change = {}) {
  const { core, directory } = testCore();
  const tokensFile = join(directory, 'tokens');
  writeFileSync(tokensFile, tokenLine('viewer', 'read') + tokenLine('node', 'agent'), { mode: 0o600 });
  const security = { ...loopbackSecurity(directory, core.log), ...change };
  const http = createHttpServer(core, security);
  const url = await http.listen({ host, port: 0 });
  const grpc = await startGrpcServer({ core, links: linksWithoutNats(core) }, { host, port: 0 }, security);
  onTestFinished(() => {
    grpc.close();
    return http.close();
  });
  function listParameters(MRONLINE_TOKEN: string) {
    const client = createParameterClient({
      master: `${new URL(url).hostname}:${grpc.port}`,
      environment: { MRONLINE_TOKEN },
    });
    return client.getConfigurableJobParameters(JOB).finally(() => client.close());
  }
  return { url, tokensFile, listParameters, operations: [...http.operations.keys()] };
}

test.each(HOSTS)("the master's own user needs no token on %s, and may hold one for another master", async (host) => {
  const { url, listParameters } = await serve(host);
  const headers = { authorization: 'Bearer elsewhere' };
  expect((await fetch(`${url}/api/v1/control/pause`, { method: 'PUT', headers })).status).toBe(200);
  expect(await (await fetch(`${url}/session`)).json()).toEqual({});
  await expect(listParameters('elsewhere')).rejects.toThrow('no record');
});

test("a socket that its owner has closed is nobody's, and so not root's", async () => {
  const server = createServer({ allowHalfOpen: true }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const client = connect((server.address() as AddressInfo).port, '127.0.0.1');
  const [accepted] = (await once(server, 'connection')) as [Socket];
  onTestFinished(() => {
    accepted.destroy();
    server.close();
  });
  await once(client.destroy(), 'close');
  expect(findSocketOwner('/proc', accepted)).toBeUndefined();
});

test("anyone else needs a person's token on every route, and a browser signs in without TLS", async () => {
  const { url, tokensFile, listParameters, operations } = await serve('127.0.0.1', { isOwn: () => false });
  for (const authorization of ['', 'Bearer node-secret']) {
    for (const operation of [...operations, 'GET /metrics', 'POST /session']) {
      const [method, path] = operation.split(' ');
      expect((await fetch(`${url}${path}`, { method, headers: { authorization } })).status, operation).toBe(401);
    }
  }
  for (const token of ['', 'node-secret']) await expect(listParameters(token)).rejects.toThrow('needs a valid token');
  await expect(listParameters('viewer-secret')).rejects.toThrow('no record');

  const signedIn = await fetch(`${url}/session`, {
    method: 'POST',
    headers: { authorization: 'Bearer viewer-secret' },
  });
  const setCookie = signedIn.headers.get('set-cookie')!;
  expect(setCookie).toMatch(/^mronline=.*; HttpOnly; SameSite=Strict$/);
  const session = () => fetch(`${url}/session`, { headers: { cookie: setCookie.split(';')[0]! } });
  expect(await (await session()).json()).toEqual({ name: 'viewer' });
  chmodSync(tokensFile, 0o666);
  expect((await session()).status).toBe(401);
});
