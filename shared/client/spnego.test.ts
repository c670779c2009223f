import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import https from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { execa } from 'execa';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { TestAuthority } from '../credentials.fixture.js';
import { HadoopWebClient } from './hadoop-web-client.js';
import { negotiate } from './spnego.js';

const [authority, stranger] = [new TestAuthority(), new TestAuthority()];
let server: https.Server;
let url: URL;
let session = 0;

// The real curl signs in, but needs no ticket here. The tests of the playbook have a KDC.
beforeAll(async () => {
  const folder = authority.issue('master');
  const [key, cert] = ['key.pem', 'cert.pem'].map((name) => readFileSync(join(folder, name)));
  server = https.createServer({ key, cert }, ({ headers }, response) => {
    const cookie = `hadoop.auth="s=${session}"`;
    response.setHeader('connection', 'close');
    if (headers['user-agent']?.startsWith('curl/')) response.writeHead(200, { 'set-cookie': cookie }).end();
    else if (headers.cookie === cookie) response.end(JSON.stringify({ session }));
    else response.writeHead(401, { 'www-authenticate': 'Negotiate' }).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  url = new URL(`https://127.0.0.1:${(server.address() as AddressInfo).port}/`);
});

afterAll(() => {
  server.close();
  authority.remove();
  stranger.remove();
});

it('signs in to a server whose authority is named only in NODE_EXTRA_CA_CERTS', async () => {
  const script = `import { HadoopWebClient } from ${JSON.stringify(join(import.meta.dirname, 'hadoop-web-client.ts'))};
    console.log(JSON.stringify(await new HadoopWebClient('ResourceManager', new URL('${url.href}'), {}).get('conf')));`;
  const { stdout } = await execa(process.execPath, ['--import', 'tsx', '--input-type=module', '--eval', script], {
    env: { NODE_EXTRA_CA_CERTS: authority.caFile },
  });
  expect(JSON.parse(stdout)).toEqual({ session });
});

it('signs in under --ca-file, and again on a later connection', async () => {
  const client = new HadoopWebClient('JobHistoryServer', url, { caFile: authority.caFile });
  expect(await client.get('info')).toEqual({ session });
  session++;
  expect(await client.get('info')).toEqual({ session });
  client.close();
});

it('does not sign in to a server under another authority than Node accepted', async () => {
  const trustedPem = readFileSync(stranger.caFile, 'utf8');
  await expect(negotiate(url, { timeoutMs: 30_000, trustedPem })).rejects.toThrow('curl: (60)');
});
