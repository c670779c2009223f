import {
  AM_ADMIN_OPTIONS_KEY,
  AM_FLAGS_KEY,
  AM_OPTIONS_KEY,
  AM_SIZE_KEY,
  STOCK_AM_MB,
  STOCK_AM_OPTIONS,
  UBER_KEY,
} from '../../../shared/application-master.js';
import { LEAST_NON_HEAP_MB } from '../../../shared/constraints.js';
import type { Configuration, Properties } from '../../../shared/hadoop-xml/index.js';
import { JOB_OPTION } from '../../../shared/job-options.js';
import { fieldsOwnedBy, jvmFlagsFor, readJvmOptions, splitJvmOptions } from '../../../shared/jvm-options.js';

/** A list of variables. Hadoop 3.1 reads no key for a single one. */
const ENVIRONMENT_KEY = 'yarn.app.mapreduce.am.admin.user.env';
/** Hadoop's own default is in its code, and holds only while the key is unset. */
const STOCK_ENVIRONMENT = 'LD_LIBRARY_PATH={{HADOOP_COMMON_HOME}}/lib/native';
const HEAP_CAP = '_JAVA_OPTIONS';
/** Switches and numbers only: a flag that takes text can name a command or a file. */
const PLAIN_FLAG = /^-X((mx|ms|mn|ss)\d{1,12}[kmgKMG]?|share:(auto|off)|X:[+-]\w+|X:\w+=\d{1,12}[kmgKMG]?)$/;
/** An uber job runs its tasks inside the ApplicationMaster, a job may opt out, and a -conf file may set anything. */
const SETS_ITS_OWN =
  /yarn\.app\.mapreduce\.am\.(resource\.|(admin-)?command-opts|admin\.user\.env=)|ubertask\.enable|mronline\.(mode|knowledge)|^--?conf(=|$)/;

const nameOfFlag = (flag: string) => /^-XX:[+-]?(\w+)/.exec(flag)?.[1];

function clash(flags: readonly string[], siteOptions: readonly string[]): boolean {
  const siteNames = new Set(siteOptions.map(nameOfFlag));
  const siteFields: string[] = fieldsOwnedBy(siteOptions);
  const ourFields = [...Object.keys(readJvmOptions(flags)), ...fieldsOwnedBy(flags)];
  const hasPrefix = (options: readonly string[], prefix: string) => options.some((one) => one.startsWith(prefix));
  return (
    // Compiler flags of different names can stand together.
    ourFields.some((field) => field !== 'compiler' && siteFields.includes(field)) ||
    flags.some((flag) => flag.startsWith('-XX:') && siteNames.has(nameOfFlag(flag))) ||
    (hasPrefix(siteOptions, '-Xms') && hasPrefix(flags, '-Xmx') && !hasPrefix(flags, '-Xms'))
  );
}

function isTheSitesToSize(site: Configuration): boolean {
  return (
    [AM_SIZE_KEY, AM_OPTIONS_KEY, ENVIRONMENT_KEY].some((key) => site.finals.has(key)) ||
    Object.keys(site.values).some((key) => key.startsWith('yarn.app.mapreduce.am.resource.memory')) ||
    site.values[UBER_KEY]?.trim().toLowerCase() === 'true' ||
    `${ENVIRONMENT_KEY}.${HEAP_CAP}` in site.raw ||
    (site.values[ENVIRONMENT_KEY] ?? '').includes(`${HEAP_CAP}=`)
  );
}

/**
 * The master's advice on the ApplicationMaster as properties, or none: its size and heap are safe only together.
 * A script or program may still override one of the two, unseen. So the flags apply only while the size is ours,
 * and in a container that we shrank the heap is also capped through the environment, which the JVM reads last.
 */
export function advisedProperties(advice: Properties, site: Configuration, command: readonly string[]): Properties {
  if (isTheSitesToSize(site) || command.some((argument) => SETS_ITS_OWN.test(argument))) return {};

  const siteMb = site.values[AM_SIZE_KEY]?.trim() ?? String(STOCK_AM_MB);
  const sizeMb = advice[AM_SIZE_KEY] ?? siteMb;
  const flags = splitJvmOptions(advice[AM_FLAGS_KEY] ?? '');
  if (!/^[1-9]\d{1,6}$/.test(sizeMb) || !flags.every((flag) => PLAIN_FLAG.test(flag))) return {};

  const siteOptions = splitJvmOptions(
    `${site.values[AM_ADMIN_OPTIONS_KEY] ?? ''} ${site.values[AM_OPTIONS_KEY] ?? STOCK_AM_OPTIONS}`,
  );
  const { heapMb } = readJvmOptions([...siteOptions, ...flags]);
  if (!heapMb || heapMb + LEAST_NON_HEAP_MB > Number(sizeMb) || clash(flags, siteOptions)) return {};

  const whileOurSize = (options: readonly string[]) =>
    `$(test \${${AM_SIZE_KEY}} = ${sizeMb} && echo ${options.join(' ')} )`;
  const ownOptions = (site.raw[AM_OPTIONS_KEY] ?? STOCK_AM_OPTIONS).trim();
  const ownVariables = site.raw[ENVIRONMENT_KEY]?.trim() || STOCK_ENVIRONMENT;
  return {
    ...(sizeMb !== siteMb && { [AM_SIZE_KEY]: sizeMb, [JOB_OPTION.sizedMaster]: `${sizeMb} for ${siteMb}` }),
    ...(flags.length > 0 && { [AM_OPTIONS_KEY]: `${ownOptions} ${whileOurSize(flags)}` }),
    ...(Number(sizeMb) < Number(siteMb) && {
      [ENVIRONMENT_KEY]: `${ownVariables},${HEAP_CAP}=${whileOurSize(jvmFlagsFor({ heapMb }))}`,
    }),
  };
}
