import { once } from 'node:events';
import { cp, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { defines } from '../../shared/defines.js';
import { extendConfiguration } from '../../shared/hadoop-xml/index.js';
import { parseConfiguration } from '../../shared/hadoop-xml/site.fixture.js';
import { freshPath, sharedCluster, tuned } from './cluster.fixture.js';

const cluster = await sharedCluster();
const AM_ENVIRONMENT = 'yarn.app.mapreduce.am.admin.user.env';
/** Has the ApplicationMaster's JVM print its heap, and the classes that it loads. */
const SHOW = '-XX:+PrintCommandLineFlags -Xlog:class+load:stdout';

/** The smallest job there is: one map. */
function job(properties = {}) {
  const all = { 'mapreduce.job.maps': 1, [`${AM_ENVIRONMENT}.JAVA_TOOL_OPTIONS`]: SHOW, ...properties };
  return cluster.example('teragen', ...defines(all), '100', freshPath('run'));
}

async function applicationMasterOf(command: string[], env: Record<string, string> = {}) {
  const { jobId, stderr } = await cluster.succeed(command, { env });
  const { id, memoryMb } = (await cluster.containers(jobId))[0]!;
  return {
    memoryMb,
    hooked: (await cluster.containerLog(id, 'stdout')).includes('mronline.hook.mapreduce.JobHook'),
    heapMb: Number(/MaxHeapSize=(\d+)/.exec(await cluster.containerLog(id, 'stdout'))?.[1]) / 2 ** 20,
    warnsOfFinals: stderr.includes('override final'),
  };
}

describe('opting in', () => {
  it('is harmless on a node without the jar', async () => {
    expect(await applicationMasterOf(tuned(job(), ['--hook-jar', '/absent/hook.jar']))).toMatchObject({
      hooked: false,
    });
  });

  it("is harmless for a job that replaces the site's options", async () => {
    const own = { 'yarn.app.mapreduce.am.admin-command-opts': '-Down=1' };
    expect(await applicationMasterOf(tuned(job(own)))).toMatchObject({ hooked: false });
  });

  it('works for a whole site, and mronline run then adds nothing twice', async () => {
    const directory = await mkdtemp(join(tmpdir(), 'mronline-site-'));
    onTestFinished(() => rm(directory, { recursive: true }));
    await cp(cluster.sandbox.env.HADOOP_CONF_DIR, directory, { recursive: true });
    const printed = async (env = {}) => (await cluster.succeed(['mronline', 'run', '--print', 'xml'], { env })).stdout;
    const first = await printed();
    const file = join(directory, 'mapred-site.xml');
    await writeFile(file, extendConfiguration(await readFile(file), file, parseConfiguration(first, 'printed').raw));

    const env = { HADOOP_CONF_DIR: directory };
    expect(await applicationMasterOf(job(), env)).toMatchObject({ hooked: true, warnsOfFinals: false });
    expect(await printed(env)).toBe(first);
  });
});

describe("advice on the ApplicationMaster's size", () => {
  async function advised(override: Record<string, string>) {
    const properties = {
      'yarn.app.mapreduce.am.resource.mb': '640',
      'mronline.am.jvm-flags': '-Xmx400m -XX:+UseSerialGC',
    };
    const server = createServer((_, response) => response.end(JSON.stringify({ properties, jobs: [] })));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    // The override travels in the environment, as unseen by mronline run as one inside a script.
    const words = job(override);
    const script = words.map((_, index) => `"$WORD${index}"`).join(' ');
    const env = Object.fromEntries(words.map((word, index) => [`WORD${index}`, word]));
    const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    return applicationMasterOf(tuned(['sh', '-c', script], ['--url', url, '--size-master']), env);
  }

  it.each([
    [{}, 640, 400],
    [{ 'yarn.app.mapreduce.am.resource.mb': '2048' }, 2048, 1024],
    [{ 'yarn.app.mapreduce.am.command-opts': '-Xmx1200m -Xms1200m -XX:+UseG1GC' }, 640, 400],
  ])('keeps heap and container in step for a job that sets %j', async (override, memoryMb, heapMb) => {
    expect(await advised(override)).toMatchObject({ hooked: true, memoryMb, heapMb });
  });
});
