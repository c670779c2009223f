import { setMaxListeners } from 'node:events';
import { z } from 'zod';
import { HadoopWebClient } from '../../shared/client/hadoop-web-client.js';
import { MronlineError, messageOf } from '../../shared/errors.js';
import { type MemoryKill, memoryKillOf } from '../../shared/failure.js';
import type { Fate } from '../domain/fate.js';
import { killerIn } from '../domain/killer.js';
import { END_STATES } from '../domain/views.js';
import { CLUSTER_KEYS } from './cluster-traits.js';
import { applicationOfJob } from '../../shared/hadoop-ids.js';

const CLIENT_OPTIONS = { timeoutMs: 3000, retryDelayMs: 100 };
const Dump = z.object({ properties: z.array(z.object({ key: z.string(), value: z.string().nullish() })) });
const Report = z.object({
  app: z.object({ user: z.string(), amContainerLogs: z.string().nullish(), amHostHttpAddress: z.string().nullish() }),
});
const Progress = z.object({
  app: z.object({
    state: z.string(),
    finalStatus: z.string(),
    finishedTime: z.number().default(0),
    diagnostics: z.string().nullish(),
  }),
});
const ApplicationAttempt = z.object({ diagnosticsInfo: z.string() });
const Info = z.object({ clusterInfo: z.object({ hadoopVersion: z.string() }) });
const ListedNode = z.object({
  id: z.string(),
  version: z.string().default(''),
  nodeHTTPAddress: z.string().default(''),
});
const Nodes = z.object({ nodes: z.object({ node: z.array(ListedNode).optional() }).nullable() });

const RunningApplication = z.object({
  id: z.string(),
  name: z.string().default(''),
  applicationType: z.string().default(''),
  user: z.string(),
  queue: z.string().default(''),
  allocatedMB: z.number().default(-1),
  runningContainers: z.number().default(-1),
});
export type RunningApplication = z.infer<typeof RunningApplication>;
const Applications = z.object({ apps: z.object({ app: z.array(RunningApplication).optional() }).nullable() });

export interface YarnView {
  version: string;
  /** Of the NodeManagers that are running. */
  nodeIds: string[];
}

export interface NodeManager {
  id: string;
  version: string;
  webAddress: string;
}

export interface Application {
  owner: string;
  /** Absent if the ResourceManager's access lists hide it from us. `address` is the NodeManager's web address. */
  applicationMaster?: { containerId: string; address: string };
}

const pathOf = (jobId: string) => `ws/v1/cluster/apps/${applicationOfJob(jobId).replace('job_', 'application_')}`;

/** The settings that we use. The rest of a daemon's configuration is dropped unread. */
function usedProperties(dump: unknown): Record<string, string> {
  return Object.fromEntries(
    Dump.parse(dump).properties.flatMap(({ key, value }) =>
      CLUSTER_KEYS.includes(key) && value ? [[key, value]] : [],
    ),
  );
}

/** The ResourceManager's REST API, and the settings of the NodeManagers that it lists. */
export class ResourceManager {
  private readonly servers: HadoopWebClient[];
  private readonly closing = new AbortController();

  /** With high availability, the address of each. */
  constructor(private readonly urls: readonly string[]) {
    // Each call in flight listens, and Node takes more than ten listeners for a leak.
    setMaxListeners(0, this.closing.signal);
    this.servers = urls.map((text) => {
      const url = new URL(`/${new URL(text).search}`, text);
      return new HadoopWebClient('ResourceManager', url, { ...CLIENT_OPTIONS, signal: this.closing.signal });
    });
  }

  async clusterProperties(): Promise<Record<string, string>> {
    return usedProperties(await this.get('conf'));
  }

  /** Those that are running. */
  async nodeManagers(): Promise<NodeManager[]> {
    const listed = Nodes.safeParse(await this.get('ws/v1/cluster/nodes', { states: 'RUNNING' })).data;
    if (!listed) throw new Error("the answer is not a ResourceManager's");
    return (listed.nodes?.node ?? []).map(({ id, version, nodeHTTPAddress }) => ({
      id,
      version,
      webAddress: nodeHTTPAddress,
    }));
  }

  /** YARN's daemons share one policy on HTTPS and on signing in. */
  async nodeProperties({ webAddress }: NodeManager): Promise<Record<string, string>> {
    const { protocol, search } = new URL(this.urls[0] ?? '');
    const url = new URL(`${protocol}//${webAddress}/${search}`);
    const server = new HadoopWebClient('NodeManager', url, { ...CLIENT_OPTIONS, signal: this.closing.signal });
    return usedProperties(await server.get('conf').finally(() => server.close()));
  }

  async overview(): Promise<YarnView> {
    const info = Info.safeParse(await this.get('ws/v1/cluster/info')).data;
    if (!info) throw new Error("the answer is not a ResourceManager's");
    return { version: info.clusterInfo.hadoopVersion, nodeIds: (await this.nodeManagers()).map(({ id }) => id) };
  }

  async application(jobId: string): Promise<Application> {
    const app = Report.safeParse(await this.get(pathOf(jobId))).data?.app;
    if (!app) throw new Error('its answer is not the report of an application');
    const containerId = /\/containerlogs\/(container_\w+)/.exec(app.amContainerLogs ?? '')?.[1];
    const address = app.amHostHttpAddress;
    return { owner: app.user, applicationMaster: containerId && address ? { containerId, address } : undefined };
  }

  async runningApplications(): Promise<RunningApplication[]> {
    const query = { states: 'RUNNING', deSelects: 'resourceRequests' };
    const listed = Applications.safeParse(await this.get('ws/v1/cluster/apps', query)).data;
    if (!listed) throw new Error("the answer is not a ResourceManager's");
    return listed.apps?.app ?? [];
  }

  async fate(jobId: string): Promise<Fate> {
    let answer: unknown;
    try {
      answer = await this.get(pathOf(jobId));
    } catch (caught) {
      if (caught instanceof MronlineError && caught.code === 'not-found') return { state: 'UNKNOWN' };
      throw caught;
    }
    const app = Progress.safeParse(answer).data?.app;
    if (!app) throw new Error('its answer is not the report of an application');
    const lives = !['FINISHED', 'FAILED', 'KILLED'].includes(app.state);
    // An application that runs many jobs says nothing of how one of them has ended, or when.
    if (applicationOfJob(jobId) !== jobId) return { state: 'UNKNOWN', applicationEnded: !lives };
    if (lives) return { state: 'RUNNING' };
    // FINISHED says only that the ApplicationMaster signed off, which it also does for a job that failed.
    const end = app.state === 'FINISHED' ? app.finalStatus : app.state;
    return {
      state: END_STATES.find((state) => state === end) ?? 'UNKNOWN',
      endMs: app.finishedTime || undefined,
      killedBy: end === 'KILLED' ? killerIn(app.diagnostics ?? '') : undefined,
      applicationMasterKill: end === 'FAILED' ? await this.firstApplicationMasterKill(jobId) : undefined,
    };
  }

  close(): void {
    this.closing.abort();
    for (const server of this.servers) server.close();
  }

  /** The application's own diagnostics are its last attempt's, which may only have refused to go on with a commit. */
  private async firstApplicationMasterKill(jobId: string): Promise<MemoryKill | undefined> {
    const path = `${pathOf(jobId)}/appattempts/${jobId.replace('job_', 'appattempt_')}_000001`;
    // Access lists may hide an attempt, and the job's end is still to be recorded.
    const answer = await this.get(path).catch(() => undefined);
    return memoryKillOf(ApplicationAttempt.safeParse(answer).data?.diagnosticsInfo ?? '');
  }

  /** A standby redirects, which counts as no answer. The one that answered last is asked first. */
  private async get(path: string, query: Record<string, string> = {}): Promise<unknown> {
    const problems: string[] = [];
    for (const server of [...this.servers]) {
      try {
        const answer = await server.get(path, query);
        this.servers.unshift(...this.servers.splice(this.servers.indexOf(server), 1));
        return answer;
      } catch (caught) {
        if (caught instanceof MronlineError && caught.code === 'not-found') throw caught;
        problems.push(messageOf(caught));
      }
    }
    throw new Error(problems.join('; '));
  }
}
