// What Hadoop itself recorded of a job. Nothing here asks the tuner, so tuned and untuned runs are measured alike.
import { readFile } from 'node:fs/promises';
import { userInfo } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { MronlineError } from '../../shared/errors.js';
import { type Allocation, allocationIn } from './allocation.js';
import type { Sandbox } from './sandbox.js';

const POLL_MS = 500;
const TIMEOUT_MS = 120_000;

/** By Hadoop's names, without their groups. */
export type Counters = Partial<Record<string, number>>;

export interface HistoryRecord {
  state: string;
  uberized: boolean;
  submitTime: number;
  finishTime: number;
  mapsTotal: number;
  reducesTotal: number;
  failedMapAttempts: number;
  killedMapAttempts: number;
  failedReduceAttempts: number;
  killedReduceAttempts: number;
}

export interface AttemptRecord {
  id: string;
  type: 'MAP' | 'REDUCE';
  state: string;
  startTime: number;
  finishTime: number;
  /** Only a reducer has these two. */
  shuffleFinishTime?: number;
  mergeFinishTime?: number;
  diagnostics?: string;
  nodeHttpAddress?: string;
  assignedContainerId?: string;
  counters: Counters;
}

/** Hadoop 3.5 gives a list of one as the item alone. */
type List<Item> = Item[] | Item | undefined;

function itemsOf<Item>(list: List<Item>): Item[] {
  if (list === undefined) return [];
  return Array.isArray(list) ? list : [list];
}

type CounterGroups<Field extends string> = List<{ counter: List<{ name: string } & Record<Field, number>> }>;

export function applicationOf(jobId: string): string {
  return jobId.replace('job_', 'application_');
}

const askAnyone: Sandbox['ask'] = (url, signal) => fetch(url, { headers: { accept: 'application/json' }, signal });

export async function getJson<Reply>(url: string, ask = askAnyone): Promise<Reply> {
  const response = await ask(url, AbortSignal.timeout(TIMEOUT_MS)).catch((cause: unknown) => {
    throw new MronlineError('unavailable', `${url} did not answer.`, { cause });
  });
  if (response.ok) return (await response.json()) as Reply;
  throw new MronlineError('failed', `${url} answered ${response.status}: ${(await response.text()).slice(0, 200)}`);
}

interface WithHistory {
  urls: Pick<Sandbox['urls'], 'historyServer'>;
  ask?: Sandbox['ask'];
}

function history<Reply>(sandbox: WithHistory, path: string): Promise<Reply> {
  return getJson(`${sandbox.urls.historyServer}/ws/v1/history/mapreduce/jobs/${path}`, sandbox.ask);
}

function flatten<Field extends string>(groups: CounterGroups<Field>, field: Field): Counters {
  const counters = itemsOf(groups).flatMap(({ counter }) => itemsOf(counter));
  return Object.fromEntries(counters.map((counter) => [counter.name, counter[field]]));
}

export async function readJob(sandbox: Sandbox, jobId: string): Promise<HistoryRecord> {
  return (await history<{ job: HistoryRecord }>(sandbox, jobId)).job;
}

export async function readCounters(sandbox: Sandbox, jobId: string, of: 'total' | 'map' | 'reduce' = 'total') {
  const field = `${of}CounterValue` as const;
  const reply = await history<{ jobCounters: { counterGroup: CounterGroups<typeof field> } }>(
    sandbox,
    `${jobId}/counters`,
  );
  return flatten(reply.jobCounters.counterGroup, field);
}

/** Every attempt, failed and killed ones too, in the order they started. */
export async function readAttempts(sandbox: WithHistory, jobId: string): Promise<AttemptRecord[]> {
  const attempts: AttemptRecord[] = [];
  const { tasks } = await history<{ tasks: { task: List<{ id: string }> } | null }>(sandbox, `${jobId}/tasks`);
  for (const task of itemsOf(tasks?.task)) {
    const path = `${jobId}/tasks/${task.id}/attempts`;
    const { taskAttempts } = await history<{ taskAttempts: { taskAttempt: List<AttemptRecord> } | null }>(
      sandbox,
      path,
    );
    for (const attempt of itemsOf(taskAttempts?.taskAttempt)) {
      const reply = await history<{ jobTaskAttemptCounters: { taskAttemptCounterGroup: CounterGroups<'value'> } }>(
        sandbox,
        `${path}/${attempt.id}/counters`,
      );
      attempts.push({ ...attempt, counters: flatten(reply.jobTaskAttemptCounters.taskAttemptCounterGroup, 'value') });
    }
  }
  return attempts.sort((first, second) => first.startTime - second.startTime);
}

export async function readAllocation(sandbox: Sandbox, jobId: string): Promise<Allocation> {
  return allocationIn(await readFile(sandbox.logFile('resourcemanager'), 'utf8'), jobId);
}

/**
 * The ResourceManager's account of a finished job, ApplicationMaster included. That lives on for some seconds after
 * the job and is charged for them, so this waits until the last container is given back.
 */
export async function readUsage(sandbox: Sandbox, jobId: string): Promise<Allocation & { elapsedMs: number }> {
  const deadlineMs = Date.now() + TIMEOUT_MS;
  let allocation = await readAllocation(sandbox, jobId);
  while (allocation.containers.some(({ releasedMs }) => releasedMs === undefined)) {
    if (Date.now() > deadlineMs) throw new MronlineError('failed', `${jobId} still holds containers.`);
    await sleep(POLL_MS);
    allocation = await readAllocation(sandbox, jobId);
  }
  const { app } = await getJson<{ app: { elapsedTime: number } }>(
    `${sandbox.urls.resourceManager}/ws/v1/cluster/apps/${applicationOf(jobId)}`,
    sandbox.ask,
  );
  return { ...allocation, elapsedMs: app.elapsedTime };
}

export function webHdfsUrl(sandbox: Sandbox, path: string, operation: string): string {
  const query = new URLSearchParams({ op: operation, 'user.name': userInfo().username });
  return `${sandbox.urls.nameNode}/webhdfs/v1${encodeURI(path)}?${query.toString()}`;
}

export async function filesBelow(sandbox: Sandbox, directory: string): Promise<string[]> {
  const { FileStatuses } = await getJson<{ FileStatuses: { FileStatus: { pathSuffix: string; type: string }[] } }>(
    webHdfsUrl(sandbox, directory, 'LISTSTATUS'),
    sandbox.ask,
  );
  const files = [];
  for (const { pathSuffix, type } of FileStatuses.FileStatus) {
    const path = `${directory}/${pathSuffix}`;
    files.push(...(type === 'FILE' ? [path] : await filesBelow(sandbox, path)));
  }
  return files.sort();
}

/** HDFS's own checksum of each output file below a folder, by path. The DataNode has them ready, so no data is read. */
export async function readChecksums(sandbox: Sandbox, directory: string): Promise<Record<string, string>> {
  const checksums: Record<string, string> = {};
  for (const path of await filesBelow(sandbox, directory)) {
    const name = path.slice(directory.length + 1);
    if (name.startsWith('_')) continue;
    const url = webHdfsUrl(sandbox, path, 'GETFILECHECKSUM');
    checksums[name] = (await getJson<{ FileChecksum: { bytes: string } }>(url, sandbox.ask)).FileChecksum.bytes;
  }
  // Two empty folders must not pass for equal output.
  if (Object.keys(checksums).length === 0) throw new MronlineError('failed', `${directory} holds no output.`);
  return checksums;
}

/** A second spill has its records written again by the merge, and a combiner may also see them again. */
export function spilledOnce(map: Counters): boolean {
  if (!map.COMBINE_INPUT_RECORDS) return map.SPILLED_RECORDS === map.MAP_OUTPUT_RECORDS;
  return map.COMBINE_INPUT_RECORDS === map.MAP_OUTPUT_RECORDS && map.SPILLED_RECORDS === map.COMBINE_OUTPUT_RECORDS;
}

/** As Hadoop's client says it, and as Hive's does for each query of a Tez session. */
const SUBMISSION = /(?:Submitted application|Executing on YARN cluster with App id) application_(\d+_\d+)[\s)]/g;

/** The jobs that a client's log says it submitted, in order. A Tez session counts as one. */
export function submittedJobs(clientLog: string): string[] {
  return [...new Set(Array.from(clientLog.matchAll(SUBMISSION), ([, id = '']) => `job_${id}`))];
}
