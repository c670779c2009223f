import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { connect } from 'node:net';
import { userInfo } from 'node:os';
import { delimiter, join } from 'node:path';
import { defines } from '../../shared/defines.js';
import { AGENT_FILE, CLI_FILE } from '../../shared/package-files.js';
import { askHadoop, hasAllKeys, kdcArguments, kerberosJvmFlags, writeKerberosFiles } from './kerberos.js';
import {
  addressOf,
  confDirectoryOf,
  type Layout,
  LOOPBACK,
  nodesOf,
  portOf,
  type SandboxNode,
  urlsOf,
} from './layout.js';
import { MARK_VARIABLE, markOf } from './processes.js';
import { javaOf, LIGHT_JVM_FLAGS } from './shell.js';

export type CommandLine = [file: string, ...args: string[]];

export interface Daemon {
  name: string;
  command: CommandLine;
  /** The daemons that `up` waits for before it starts this one. */
  after?: string[];
  /** Runs before each start. `run` takes a command to its end, with its output in the daemon's log. */
  prepare?: (run: (command: CommandLine) => Promise<void>) => Promise<unknown>;
  /** A rejection counts as not ready yet. */
  isReady: () => Promise<boolean>;
}

const PROBE_TIMEOUT_MS = 20_000;

async function answers(layout: Layout, url: string, expected = /^/, method = 'GET'): Promise<boolean> {
  const response = await askHadoop(layout, url, method, AbortSignal.timeout(PROBE_TIMEOUT_MS));
  return expected.test(await response.text()) && response.ok;
}

/** Rejects while nothing listens there. */
async function listens(port: number): Promise<boolean> {
  const socket = connect(port, LOOPBACK);
  await once(socket, 'connect');
  socket.destroy();
  return true;
}

function webRootOf(layout: Layout): string {
  return join(layout.directory, 'web');
}

function java(layout: Layout, heapMb: number, main: string, ...args: string[]): CommandLine {
  const classpath = [confDirectoryOf(layout), join(layout.hadoopLibDirectory, '*'), webRootOf(layout)];
  return [
    javaOf(layout),
    '-Xms32m',
    `-Xmx${heapMb}m`,
    ...LIGHT_JVM_FLAGS,
    ...kerberosJvmFlags(layout),
    `-Djava.io.tmpdir=${join(layout.directory, 'tmp')}`,
    '-cp',
    classpath.join(delimiter),
    `org.apache.hadoop.${main}`,
    ...args,
  ];
}

function hdfsDaemons(layout: Layout): Daemon[] {
  const url = urlsOf(layout).nameNode;
  const nameNode = java(layout, 256, 'hdfs.server.namenode.NameNode');
  // The HDFS jars on Maven Central lack their web folders, and the daemons insist on finding them.
  const makeWebFolders = (name: string) =>
    Promise.all([name, 'static'].map((app) => mkdir(join(webRootOf(layout), 'webapps', app), { recursive: true })));
  const user = encodeURIComponent(userInfo().username);
  return [
    {
      name: 'namenode',
      command: nameNode,
      prepare: async (run) => {
        await makeWebFolders('hdfs');
        const formatted = existsSync(join(layout.directory, 'data', 'dfs', 'name', 'current', 'VERSION'));
        if (!formatted) await run([...nameNode, '-format', '-force']);
      },
      // Making the user's home folder succeeds only once safe mode is over.
      isReady: () => answers(layout, `${url}/webhdfs/v1/user/${user}?op=MKDIRS&user.name=${user}`, /true/, 'PUT'),
    },
    {
      name: 'datanode',
      command: java(layout, 256, 'hdfs.server.datanode.DataNode'),
      prepare: () => makeWebFolders('datanode'),
      isReady: async () =>
        (await listens(portOf(layout, 'dataNodeIpc'))) &&
        answers(layout, `${url}/jmx?qry=Hadoop:service=NameNode,name=FSNamesystemState`, /"NumLiveDataNodes"\s*:\s*1/),
    },
  ];
}

function nodeManager(layout: Layout, node: SandboxNode): Daemon {
  const properties = {
    'yarn.nodemanager.hostname': node.host,
    'yarn.nodemanager.address': node.id,
    'yarn.nodemanager.localizer.address': node.localizerAddress,
    'yarn.nodemanager.webapp.address': node.webAddress,
    'yarn.nodemanager.local-dirs': node.localDirectory,
    'yarn.nodemanager.log-dirs': node.containerLogDirectory,
    // As a list, since Hadoop before 3.2 reads no key for a single variable. The first is Hadoop's default.
    'yarn.nodemanager.admin-env': [
      'MALLOC_ARENA_MAX=$MALLOC_ARENA_MAX',
      `MRONLINE_AGENT_DIR=${node.agentDirectory}`,
      `${MARK_VARIABLE}=${markOf('container', layout.directory)}`,
    ].join(','),
    'mapreduce.shuffle.port': node.shufflePort,
    // It starts alongside the ResourceManager, and would otherwise pause for 30 s if it were ready first.
    'yarn.resourcemanager.connect.retry-interval.ms': 1000,
  };
  const flags = defines(properties);
  return {
    name: `nodemanager-${node.number}`,
    command: java(layout, 256, 'yarn.server.nodemanager.NodeManager', ...flags),
    isReady: async () =>
      (await answers(layout, `http://${node.webAddress}/ws/v1/node/info`)) &&
      answers(layout, `${urlsOf(layout).resourceManager}/ws/v1/cluster/nodes/${node.id}`, /RUNNING/),
  };
}

function yarnDaemons(layout: Layout): Daemon[] {
  const urls = urlsOf(layout);
  return [
    {
      name: 'resourcemanager',
      command: java(layout, 384, 'yarn.server.resourcemanager.ResourceManager'),
      isReady: async () =>
        (await listens(portOf(layout, 'resourceManager'))) &&
        answers(layout, `${urls.resourceManager}/ws/v1/cluster/info`),
    },
    ...nodesOf(layout).map((node) => nodeManager(layout, node)),
    {
      name: 'historyserver',
      command: java(layout, 384, 'mapreduce.v2.hs.JobHistoryServer'),
      after: ['namenode'],
      isReady: async () =>
        (await listens(portOf(layout, 'history'))) && answers(layout, `${urls.historyServer}/ws/v1/history/info`),
    },
  ];
}

function toFlags(values: Record<string, string | number>): string[] {
  return Object.entries(values).flatMap(([name, value]) => [`--${name}`, String(value)]);
}

function agent(layout: Layout, node: SandboxNode): Daemon {
  const portFile = join(node.agentDirectory, 'relay.port');
  const flags = toFlags({
    node: node.id,
    directory: node.agentDirectory,
    master: addressOf(layout, 'masterGrpc'),
    nats: urlsOf(layout).nats,
    'container-log-dir': node.containerLogDirectory,
  });
  return {
    name: `agent-${node.number}`,
    command: [process.execPath, AGENT_FILE, ...flags],
    after: ['master'],
    prepare: () => rm(portFile, { force: true }),
    isReady: () => Promise.resolve(existsSync(portFile)),
  };
}

function tunerDaemons(layout: Layout, natsServerFile: string): Daemon[] {
  const urls = urlsOf(layout);
  const natsPort = portOf(layout, 'nats');
  const natsFlags = toFlags({ addr: LOOPBACK, port: natsPort });
  const { smallClusterNodes } = layout.options;
  const masterFlags = toFlags({
    'data-dir': join(layout.directory, 'master'),
    ...(smallClusterNodes !== undefined && { 'small-cluster-nodes': smallClusterNodes }),
    grpc: addressOf(layout, 'masterGrpc'),
    http: addressOf(layout, 'masterWeb'),
    nats: urls.nats,
    'resource-manager': urls.resourceManager,
    'history-server': urls.historyServer,
  });
  return [
    { name: 'nats', command: [natsServerFile, ...natsFlags], isReady: () => listens(natsPort) },
    {
      name: 'master',
      command: [process.execPath, CLI_FILE, 'master', ...masterFlags],
      after: ['nats', 'resourcemanager'],
      isReady: () => answers(layout, `${urls.master}/healthz`),
    },
    ...nodesOf(layout).map((node) => agent(layout, node)),
  ];
}

function kdc(layout: Layout, libDirectory: string): Daemon {
  const main = ['-cp', join(libDirectory, '*'), 'org.apache.hadoop.minikdc.MiniKdc', ...kdcArguments(layout)];
  return {
    name: 'kdc',
    command: [javaOf(layout), '-Xmx64m', ...LIGHT_JVM_FLAGS, ...main],
    prepare: () => writeKerberosFiles(layout),
    isReady: () => hasAllKeys(layout),
  };
}

/** Each daemon stands after those it waits for. */
export function daemonsOf(layout: Layout): Daemon[] {
  const tuner = layout.natsServerFile ? tunerDaemons(layout, layout.natsServerFile) : [];
  const daemons = [...hdfsDaemons(layout), ...yarnDaemons(layout), ...tuner];
  if (!layout.kerberos) return daemons;
  const afterKdc = daemons.map((daemon) => ({ ...daemon, after: ['kdc', ...(daemon.after ?? [])] }));
  return [kdc(layout, layout.kerberos.kdcLibDirectory), ...afterKdc];
}
