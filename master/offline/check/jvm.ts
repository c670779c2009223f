import { readJvmOptions, splitJvmOptions } from '../../../shared/jvm-options.js';
import { type CheckFinding, finding, quoted } from './check-finding.js';

const SIZE_OPTION = /^-X(mx|ms|mn|ss)/i;
const VALID_SIZE_OPTION = /^-X(mx|ms|mn|ss)\d+[kmgtKMGT]?$/;
const TAKES_NEXT_WORD = /^(-cp|-classpath|-p|--[a-z-]+)$/;
/** Filled in by Hadoop, the shell or the JVM, with we know not what. */
const FILLED_IN_LATER = /[$`]|\{\{|^[@<]/;
const COLLECTOR = /^-XX:\+Use(Serial|Parallel|G1|ConcMarkSweep|Z|Shenandoah)GC$/;
const GONE_FROM_JAVA_17 =
  /^-XX:[+-]?(UseConcMarkSweepGC|UseParNewGC|CMS\w+|PrintGC(Time|Date)Stamps|UseGCLogFileRotation|(Max)?PermSize)\b/;

/** The words of the command line, as far as they are known here. A quoted part becomes one underscore. */
function optionWords(text: string): string[] {
  const withoutCommands = text.replace(/\$\([^()]*\)/g, '$');
  return splitJvmOptions(
    withoutCommands.replace(/"[^"]*"|'[^']*'|\\./g, (part) => (/\s/.test(part) ? '_' : part.replace(/["'\\]/g, ''))),
  );
}

function faultOf(word: string, previous = ''): string | undefined {
  if (FILLED_IN_LATER.test(word) || TAKES_NEXT_WORD.test(previous) || word === '_') return undefined;
  if (!word.startsWith('-')) {
    // It may be the tail of a password that holds a space.
    return `has a word that does not start with "-"${previous.includes('=') ? '' : ` (${quoted(word.replace(/=.*/s, '='))})`}`;
  }
  if (SIZE_OPTION.test(word) && !VALID_SIZE_OPTION.test(word)) {
    return `has ${quoted(word)}, where the JVM needs a whole number and k, m or g, as in -Xmx1536m`;
  }
  return /^-Xmx\d{1,6}$/.test(word) ? `has ${word}, which without a unit is a heap of that many bytes` : undefined;
}

const willNotStart = (keys: string[], fault: string) =>
  finding('error', 'bad-jvm-option', keys, `${keys.join(' with ')} ${fault}, so the JVM does not start`);

/** One key's options. */
export function* checkJvmOptions(key: string, text: string): Iterable<CheckFinding> {
  const words = optionWords(text);
  const fault = words.map((word, index) => faultOf(word, words[index - 1])).find((found) => found !== undefined);
  const gone = [...new Set(words.flatMap((word) => GONE_FROM_JAVA_17.exec(word)?.[0] ?? []))];
  if (fault) yield willNotStart([key], fault);
  if (/(?<!\\)\n/.test(text) && words.length > 0) {
    yield willNotStart([key], 'has a line break, which ends the command in the launch script');
  }
  if (gone.length > 0) {
    const message = `${key} has ${gone.slice(0, 5).join(', ')}, which Java 17 refuses`;
    yield finding('info', 'removed-jvm-option', [key], message);
  }
}

/** The options that reach one JVM from several keys. */
export function* checkJvmCommand(keys: string[], text: string, heapMb: number | undefined): Iterable<CheckFinding> {
  const words = optionWords(text);
  const initialMb = readJvmOptions(words).initialHeapMb ?? 0;
  const isInForce = (flag: string) => words.lastIndexOf(flag) > words.lastIndexOf(flag.replace('+', '-'));
  const collectors = [...new Set(words.filter((word) => COLLECTOR.test(word)))].filter(isInForce);
  if (heapMb && initialMb > heapMb) {
    yield willNotStart(keys, `asks for an initial heap (-Xms) of ${initialMb} MB, above the maximum of ${heapMb} MB`);
  }
  if (collectors.length > 1) yield willNotStart(keys, `selects both ${collectors.join(' and ')}`);
}
