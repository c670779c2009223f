// What the bundled agent costs with 40 containers: npx tsx test/bench/agent-cost.ts [SECONDS] [BUNDLE]
import { type ChildProcess, spawn } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { median } from '../../shared/statistics.js';
import { attemptId, heartbeat, JOB, startAgent, taskReport } from './lone-agent.js';

const CONTAINERS = 40;
const BUDGET = { corePercent: 1.5, rssMb: 70 };
const WARM_UP_SECONDS = 15;
const HEARTBEATS_PER_SECOND = 5;
const seconds = Number(process.argv[2] ?? 120);

const agent = await startAgent(process.argv[3]);
const { directory, master } = agent;
master.list.runningJobIds = [`job_${JOB}`];
let launched = 0;

/** As YARN runs a task: a shell in its own session above a process with many threads. It ends with its input. */
function startContainer(): ChildProcess {
  const folder = `${directory}/application_${JOB}/container_${JOB}_01_${String(++launched).padStart(6, '0')}`;
  const task = `"$0" --v8-pool-size=24 -e 'process.stdin.resume()' -- -Dyarn.app.container.log.dir=${folder}`;
  return spawn('sh', ['-c', `${task} ${attemptId(launched)}; :`, process.execPath], {
    detached: true,
    stdio: ['pipe', 'ignore', 'inherit'],
  });
}

async function post(...call: Parameters<typeof agent.post>): Promise<void> {
  const status = await agent.post(...call);
  if (status !== 200) throw new Error(`${call[0]} answered ${status}`);
}

const containers = Array.from({ length: CONTAINERS }, startContainer);

/** Every second one container ends and another starts, while `eachSecond` runs. */
async function churn(forSeconds: number, eachSecond?: () => Promise<void>): Promise<void> {
  for (let second = 0; second < forSeconds; second++) {
    containers.shift()?.stdin?.end();
    containers.push(startContainer());
    await Promise.all([sleep(1000), eachSecond?.()]);
  }
}

async function measure(load: string, eachSecond?: () => Promise<void>) {
  await churn(WARM_UP_SECONDS, eachSecond);
  const before = { ticks: master.ticks.length, cpuMs: agent.cpuMs(), timeMs: performance.now() };
  await churn(seconds, eachSecond);
  const corePercent = (100 * (agent.cpuMs() - before.cpuMs)) / (performance.now() - before.timeMs);
  const peakRssMb = agent.peakRssMb();
  const ticks = master.ticks.slice(before.ticks);
  const containersSeen = median(ticks.map((tick) => tick.containers.length));
  if (!(containersSeen >= CONTAINERS)) throw new Error(`The agent reported ${containersSeen} containers a tick`);
  return {
    load,
    ticks: ticks.length,
    containersSeen,
    corePercent: Number(corePercent.toFixed(2)),
    peakRssMb: Number(peakRssMb.toFixed(1)),
    withinBudget: corePercent <= BUDGET.corePercent && peakRssMb <= BUDGET.rssMb,
  };
}

async function hookCalls(): Promise<void> {
  await post('/v1/task-report', taskReport(launched), { newConnection: true });
  for (let beat = 0; beat < HEARTBEATS_PER_SECOND; beat++) {
    await Promise.all([post('/v1/heartbeat', heartbeat(CONTAINERS)), sleep(1000 / HEARTBEATS_PER_SECOND)]);
  }
}

try {
  console.table([await measure('sampling'), await measure('sampling and hooks', hookCalls)]);
} finally {
  for (const container of containers) container.stdin?.end();
  await agent.stop();
}
