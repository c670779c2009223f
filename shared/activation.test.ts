import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, it } from 'vitest';
import { findJavaHome } from '../deploy/sandbox/downloads.js';
import { advisedProperties } from '../master/cli/run/application-master.js';
import { commandKeyOf, jobProperties, PRINT_FORMATS } from '../master/cli/run/job-properties.js';
import { activationProperties, checkHookJar } from './activation.js';
import { formatConfiguration } from './hadoop-xml/index.js';
import { parseConfiguration, withFinals } from './hadoop-xml/site.fixture.js';
import { readJobOptions } from './job-options.js';
import { HOOK_JAR_FILE, TEST_JOBS_JAR } from './package-files.js';

const ENV = 'yarn.app.mapreduce.am.admin.user.env';
const ADMIN_OPTIONS = 'yarn.app.mapreduce.am.admin-command-opts';
const SIZE = 'yarn.app.mapreduce.am.resource.mb';
const OPTIONS = 'yarn.app.mapreduce.am.command-opts';
const FLAGS = 'mronline.am.jvm-flags';
const DEFAULTS = { mode: 'conservative', knowledge: true } as const;

const scratch = mkdtempSync(join(tmpdir(), 'mronline-activation-'));
afterAll(() => rmSync(scratch, { recursive: true }));

const siteOf = (properties: Record<string, string> = {}, finals: string[] = []) =>
  parseConfiguration(withFinals(formatConfiguration(properties), finals), 'site.xml');

/** What a NodeManager's launch script makes of a value. `also` is more of that script. */
function launched(value = '', env = {}, also = '') {
  const cwd = mkdtempSync(join(scratch, 'container-'));
  const expanded = value.replaceAll('{{', '$').replaceAll('}}', '');
  writeFileSync(join(cwd, 'launch_container.sh'), `set -e -o pipefail\n${also}\nexec printf %s "${expanded}"`);
  return execFileSync('bash', ['launch_container.sh'], { env: { ...process.env, ...env }, cwd, encoding: 'utf8' });
}

describe('activation', () => {
  it('gives the flag only to a JVM that can start with it', async () => {
    const truncated = join(scratch, 'truncated.jar');
    writeFileSync(truncated, readFileSync(HOOK_JAR_FILE).subarray(0, 50_000));
    const env = { JAVA_HOME: await findJavaHome() };
    const flagFor = (jar: string, also = '') => launched(activationProperties(siteOf(), jar)[ADMIN_OPTIONS], env, also);
    expect(flagFor(HOOK_JAR_FILE, 'export _JAVA_OPTIONS=-Xms1g')).toBe(`-javaagent:${HOOK_JAR_FILE}`);
    expect(flagFor(HOOK_JAR_FILE, 'export JAVA_TOOL_OPTIONS=-Djava.system.class.loader=a.Loader')).toBe('');
    // The test jobs' jar stands for a release that had no agent.
    for (const jar of ['/absent/hook.jar', truncated, TEST_JOBS_JAR]) expect([jar, flagFor(jar)]).toEqual([jar, '']);
  });

  it('is one option, with no variable for a client to expand and no flag for it to read', () => {
    const properties = activationProperties(siteOf(), '/h.jar');
    expect(Object.keys(properties)).toEqual([ADMIN_OPTIONS]);
    expect(properties[ADMIN_OPTIONS]).not.toMatch(/\$[\w{]|\s-X/);
  });

  it("keeps the site's options", () => {
    const site = siteOf({ [ADMIN_OPTIONS]: ' -Dkey=${a} $(test -r /b && echo -Db) ', a: '1' });
    expect(activationProperties(site, '/h.jar')[ADMIN_OPTIONS]).toBe(
      `-Dkey=\${a} $(test -r /b && echo -Db) ${activationProperties(siteOf(), '/h.jar')[ADMIN_OPTIONS]}`,
    );
  });

  it('changes nothing on a site that is switched on already, even with everything final', () => {
    const own = siteOf({ [ADMIN_OPTIONS]: '-Da' });
    const once = jobProperties({ ...DEFAULTS, hookJar: '/opt/h.jar' }, own, expect.unreachable);
    expect(jobProperties(DEFAULTS, siteOf(once, Object.keys(once)), expect.unreachable)).toEqual(once);
    expect(activationProperties(siteOf(once), '/new.jar')).toEqual(activationProperties(own, '/new.jar'));
  });

  it('keeps the jar of a site that has the five properties', () => {
    const site = siteOf({ [`${ENV}.MRONLINE_RPC`]: '$(test -r /opt/old.jar && echo a.B)' });
    expect(jobProperties(DEFAULTS, site, expect.unreachable)[ADMIN_OPTIONS]).toContain('-javaagent:/opt/old.jar');
  });

  it("stays out of YARN's Java sandbox, which refuses a command with a test in it", () => {
    const site = siteOf({ 'yarn.nodemanager.runtime.linux.sandbox-mode': 'enforcing' });
    expect(() => activationProperties(site, '/h.jar')).toThrow(/Java sandbox/);
  });

  it('gives way to final keys', () => {
    expect(() =>
      jobProperties(DEFAULTS, siteOf({ [ADMIN_OPTIONS]: '-Da' }, [ADMIN_OPTIONS]), expect.unreachable),
    ).toThrow(/admin-command-opts final/);
    const warnings: string[] = [];
    const site = siteOf({ 'mronline.mode': 'observe' }, ['mronline.mode']);
    expect(jobProperties(DEFAULTS, site, (text) => warnings.push(text))['mronline.mode']).toBeUndefined();
    expect(warnings).toEqual(['the site has made mronline.mode final, so it stays observe']);
  });

  it("adds to the site's pins", () => {
    const site = siteOf({ 'mronline.pin': 'io.sort.mb' });
    const properties = jobProperties({ ...DEFAULTS, pin: ['mronline.map.heap.mb'] }, site, expect.unreachable);
    expect(properties['mronline.pin']).toBe('io.sort.mb,mronline.map.heap.mb');
  });

  it.each(['hook.jar', '/a b.jar', '/a$b.jar', '/a:b.jar', '/a,b.jar', '/a}.jar', '/*.jar', '/a;b', '/a\n'])(
    'refuses the path %j',
    (path) => expect(() => checkHookJar(path)).toThrow(/--hook-jar/),
  );

  it('prints flags that a shell reads back unchanged', () => {
    const properties = jobProperties({ ...DEFAULTS, name: `it's "$HOME" & *` }, siteOf(), expect.unreachable);
    const words = execFileSync('sh', ['-c', `printf '%s\\n' ${PRINT_FORMATS.flags(properties)}`], { encoding: 'utf8' });
    expect(words.trimEnd().split('\n')).toEqual(Object.entries(properties).map(([key, value]) => `-D${key}=${value}`));
  });
});

describe('commandKeyOf', () => {
  it('overlooks digits in a command, but not its words, its user or digits in a name', () => {
    const key = commandKeyOf('ann', ['sort', '/in/2026-01-09'], undefined);
    expect(commandKeyOf('ann', ['sort', '/in/2026-1-10'], undefined)).toBe(key);
    expect(commandKeyOf('ann', ['grep', '/in/2026-01-09'], undefined)).not.toBe(key);
    expect(commandKeyOf('bob', ['sort', '/in/2026-01-09'], undefined)).not.toBe(key);
    expect(commandKeyOf('ann', ['sort'], 'q1')).toBe(commandKeyOf('ann', ['grep'], 'q1'));
    expect(commandKeyOf('ann', ['sort'], 'q1')).not.toBe(commandKeyOf('ann', ['sort'], 'q2'));
  });
});

describe('advice on the ApplicationMaster', () => {
  const advice = { [SIZE]: '640', [FLAGS]: '-Xmx400m -XX:+UseSerialGC -XX:TieredStopAtLevel=1', other: 'x' };

  function launchedWith(overrides: Record<string, string>) {
    const { values } = siteOf({ ...advisedProperties(advice, siteOf(), ['./nightly.sh']), ...overrides });
    const [stock, cap] = values[ENV]!.split(',_JAVA_OPTIONS=');
    expect(stock).toMatch(/^LD_LIBRARY_PATH=/);
    expect(values.other).toBeUndefined();
    return [values[SIZE], launched(values[OPTIONS]).trim(), launched(cap)];
  }

  it('applies size and flags together', () => {
    expect(launchedWith({})).toEqual(['640', `-Xmx1024m ${advice[FLAGS]}`, '-Xmx400m -Xms400m']);
  });

  it("lets the job tell the advised size from the site's", () => {
    const { sizedMaster } = readJobOptions(advisedProperties(advice, siteOf({ [SIZE]: '4096' }), []));
    expect(sizedMaster).toEqual({ askedMb: 640, siteMb: 4096 });
  });

  it('stands beside other compiler flags of the site', () => {
    const site = siteOf({ [OPTIONS]: '-Xmx1g -XX:MaxInlineLevel=15' });
    expect(advisedProperties(advice, site, [])).toMatchObject({ [SIZE]: '640' });
  });

  it('is taken on a site that loads the hook', () => {
    const site = siteOf(activationProperties(siteOf(), '/h.jar'));
    expect(advisedProperties(advice, site, [])).toMatchObject({ [SIZE]: '640' });
  });

  it('withdraws the flags when the job sets its own size', () => {
    expect(launchedWith({ [SIZE]: '4096' })).toEqual(['4096', '-Xmx1024m', '']);
  });

  it('keeps the heap within the container when the job sets its own options', () => {
    expect(launchedWith({ [OPTIONS]: '-Xmx1200m' })).toEqual(['640', '-Xmx1200m', '-Xmx400m -Xms400m']);
  });

  it.each([
    ['a final key', advice, siteOf({ [SIZE]: '2048' }, [SIZE]), []],
    ["the site's collector", advice, siteOf({ [OPTIONS]: '-Xmx1g -XX:+UseG1GC' }), []],
    ["the site's initial heap", advice, siteOf({ [OPTIONS]: '-Xmx1g -Xms1g' }), []],
    ['a flag that the site sets too', advice, siteOf({ [OPTIONS]: '-Xmx1g -XX:TieredStopAtLevel=4' }), []],
    ['uber jobs', advice, siteOf({ 'mapreduce.job.ubertask.enable': 'true' }), []],
    ['a command that sets one key', advice, siteOf(), ['hadoop', `-D${OPTIONS}=-Xmx1200m`]],
    ['a job that opts out', advice, siteOf(), ['hadoop', '-Dmronline.mode=off']],
    ['a size without room for the heap', { [SIZE]: '640' }, siteOf(), []],
    ['a size that is no number', { ...advice, [SIZE]: '640m' }, siteOf(), []],
    ['a flag that takes text', { ...advice, [FLAGS]: '-Xmx400m -XX:OnError=reboot' }, siteOf(), []],
  ])('is dropped whole for %s', (_, given, site, command) => {
    expect(advisedProperties(given, site, command)).toEqual({});
  });
});
