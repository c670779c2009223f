import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdtemp, readdir, readFile, rm } from 'node:fs/promises';
import { request } from 'node:http';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { claim, OLD_JAVA_OF, type SandboxOptions } from '../../deploy/sandbox/layout.js';
import { findProcesses, killAtExit } from '../../deploy/sandbox/processes.js';
import * as records from '../../deploy/sandbox/records.js';
import { attachSandbox, type Sandbox, startSandbox } from '../../deploy/sandbox/sandbox.js';
import { jobOfContainer } from '../../shared/hadoop-ids.js';
import { quickJavaHome } from './quick-java.fixture.js';

/** Most of a test's time is JVMs starting, which they do sooner without verifying classes or optimising them. */
export const QUICK_START = '-XX:TieredStopAtLevel=1 -XX:-PrintWarnings -Xverify:none';

/** For the site's files: a job that switches speculation off itself is taken to have side effects. */
export const NO_SPECULATION = { 'mapreduce.map.speculative': false, 'mapreduce.reduce.speculative': false };

export interface RunOptions {
  env?: Record<string, string>;
  /** Standard input. */
  input?: string;
}

/** The command under `mronline run`. */
export function tuned(command: string[], flags: string[] = []): string[] {
  return ['mronline', 'run', ...flags, '--', ...command];
}

/** A path in HDFS that no test has used. */
export function freshPath(name: string): string {
  return `/test/${name}-${randomUUID().slice(0, 8)}`;
}

/** A test's hold on a sandbox. To stop, kill or restart a daemon, use `cluster.sandbox`. */
export class Cluster {
  constructor(readonly sandbox: Sandbox) {}

  /** The command for one of Hadoop's example jobs. */
  example(...args: string[]): string[] {
    return ['hadoop', 'jar', this.sandbox.env.HADOOP_EXAMPLES_JAR, ...args];
  }

  streaming(...args: string[]): string[] {
    return ['hadoop', 'jar', this.sandbox.env.HADOOP_STREAMING_JAR, ...args];
  }

  /** Starts a command in the sandbox's environment, for a test that acts while a job runs. */
  start([file, ...args]: string[], { env, input = '' }: RunOptions = {}) {
    const child = execa(file!, args, {
      env: { HADOOP_OPTS: QUICK_START, ...this.sandbox.env, ...env },
      input,
      all: true,
      reject: false,
    });
    let outputSoFar = '';
    child.all.on('data', (chunk) => (outputSoFar += chunk));
    const finished = child.then(({ exitCode, signal, stdout, stderr, all }) => {
      const jobIds = records.submittedJobs(`${all}\n`);
      return { exitCode, signal, stdout, stderr, output: all, jobIds, jobId: jobIds[0] ?? 'no job was submitted' };
    });
    /** Waits until the command has printed something, such as /map [1-9]/. Rejects if it ends first. */
    const printed = (pattern: RegExp) =>
      new Promise<string>((resolve, reject) => {
        const look = () => {
          if (outputSoFar.search(pattern) >= 0) resolve(outputSoFar);
        };
        child.all.on('data', look);
        look();
        void finished.then(() => reject(new Error(`The command ended without printing ${pattern}:\n${outputSoFar}`)));
      });
    return {
      finished,
      printed,
      jobId: async () => records.submittedJobs(await printed(/Submitted application \w+\s/))[0]!,
      kill: (signal: NodeJS.Signals) => child.kill(signal),
    };
  }

  /** Runs a command to its end, whatever its exit code. */
  run(command: string[], options?: RunOptions) {
    return this.start(command, options).finished;
  }

  /** Like `run`, but throws with the command's output unless it exits 0. */
  async succeed(command: string[], options?: RunOptions) {
    const result = await this.run(command, options);
    if (result.exitCode === 0) return result;
    throw new Error(`${command.join(' ')} ended with ${result.exitCode ?? result.signal}:\n${result.output}`);
  }

  /** Writes files into a new folder in HDFS, without starting a JVM, and gives its path. */
  async writeInput(files: (string | Uint8Array)[]): Promise<string> {
    const directory = freshPath('input');
    for (const [index, body] of files.entries()) {
      const url = records.webHdfsUrl(this.sandbox, `${directory}/file-${index}`, 'CREATE');
      const redirect = await fetch(url, { method: 'PUT', redirect: 'manual' });
      // The DataNode sends a "100 Continue" that nobody asked for, which fetch refuses.
      const [response] = await once(
        request(redirect.headers.get('location')!, { method: 'PUT' }).end(body),
        'response',
      );
      const reply = await text(response);
      if (response.statusCode !== 201) throw new Error(`Could not write to ${directory}: ${reply}`);
    }
    return directory;
  }

  /** The text of a folder's output files, in the order of their names. */
  async readOutput(directory: string): Promise<string> {
    let output = '';
    for (const name of Object.keys(await this.checksums(directory))) {
      const url = records.webHdfsUrl(this.sandbox, `${directory}/${name}`, 'OPEN');
      output += await (await this.sandbox.ask(url, AbortSignal.timeout(120_000))).text();
    }
    return output;
  }

  checksums(directory: string) {
    return records.readChecksums(this.sandbox, directory);
  }

  job(jobId: string) {
    return records.readJob(this.sandbox, jobId);
  }

  counters(jobId: string, of?: 'map' | 'reduce') {
    return records.readCounters(this.sandbox, jobId, of);
  }

  attempts(jobId: string) {
    return records.readAttempts(this.sandbox, jobId);
  }

  async containers(jobId: string) {
    return (await records.readAllocation(this.sandbox, jobId)).containers;
  }

  usage(jobId: string) {
    return records.readUsage(this.sandbox, jobId);
  }

  async containerLog(
    containerId: string,
    file: 'syslog' | 'syslog.shuffle' | 'stdout' | 'stderr' | 'launch_container.sh' = 'syslog',
  ) {
    const application = records.applicationOf(jobOfContainer(containerId)!);
    const paths = this.sandbox.nodes.map((node) => join(node.containerLogDirectory, application, containerId, file));
    const path = paths.find((candidate) => existsSync(candidate));
    if (!path) throw new Error(`No node has a ${file} of ${containerId}`);
    return readFile(path, 'utf8');
  }

  async applicationMasterLog(jobId: string) {
    return this.containerLog((await this.containers(jobId))[0]!.id);
  }

  /** Asks the master's HTTP API, as in `master('/api/v1/jobs')`. */
  master<Reply>(path: string) {
    return records.getJson<Reply>(`${this.sandbox.urls.master}${path}`);
  }
}

export async function startTestSandbox(directory: string, options: Partial<SandboxOptions>): Promise<Sandbox> {
  const { hadoopVersion } = options;
  return startSandbox({
    directory,
    javaHome: hadoopVersion && OLD_JAVA_OF[hadoopVersion] ? undefined : await quickJavaHome(hadoopVersion),
    ...options,
    properties: { ...NO_SPECULATION, ...options.properties },
  });
}

/** Not by VITEST_POOL_ID, which two files that run at once can share. */
async function claimFolderIn(directory: string): Promise<string> {
  for (;;) {
    for (const name of (await readdir(directory)).sort()) {
      if (await claim(`${basename(directory)}-${name}`)) return join(directory, name);
    }
    // The last file's process has yet to exit.
    await sleep(500);
  }
}

async function workersSandbox(): Promise<Sandbox> {
  if (process.env.MRONLINE_TEST_SANDBOX) return attachSandbox(process.env.MRONLINE_TEST_SANDBOX);
  // Imported here, since the soak uses this file outside vitest.
  const { inject } = await import('vitest');
  const directory = await claimFolderIn(inject('sandboxesDirectory'));
  return findProcesses(directory).length > 0 ? attachSandbox(directory) : startTestSandbox(directory, { nodes: 2 });
}

let shared: Promise<Sandbox> | undefined;

/**
 * A two-node cluster. A file takes the first that no other file is using, and starts it if need be. It is left running for
 * later files. A test that stops a daemon starts it again.
 */
export async function sharedCluster(): Promise<Cluster> {
  return new Cluster(await (shared ??= workersSandbox()));
}

class OwnCluster extends Cluster {
  async end({ keepFiles }: { keepFiles: boolean }) {
    await this.sandbox.down();
    if (keepFiles) console.error(`The cluster's logs are kept in ${this.sandbox.directory}`);
    else await rm(this.sandbox.directory, { recursive: true });
  }
}

/** A sandbox that the caller ends. Starting one takes about as much CPU time as two small jobs. */
export async function startOwnCluster(options: Partial<SandboxOptions>) {
  const directory = await mkdtemp(join(tmpdir(), 'mronline-test-'));
  killAtExit(directory);
  return new OwnCluster(await startTestSandbox(directory, options));
}

/** Runs `use` on a sandbox of its own. Its files are kept if `use` throws. */
export async function withOwnCluster(options: Partial<SandboxOptions>, use: (cluster: Cluster) => Promise<void>) {
  const cluster = await startOwnCluster(options);
  let keepFiles = true;
  try {
    await use(cluster);
    keepFiles = false;
  } finally {
    await cluster.end({ keepFiles });
  }
}
