import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { findJavaHome } from '../../deploy/sandbox/downloads.js';
import { formatConfiguration, parseConfiguration } from '../../shared/hadoop-xml/index.js';
import { HOOK_JAR_FILE, TEST_JOBS_JAR } from '../../shared/package-files.js';
import { activationProperties, checkHookJar, siteVariable } from './activation.js';
import { advisedProperties } from './application-master.js';
import { commandKeyOf, jobProperties, PRINT_FORMATS } from './job-properties.js';

const ENV = 'yarn.app.mapreduce.am.admin.user.env';
const ADMIN_OPTIONS = 'yarn.app.mapreduce.am.admin-command-opts';
const SIZE = 'yarn.app.mapreduce.am.resource.mb';
const OPTIONS = 'yarn.app.mapreduce.am.command-opts';
const FLAGS = 'mronline.am.jvm-flags';
const DEFAULTS = { mode: 'conservative', knowledge: true } as const;

const siteOf = (properties: Record<string, string> = {}, finals: string[] = []) =>
  parseConfiguration(formatConfiguration(properties, { finals }), 'site.xml');

/** What a NodeManager's launch script makes of a value. */
function launched(value = '', env = {}) {
  const script = `set -e -o pipefail; export V="${value.replaceAll('{{', '$').replaceAll('}}', '')}"; printf %s "$V"`;
  return execFileSync('bash', ['-c', script], { env: { ...process.env, ...env }, cwd: tmpdir(), encoding: 'utf8' });
}

describe('activation', () => {
  it('gives the flag only to a JVM that can start with it', async () => {
    const directory = mkdtempSync(join(tmpdir(), 'mronline-activation-'));
    onTestFinished(() => rmSync(directory, { recursive: true }));
    const truncated = join(directory, 'truncated.jar');
    writeFileSync(truncated, readFileSync(HOOK_JAR_FILE).subarray(0, 50_000));
    const JAVA_HOME = await findJavaHome();
    const flagFor = (jar: string, env = {}) =>
      launched(siteVariable(siteOf(activationProperties(siteOf(), jar)), 'MRONLINE_HOOK'), { JAVA_HOME, ...env });
    expect(flagFor(HOOK_JAR_FILE, { JAVA_TOOL_OPTIONS: '-XX:+UseG1GC' })).toBe(`-javaagent:${HOOK_JAR_FILE}`);
    // The test jobs' jar stands for a release that had no agent.
    for (const jar of ['/absent/hook.jar', truncated, TEST_JOBS_JAR]) expect([jar, flagFor(jar)]).toEqual([jar, '']);
  });

  it('names no class and holds no variable that a client would expand', () => {
    const properties = activationProperties(siteOf(), '/h.jar');
    expect(Object.keys(properties)).toEqual([ENV, ADMIN_OPTIONS]);
    for (const value of Object.values(properties)) expect(value).not.toMatch(/\$[\w{]/);
    expect(properties[ADMIN_OPTIONS]).not.toMatch(/[$&|;`]/);
  });

  it("keeps the site's variables and options, or Hadoop's default", () => {
    const site = siteOf({ [ENV]: 'A=${a},B=$HOME', [ADMIN_OPTIONS]: ' -Dkey=${a} ', a: '1' });
    expect(activationProperties(site, '/h.jar')).toEqual({
      [ENV]: expect.stringMatching(/^A=\$\{a},B=\$HOME,MRONLINE_HOOK=[^,]+$/),
      [ADMIN_OPTIONS]: '-Dkey=${a} {{MRONLINE_HOOK}}',
    });
    expect(activationProperties(siteOf(), '/h.jar')[ENV]).toMatch(
      /^LD_LIBRARY_PATH=\{\{HADOOP_COMMON_HOME}}.lib.native,/,
    );
  });

  it('changes nothing on a site that is switched on already, even with everything final', () => {
    const once = jobProperties({ ...DEFAULTS, hookJar: '/opt/h.jar' }, siteOf({ [ENV]: 'A=1' }), expect.unreachable);
    expect(jobProperties(DEFAULTS, siteOf(once, Object.keys(once)), expect.unreachable)).toEqual(once);
    expect(activationProperties(siteOf(once), '/new.jar')[ENV]).not.toContain('/opt/h.jar');
  });

  it('gives way to final keys', () => {
    expect(() => jobProperties(DEFAULTS, siteOf({ [ENV]: 'A=1' }, [ENV]), expect.unreachable)).toThrow(
      /admin.user.env final/,
    );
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
    const site = siteOf({ ...advisedProperties(advice, siteOf(), ['./nightly.sh'], 'A=1'), ...overrides });
    const { values } = site;
    expect(siteVariable(site, 'A')).toBe('1');
    expect(values.other).toBeUndefined();
    return [values[SIZE], launched(values[OPTIONS]).trim(), launched(siteVariable(site, '_JAVA_OPTIONS'))];
  }

  it('applies size and flags together', () => {
    expect(launchedWith({})).toEqual(['640', `-Xmx1024m ${advice[FLAGS]}`, '-Xmx400m -Xms400m']);
  });

  it('stands beside other compiler flags of the site', () => {
    const site = siteOf({ [OPTIONS]: '-Xmx1g -XX:MaxInlineLevel=15' });
    expect(advisedProperties(advice, site, [], '')).toMatchObject({ [SIZE]: '640' });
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
    expect(advisedProperties(given, site, command, '')).toEqual({});
  });
});
