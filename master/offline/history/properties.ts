import type { TaskSettings } from '../../../shared/catalogue.js';
import { readJvmOptions, splitJvmOptions } from '../../../shared/jvm-options.js';
import type { TaskType } from '../../../shared/mapreduce/ids.js';
import { KINDS } from '../../../shared/parameters.js';
import { formatSettings } from '../../../shared/settings.js';
import type { Finding } from '../../domain/finding.js';
import { SHARED_JAVA_OPTIONS_KEY } from '../../engines/mapreduce/job-settings.js';

const optionName = (option: string) => /^-Xm[sx]|^-XX:\w+=/.exec(option)?.[0] ?? option;

/** Options that can hold no secret. Findings are stored and passed around, so they repeat no others. */
const PLAIN_OPTION =
  /^(-X(m[xsn]|ss)\d+\w?|-XX:([+-]\w+|\w+=[\d.]+[kmg]?)|-server|-verbose:gc|-D[\w.]+=(true|false)|-D(user\.(timezone|language|country)|file\.encoding)=[\w/+:-]+)$/i;
/** Stands for the job's own options until `inWordsIfIncomplete` takes it out. */
const OWN_OPTIONS = '<own> ';

/**
 * The user's options with a new heap and `flags`. All others stay, but an -Xms that the JVM would now refuse.
 * `javaOptions` is undefined where they are not known.
 */
export function withJvmChanges(javaOptions: string | undefined, heapMb: number, flags: readonly string[] = []): string {
  const own = splitJvmOptions(javaOptions ?? '');
  const added = [`-Xmx${heapMb}m`, ...flags];
  const startsTooLarge = (option: string) => (readJvmOptions([option]).initialHeapMb ?? 0) > heapMb;
  if (javaOptions === undefined || !own.every((option) => PLAIN_OPTION.test(option)))
    return OWN_OPTIONS + [...(own.some(startsTooLarge) ? [`-Xms${heapMb}m`] : []), ...added].join(' ');
  const replaced = new Set(['-XX:MaxHeapSize=', ...added.map(optionName)]);
  const kept = own.filter((option) => !replaced.has(optionName(option)) && !startsTooLarge(option));
  return [...kept, ...added].join(' ');
}

/**
 * A value that lacks some of the job's own JVM options could change its output, and the other settings are not safe
 * without it. So all of them move into the advice, where nobody pastes them.
 */
export function inWordsIfIncomplete(
  advice: string,
  settings: Record<string, string>,
): Pick<Finding, 'advice' | 'settings'> {
  const [key, value] = Object.entries(settings).find(([, text]) => text.startsWith(OWN_OPTIONS)) ?? [];
  if (value === undefined) return { advice, settings };
  const others = Object.entries(settings).flatMap(([name, text]) => (name === key ? [] : [`${name}=${text}`]));
  const flags = value.slice(OWN_OPTIONS.length);
  return {
    advice: `${advice} Set ${others.join(', ')}, and ${key} to the job's own JVM options followed by ${flags}.`,
    settings: {},
  };
}

/** The properties that make stock Hadoop run a task with these changes. */
export function propertiesFor(
  type: TaskType,
  configuration: Readonly<Record<string, string>>,
  { heapMb, ...changes }: Partial<TaskSettings>,
  flags: readonly string[],
): Record<string, string> {
  const properties = formatSettings(KINDS[type], changes);
  for (const key of [`mapreduce.${type}.resource.memory`, `mapreduce.${type}.resource.memory-mb`]) {
    // These outrank the classic key.
    if (key in configuration && changes.containerMb) properties[key] = String(changes.containerMb);
  }
  const optionsKey = `mapreduce.${type}.java.opts`;
  const javaOptions = configuration[optionsKey] ?? configuration[SHARED_JAVA_OPTIONS_KEY] ?? '';
  if (heapMb !== undefined) properties[optionsKey] = withJvmChanges(javaOptions, heapMb, flags);
  return properties;
}
