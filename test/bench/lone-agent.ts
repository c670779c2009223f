// The bundled agent, with a real nats-server and a stand-in master, for the benchmarks of its cost.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { Agent, request } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openProcfs } from '../../agent/sampler/procfs.js';
import { NatsServer, StandInMaster } from '../../agent/servers.fixture.js';
import { AGENT_FILE } from '../../shared/package-files.js';

export const JOB = '1700000000000_0001';
export const attemptId = (number: number) => `attempt_${JOB}_m_${String(number).padStart(6, '0')}_0`;

export function heartbeat(count: number, state = 'RUNNING', counters = {}): string {
  const container = { containerId: `container_${JOB}_01_000002`, node: 'worker:8041', containerMb: 512 };
  const attempt = { ...container, state, startMs: 17e11, counters };
  const attempts = Array.from({ length: count }, (_, index) => ({ ...attempt, attemptId: attemptId(index) }));
  const demands = ['map', 'reduce'].map((stageId) => ({ stageId, waiting: 100 }));
  return JSON.stringify({ jobId: `job_${JOB}`, engine: 'mapreduce', demands, attempts });
}

export const taskReport = (number: number) => JSON.stringify({ attemptId: attemptId(number), liveHeapBytes: 1e8 });

export async function startAgent(bundle = AGENT_FILE) {
  const directory = mkdtempSync(join(tmpdir(), 'mronline-agent-cost-'));
  const [master, nats] = await Promise.all([new StandInMaster().start(), new NatsServer().start()]);
  const folders = ['--directory', directory, '--container-log-dir', directory];
  const servers = ['--master', master.address, '--nats', nats.url];
  const child = spawn(process.execPath, [bundle, ...folders, ...servers], { stdio: 'ignore' });
  const exit = once(child, 'exit');
  const procfs = openProcfs('/proc');
  const keptOpen = new Agent({ keepAlive: true });
  return {
    directory,
    master,
    cpuMs: () => procfs.stat(child.pid!)!.cpuMs,
    peakRssMb: () => Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, 'utf8'))?.[1]) / 1024,
    /** Gives the reply's status. */
    post(path: string, body: string, { newConnection = false } = {}): Promise<number | undefined> {
      const port = Number(readFileSync(join(directory, 'relay.port'), 'utf8'));
      return new Promise((resolve, reject) => {
        request({ host: '127.0.0.1', port, path, method: 'POST', agent: !newConnection && keptOpen }, (response) => {
          response.resume().on('end', () => resolve(response.statusCode));
        })
          .on('error', reject)
          .end(body);
      });
    },
    async stop() {
      keptOpen.destroy();
      child.kill();
      await Promise.all([exit, nats.stop()]);
      master.stop();
      rmSync(directory, { recursive: true });
    },
  };
}
