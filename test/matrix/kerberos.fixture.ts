import { readFile } from 'node:fs/promises';
import { expect, vi } from 'vitest';
import type { Cluster } from '../cluster/cluster.fixture.js';
import { detailOf } from '../cluster/workload.fixture.js';

/** Without this the other cases could pass on a cluster that is not secured at all. */
export async function refusesStrangers(cluster: Cluster) {
  const { resourceManager, historyServer } = cluster.sandbox.urls;
  for (const url of [`${resourceManager}/conf`, `${historyServer}/ws/v1/history/info`]) {
    const { status, headers } = await fetch(url);
    expect([status, headers.get('www-authenticate')]).toEqual([401, 'Negotiate']);
  }
  const env = { KRB5KEYTAB: '/absent', KRB5_CLIENT_KTNAME: '/absent' };
  const listing = await cluster.run(['env', '-u', 'KRB5KEYTAB', '-u', 'KRB5PRINCIPAL', 'hadoop', 'fs', '-ls', '/']);
  expect([listing.exitCode, listing.output]).toEqual([
    1,
    expect.stringMatching(/cannot authenticate via:\[TOKEN, KERB/),
  ]);
  const diagnosis = await cluster.run(['mronline', 'diagnose', historyServer], { env });
  expect([diagnosis.exitCode, diagnosis.stderr]).toEqual([1, expect.stringContaining('run kinit')]);
  return 'no web page, file or history without a ticket';
}

/** It reads the ResourceManager and imports from the history server as it starts. */
export async function masterSignsIn(cluster: Cluster, jobId: string) {
  await cluster.sandbox.stop('master');
  await cluster.sandbox.start('master');
  await vi.waitFor(async () => expect((await detailOf(cluster, jobId)).findings).toBeDefined(), {
    timeout: 90_000,
    interval: 500,
  });
  expect(await readFile(cluster.sandbox.logFile('master'), 'utf8')).not.toMatch(/answered 401|scheduler's settings/);
  return "read the ResourceManager's settings and imported the job";
}
