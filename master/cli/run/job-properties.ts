import { createHash } from 'node:crypto';
import {
  activationProperties,
  blockedKeys,
  checkHookJar,
  type HookedEngine,
  siteHookJar,
} from '../../../shared/activation.js';
import { defines } from '../../../shared/defines.js';
import { badInput } from '../../../shared/errors.js';
import { type Configuration, formatConfiguration, type Properties } from '../../../shared/hadoop-xml/index.js';
import { type Cost, type Goal, JOB_OPTION, type Mode, type SearchName } from '../../../shared/job-options.js';
import { HOOK_JAR_FILE } from '../../../shared/package-files.js';
import { shellQuoted } from '../../../shared/shell.js';

export interface RunOptions {
  mode: Mode;
  goal?: Goal;
  name?: string;
  repeatable?: boolean;
  pin?: string[];
  knowledge: boolean;
  prefixSort?: boolean;
  classArchive?: boolean;
  resizeMaster?: boolean;
  sizeApplicationMaster?: boolean;
  search?: SearchName;
  cost?: Cost;
  hookJar?: string;
  url?: string;
}

/** The same for each run of a recurring command, whose dates and serial numbers differ. */
export function commandKeyOf(user: string, command: readonly string[], name: string | undefined): string {
  const identity = name ?? command.map((argument) => argument.replace(/\d+/g, ''));
  return createHash('sha256')
    .update(JSON.stringify([user, identity]))
    .digest('hex')
    .slice(0, 32);
}

function optionProperties(options: RunOptions): Properties {
  const values = {
    [JOB_OPTION.mode]: options.mode,
    [JOB_OPTION.goal]: options.goal,
    [JOB_OPTION.name]: options.name,
    [JOB_OPTION.repeatable]: options.repeatable ? 'true' : undefined,
    [JOB_OPTION.pin]: options.pin?.join(','),
    [JOB_OPTION.knowledge]: options.knowledge ? undefined : 'false',
    [JOB_OPTION.prefixSort]: options.prefixSort === false ? 'false' : undefined,
    [JOB_OPTION.classArchive]: options.classArchive === false ? 'false' : undefined,
    [JOB_OPTION.resizeMaster]: options.resizeMaster === false ? 'false' : undefined,
    [JOB_OPTION.search]: options.search,
    [JOB_OPTION.cost]: options.cost,
  };
  return Object.fromEntries(Object.entries(values).flatMap(([key, value]) => (value ? [[key, value]] : [])));
}

function withSitePins(options: RunOptions, site: Configuration): RunOptions {
  const sitePins = site.values[JOB_OPTION.pin]?.trim();
  return options.pin && sitePins ? { ...options, pin: [sitePins, ...options.pin] } : options;
}

/** The hook's properties and the options, less those the site has made final. Throws if the hook cannot be loaded. */
export function jobProperties(
  options: RunOptions,
  site: Configuration,
  warn: (text: string) => void,
  engine: HookedEngine = 'mapreduce',
): Properties {
  const jar = () => checkHookJar(options.hookJar ?? siteHookJar(site, engine) ?? siteHookJar(site) ?? HOOK_JAR_FILE);
  const activation = options.mode === 'off' ? {} : activationProperties(site, jar(), engine);
  const blocked = blockedKeys(site, activation);
  if (blocked.length > 0) throw badInput(`the site has made ${blocked.join(' and ')} final, which keeps the hook out`);

  const asked = optionProperties(withSitePins(options, site));
  const refused = blockedKeys(site, asked);
  for (const key of refused) warn(`the site has made ${key} final, so it stays ${site.values[key]?.trim() ?? 'unset'}`);
  return Object.fromEntries(Object.entries({ ...activation, ...asked }).filter(([key]) => !refused.includes(key)));
}

export const PRINT_FORMATS = {
  xml: formatConfiguration,
  flags: (properties: Properties) => `${defines(properties).map(shellQuoted).join(' ')}\n`,
};
