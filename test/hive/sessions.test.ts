import { availableParallelism, userInfo } from 'node:os';
import { expect, test } from 'vitest';
import { fetchHive } from '../../deploy/sandbox/hive.js';
import {
  BY_ITEM,
  BY_KIND,
  containerIdsOf,
  containersOf,
  expectNoQueryTextStored,
  expectSizedDag,
  expectTunedDag,
  expectUntouchedDag,
  lastApplication,
  salesTables,
} from '../matrix/tez.fixture.js';
import { withHiveServer } from './server.fixture.js';
import { clusterForAll, installHive, installHookedHive } from './site.fixture.js';

const SERVER_ACCOUNT = userInfo().username;
const IMPERSONATING = { 'hive.server2.enable.doAs': true };
/** One ApplicationMaster, started with the server, takes every user's queries. */
const POOLED = {
  'hive.server2.enable.doAs': false,
  // As under SQL standard authorization. The default names the server's account, and Tez is then told no other.
  'hive.security.authenticator.manager': 'org.apache.hadoop.hive.ql.security.SessionStateUserAuthenticator',
  'hive.server2.tez.initialize.default.sessions': true,
  'hive.server2.tez.default.queues': 'default',
  'hive.server2.tez.sessions.per.default.queue': 1,
};
/** So that Tez itself would keep a container while the next user's client starts. */
const LONG_IDLE = {
  'tez.am.container.idle.release-timeout-min.millis': 120_000,
  'tez.am.container.idle.release-timeout-max.millis': 120_000,
};

const ownCluster = clusterForAll({
  properties: {
    [`hadoop.proxyuser.${SERVER_ACCOUNT}.hosts`]: '*',
    [`hadoop.proxyuser.${SERVER_ACCOUNT}.users`]: 'analyst',
    'hadoop.user.group.static.mapping.overrides': 'analyst=supergroup;auditor=supergroup',
  },
});

/**
 * Two queries in one session of the analyst's. Gives their DAGs. Neither is a map join, whose container starts at
 * the query's own size: the second query could end in that one before it had shrunk.
 */
async function impersonatedQueries() {
  const cluster = ownCluster();
  await withHiveServer(cluster, IMPERSONATING, async (session) => {
    const rows = await session('analyst', [...(await salesTables(cluster)), BY_ITEM.query, BY_ITEM.query]);
    expect(rows).toEqual([...BY_ITEM.rows, ...BY_ITEM.rows]);
  });
  const { user, dag } = await lastApplication(cluster);
  expect(user).toBe('analyst');
  const [first, second] = [dag(1), dag(2)];
  expect(await containerIdsOf(cluster, first)).toEqual(expect.arrayContaining(await containerIdsOf(cluster, second)));
  return [first, second];
}

test("without the hook, a session's second query gives its rows in the first's containers", async () => {
  await installHive(ownCluster(), await fetchHive({}));
  for (const dagId of await impersonatedQueries()) await expectUntouchedDag(ownCluster(), dagId);
});

test('with the hook it does the same, and each query is a tuned job of the impersonated user', async () => {
  await installHookedHive(ownCluster(), await fetchHive({}));
  for (const dagId of await impersonatedQueries()) {
    const { user, runAs } = await expectTunedDag(ownCluster(), dagId);
    expect({ user, runAs }).toEqual({ user: 'analyst', runAs: undefined });
    await expectNoQueryTextStored(ownCluster(), dagId);
  }
});

test('in a pooled ApplicationMaster each query has its owner, and one that opts out gets no changed container', async () => {
  const cluster = ownCluster();
  await installHookedHive(cluster, await fetchHive({}), LONG_IDLE);
  await withHiveServer(cluster, POOLED, async (session) => {
    expect(await session('analyst', [...(await salesTables(cluster)), BY_KIND.query])).toEqual(BY_KIND.rows);
    const rows = await session('auditor', [BY_ITEM.query, 'set mronline.mode=off', BY_KIND.query]);
    expect(rows).toEqual([...BY_ITEM.rows, ...BY_KIND.rows]);
    expect(await session('analyst', [BY_ITEM.query])).toEqual(BY_ITEM.rows);
  });
  const { user, dag } = await lastApplication(cluster);
  expect(user).toBe(SERVER_ACCOUNT);
  expect(await expectTunedDag(cluster, dag(1))).toMatchObject({ user: 'analyst', runAs: SERVER_ACCOUNT });
  expect(await expectSizedDag(cluster, dag(2))).toMatchObject({ user: 'auditor', runAs: SERVER_ACCOUNT });
  await expectUntouchedDag(cluster, dag(3));
  const changed = [...(await containerIdsOf(cluster, dag(1))), ...(await containerIdsOf(cluster, dag(2)))];
  expect((await containerIdsOf(cluster, dag(3))).filter((id) => changed.includes(id))).toEqual([]);
  // The auditor's choice ended with the auditor's session.
  expect(await expectSizedDag(cluster, dag(4))).toMatchObject({ user: 'analyst', mode: 'conservative' });
});

test('prewarmed containers run the queries, and are still held after them', async () => {
  const cluster = ownCluster();
  await installHookedHive(cluster, await fetchHive({}));
  // More than the one for each core that a query's tasks start with, where the sandbox has room for that.
  const count = Math.min(availableParallelism() + 1, 6);
  const prewarming = { ...POOLED, 'hive.prewarm.enabled': true, 'hive.prewarm.numcontainers': count };
  await withHiveServer(cluster, prewarming, async (session) => {
    const rows = await session('analyst', [...(await salesTables(cluster)), BY_KIND.query, BY_ITEM.query]);
    expect(rows).toEqual([...BY_KIND.rows, ...BY_ITEM.rows]);
    // The first DAG is the one that starts them.
    const { dag } = await lastApplication(cluster);
    const prewarmed = await containersOf(cluster, dag(1));
    expect(prewarmed.map(({ releasedMs }) => releasedMs)).toEqual(Array(count).fill(undefined));
    for (const dagId of [dag(2), dag(3)]) {
      expect(prewarmed.map(({ id }) => id)).toEqual(expect.arrayContaining(await containerIdsOf(cluster, dagId)));
    }
  });
  const { dag } = await lastApplication(cluster);
  await expectTunedDag(cluster, dag(2));
  await expectSizedDag(cluster, dag(3));
});
