import { type Configuration, currentNameOf, type Definition } from '../../../shared/hadoop-xml/index.js';
import { listSome } from '../../../shared/text.js';
import { CATALOGUE, isCurrent } from '../../../shared/parameters.js';
import { at, type CheckFinding, finding } from './check-finding.js';
import { CHECKED_KEYS, isSubmittedJob, variablesIn } from './keys.js';
import { intendedKey } from './spelling.js';
import { replacementOf } from './tez-keys.js';

/** Keys that look as if they tuned something. One that is left at Hadoop's own default goes unreported. */
const DEAD_KEYS: readonly { key: RegExp; stock?: string; reason: string }[] = [
  {
    key: /^mapreduce\.reduce\.merge\.inmem\.threshold$/,
    stock: '1000',
    reason: 'reducers start a merge by bytes alone',
  },
  { key: /^mapreduce\.job\.jvm\.numtasks$/, stock: '1', reason: 'every task gets a JVM of its own' },
  { key: /^io\.sort\.record\.percent$/, reason: 'records and their index share one sort buffer' },
  {
    key: /^mapred(uce)?\.tasktracker\.(map|reduce)\.tasks\.maximum$/,
    stock: '2',
    reason: 'there are no slots; yarn.nodemanager.resource.memory-mb sets what a node runs at once',
  },
  {
    key: /^mapreduce\.(cluster\.|jobtracker\.max)(map|reduce)memory\.mb$/,
    stock: '-1',
    reason: 'yarn.scheduler.minimum-allocation-mb and maximum-allocation-mb bound a container',
  },
  { key: /^mapred\.((map\.|reduce\.)?child\.ulimit|task\.maxvmem)$/, reason: "the container's size is the limit" },
];
const OF_RETIRED_DAEMONS = /^(mapred(uce)?\.(job\.?tracker|task\.?tracker|healthChecker)\b|tasktracker\.)/;
const JVM_PARAMETERS = CATALOGUE.filter(({ carrier }) => carrier === 'jvm').map(({ name }) => name);
const NAMES_LISTED = 3;

const readerOf = (key: string) => (key.startsWith('hive.') ? 'Hive' : key.startsWith('tez.') ? 'Tez' : 'Hadoop');

function summary(rule: string, definitions: readonly Definition[], predicate: string): CheckFinding[] {
  const [first] = definitions;
  if (!first) return [];
  const names = definitions.map(({ name }) => name);
  return [at(first.position, finding('info', rule, names, `${predicate}: ${listSome(names, NAMES_LISTED)}`))];
}

/** Keys that are old, dead or misspelt. */
export function checkNames({ definitions, raw, values }: Configuration): CheckFinding[] {
  const variables = new Set(Object.values(raw).flatMap(variablesIn));
  const isSubmitted = isSubmittedJob(values);
  const findings: CheckFinding[] = [];
  const retired: Definition[] = [];
  const renamed: Definition[] = [];

  for (const definition of new Map(definitions.map((one) => [one.name, one])).values()) {
    const { name, value, position } = definition;
    if (value === undefined) continue;
    const report = (severity: CheckFinding['severity'], rule: string, message: string) =>
      findings.push(at(position, finding(severity, rule, [name], `${name} ${message}`)));
    const key = currentNameOf(name);
    const dead = DEAD_KEYS.find((entry) => entry.key.test(key));
    const replacement = isSubmitted ? undefined : replacementOf(name);
    const intended = dead || variables.has(name) ? undefined : intendedKey(name);

    if (dead && value.trim() !== dead.stock) report('warning', 'dead-key', `does nothing on YARN: ${dead.reason}`);
    // Ambari writes an old key beside the new one.
    else if (replacement)
      report(replacement in values ? 'info' : 'warning', 'dead-key', `does nothing: Tez reads ${replacement}`);
    else if (JVM_PARAMETERS.includes(name) || !isCurrent(name))
      report('warning', 'dead-key', 'does nothing in a file: set it in java.opts');
    else if (OF_RETIRED_DAEMONS.test(key)) retired.push(definition);
    else if (intended)
      report('warning', 'misspelt-key', `is not a key that ${readerOf(intended)} reads; did you mean ${intended}?`);
    // Hadoop itself writes old names and retired defaults into a submitted job's file.
    else if (key === name || isSubmitted) continue;
    else if (CHECKED_KEYS.has(key)) report('info', 'old-key', `is the old name of ${key}`);
    else renamed.push(definition);
  }
  return [
    ...findings,
    ...summary('dead-key', isSubmitted ? [] : retired, 'keys of the JobTracker and TaskTrackers, which YARN replaced'),
    ...summary('old-key', renamed, 'other keys under old names, which Hadoop still accepts'),
  ];
}
