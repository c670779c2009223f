import { firstVariable, type Properties } from '../../../shared/hadoop-xml/index.js';
import { JOB_OPTION_KEYS, readJobOptions } from '../../../shared/job-options.js';
import { HEAP_RATIO_KEY } from '../../engines/mapreduce/job-settings.js';
import { type CheckFinding, finding, quoted } from './check-finding.js';
import { checkJvmOptions } from './jvm.js';
import { CHECKED_KEYS, KEY, type Kind, numberAt } from './keys.js';

const SHARES: Record<string, string> = {
  [HEAP_RATIO_KEY]: 'a container sized from it cannot hold its heap, and a heap is sized with 0.8 instead',
  [KEY.slowStart]: 'it is the share of the maps that finish before reducers start',
};

function unreadableNumber(key: string, kind: Kind, text: string): CheckFinding {
  const expected = kind === 'fraction' ? 'a number such as 0.8' : 'a whole number without unit or separator';
  const reason = /^\s*\d{10,}\s*$/.test(text) ? 'too large for a Java int' : `not ${expected}`;
  const message = `${key} is ${quoted(text)}, which is ${reason}; Hadoop throws on it`;
  return finding('error', 'unreadable-value', [key], message);
}

function checkValue(properties: Properties, key: string, kind: Kind): CheckFinding[] {
  const text = properties[key];
  if (text === undefined || kind === 'text') return [];
  const variable = firstVariable(text);
  if (variable !== undefined) {
    const message = `${key} uses \${${variable.slice(0, 60)}}, which has no value here; another file or a Java system property must give it one`;
    // JVM options pass through a shell, and sites do fill them from system properties.
    const unresolved = finding(kind === 'jvm-options' ? 'warning' : 'error', 'undefined-variable', [key], message);
    return [unresolved, ...(kind === 'jvm-options' ? checkJvmOptions(key, text) : [])];
  }
  if (kind === 'jvm-options') return [...checkJvmOptions(key, text)];
  if (kind === 'boolean') {
    if (/^(true|false)$/i.test(text.trim())) return [];
    const message = `${key} is ${quoted(text)}, not true or false; Hadoop ignores it`;
    return [finding('warning', 'unreadable-value', [key], message)];
  }
  const value = numberAt(properties, key);
  if (value === undefined) return [unreadableNumber(key, kind, text)];
  const meaning = SHARES[key];
  if (meaning === undefined || (value >= 0 && value <= 1)) return [];
  return [finding('warning', 'out-of-range', [key], `${key} must be from 0 to 1, not ${value}: ${meaning}`)];
}

/** Each value on its own: can Hadoop, the JVM or the tuner read it? */
export function checkValues(properties: Properties): CheckFinding[] {
  const optionProblems = readJobOptions(properties).problems.map((problem) => {
    const keys = JOB_OPTION_KEYS.filter((key) => problem.startsWith(`${key} `));
    return finding('warning', 'unreadable-value', keys, problem);
  });
  return [...[...CHECKED_KEYS].flatMap(([key, kind]) => checkValue(properties, key, kind)), ...optionProblems];
}
