// What a relayed call costs the bundled agent, in CPU time: npx tsx test/bench/relay-cost.ts [BUNDLE]
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { heartbeat, startAgent, taskReport } from './lone-agent.js';

const CALLS = 200;
const COUNTERS = [
  'CPU_MILLISECONDS',
  'GC_TIME_MILLIS',
  'SPILLED_RECORDS',
  'MAP_OUTPUT_RECORDS',
  'MAP_OUTPUT_BYTES',
  'MAP_INPUT_RECORDS',
  'PHYSICAL_MEMORY_BYTES',
];

const agent = await startAgent(process.argv[2]);

async function measure(call: string, times: number, send: () => Promise<number | undefined>) {
  const beforeMs = agent.cpuMs();
  let failed = 0;
  for (let sent = 0; sent < times; sent++) if ((await send()) !== 200) failed++;
  return { call, cpuMsEach: (agent.cpuMs() - beforeMs) / times, failed, peakRssMb: Math.round(agent.peakRssMb()) };
}

/** The most CPU time that the agent spends while one small call waits for its answer. */
async function longestHoldMs(work: Promise<unknown>): Promise<number> {
  const state = { done: false, longestMs: 0 };
  void work.finally(() => (state.done = true));
  while (!state.done) {
    const beforeMs = agent.cpuMs();
    await agent.post('/healthz', '');
    state.longestMs = Math.max(state.longestMs, agent.cpuMs() - beforeMs);
    await sleep(50);
  }
  return state.longestMs;
}

try {
  while (agent.master.ticks.length < 3 || !existsSync(join(agent.directory, 'relay.port'))) await sleep(200);
  const counters = Object.fromEntries(COUNTERS.map((name) => [name, 123_456_789]));
  const [usual, huge, report] = [heartbeat(40), heartbeat(100_000, 'SUCCEEDED', counters), taskReport(1)];
  await measure('warming up', CALLS, () => agent.post('/v1/heartbeat', usual));
  const rows = [
    await measure('heartbeat of 40 attempts', CALLS, () => agent.post('/v1/heartbeat', usual)),
    await measure('task report', CALLS, () => agent.post('/v1/task-report', report)),
    await measure('task report, new connection', CALLS, () =>
      agent.post('/v1/task-report', report, { newConnection: true }),
    ),
  ];
  const hugeRow = measure('heartbeat of 100,000 attempts', 1, () => agent.post('/v1/heartbeat', huge));
  const holdMs = await longestHoldMs(hugeRow);
  console.table([...rows, { ...(await hugeRow), holdMs }]);
} finally {
  await agent.stop();
}
