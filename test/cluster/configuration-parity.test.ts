import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { settingsOfJob } from '../../master/engines/mapreduce/job-settings.js';
import { intendedKey } from '../../master/offline/check/spelling.js';
import { CURRENT_NAMES, formatConfiguration, readConfigurationFiles } from '../../shared/hadoop-xml/index.js';
import { includeOf, property, site, withFinals } from '../../shared/hadoop-xml/site.fixture.js';
import { readJvmOptions, splitJvmOptions } from '../../shared/jvm-options.js';
import { REAL_DATA } from '../../shared/real-data.fixture.js';
import { sharedCluster } from './cluster.fixture.js';

/** Prints what Hadoop's own classes make of each line of files on standard input. */
const ORACLE = `
import java.io.*;
import java.lang.reflect.Field;
import java.util.*;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.TaskType;

public class Oracle {
  static Object field(Class<?> type, Object owner, String name) throws Exception {
    Field field = type.getDeclaredField(name);
    field.setAccessible(true);
    return field.get(owner);
  }

  static Map<String, Object> read(String[] paths) {
    JobConf conf = new JobConf(false);
    for (String path : paths) conf.addResource(new org.apache.hadoop.fs.Path(path));
    Map<String, Object> raw = new TreeMap<>(), values = new TreeMap<>(), result = new TreeMap<>();
    for (Map.Entry<String, String> entry : conf) {
      raw.put(entry.getKey(), entry.getValue());
      try { values.put(entry.getKey(), conf.get(entry.getKey())); }
      catch (IllegalStateException tooDeep) { values.put(entry.getKey(), null); }
    }
    result.put("raw", raw);
    result.put("values", values);
    result.put("finals", new TreeSet<>(conf.getFinalParameters()));
    result.put("containerMb", conf.getMemoryRequired(TaskType.MAP));
    result.put("javaOptions", conf.getTaskJavaOpts(TaskType.MAP));
    return result;
  }

  public static void main(String[] args) throws Exception {
    new org.apache.hadoop.yarn.conf.YarnConfiguration();
    List<String> defaultKeys = new ArrayList<>();
    for (Map.Entry<String, String> entry : new JobConf()) defaultKeys.add(entry.getKey());
    Object context = ((AtomicReference<?>) field(Configuration.class, null, "deprecationContext")).get();
    Map<Object, Object> renames = new TreeMap<>(), all = new TreeMap<>();
    for (Map.Entry<?, ?> entry : ((Map<?, ?>) field(context.getClass(), context, "deprecatedKeyMap")).entrySet()) {
      renames.put(entry.getKey(), field(entry.getValue().getClass(), entry.getValue(), "newKeys"));
    }
    List<Object> results = new ArrayList<>();
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
    for (String line; (line = input.readLine()) != null; ) {
      try { results.add(read(line.split("\\t"))); } catch (RuntimeException refused) { results.add("refused"); }
    }
    all.put("defaultKeys", defaultKeys);
    all.put("renames", renames);
    all.put("results", results);
    new com.fasterxml.jackson.databind.ObjectMapper().writeValue((OutputStream) System.out, all);
  }
}`;

const ENVIRONMENT = { PARITY_SET: 'set', PARITY_EMPTY: '' };

const scratch = mkdtempSync(join(tmpdir(), 'mronline-parity-'));
afterAll(() => rmSync(scratch, { recursive: true }));

let fileCount = 0;
function saved(text: string, name = `${fileCount++}.xml`): string {
  writeFileSync(join(scratch, name), text);
  return join(scratch, name);
}
mkdirSync(join(scratch, 'sub'));
saved(site(property('a', 'included', 'true'), includeOf('inner.xml')), 'sub/outer.xml');
saved(site(property('c', 'beside the outermost file')), 'inner.xml');
saved(site(property('c', 'beside the includer')), 'sub/inner.xml');

const WRITTEN = [
  site(includeOf('sub/outer.xml'), property('a', 'later')),
  site(
    includeOf(`file://${scratch}/inner.xml`, property('b', 'unused')),
    includeOf('absent.xml', property('d', 'used')),
  ),
  site(includeOf('absent.xml')),
  site('<configuration>', property('a', 'nested'), '</configuration>'),
  site('<property><name>a</name><value>1</value><name>b</name><value>2</value></property>'),
  site('<property><value>1</value><name>a</name><description>d</description></property>'),
  site(`<property><name>a</name><value>1</value>${property('b', '2')}</property>`),
  site(property('a', '<![CDATA[<x>]]> y<!-- no -->&#65;<b>z</b>'), property('\u00a0b', 'é\r\n😀')),
  site(property('a', '${n}'.repeat(19)), property('b', '${n}'.repeat(20)), property('n', '1')),
  `\uFEFF<!DOCTYPE configuration [<!ENTITY e "2048">]>${site(property('a', '&e;m'))}`,
  withFinals(formatConfiguration({ a: '', b: '<&>"\r\n', c: 'x' }), ['a']),
  ` <?xml version="1.0"?>${site()}`,
  '<configuration><xi:include href="inner.xml"/></configuration>',
  site(property('a', 'x & y')),
  '<configuration>',
  '',
].map((text) => [saved(text)]);

const name = fc.constantFrom('a', 'b', ' c\n', 'A', 'io.sort.mb', 'mapreduce.task.io.sort.mb');
const value = fc
  .array(
    fc.constantFrom(
      ...['b', ' ', '$', '${', '}', '${a}', '${b}', '${c}', '${io.sort.mb}', '${absent}', '${${a}}'],
      ...['${env.PARITY_SET}', '${env.PARITY_EMPTY:-d}', '${env.PARITY_EMPTY-d}', '${env.PARITY_UNSET-d:-e}'],
    ),
    { maxLength: 3 },
  )
  .map((parts) => parts.join(''));
const element = fc
  .tuple(name, value, fc.constantFrom('', '', '', 'true', 'TRUE', ' true'), fc.boolean())
  .map(([key, text, final, isShort]) =>
    isShort ? `<property name="${key.trim()}" value="${text}" final="${final}"/>` : property(key, text, final),
  );
const RANDOM = fc
  .sample(fc.array(fc.array(element, { maxLength: 6 }), { minLength: 1, maxLength: 2 }), { seed: 1, numRuns: 400 })
  .map((files) => files.map((parts) => saved(site(...parts))));

const heap = fc.tuple(fc.integer({ min: 1, max: 9000 }), fc.constantFrom('m', 'M', 'g', '000k', '000000'));
const options = fc
  .array(
    fc.oneof(
      fc.constant('-server'),
      heap.map(([size, unit]) => `-Xmx${size}${unit}`),
    ),
    { minLength: 1, maxLength: 2 },
  )
  .map((words) => words.join(' '));
const sizing = fc.record(
  {
    'mapreduce.map.memory.mb': fc.oneof(fc.constantFrom('-1', '0', ' 0x500 '), fc.integer({ min: 1, max: 20_000 })),
    'mapreduce.job.heap.memory-mb.ratio': fc.constantFrom('0.8', '.7', '0.75f', '0.9', '1', '1.5'),
    'mapreduce.map.java.opts': options,
    'mapred.child.java.opts': options,
    'mapreduce.admin.map.child.java.opts': options,
  },
  { requiredKeys: [] },
);
const SIZED = fc
  .sample(sizing, { seed: 1, numRuns: 400 })
  .map((properties) => [saved(formatConfiguration(properties))]);

const REAL = (existsSync(REAL_DATA) ? readdirSync(REAL_DATA, { recursive: true, encoding: 'utf8' }) : [])
  .filter((path) => path.endsWith('.xml'))
  .map((path) => [join(REAL_DATA, path)]);

const CASES = [...WRITTEN, ...RANDOM, ...SIZED, ...REAL];
let hadoop: { defaultKeys: string[]; renames: Record<string, string[]>; results: Record<string, unknown>[] };

beforeAll(async () => {
  const cluster = await sharedCluster();
  const classpath = (await cluster.succeed(['hadoop', 'classpath'])).stdout;
  await cluster.succeed(['javac', '-proc:none', '-cp', classpath, saved(ORACLE, 'Oracle.java')]);
  const input = CASES.map((paths) => paths.join('\t')).join('\n');
  const env = { ...ENVIRONMENT, HADOOP_CLASSPATH: scratch };
  hadoop = JSON.parse((await cluster.succeed(['hadoop', 'Oracle'], { env, input })).stdout);
});

const theirs = (paths: string[]) => hadoop.results[CASES.indexOf(paths)]!;

function ours(paths: string[]) {
  try {
    const { raw, values, finals, unexpandable } = readConfigurationFiles(paths, { environment: ENVIRONMENT });
    const thrown = Object.fromEntries(unexpandable.map((key) => [key, null]));
    return { raw, values: { ...values, ...thrown }, finals: [...finals].sort() };
  } catch {
    return 'refused';
  }
}

describe("against Hadoop's own Configuration", () => {
  it.each([
    ['awkward files', WRITTEN],
    ['random files', RANDOM],
  ])('reads or refuses %s alike', (_, cases) => {
    for (const paths of cases) {
      const { raw, values, finals } = theirs(paths);
      expect(ours(paths), paths.join()).toEqual(raw ? { raw, values, finals } : 'refused');
    }
  });

  // Raw values only, since Hadoop fills ${user.name} and the like from the JVM.
  it.skipIf(REAL.length === 0)('reads the files of real sites and jobs alike', () => {
    for (const paths of REAL) {
      const { raw, finals } = theirs(paths);
      const read = readConfigurationFiles(paths);
      expect([read.raw, [...read.finals].sort()], paths.join()).toEqual([raw, finals]);
    }
  });

  it('derives the same container and heap', () => {
    for (const paths of SIZED) {
      const { values } = readConfigurationFiles(paths);
      const { containerMb, javaOptions } = theirs(paths);
      const { heapMb } = readJvmOptions(splitJvmOptions(String(javaOptions)));
      expect(settingsOfJob('map', values), JSON.stringify(values)).toMatchObject({ containerMb, heapMb });
    }
  });

  it('knows the same old names', () => {
    expect(Object.fromEntries([...CURRENT_NAMES].map(([old, current]) => [old, [current]]))).toEqual(hadoop.renames);
  });

  it("takes none of Hadoop's own keys for a misspelling", () => {
    expect(hadoop.defaultKeys.length).toBeGreaterThan(800);
    expect([...hadoop.defaultKeys, ...CURRENT_NAMES.values()].filter(intendedKey)).toEqual([]);
  });
});
