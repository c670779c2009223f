import { createHash, randomUUID } from 'node:crypto';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { example, type Session } from '../../../deploy/demo/commands.js';
import { inputOf, removeFromHdfs, type Workload } from '../../../deploy/demo/workloads.js';
import { filesBelow, readUsage, webHdfsUrl } from '../../../deploy/sandbox/records.js';
import type { Sandbox } from '../../../deploy/sandbox/sandbox.js';
import { createRunner } from '../../../master/offline/autotune/command-runner.js';
import { writeText } from '../../../master/offline/predict/files.js';
import type { JobWide } from '../../../master/offline/predict/models/job-wide.js';
import { MronlineError } from '../../../shared/errors.js';
import { loadRun, type SavedRun } from './saved-runs.js';

const HISTORY_ROOT = '/tmp/hadoop-yarn/staging/history';
/** Hadoop's default is zlib, which is so slow that whether to compress would be no question. */
const CODEC_FLAG = '-Dmapreduce.map.output.compress.codec=org.apache.hadoop.io.compress.SnappyCodec';
/** It then starts sooner, so that more of a short run is the tasks' work. The tasks' JVMs are stock. */
const APPLICATION_MASTER_FLAG =
  '-Dyarn.app.mapreduce.am.command-opts=-Xmx1024m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC';

async function download(sandbox: Sandbox, path: string): Promise<Buffer | undefined> {
  const response = await fetch(webHdfsUrl(sandbox, path, 'OPEN'));
  return response.ok ? Buffer.from(await response.arrayBuffer()) : undefined;
}

/** The history server moves these files about, so a miss is tried again. */
async function saveHistory(sandbox: Sandbox, jobId: string, folder: string): Promise<void> {
  for (const [pattern, name] of [
    [`/${jobId}-.*\\.jhist$`, `${jobId}.jhist`],
    [`/${jobId}_conf\\.xml$`, `${jobId}_conf.xml`],
  ] as const) {
    let bytes: Buffer | undefined;
    for (let tries = 0; !bytes; tries++) {
      if (tries === 20) throw new MronlineError('failed', `${name} is not below ${HISTORY_ROOT}`);
      if (tries > 0) await sleep(500);
      const path = (await filesBelow(sandbox, HISTORY_ROOT)).find((file) => new RegExp(pattern).test(file));
      bytes = path === undefined ? undefined : await download(sandbox, path);
    }
    await writeFile(join(folder, name), bytes);
  }
}

/** The same for any number of reducers: of a sort's parts end to end, and of a count's lines in order. */
async function digestOutput(sandbox: Sandbox, { name }: Workload, output: string): Promise<string> {
  const hash = createHash('sha256');
  const texts = [];
  for (const path of (await filesBelow(sandbox, output)).filter((file) => /\/part-r-\d+$/.test(file))) {
    const bytes = await download(sandbox, path);
    if (!bytes?.length) throw new MronlineError('failed', `${path} is empty or cannot be read`);
    if (name === 'terasort') hash.update(bytes);
    else texts.push(bytes.toString('latin1'));
  }
  return hash.update(texts.join('').split('\n').sort().join('\n')).digest('hex');
}

/** Runs the job as autotune does, unless the folder has its result already. */
export async function runOnce(
  session: Session,
  workload: Workload,
  folder: string,
  wanted: Pick<SavedRun, 'arm' | 'round'> & { settings: JobWide },
) {
  const saved = await loadRun(folder);
  if (saved && isDeepStrictEqual(saved.settings, wanted.settings)) return saved;
  const { sandbox } = session;
  const signal = session.signal!;
  signal.throwIfAborted();
  await mkdir(folder, { recursive: true });
  const command = example(sandbox, workload.name, CODEC_FLAG, APPLICATION_MASTER_FLAG, inputOf(workload), '{output}');
  const target = {
    command,
    siteDirectory: sandbox.env.HADOOP_CONF_DIR,
    environment: { ...process.env, ...sandbox.env },
  };
  const runTrial = createRunner(target, { historyServer: undefined, signal, note: () => undefined });
  const id = randomUUID();
  const output = `/autotune/${id}`;
  const { seconds, jobIds, problem } = await runTrial({
    settings: wanted.settings,
    output,
    logFile: join(folder, `${id}.log`),
  });
  if (problem) signal.throwIfAborted();
  sandbox.checkRunning();
  const [jobId] = jobIds;
  if (!jobId) throw new MronlineError('failed', `No job was submitted. See the log in ${folder}`);

  const mustSucceed = wanted.arm !== undefined || Object.keys(wanted.settings).length === 0;
  if (problem && mustSucceed)
    throw new MronlineError('failed', `${jobId} failed: ${problem}. See the log in ${folder}`);

  // The next run must not start beside this one's ApplicationMaster.
  await readUsage(sandbox, jobId);
  const run: SavedRun = { ...wanted, seconds, jobId, problem };
  if (!problem) await saveHistory(sandbox, jobId, folder);
  if (!problem && wanted.arm) run.outputDigest = await digestOutput(sandbox, workload, output);
  await removeFromHdfs(sandbox, output);
  await writeText(join(folder, 'run.json'), JSON.stringify(run, null, 2));
  return (await loadRun(folder))!;
}
