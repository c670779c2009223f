import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { NatsServer } from '../../../agent/servers.fixture.js';
import { AGENT_FILE, CLI_FILE } from '../../../shared/package-files.js';

/** The real parts, each a process of its own on loopback. */
export interface Servers {
  masterPid: number;
  grpcPort: number;
  httpPort: number;
  natsPort: number;
  agentDirectory: string;
  stop: () => Promise<void>;
}

const WARNING_LEVEL = 40;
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

/** With `profileDirectory` the master leaves a CPU profile there when it stops. */
export async function startServers(profileDirectory?: string): Promise<Servers> {
  const directory = mkdtempSync(join(tmpdir(), 'mronline-scale-'));
  const nats = await new NatsServer().start();
  const children: { child: ChildProcess; exited: Promise<unknown> }[] = [];
  const start = (args: string[], stderr: 'pipe' | 'ignore') => {
    const child = spawn(process.execPath, [...args, '--nats', nats.url], {
      stdio: ['ignore', 'ignore', stderr],
      env: { ...process.env, HADOOP_CONF_DIR: directory },
    });
    children.push({ child, exited: once(child, 'exit') });
    return child;
  };
  const stop = async () => {
    for (const { child } of children) child.kill();
    await Promise.all(children.map(({ exited }) => exited));
    await nats.stop();
    rmSync(directory, { recursive: true, force: true });
  };

  try {
    const profiling = profileDirectory ? ['--cpu-prof', '--cpu-prof-dir', profileDirectory] : [];
    const flags = ['--data-dir', join(directory, 'master'), '--grpc', '127.0.0.1:0', '--http', '127.0.0.1:0'];
    const master = start([...profiling, CLI_FILE, 'master', ...flags], 'pipe');
    const { grpc, http } = await followLog(master);
    const agentDirectory = join(directory, 'agent');
    start([AGENT_FILE, '--master', grpc, '--directory', agentDirectory, '--container-log-dir', directory], 'ignore');
    const ports = { grpcPort: portOf(grpc), httpPort: portOf(http), natsPort: portOf(nats.url) };
    return { masterPid: master.pid!, ...ports, agentDirectory, stop };
  } catch (caught) {
    await stop();
    throw caught;
  }
}
