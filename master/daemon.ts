import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import type { Logger } from 'pino';
import { type Address, formatAddress, parseNatsUrl, requireLoopback } from '../shared/address.js';
import { connectBroadcasts } from '../shared/broadcast.js';
import { readCredentials } from '../shared/credentials.js';
import { badInput, messageOf } from '../shared/errors.js';
import { type Core, createCore } from './core.js';
import { followHistory } from './history/follow.js';
import { ResourceManager } from './monitor/resource-manager.js';
import { startGrpcServer } from './server/grpc-server.js';
import { createHttpServer } from './server/http-server.js';
import { Ownership } from './server/ownership.js';
import { Tokens } from './server/tokens.js';
import { openDatabase } from './store/database.js';
import type { Retention } from './store/job-store.js';
import type { RescueLimits } from './tuner/rescue.js';

export interface MasterOptions {
  dataDirectory: string;
  grpc: Address;
  http: Address;
  natsUrl: string;
  /** Without it, the three addresses must be on loopback. */
  credentialsDirectory?: string;
  /** With high availability, the address of each. */
  resourceManagerUrls?: string[];
  /** Accounts that may speak for any job, because YARN runs every job's containers as them. */
  containerUsers?: string[];
  historyServerUrl?: string;
  rescueLimits: RescueLimits;
  retention: Retention;
  log: Logger;
}

export interface Master {
  core: Core;
  grpc: Address;
  http: Address;
  stop(): Promise<void>;
}

const SWEEP_INTERVAL_MS = 1000;
const CLUSTER_INTERVAL_MS = 30_000;
const HISTORY_INTERVAL_MS = 30_000;
const PRUNE_INTERVAL_MS = 600_000;

/** Runs a chore now and then at intervals. A failure is logged when it first appears, and stops nothing. */
function repeat(log: Logger, what: string, intervalMs: number, chore: () => unknown): () => void {
  let lastProblem = '';
  const run = async () => {
    try {
      await chore();
      lastProblem = '';
    } catch (caught) {
      if (messageOf(caught) !== lastProblem) log.warn(`Could not ${what}: ${messageOf(caught)}`);
      lastProblem = messageOf(caught);
    }
  };
  void run();
  const timer = setInterval(() => void run(), intervalMs);
  return () => clearInterval(timer);
}

function readSecurity({ credentialsDirectory, grpc, http, natsUrl, log }: MasterOptions) {
  if (credentialsDirectory !== undefined) {
    const identity = readCredentials(credentialsDirectory, 'master', Date.now());
    return { identity, tokens: new Tokens(join(credentialsDirectory, 'tokens'), log) };
  }
  requireLoopback('--grpc', grpc);
  requireLoopback('--http', http);
  requireLoopback('--nats', parseNatsUrl('--nats', natsUrl));
  return undefined;
}

export async function startMaster(options: MasterOptions): Promise<Master> {
  const { resourceManagerUrls, containerUsers = [], rescueLimits, retention, log } = options;
  const security = readSecurity(options);
  const database = openDatabase(options.dataDirectory);
  const broadcasts = connectBroadcasts({
    url: options.natsUrl,
    credentials: security?.identity,
    onProblem: (problem) => log.warn(problem),
  });
  const closers: (() => unknown)[] = [() => database.close(), broadcasts.close];
  const stop = async () => {
    for (const close of closers.splice(0).reverse()) await close();
  };

  try {
    let clusterProperties: Record<string, string> | undefined;
    const resourceManager = resourceManagerUrls && new ResourceManager(resourceManagerUrls);
    closers.push(() => resourceManager?.close());
    const core = createCore({
      database,
      broadcasts,
      rescueLimits,
      clusterProperties: () => clusterProperties,
      fateOf: resourceManager?.fate.bind(resourceManager),
      now: Date.now,
      log,
    });
    const lookUp = resourceManager?.application.bind(resourceManager);
    const ownership = security && new Ownership({ lookUp, containerUsers, now: Date.now, log });
    if (ownership && !lookUp) log.warn("No job will be tuned: checking a job's owner needs --resource-manager");
    const grpc = await startGrpcServer(core, options.grpc, security, ownership);
    closers.push(grpc.close);
    const http = createHttpServer(core, security);
    closers.push(() => http.close());
    await http.listen(options.http).catch((caught: unknown) => {
      throw badInput(`cannot listen for HTTP on ${formatAddress(options.http)}: ${messageOf(caught)}`, caught);
    });

    closers.push(
      repeat(log, 'sweep nodes and jobs', SWEEP_INTERVAL_MS, () => {
        core.nodes.sweep(Date.now());
        ownership?.sweep();
        core.jobs.sweep(Date.now());
      }),
      repeat(log, 'learn from the ResourceManager how silent jobs stand', SWEEP_INTERVAL_MS, () => core.jobs.askYarn()),
      repeat(log, 'remove old audit entries', PRUNE_INTERVAL_MS, () => core.audit.prune(retention.days)),
      repeat(log, 'remove old lessons', PRUNE_INTERVAL_MS, () => core.knowledge.prune(retention, Date.now())),
      repeat(log, 'remove old jobs', PRUNE_INTERVAL_MS, () => core.store.prune(retention, Date.now())),
    );
    if (resourceManager) {
      const what = `read the scheduler's settings from the ResourceManager, so each job's copy of them is used`;
      closers.push(
        repeat(
          log,
          what,
          CLUSTER_INTERVAL_MS,
          async () => (clusterProperties = await resourceManager.clusterProperties()),
        ),
      );
    }
    if (options.historyServerUrl) {
      const [url, stopping] = [options.historyServerUrl, new AbortController()];
      const follow = followHistory({ url, history: core.history, now: Date.now, log, signal: stopping.signal });
      closers.push(
        () => stopping.abort(),
        repeat(log, "import the history server's jobs", HISTORY_INTERVAL_MS, follow),
      );
    }
    const httpPort = (http.server.address() as AddressInfo).port;
    return { core, grpc: { ...options.grpc, port: grpc.port }, http: { ...options.http, port: httpPort }, stop };
  } catch (caught) {
    await stop();
    throw caught;
  }
}
