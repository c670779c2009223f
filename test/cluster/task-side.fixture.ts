import { once } from 'node:events';
import { mkdir, mkdtemp, rename, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { defines } from '../../shared/defines.js';
import { TaskReport } from '../../shared/generated/mronline/v1/hook.js';
import { parseAttemptId } from '../../shared/mapreduce/ids.js';
import { HOOK_JAR_FILE, TEST_JOBS_JAR } from '../../shared/package-files.js';
import { shellQuoted } from '../../shared/shell.js';
import { type Cluster, freshPath } from './cluster.fixture.js';

type Properties = Record<string, string | number | boolean>;

/** The system properties with which a task is launched under a configuration. */
export function configuration(id: string, values: Properties): Properties {
  const copies = Object.entries(values).map(([key, value]) => [`mronline.set.${key}`, value] as const);
  return { 'mronline.configuration': id, ...Object.fromEntries(copies) };
}

/**
 * Runs the hook's task side on real YARN with nothing else of ours, so that a test chooses each attempt's launch. A
 * `java` script puts TaskMain in YarnChild's place, and a small server takes the reports. `launches` is keyed by the
 * end of an attempt's id, such as `m_000001_0`; other attempts are only watched. A site file in `directory` is the node's.
 */
export async function taskSide(cluster: Cluster, launches: Record<string, Properties>) {
  const directory = await mkdtemp(join(tmpdir(), 'mronline-task-'));
  const reports: TaskReport[] = [];
  let answer: (report: TaskReport) => Promise<void> = async () => {};
  const server = createServer((request, response) => {
    void json(request).then(async (body) => {
      const report = TaskReport.fromJSON(body);
      reports.push(report);
      await answer(report);
      response.end('{}');
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(async () => {
    server.close().closeAllConnections();
    await rm(directory, { recursive: true });
  });
  await writeFile(join(directory, 'relay.port'), `${(server.address() as AddressInfo).port}\n`);

  const cases = Object.entries(launches).map(([name, flags]) => `*_${name}*) flags='${defines(flags).join(' ')}' ;;`);
  const script = `#!/bin/bash
case "$*" in ${cases.join(' ')} esac
export MRONLINE_AGENT_DIR=${shellQuoted(directory)} CLASSPATH=${shellQuoted(directory)}:"$CLASSPATH":${shellQuoted(HOOK_JAR_FILE)}
exec ${shellQuoted(join(cluster.sandbox.javaHome, 'bin', 'java'))} $flags "\${@/#org.apache.hadoop.mapred.YarnChild/mronline.hook.task.TaskMain}"
`;
  await mkdir(join(directory, 'bin'));
  await writeFile(join(directory, 'bin', 'java'), script, { mode: 0o755 });

  const reportsOf = (name: string) => reports.filter((report) => report.attemptId.endsWith(name));
  async function writeTaskFile(jobId: string, name: string, values: Properties) {
    const file = join(directory, 'jobs', jobId, `${name}.properties`);
    await mkdir(join(file, '..'), { recursive: true });
    const lines = Object.entries(values).map(([key, value]) => `${key}=${value}\n`);
    await writeFile(`${file}.tmp`, lines.join(''));
    await rename(`${file}.tmp`, file);
  }

  return {
    directory,
    reportsOf,
    lastReport: (name: string) => reportsOf(name).at(-1)!,
    /** The reply to each report waits for `listener`. */
    onReport: (listener: typeof answer) => (answer = listener),
    change: ({ attemptId }: TaskReport, values: Properties) =>
      writeTaskFile(parseAttemptId(attemptId)!.jobId, attemptId, values),
    start(properties: Properties, { job = 'Workload', options = [] as string[] } = {}) {
      const output = freshPath('task-side');
      const all = {
        'mapreduce.map.env.JAVA_HOME': directory,
        'mapreduce.reduce.env.JAVA_HOME': directory,
        ...properties,
      };
      const main = `mronline.testjobs.${job}`;
      return { output, ...cluster.start(['hadoop', 'jar', TEST_JOBS_JAR, main, ...options, ...defines(all), output]) };
    },
  };
}
