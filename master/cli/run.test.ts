import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { buildSync } from 'esbuild';
import { afterAll, describe, expect, it, onTestFinished } from 'vitest';
import { readConfigurationFiles } from '../../shared/hadoop-xml/index.js';
import { includeOf, parseConfiguration, property, site } from '../../shared/hadoop-xml/site.fixture.js';

const scratch = mkdtempSync(join(tmpdir(), 'mronline-run-test-'));
afterAll(() => rmSync(scratch, { recursive: true }));

// Signals need a process of their own, and a bundle starts ten times sooner than the sources do.
const cli = join(scratch, 'run.mjs');
buildSync({
  stdin: {
    contents: `import { Command } from 'commander'; import { register } from './run.js';
      const program = new Command().enablePositionalOptions(); register(program);
      await program.parseAsync().catch((error) => { console.error(error.message); process.exitCode = 2; });`,
    resolveDir: import.meta.dirname,
  },
  banner: { js: "import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);" },
  bundle: true,
  platform: 'node',
  format: 'esm',
  outfile: cli,
});

const ADMIN_OPTIONS = 'yarn.app.mapreduce.am.admin-command-opts';
const SITE = { 'conf/mapred-site.xml': site(includeOf('parts/a.xml')), 'conf/parts/a.xml': site(property('a', '1')) };
const SAVE_MIRROR = ['sh', '-c', 'cp -rLp "$HADOOP_CONF_DIR" seen'];

function start(args: string[], files: Record<string, string> = SITE, env: NodeJS.ProcessEnv = {}) {
  const cwd = mkdtempSync(join(scratch, 'case-'));
  for (const [name, content] of Object.entries({ ...files, 'tmp/.keep': '' })) {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    writeFileSync(join(cwd, name), content, { mode: 0o755 });
  }
  const base = { PATH: '/usr/bin:/bin', TMPDIR: 'tmp', HADOOP_CONF_DIR: 'conf', MRONLINE_HOOK_JAR: '/opt/hook.jar' };
  const child = spawn(process.execPath, [cli, 'run', ...args], { cwd, env: { ...base, ...env }, detached: true });
  const ended = Promise.all([once(child, 'exit'), text(child.stdout), text(child.stderr)]).then(
    ([[code, signal], stdout, stderr]) => {
      expect(readdirSync(join(cwd, 'tmp'))).toEqual(['.keep']);
      const seen = (name = 'mapred-site.xml') => readConfigurationFiles([join(cwd, 'seen', name)]).raw;
      return { code, signal, stdout, stderr, seen, cwd };
    },
  );
  const awaitFile = (name: string) => expect.poll(() => readdirSync(cwd), { timeout: 30_000 }).toContain(name);
  return { child, ended, awaitFile };
}

async function serve(listener: RequestListener) {
  const server = createServer(listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

describe('the command', () => {
  it('gets its arguments and streams, and gives its exit code', async () => {
    const { child, ended } = start(['--', 'sh', '-c', 'cat; echo "$1" >&2; exit 7', 'sh', '--mode $x']);
    child.stdin.end('input');
    expect(await ended).toMatchObject({ code: 7, stdout: 'input', stderr: '--mode $x\n' });
  });

  it('exits 127 when there is no such program', async () => {
    const { code, stderr } = await start(['--', 'no-such-program']).ended;
    expect([code, stderr]).toEqual([127, 'mronline: no-such-program: command not found\n']);
  });

  it('gets a signal sent to us alone, and we die of what it died of', async () => {
    const { child, ended, awaitFile } = start(['--', 'sh', '-c', 'touch ready; exec sleep 60']);
    await awaitFile('ready');
    child.kill('SIGINT');
    expect(await ended).toMatchObject({ code: null, signal: 'SIGINT' });
  });

  it('gets a signal sent to the whole group once', async () => {
    const counter = `const touch = (name) => require('fs').writeFileSync(name, ''); let count = 0;
      process.on('SIGINT', () => { count++; touch('interrupted'); });
      process.on('SIGTERM', () => setTimeout(() => process.exit(count), 100));
      touch('ready'); setTimeout(() => {}, 60000);`;
    const { child, ended, awaitFile } = start(['--', process.execPath, '-e', counter]);
    await awaitFile('ready');
    process.kill(-child.pid!, 'SIGINT');
    await awaitFile('interrupted');
    child.kill('SIGTERM');
    expect((await ended).code).toBe(1);
  });
});

describe('the configuration that it sees', () => {
  it("is the site's with our properties on top, in a private directory", async () => {
    const options = [
      '--goal',
      'memory',
      '--name',
      'a <b> & c',
      '--repeatable',
      '--pin',
      'io.sort.mb',
      '--no-knowledge',
    ];
    const command = ['sh', '-c', `ls -ld "$HADOOP_CONF_DIR"; ${SAVE_MIRROR[2]}`];
    const { stdout, stderr, seen, cwd } = await start([...options, '--', ...command]).ended;
    expect([stdout.slice(0, 10), stderr]).toEqual(['drwx------', '']);
    expect(seen()).toMatchObject({
      a: '1',
      'mronline.mode': 'conservative',
      'mronline.goal': 'memory',
      'mronline.name': 'a <b> & c',
      'mronline.repeatable': 'true',
      'mronline.pin': 'mapreduce.task.io.sort.mb',
      'mronline.knowledge': 'false',
      'mronline.run.id': expect.stringMatching(/^[0-9a-f]{24}$/),
      [ADMIN_OPTIONS]: expect.stringContaining('-javaagent:/opt/hook.jar'),
    });
    expect(seen('yarn-site.xml')['mronline.goal']).toBe('memory');
    expect(readFileSync(join(cwd, 'conf/mapred-site.xml'), 'utf8')).toBe(SITE['conf/mapred-site.xml']);
  });

  it.each([
    '<configuration xmlns:xi="http://www.w3.org/2001/XInclude" />',
    `<?xml version="1.0" encoding="ISO-8859-1"?><configuration>${property('mronline.name', 'old')}</configuration >\r\n<!-- </configuration> -->`,
  ])('needs no XInclude, which a proxy user may not read, beside %s', async (own) => {
    const name = 'Zürich 😀 $&';
    const { seen, cwd } = await start(['--name', name, '--', ...SAVE_MIRROR], { 'conf/mapred-site.xml': own }).ended;
    expect(seen()['mronline.name']).toBe(name);
    expect(readFileSync(join(cwd, 'seen/mapred-site.xml'), 'utf8')).not.toContain(':include');
  });

  it('survives a hadoop-env.sh that names the real directory', async () => {
    const files = { ...SITE, 'conf/hadoop-env.sh': 'export HADOOP_CONF_DIR=conf OWN=kept' };
    const command = ['sh', '-c', `. "$HADOOP_CONF_DIR/hadoop-env.sh"; echo $OWN; ${SAVE_MIRROR[2]}`];
    const { stdout, seen } = await start(['--', ...command], files).ended;
    expect([stdout, seen()['mronline.mode']]).toEqual(['kept\n', 'conservative']);
  });

  it('is found beside the hadoop script, or after its --config', async () => {
    const files = {
      'home/bin/hadoop': '#!/bin/sh\ncp -rL "${2:-$HADOOP_CONF_DIR}" seen',
      'home/etc/hadoop/mapred-site.xml': site(property('from', 'home')),
      'other/mapred-site.xml': site(property('from', 'other')),
    };
    const env = { HADOOP_CONF_DIR: '', PATH: 'home/bin:/usr/bin:/bin' };
    const seenBy = async (...args: string[]) => (await start(['--', 'hadoop', ...args], files, env).ended).seen();
    expect(await seenBy()).toMatchObject({ from: 'home', 'mronline.mode': 'conservative' });
    expect(await seenBy('--config', 'other')).toMatchObject({ from: 'other', 'mronline.mode': 'conservative' });
  });

  it.each([
    [{ 'conf/core-site.xml': site(property(ADMIN_OPTIONS, '-Da=b', 'true')) }, /admin-command-opts final/],
    [{ 'conf/yarn-site.xml': '<configuration>' }, /yarn-site\.xml:1: not well-formed/],
    [{}, /conf does not exist/],
  ])('is left alone, with a warning, in case %#', async (files, warning) => {
    const command = ['--', 'sh', '-c', 'echo $HADOOP_CONF_DIR'];
    const { code, stdout, stderr } = await start(command, files, { HADOOP_HOME: 'home' }).ended;
    expect([code, stdout]).toEqual([0, 'conf\n']);
    expect(stderr).toMatch(warning);
  });
});

describe('Hive on Tez', () => {
  const KEY = 'tez.am.launch.cluster-default.cmd-opts';
  const STOCK = '-server -Djava.net.preferIPv4Stack=true -Dhadoop.metrics.log.level=WARN';
  const hooked = (own: string) =>
    expect.stringMatching(new RegExp(`^${own} \\$\\(test -r [^()]* echo -javaagent:/opt/hook.jar=tez\\)$`));
  const withOptions = (value: string, final?: string) => site(property(KEY, value, final));
  /** As Hive's and Hadoop's scripts do: the class path is made first, then hadoop-env.sh adds to it. */
  const HIVE = {
    'home/bin/hive': `#!/bin/bash
      HADOOP_CLASSPATH=$HADOOP_CLASSPATH:$PWD/home/conf/:lib/*:
      if [ -f "$HADOOP_CONF_DIR/hadoop-env.sh" ]; then . "$HADOOP_CONF_DIR/hadoop-env.sh"; fi
      echo "$HADOOP_CLASSPATH"; mkdir seen; set -f; IFS=:
      for entry in $HADOOP_CLASSPATH $HADOOP_CONF_DIR; do
        if [ -d "$entry" ]; then cp -rLn "$entry/." seen 2>/dev/null; fi
      done; true`,
    'conf/core-site.xml': site(),
  };
  const hive = (files: Record<string, string>, env = {}, ...options: string[]) =>
    start([...options, '--', 'home/bin/hive'], { ...HIVE, ...files }, env).ended;

  it.each([
    ["Hadoop's directory", 'conf', {}],
    ["Hive's directory", 'home/conf', {}],
    ['HADOOP_CLASSPATH', "it's here", { HADOOP_CLASSPATH: "a.jar:it's here" }],
    ['TEZ_CONF_DIR, which hadoop-env.sh adds', 'tez', { TEZ_CONF_DIR: 'tez' }],
  ])('keeps the options of a tez-site.xml in %s', async (_, directory, env) => {
    const { seen, stderr, stdout } = await hive(
      {
        'conf/hadoop-env.sh': 'HADOOP_CLASSPATH=tez:$HADOOP_CLASSPATH',
        [`${directory}/tez-site.xml`]: site(includeOf('part.xml'), property('mronline.mode', 'off')),
        [`${directory}/part.xml`]: withOptions('--add-opens=a'),
      },
      env,
    );
    expect([stderr, stdout.endsWith(':lib/*:\n')]).toEqual(['', true]);
    expect(seen('tez-site.xml')).toMatchObject({
      [KEY]: hooked('--add-opens=a'),
      'mronline.mode': 'conservative',
      'mronline.run.id': seen()['mronline.run.id'],
    });
    // It would override every tez-site.xml.
    expect(seen()[KEY]).toBeUndefined();
  });

  it("adds to each value that overrides tez-site.xml, and there to Tez's default", async () => {
    const files = { 'home/conf/tez-site.xml': site(), 'home/conf/hive-site.xml': withOptions('-Dhive') };
    const { seen } = await hive(files);
    expect([seen('tez-site.xml')[KEY], seen('hive-site.xml')[KEY]]).toEqual([hooked(STOCK), hooked('-Dhive')]);
    expect((await hive({ 'conf/core-site.xml': withOptions('-Dcore') })).seen()[KEY]).toEqual(hooked('-Dcore'));
  });

  it("sets its mode over hive-site.xml's, and puts no JVM options there that would hide tez-site.xml's", async () => {
    const files = { 'home/conf/hive-site.xml': site(property('mronline.mode', 'conservative')) };
    const raw = (await hive(files, {}, '--mode', 'observe')).seen('hive-site.xml');
    expect([raw['mronline.mode'], raw[KEY]]).toEqual(['observe', undefined]);
  });

  it('never puts one tez-site.xml in front of another', async () => {
    const { seen } = await hive(
      {
        'conf/hadoop-env.sh': 'HADOOP_CLASSPATH=unseen:$HADOOP_CLASSPATH',
        'unseen/tez-site.xml': withOptions('-Dused'),
        'tez/tez-site.xml': withOptions('-Dunused'),
      },
      { TEZ_CONF_DIR: 'tez' },
    );
    expect(seen('tez-site.xml')).toEqual({ [KEY]: '-Dused' });
  });

  it.each([
    [withOptions('-Da', 'true'), /cmd-opts final/],
    ['<configuration>', /not well-formed/],
    [site(includeOf('../part.xml')), /starts with "\.\."/],
  ])('leaves a tez-site.xml that it cannot extend, says why, and still tunes MapReduce (%#)', async (own, why) => {
    const { seen, stderr, cwd } = await hive({ 'conf/tez-site.xml': own, 'part.xml': site() });
    expect(stderr).toMatch(why);
    expect(readFileSync(join(cwd, 'seen/tez-site.xml'), 'utf8')).toBe(own);
    expect(seen()[ADMIN_OPTIONS]).toContain('-javaagent');
  });

  it('prints properties for tez-site.xml, to which a run adds no second hook', async () => {
    const { stdout } = await start(['--print', 'tez'], { 'conf/tez-site.xml': withOptions('-Da') }).ended;
    expect(parseConfiguration(stdout, 'x').raw).toEqual({ [KEY]: hooked('-Da'), 'mronline.mode': 'conservative' });
    expect((await hive({ 'conf/tez-site.xml': stdout })).seen('tez-site.xml')[KEY]).toEqual(hooked('-Da'));
    expect((await start(['--print', 'tez']).ended).stderr).toMatch(/set TEZ_CONF_DIR/);
  });

  it("is not given the size of MapReduce's ApplicationMaster", async () => {
    const reply = { properties: { 'yarn.app.mapreduce.am.resource.mb': '2048' }, jobs: [] };
    const url = await serve((_, response) => response.end(JSON.stringify(reply)));
    const sizeWith = async (files: Record<string, string>) =>
      (await hive(files, {}, '--size-master', '--url', url)).seen()['yarn.app.mapreduce.am.resource.mb'];
    expect([await sizeWith({}), await sizeWith({ 'conf/tez-site.xml': site() })]).toEqual(['2048', undefined]);
  });

  it("says that Beeline's queries are HiveServer2's", async () => {
    const { code, stderr } = await start(['--', './beeline'], { ...SITE, beeline: '#!/bin/sh' }).ended;
    expect([code, stderr]).toEqual([0, expect.stringContaining("HiveServer2's tez-site.xml")]);
  });
});

describe('the master', () => {
  const advice = { properties: { 'yarn.app.mapreduce.am.resource.mb': '640', 'mronline.am.jvm-flags': '-Xmx400m' } };

  async function runAgainst(jobs: object[], ...options: string[]) {
    const paths: string[] = [];
    const url = await serve((request, response) => {
      paths.push(request.url!);
      response.end(JSON.stringify(request.url!.includes('submissions') ? advice : { jobs }));
    });
    return { paths, ...(await start(['--url', url, ...options, '--', ...SAVE_MIRROR]).ended) };
  }

  it('advises before the run and lists its jobs after', async () => {
    const { paths, seen, stderr } = await runAgainst(
      [
        {
          id: 'job_1_0001',
          name: 'sort\u001b',
          state: 'SUCCEEDED',
          gbSeconds: 90,
          taskGbSeconds: 50,
          ownSizeGbSeconds: 130,
          applicationMasterSavedGbSeconds: 30,
        },
      ],
      '--size-master',
    );
    const { 'mronline.run.id': runId, 'mronline.run.command': commandKey, ...rest } = seen();
    expect(paths).toEqual([`/api/v1/submissions/${commandKey}`, `/api/v1/jobs?run=${runId}`]);
    expect(rest['yarn.app.mapreduce.am.resource.mb']).toBe('640');
    expect(stderr).toBe(
      'mronline: sort  (succeeded) reserved 90 GB-seconds, against about 200 at its own container sizes; tuning caused no retry: see `mronline job job_1_0001`\n',
    );
  });

  it("adds up all of a run's jobs, in their order, though the master lists them in parts", async () => {
    const jobs = [3, 2, 1].map((place) => ({ id: `job_1_000${place}`, state: 'SUCCEEDED', gbSeconds: 10 }));
    const url = await serve((request, response) => {
      const offset = Number(new URL(request.url!, 'http://master').searchParams.get('offset'));
      response.end(JSON.stringify({ jobs: jobs.slice(offset, offset + 2), total: jobs.length }));
    });
    const { stderr } = await start(['--url', url, '--', 'true']).ended;
    expect(stderr).toMatch(/_0001`\n.*_0002`\n.*_0003`\nmronline: the run's 3 jobs reserved 30 GB-seconds.*\n$/);
  });

  it.each([
    ['false', 'killed'],
    ['true', 'running'],
  ])('is given time to learn the end of a job only if the command failed (%s)', async (command, shown) => {
    const states = ['RUNNING', 'KILLED'];
    const url = await serve((_, response) =>
      response.end(JSON.stringify({ jobs: [{ id: 'job_1_0001', name: 'sort', state: states.shift() }] })),
    );
    expect((await start(['--url', url, '--', command]).ended).stderr).toContain(`sort (${shown})`);
  });

  it.each(['--repeatable', '--size-master --no-knowledge', '--size-master --mode=observe'])(
    'is not asked for advice under %s',
    async (options) => {
      const { paths, stderr } = await runAgainst([], ...options.split(' '));
      expect(paths).toEqual([expect.stringContaining('/jobs?run=')]);
      expect(stderr).toMatch(/^mronline: no job reached the tuner/);
    },
  );

  it('is not waited for', async () => {
    const { code, stderr, seen } = await start([
      '--url',
      await serve(() => undefined),
      '--size-master',
      '--',
      ...SAVE_MIRROR,
    ]).ended;
    expect([code, seen()['mronline.mode']]).toEqual([0, 'conservative']);
    expect(stderr).toMatch(/no answer in 1000 ms\); going on/);
  });
});

describe('flags', () => {
  it('prints a file for a whole site, with nothing of one run in it', async () => {
    const { raw, finals } = parseConfiguration(
      (await start(['--print', 'xml', '--mode', 'observe']).ended).stdout,
      'x',
    );
    expect([raw['mronline.mode'], raw['mronline.run.id'], [...finals]]).toEqual(['observe', undefined, []]);
  });

  it.each([
    [['--pin', 'sort', '--', 'echo', 'ran'], /sort is not a tuned parameter/],
    [['--hook-jar', '/a b.jar', '--', 'echo', 'ran'], /must be absolute/],
    [['--name', '${x}', '--', 'echo', 'ran'], /Give 1 to 200/],
    [['--url', 'master:80', '--', 'echo', 'ran'], /http:\/\//],
    [['--print', 'xml', '--', 'echo', 'ran'], /takes no command/],
    [[], /give the command/],
  ])('refuses %j and runs nothing', async (args, message) => {
    const { code, stdout, stderr } = await start(args).ended;
    expect([code === 0, stdout]).toEqual([false, '']);
    expect(stderr).toMatch(message);
  });
});
