// What YARN and Tez recorded of a query, held against what the master says of it.
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, vi } from 'vitest';
import { getJson } from '../../deploy/sandbox/records.js';
import type { Cluster } from '../cluster/cluster.fixture.js';
import { detailOf } from '../cluster/workload.fixture.js';
import { textTable } from '../tools/hive.fixture.js';

/** Of the queries' containers. */
export const OWN_MB = 2048;
/** Tez gives a task 0.8 of its container. */
const OWN_HEAP = '-Xmx1638m';
const SOON = { timeout: 30_000, interval: 250 };

/** Stands in every query, and must not reach the store. */
const LITERAL = 'quince-4711';
// So little data gets one reducer, whose rows come in the order of their keys.
export const BY_KIND = {
  query: `SELECT kind, sum(amount) FROM sales JOIN items ON sales.item = items.item WHERE kind != '${LITERAL}' GROUP BY kind`,
  rows: ['fruit\t13', 'nut\t2'],
};
export const BY_ITEM = {
  query: `SELECT item, sum(amount) FROM sales WHERE item != '${LITERAL}' GROUP BY item`,
  rows: ['a\t9', 'b\t2', 'c\t4', 'd\t16'],
};

/** The statements that make the queries' tables. */
export async function salesTables(cluster: Cluster) {
  return [
    textTable('sales', 'item STRING, amount INT', await cluster.writeInput(['a,1\nb,2\nc,4\na,8\nd,16\n'])),
    textTable('items', 'item STRING, kind STRING', await cluster.writeInput(['a,fruit\nb,nut\nc,fruit\n'])),
  ];
}

/** The application that started last. Its DAGs count from 1. */
export async function lastApplication(cluster: Cluster) {
  const url = `${cluster.sandbox.urls.resourceManager}/ws/v1/cluster/apps`;
  const { apps } = await getJson<{ apps: { app: { id: string; user: string }[] } }>(url);
  const { id, user } = apps.app.sort((one, other) => one.id.localeCompare(other.id)).at(-1)!;
  return { user, dag: (number: number) => `${id.replace('application', 'dag')}_${number}` };
}

const jobOf = (dagId: string) => dagId.replace(/^dag(.*)_\d+$/, 'job$1');

/** The containers that ran a DAG's tasks. Tez gives each attempt a log in its container's folder. */
export async function containersOf(cluster: Cluster, dagId: string) {
  const logs = join(cluster.sandbox.nodes[0]!.containerLogDirectory, jobOf(dagId).replace('job', 'application'));
  const files = await readdir(logs, { recursive: true });
  const found = (await cluster.containers(jobOf(dagId))).map(async (container) => {
    const prefix = `${container.id}/syslog_${dagId.replace('dag', 'attempt')}_`;
    const attempts = files.filter((file) => file.startsWith(prefix)).map((file) => file.split('/syslog_')[1]!);
    if (attempts.length === 0) return [];
    const script = await cluster.containerLog(container.id, 'launch_container.sh');
    const jvmOptions = [...new Set(script.match(/(-X|-javaagent:|-Dmronline\.|mronline\.hook\.)[^\s"]+/g))];
    return [{ ...container, attempts, jvmOptions }];
  });
  const containers = (await Promise.all(found)).flat();
  expect(containers, `the containers of ${dagId}`).not.toEqual([]);
  return containers;
}

export async function containerIdsOf(cluster: Cluster, dagId: string) {
  return (await containersOf(cluster, dagId)).map(({ id }) => id);
}

/** All that an application's ApplicationMaster has logged and printed. */
export async function masterOutputOf(cluster: Cluster, dagId: string) {
  const [{ id }] = (await cluster.containers(jobOf(dagId))) as [{ id: string }];
  const folder = join(cluster.sandbox.nodes[0]!.containerLogDirectory, jobOf(dagId).replace('job', 'application'), id);
  const names = (await readdir(folder)).filter((name) => /^(syslog|std)/.test(name));
  return (await Promise.all(names.map((name) => readFile(join(folder, name), 'utf8')))).join('');
}

function succeededDag(cluster: Cluster, dagId: string) {
  return vi.waitFor(async () => {
    const detail = await detailOf(cluster, dagId);
    expect(detail).toMatchObject({ id: dagId, engine: 'tez', state: 'SUCCEEDED' });
    return detail;
  }, SOON);
}

function releasedContainersOf(cluster: Cluster, dagId: string) {
  return vi.waitFor(async () => {
    const containers = await containersOf(cluster, dagId);
    expect(containers.filter(({ releasedMs }) => releasedMs === undefined)).toEqual([]);
    return containers;
  }, SOON);
}

/**
 * For a session that has ended. Gives the DAG's record. This asks nothing of YARN's sizes: a DAG that takes over
 * a warm container of the query's own size can end within a second, before that has shrunk.
 */
export async function expectSizedDag(cluster: Cluster, dagId: string) {
  const [detail, containers] = [await succeededDag(cluster, dagId), await releasedContainersOf(cluster, dagId)];
  expect(detail.leftAloneBecause).toBeUndefined();
  const ran = containers.flatMap(({ id, attempts }) => attempts.map((attempt) => [attempt, id, 'succeeded']));
  expect(detail.attempts.map(({ id, containerId, state }) => [id, containerId, state]).sort()).toEqual(ran.sort());
  const vertices = detail.settings.vertices!.map(({ name }) => name);
  expect(new Set(detail.attempts.map(({ vertex }) => vertex))).toEqual(new Set(vertices));
  for (const { id, jvmOptions } of containers)
    expect(jvmOptions.filter((option) => option.startsWith('-Xmx')).at(-1), id).toBe(OWN_HEAP);
  expect(detail.decisions.map(({ rule }) => rule)).toContain('container-size');
  return detail;
}

/** For a session that has ended: YARN logs a container's last size as it is given back. Gives the DAG's record. */
export async function expectTunedDag(cluster: Cluster, dagId: string) {
  const [detail, containers] = [await expectSizedDag(cluster, dagId), await releasedContainersOf(cluster, dagId)];
  const sizesMb = containers.flatMap(({ memoryMb, lastMemoryMb }) => [memoryMb, lastMemoryMb!]);
  expect(Math.min(...sizesMb), 'by YARN').toBeLessThan(OWN_MB);
  expect(Math.min(...detail.attempts.map(({ containerMb }) => containerMb)), 'by its record').toBeLessThan(OWN_MB);
  return detail;
}

/** For a session that has ended. */
export async function expectUntouchedDag(cluster: Cluster, dagId: string) {
  for (const container of await releasedContainersOf(cluster, dagId))
    expect(container).toMatchObject({ memoryMb: OWN_MB, lastMemoryMb: OWN_MB, jvmOptions: [OWN_HEAP] });
}

/** Reads the master's files byte by byte, so that no table or column is missed. */
export async function expectNoQueryTextStored(cluster: Cluster, dagId: string) {
  const folder = join(cluster.sandbox.directory, 'master');
  const files = (await readdir(folder)).filter((name) => name.startsWith('mronline.db'));
  const stored = Buffer.concat(await Promise.all(files.map((name) => readFile(join(folder, name)))));
  expect([dagId, LITERAL, 'sum(amount)'].filter((text) => stored.includes(text))).toEqual([dagId]);
  expect(JSON.stringify(await detailOf(cluster, dagId))).not.toMatch(new RegExp(`${LITERAL}|sum\\(amount\\)`));
}
