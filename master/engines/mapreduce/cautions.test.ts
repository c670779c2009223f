import { describe, expect, test } from 'vitest';
import {
  type DeepPartial,
  type Evidence,
  type Sign,
  SignKind,
  type StageOutput,
  Tool,
} from '../../../shared/generated/mronline/v1/evidence.js';
import { JobDescription } from '../../../shared/generated/mronline/v1/hook.js';
import { readJobOptions } from '../../../shared/job-options.js';
import type { TaskType } from '../../../shared/mapreduce/ids.js';
import { CAUTION_KEYS, cautionsOf } from './cautions.js';
import { PLAIN_EVIDENCE, PLAIN_OUTPUT } from './cautions.fixture.js';

const NO_CAUTIONS = { liftedByRepeatable: false, startsChildren: false, sizesByHeap: false, reachesOutside: false };
const REPEATABLE = { 'mronline.repeatable': 'true' };

type Properties = Record<string, string>;

/** The job has reducers if its evidence does. Of the properties, it sees those that its hook would be asked for. */
function cautions(type: TaskType, evidence: DeepPartial<Evidence> | undefined, given: Properties = {}) {
  const properties = Object.fromEntries(Object.entries(given).filter(([key]) => CAUTION_KEYS.includes(key)));
  const stages = [{ id: 'reduce', count: !evidence || evidence.reduces ? 1 : 0 }];
  return cautionsOf(type, JobDescription.create({ evidence, stages, properties }), readJobOptions(given));
}

const mapOnly = (output: Partial<StageOutput>, signs: Partial<Sign>[] = [], tool = Tool.TOOL_UNSPECIFIED) => ({
  tool,
  maps: { output: { ...PLAIN_OUTPUT, ...output }, signs },
});
const showing = (...signs: Partial<Sign>[]) => mapOnly({}, signs);
const reasonOf = (evidence: DeepPartial<Evidence>, properties?: Properties) =>
  cautions('map', evidence, properties).runsOnceBecause;

test('a plain job has no cautions, nor have the reducers that a job lacks', () => {
  expect(cautions('map', PLAIN_EVIDENCE)).toEqual(NO_CAUTIONS);
  expect(cautions('reduce', PLAIN_EVIDENCE)).toEqual(NO_CAUTIONS);
  expect(cautions('reduce', showing({ kind: SignKind.SIGN_KIND_CONNECTS }))).toEqual(NO_CAUTIONS);
});

test.each([
  ['absent', undefined],
  ['empty', {}],
  ['of a tool that only a newer hook knows', { ...PLAIN_EVIDENCE, tool: Tool.UNRECOGNIZED }],
])('evidence that is %s means one run', (_, evidence) => {
  for (const type of ['map', 'reduce'] as const) {
    expect(cautions(type, evidence)).toEqual({
      runsOnceBecause: 'its configuration and code could not be examined',
      liftedByRepeatable: true,
      startsChildren: false,
      sizesByHeap: true,
      reachesOutside: true,
    });
  }
});

describe('signs', () => {
  const kinds = Object.values(SignKind).filter((kind) => typeof kind === 'number');
  const namesOf = (chosen: SignKind[]) => chosen.map((kind) => SignKind[kind].replace('SIGN_KIND_', '')).sort();
  const namesWith = (caution: keyof typeof NO_CAUTIONS, properties?: Properties) =>
    namesOf(kinds.filter((kind) => cautions('map', showing({ kind }), properties)[caution]));

  test("all but the heap's size forbid a second run, each known one for a reason of its own", () => {
    const reasons = kinds.map((kind) => reasonOf(showing({ kind })));
    expect(namesOf(kinds.filter((_, at) => reasons[at] === undefined))).toEqual(['READS_HEAP_SIZE']);
    expect(namesOf(kinds.filter((_, at) => reasons[at]?.includes('newer')))).toEqual(['UNRECOGNIZED', 'UNSPECIFIED']);
    expect(new Set(reasons).size).toBe(kinds.length - 1);
  });

  test.each([{}, REPEATABLE])('say what else a task does, with %o', (properties) => {
    expect(namesWith('startsChildren', properties).join(' ')).toBe(
      'HIVE_TRANSFORM PIG_STREAM PIPES STARTS_PROGRAM STREAMING',
    );
    expect(namesWith('reachesOutside', properties).join(' ')).toBe('CONNECTS HIVE_STORAGE_HANDLER');
    expect(namesWith('sizesByHeap', properties).join(' ')).toBe(
      'CALLS_BY_NAME LOADS_CODE READS_HEAP_SIZE SCRIPT_ENGINE TOO_MUCH_CODE UNREADABLE_CLASS UNREADABLE_PLAN',
    );
  });

  test('count only for the stage that shows them', () => {
    const signs = [{ kind: SignKind.SIGN_KIND_MULTIPLE_OUTPUTS, className: 'com.acme.Splitter' }];
    const evidence = { maps: {}, reduces: { output: PLAIN_OUTPUT, signs } };
    expect(cautions('map', evidence)).toEqual(NO_CAUTIONS);
    expect(cautions('reduce', evidence).runsOnceBecause).toBe('com.acme.Splitter writes through MultipleOutputs');
  });

  test.each([
    ['com.acme.Job$Map$1', 'com.acme.Job$Map', 'com.acme.Job$Map$1 starts another program'],
    ['org.lib.Runner', 'com.acme.Map', 'org.lib.Runner, which com.acme.Map uses, starts another program'],
  ])('name %s, and the class that led there if it is another', (className, rootClassName, reason) => {
    expect(reasonOf(showing({ kind: SignKind.SIGN_KIND_STARTS_PROGRAM, className, rootClassName }))).toBe(reason);
  });

  test('give what a task does before what is only a hint', () => {
    const hint = { kind: SignKind.SIGN_KIND_SPECULATION_OFF };
    expect(reasonOf(showing(hint, { kind: SignKind.SIGN_KIND_STREAMING }))).toBe('it runs a streaming command');
  });
});

describe('output', () => {
  const ORC = { formatClasses: ['org.apache.orc.mapreduce.OrcOutputFormat'] };

  test.each<[string, Partial<StageOutput>]>([
    ['a known format', ORC],
    ['an S3A committer', { committerClasses: ['org.apache.hadoop.fs.s3a.commit.magic.MagicS3GuardCommitter'] }],
    ['a direct child of FileOutputFormat', { formatClasses: ['com.acme.Format'], formatWasRead: true }],
  ])('may go through %s', (_, output) => {
    expect(cautions('map', mapOnly(output))).toEqual(NO_CAUTIONS);
  });

  test.each<[Partial<StageOutput>, string]>([
    [
      { committerClasses: ['org.apache.hadoop.mapred.DirectFileOutputCommitter'] },
      "its committer, org.apache.hadoop.mapred.DirectFileOutputCommitter, is not known to discard a lost attempt's output",
    ],
    [
      { formatClasses: ['com.acme.Format'] },
      'its output format, com.acme.Format, is not known to write only through the committer',
    ],
  ])('may not go through any other class: %o', (output, runsOnceBecause) => {
    expect(cautions('map', mapOnly(output))).toEqual({ ...NO_CAUTIONS, runsOnceBecause, liftedByRepeatable: true });
  });

  test('that is not files reaches outside, from the last stage alone', () => {
    const output = { ...PLAIN_OUTPUT, formatClasses: ['com.acme.ToQueue'], toFolder: false };
    expect(cautions('map', { maps: {}, reduces: { output } })).toEqual(NO_CAUTIONS);
    expect(cautions('reduce', { maps: {}, reduces: { output } })).toMatchObject({
      runsOnceBecause: 'its output format, com.acme.ToQueue, does not write files to an output folder',
      reachesOutside: true,
    });
  });

  test('must be known for the last stage', () => {
    expect(reasonOf({ maps: {} })).toBe('what it writes through could not be found out');
  });

  test('of ORC can be told to skip the committer', () => {
    const properties = { 'orc.mapreduce.output.skip-temporary-directory': ' TRUE' };
    expect(reasonOf(mapOnly(ORC), properties)).toBe('it has ORC write straight to the output folder');
    expect(reasonOf(mapOnly({}), properties)).toBeUndefined();
  });
});

describe('tools', () => {
  const speculationOff = [{ kind: SignKind.SIGN_KIND_SPECULATION_OFF }];
  const ofDistCp = {
    formatClasses: ['org.apache.hadoop.tools.mapred.CopyOutputFormat'],
    committerClasses: ['org.apache.hadoop.tools.mapred.CopyCommitter'],
  };
  const ofHive = {
    formatClasses: ['org.apache.hadoop.hive.ql.io.HiveOutputFormatImpl'],
    committerClasses: ['org.apache.hadoop.hive.ql.io.HiveFileFormatUtils$NullOutputCommitter'],
    toFolder: false,
  };
  const distCp = mapOnly(ofDistCp, speculationOff, Tool.TOOL_DISTCP);

  test('DistCp may run twice, though it switches speculation off', () => {
    const usual = { 'distcp.direct.write': 'false', 'distcp.copy.append': 'false', 'distcp.blocks.per.chunk': '0' };
    expect(cautions('map', distCp, usual)).toEqual({ ...NO_CAUTIONS, reachesOutside: true });
  });

  test.each([
    ['distcp.direct.write', 'true', '-direct'],
    ['distcp.copy.append', 'true', '-append'],
    ['distcp.blocks.per.chunk', '4', '-blocksperchunk'],
  ])('DistCp with %s may not', (key, value, flag) => {
    expect(reasonOf(distCp, { [key]: value })).toContain(`DistCp ${flag} `);
  });

  test("a tool's classes vouch for no other job", () => {
    expect(reasonOf(mapOnly(ofDistCp))).toContain('CopyOutputFormat, is not known');
    expect(reasonOf(mapOnly(ofHive))).toContain('HiveOutputFormatImpl, does not write files');
  });

  test('a Hive query may run twice unless it switches speculation off, and a merge may not', () => {
    expect(cautions('map', mapOnly(ofHive, [], Tool.TOOL_HIVE))).toEqual({ ...NO_CAUTIONS, sizesByHeap: true });
    expect(reasonOf(mapOnly(ofHive, speculationOff, Tool.TOOL_HIVE))).toContain('speculative execution off');
    expect(reasonOf(mapOnly(ofHive, [], Tool.TOOL_HIVE_MAINTENANCE))).toContain('in place');
  });

  test("each of Pig's storers must be known, also in maps that feed reducers", () => {
    const storing = (...formatClasses: string[]) => ({
      tool: Tool.TOOL_PIG,
      maps: { output: { ...PLAIN_OUTPUT, formatClasses, toFolder: false } },
      reduces: {},
    });
    const known = 'org.apache.pig.builtin.PigStorage';
    expect(cautions('map', storing(known))).toEqual({ ...NO_CAUTIONS, sizesByHeap: true });
    expect(cautions('map', storing(known, 'com.acme.Storer'))).toMatchObject({
      runsOnceBecause: 'its storer, com.acme.Storer, is not known to write only through the committer',
      reachesOutside: true,
    });
  });

  test('a Sqoop import to files may run twice, and reaches outside', () => {
    const output = { formatClasses: ['org.apache.sqoop.mapreduce.RawKeyTextOutputFormat'] };
    expect(cautions('map', mapOnly(output, [], Tool.TOOL_SQOOP_IMPORT))).toEqual({
      ...NO_CAUTIONS,
      reachesOutside: true,
    });
  });
});

describe('--repeatable', () => {
  test('lifts signs and unknown output, and says beforehand that it would', () => {
    const evidence = mapOnly({ toFolder: false }, [{ kind: SignKind.SIGN_KIND_STREAMING }]);
    expect(cautions('map', evidence).liftedByRepeatable).toBe(true);
    expect(cautions('map', evidence, REPEATABLE)).toEqual({
      ...NO_CAUTIONS,
      startsChildren: true,
      reachesOutside: true,
    });
  });

  test.each([{}, REPEATABLE])("never lifts one type's single attempt, with %o", (options) => {
    const properties = { 'mapreduce.map.maxattempts': '1', 'mapreduce.reduce.maxattempts': '4', ...options };
    expect(cautions('map', PLAIN_EVIDENCE, properties)).toEqual({
      ...NO_CAUTIONS,
      runsOnceBecause: 'mapreduce.map.maxattempts is 1',
    });
    expect(cautions('reduce', PLAIN_EVIDENCE, properties)).toEqual(NO_CAUTIONS);
  });

  test('never lifts a Sqoop export, even one that allows more attempts', () => {
    const properties = { 'mapreduce.map.maxattempts': '4', ...REPEATABLE };
    expect(cautions('map', mapOnly({}, [], Tool.TOOL_SQOOP_EXPORT), properties)).toEqual({
      ...NO_CAUTIONS,
      runsOnceBecause: 'it is a Sqoop export, which would insert rows again',
      reachesOutside: true,
    });
  });
});
