import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import http, { type ClientRequest } from 'node:http';
import https from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { createSecureContext } from 'node:tls';
import { NatsServer } from '../../../agent/servers.fixture.js';
import { storePath } from '../../../master/store/database.js';
import { TestAuthority } from '../../../shared/credentials.fixture.js';
import { readCredentials } from '../../../shared/credentials.js';
import { connectNats } from '../../../shared/nats-connection.js';
import { CLI_FILE, PACKAGE_DIRECTORY } from '../../../shared/package-files.js';
import { startResourceManager } from './resource-manager.js';
import { NODE_DOMAIN } from './simulated-node.js';

const WARNING_LEVEL = 40;
/** All nodes' subjects share them. */
const NATS_CONNECTIONS = 4;
const portOf = (address: string) => Number(address.split(':').at(-1));

/** Passes on the master's warnings, and resolves with its addresses. */
function followLog(master: ChildProcess): Promise<{ grpc: string; http: string }> {
  return new Promise((resolve, reject) => {
    master.once('exit', () => reject(new Error('The master ended before it listened')));
    createInterface(master.stderr!).on('line', (line) => {
      const entry = line.startsWith('{') ? JSON.parse(line) : { level: WARNING_LEVEL };
      if (entry.msg === 'Listening') resolve(entry);
      if (entry.level >= WARNING_LEVEL) console.error(`master: ${line}`);
    });
  });
}

/** NATS gets the configuration that the manual gives. */
function natsFlags(authority: TestAuthority): string[] {
  const folder = authority.issue('nats');
  const manual = readFileSync(join(PACKAGE_DIRECTORY, 'docs', 'security.md'), 'utf8');
  const config = /```conf\n(.*?)```/s.exec(manual)![1]!.replaceAll('/etc/mronline/nats', folder);
  writeFileSync(join(folder, 'conf'), config.replace(/"(\w+)'s password"/g, '"$1-password"'));
  return ['--config', join(folder, 'conf')];
}

/** A real master and NATS server on loopback. With `profile` the master leaves a CPU profile in that folder. */
export async function startServers({ secure, profile }: { secure: boolean; profile?: string }) {
  const directory = mkdtempSync(join(tmpdir(), 'mronline-scale-'));
  const closers: (() => unknown)[] = [() => rmSync(directory, { recursive: true, force: true })];
  const stop = async () => {
    for (const close of closers.splice(0).reverse()) await close();
  };

  try {
    const authority = secure ? new TestAuthority() : undefined;
    closers.push(() => authority?.remove());
    const natsServer = await new NatsServer().start(...(authority ? natsFlags(authority) : []));
    closers.push(() => natsServer.stop());
    const resourceManager = await startResourceManager();
    closers.push(resourceManager.close);

    const args = [
      ...(profile ? ['--cpu-prof', '--cpu-prof-dir', profile] : []),
      ...[CLI_FILE, 'master', '--data-dir', join(directory, 'master'), '--nats', natsServer.url],
      ...['--grpc', '127.0.0.1:0', '--http', '127.0.0.1:0'],
      ...(authority ? ['--credentials', authority.issue('master'), '--resource-manager', resourceManager.url] : []),
    ];
    const env = { ...process.env, HADOOP_CONF_DIR: directory };
    const master = spawn(process.execPath, args, { stdio: ['ignore', 'ignore', 'pipe'], env });
    const exited = once(master, 'exit');
    const stopMaster = () => {
      master.kill();
      return exited;
    };
    closers.push(stopMaster);
    const addresses = await followLog(master);

    const agent = authority && readCredentials(authority.issue('agent', `*.${NODE_DOMAIN}`), 'agent', Date.now());
    const login = agent && {
      ...agent.nats,
      tls: { ca: String(agent.pem.ca), cert: String(agent.pem.cert), key: String(agent.pem.key) },
    };
    const connect = () => connectNats({ servers: natsServer.url, reconnect: false, ...login });
    const nats = await Promise.all(Array.from({ length: NATS_CONNECTIONS }, connect));
    closers.push(...nats.map((connection) => () => connection.close()));

    const get = (path: string, accept: string): ClientRequest => {
      const target = { host: '127.0.0.1', port: portOf(addresses.http), path };
      if (!agent) return http.get({ ...target, headers: { accept } });
      return https.get({ ...target, ca: agent.pem.ca, headers: { accept, authorization: 'Bearer viewer-secret' } });
    };
    return {
      masterPid: master.pid!,
      grpcPort: portOf(addresses.grpc),
      secureContext: agent && createSecureContext(agent.pem),
      storeFile: storePath(join(directory, 'master')),
      nats,
      resourceManager,
      get,
      stopMaster,
      stop,
    };
  } catch (caught) {
    await stop();
    throw caught;
  }
}

export type Servers = Awaited<ReturnType<typeof startServers>>;
