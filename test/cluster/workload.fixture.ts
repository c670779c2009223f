import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import type { JobDetail } from '../../master/domain/views.js';
import { defines } from '../../shared/defines.js';
import { TEST_JOBS_JAR } from '../../shared/package-files.js';
import { shellQuoted } from '../../shared/shell.js';
import { type Cluster, freshPath, QUICK_START, tuned } from './cluster.fixture.js';

type Properties = Record<string, string | number | boolean>;

/** A small ApplicationMaster lets jobs share a node. */
export const LIGHT: Properties = {
  'yarn.app.mapreduce.am.resource.mb': 768,
  'yarn.app.mapreduce.am.command-opts': `-Xmx400m -XX:+UseSerialGC ${QUICK_START}`,
  'mapreduce.map.java.opts': QUICK_START,
  'mapreduce.reduce.java.opts': QUICK_START,
  'mapreduce.client.progressmonitor.pollinterval': 300,
};

/** The first wave is then a single map, and tuning starts with the second. */
export const ONE_MAP_AT_ONCE: Properties = { 'mapreduce.job.running.map.limit': 1 };

function command(job: string, properties: Properties, output: string): string[] {
  return ['hadoop', 'jar', TEST_JOBS_JAR, `mronline.testjobs.${job}`, ...defines({ ...LIGHT, ...properties }), output];
}

export function startWorkload(
  cluster: Cluster,
  properties: Properties,
  { job = 'Workload', untuned = false, flags = [] as string[] } = {},
) {
  const output = freshPath('workload');
  const plain = command(job, properties, output);
  return { output, ...cluster.start(untuned ? plain : tuned(plain, ['--no-knowledge', ...flags])) };
}

/** Runs a job tuned, to its end, and gives both Hadoop's record and ours. Throws with its log unless it succeeds. */
export async function runWorkload(cluster: Cluster, properties: Properties, job = 'Workload') {
  const started = startWorkload(cluster, properties, { job });
  const { exitCode, output: log, jobId } = await started.finished;
  if (exitCode !== 0) throw new Error(log);
  return {
    jobId,
    output: started.output,
    detail: await finalDetailOf(cluster, jobId),
    counters: await cluster.counters(jobId),
  };
}

export function detailOf(cluster: Cluster, jobId: string) {
  return cluster.master<JobDetail>(`/api/v1/jobs/${jobId}`);
}

/** For a job whose client has ended. Hadoop waits only a moment for the master to hear the last of it. */
export async function finalDetailOf(cluster: Cluster, jobId: string) {
  const deadlineMs = Date.now() + PATIENTLY.timeout;
  while (Date.now() < deadlineMs) {
    const detail = await detailOf(cluster, jobId);
    if (detail.state !== 'RUNNING') return detail;
    await sleep(PATIENTLY.interval);
  }
  throw new Error(`The master has not heard ${jobId} end`);
}

const untunedOutputs = new Map<string, string>();

/** What Hadoop's local runner, with nothing of ours, makes of these options. It is the same on every cluster. */
export async function untunedOutput(cluster: Cluster, properties: Properties, job = 'Workload') {
  const key = JSON.stringify([job, properties]);
  const known = untunedOutputs.get(key);
  if (known !== undefined) return known;
  const output = freshPath('expected');
  const local = {
    'mapreduce.framework.name': 'local',
    'mapreduce.cluster.local.dir': join(cluster.sandbox.directory, output),
  };
  await cluster.succeed(command(job, { ...properties, ...local }, output));
  const text = await cluster.readOutput(output);
  untunedOutputs.set(key, text);
  return text;
}

/** Maps with these properties wait, before anything else, until the test lets them go on. `tasks` is as in "0,2-". */
export async function mapGate(cluster: Cluster, tasks = '0-') {
  const folder = await mkdtemp(join(cluster.sandbox.directory, 'gate-'));
  return {
    properties: { 'workload.map.await': folder, 'workload.map.await.tasks': tasks },
    open: (index = 0) => writeFile(join(folder, String(index)), ''),
  };
}

/** Whether a change to the task's running first attempt has reached its node. */
export function changeHasArrived(cluster: Cluster, jobId: string, taskId: string): boolean {
  const file = join('jobs', jobId, `${taskId.replace('task', 'attempt')}_0.properties`);
  return cluster.sandbox.nodes.some(({ agentDirectory }) => existsSync(join(agentDirectory, file)));
}

/** For `vi.waitFor` and `expect.poll`, so that a starved machine only takes longer. */
export const PATIENTLY = { timeout: 300_000, interval: 500 };

/** The attempts of one task, such as `m_000002`, in order. */
export function attemptsOf(detail: JobDetail, task: string) {
  return detail.attempts.filter(({ id }) => id.includes(`_${task}_`));
}

export function messagesOf(detail: JobDetail, rule: string) {
  return detail.decisions.filter((decision) => decision.rule === rule).map(({ message }) => message);
}

/**
 * Properties under which tasks start through a script that stands for a node's quirks. `whenTuned` holds shell for
 * tasks such as `m_000002`, run only for an attempt that has our settings. It may add JVM options to `$extra`, which
 * come after ours, or remove one with `drop`. It must start no program, for which the tuner would take the tasks to have
 * side effects; `sleep` is built in.
 */
export async function quirkyJava(
  cluster: Cluster,
  whenTuned: Record<string, string>,
  javaHome = cluster.sandbox.javaHome,
): Promise<Properties> {
  const home = await mkdtemp(join(cluster.sandbox.directory, 'java-'));
  const cases = Object.entries(whenTuned).map(([task, shell]) => `*-Dmronline.configuration=*_${task}_*) ${shell};;`);
  const script = `#!/bin/bash
sleep() { read -rt "$1" <>${home}/silence; }
case "$*" in ${cases.join(' ')} esac
for word in "$@"; do
  [[ $word == mronline.hook.task.TaskMain ]] && words+=($extra)
  [[ $word == "$drop" ]] || words+=("$word")
done
exec ${shellQuoted(join(javaHome, 'bin', 'java'))} "\${words[@]}"
`;
  await execa('mkfifo', [join(home, 'silence')]);
  await mkdir(join(home, 'bin'));
  await writeFile(join(home, 'bin', 'java'), script, { mode: 0o755 });
  return tasksOn(home);
}

export function tasksOn(javaHome: string): Properties {
  return { 'mapreduce.map.env': `JAVA_HOME=${javaHome}`, 'mapreduce.reduce.env': `JAVA_HOME=${javaHome}` };
}
