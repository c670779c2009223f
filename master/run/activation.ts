import { AM_ADMIN_OPTIONS_KEY } from '../../shared/application-master.js';
import { badInput } from '../../shared/errors.js';
import type { Configuration } from '../../shared/hadoop-xml/index.js';

export type Properties = Record<string, string>;

/** The environment that the site gives every ApplicationMaster, as a list. Later releases also read `.NAME` keys. */
export const AM_ENVIRONMENT = 'yarn.app.mapreduce.am.admin.user.env';
/** Hadoop's own default is in its code, and holds only while the key is unset. */
const STOCK_ENVIRONMENT = 'LD_LIBRARY_PATH={{HADOOP_COMMON_HOME}}/lib/native';
const VARIABLE = 'MRONLINE_HOOK';
/** The NodeManager fills this in. The client would expand a `$NAME` itself. */
const REFERENCE = `{{${VARIABLE}}}`;
const OUR_ENTRY = new RegExp(`(?:^|,)${VARIABLE}=[^,]*`, 'g');

/** The path goes unquoted into a shell script, a list and Hadoop's variable syntax. */
export function checkHookJar(path: string): string {
  if (/^\/[\w./+@-]{1,1000}$/.test(path)) return path;
  throw badInput(
    `the hook's path must be absolute and hold only letters, digits and _ . / + @ -, not ${JSON.stringify(path)}; ` +
      'give another with --hook-jar',
  );
}

/** The hook's path on the nodes, where the site has switched it on already. */
export function siteHookJar(site: Configuration): string | undefined {
  return /-javaagent:(\S+) /.exec(siteVariable(site, VARIABLE) ?? '')?.[1];
}

/** What the site gives a variable. The key of its own hides the entry in the list, as it does in Hadoop. */
export function siteVariable(site: Configuration, name: string): string | undefined {
  const listed = (site.values[AM_ENVIRONMENT] ?? '').matchAll(new RegExp(`(?:^|,)\\s*${name}=([^,]*)`, 'g'));
  return (site.raw[`${AM_ENVIRONMENT}.${name}`] ?? [...listed].at(-1)?.[1])?.trim();
}

/** The site's list of variables without ours. */
function ownEnvironment(site: Configuration): string {
  const list = site.raw[AM_ENVIRONMENT]?.trim() || STOCK_ENVIRONMENT;
  return list.replace(OUR_ENTRY, '').replace(/^,/, '');
}

/**
 * The properties that load the hook into a job's ApplicationMaster. To a client they are plain text. The NodeManager's
 * launch script gives the variable its flag only if this node's JVM starts with it: one that cannot load the jar would
 * end, whether the jar is missing, damaged, or too new for that Java. The trial is not on the command line itself,
 * where YARN's Java sandbox would refuse it.
 */
export function activationProperties(site: Configuration, jar: string): Properties {
  const flag = `-javaagent:${jar}`;
  const trial = `env -i {{JAVA_HOME}}/bin/java -Xmx16m -Xint -XX:+UseSerialGC ${flag} -version >/dev/null 2>&1`;
  const ownOptions = site.raw[AM_ADMIN_OPTIONS_KEY]?.trim() ?? '';
  return {
    [AM_ENVIRONMENT]: [ownEnvironment(site), `${VARIABLE}=$(test -r ${jar} && ${trial} && echo ${flag})`]
      .filter(Boolean)
      .join(','),
    [AM_ADMIN_OPTIONS_KEY]: ownOptions.includes(REFERENCE) ? ownOptions : `${ownOptions} ${REFERENCE}`.trim(),
  };
}

/** The keys that name the hook's classes through a variable, on which some clients fail. */
export function fragileKeys(site: Configuration): string[] {
  return Object.keys(site.raw).filter((key) => site.raw[key]?.includes('${env.MRONLINE_'));
}

export function describeFragileKeys(keys: readonly string[]): string {
  return (
    `the variable in ${keys.join(' and ')} keeps Hadoop 2 clients, and proxy users on some releases of Hadoop 3, from ` +
    'submitting jobs; remove every property that mentions MRONLINE_RPC or MRONLINE_POLICY, and add those from `mronline run --print xml`'
  );
}

/** The keys that the site has made final with another value. */
export function blockedKeys(site: Configuration, properties: Properties): string[] {
  return Object.keys(properties).filter((key) => site.finals.has(key) && site.raw[key]?.trim() !== properties[key]);
}
