// An outside algorithm drives a running job: it tries three sort buffers on three maps, and gives the quickest to
// the rest. Usage: npx tsx examples/outside-tuner.ts JOB_ID, with MRONLINE_MASTER and MRONLINE_URL set.
// A master with credentials also needs the variables in docs/reference.md, and NODE_EXTRA_CA_CERTS for its authority.
import { setTimeout as sleep } from 'node:timers/promises';
// In your own project: from 'mronline'.
import { createParameterClient, type JobDetail } from '../master/index.js';

const SORT_MB = 'mapreduce.task.io.sort.mb';
const CANDIDATES_MB = [25, 100, 400];

const jobId = process.argv[2];
const { MRONLINE_MASTER: master, MRONLINE_URL: url, MRONLINE_TOKEN: token } = process.env;
if (!jobId || !master || !url) throw new Error('Give a job id, and set MRONLINE_MASTER and MRONLINE_URL.');
const client = createParameterClient({ master });
const headers = new Headers(token ? { authorization: `Bearer ${token}` } : {});
const readJob = async () => (await (await fetch(`${url}/api/v1/jobs/${jobId}`, { headers })).json()) as JobDetail;

// Maps start with the largest splits, so those in the middle are likely to be still waiting.
const middle = Math.floor((await readJob()).maps / 2);
const trials = CANDIDATES_MB.map((sortMb, index) => ({
  sortMb,
  taskId: `${jobId.replace('job', 'task')}_m_${String(middle + index).padStart(6, '0')}`,
}));
for (const { taskId, sortMb } of trials) await client.setTaskParameters(jobId, taskId, { [SORT_MB]: sortMb });

for (;;) {
  const { attempts, state } = await readJob();
  const ended = trials.flatMap(({ taskId, sortMb }) => {
    const attempt = attempts.find(({ id }) => id === `${taskId.replace('task', 'attempt')}_0`);
    if (!attempt || attempt.state === 'running') return [];
    return { sortMb, cost: attempt.state === 'succeeded' ? attempt.durationMs / (attempt.inputBytes + 1) : Infinity };
  });
  if (ended.length === trials.length) {
    const { sortMb } = ended.reduce((best, trial) => (trial.cost < best.cost ? trial : best));
    const tasks = await client.setJobParameters(jobId, { [SORT_MB]: sortMb });
    process.stdout.write(`${sortMb} MB was quickest, and goes to the other ${tasks} maps.\n`);
    break;
  }
  if (state !== 'RUNNING') throw new Error(`${jobId} ended before the trials did.`);
  await sleep(500);
}
client.close();
