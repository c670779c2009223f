import {
  AM_ADMIN_OPTIONS_KEY,
  AM_OPTIONS_KEY,
  AM_SIZE_KEY,
  STOCK_AM_MB,
  STOCK_AM_OPTIONS,
} from '../../../shared/application-master.js';
import { DEFAULT_SETTINGS, type Field, nameOf, type TaskSettings } from '../../../shared/catalogue.js';
import type { Properties } from '../../../shared/hadoop-xml/index.js';
import { readJvmOptions, splitJvmOptions } from '../../../shared/jvm-options.js';
import type { TaskType } from '../../../shared/mapreduce/ids.js';
import { KINDS } from '../../../shared/parameters.js';
import { javaOptionKeys, javaOptionsOfJob, settingsOfJob } from '../../engines/mapreduce/job-settings.js';
import type { CheckFinding } from './check-finding.js';
import { KEY, numberAt } from './keys.js';

export type Assumed = Partial<Record<'containerMb' | 'heapMb', string | false>>;

/** One kind of container that a job asks for. */
export interface Role {
  title: string;
  /** Whose constraints apply. */
  type: TaskType;
  settings: TaskSettings;
  keysOf: (field: Field) => string[];
  javaOptions: string;
  /** The fields that matter to it; all of its type's by default. */
  only?: readonly Field[];
  /** Says what was taken for granted, where a file that was not given could set it otherwise. */
  assumed?: Assumed;
}

export const JVM_FIELDS: readonly Field[] = ['heapMb', 'youngMb', 'collector', 'compiler'];
export const CONTAINER_FIELDS: readonly Field[] = ['containerMb', 'vcores', ...JVM_FIELDS];

/** The containers of one engine's jobs. The first kind of task is the one that starts first. */
export interface Roles {
  master: Role;
  tasks: Role[];
}

/** What rests on an assumption is no error, and says so. */
export function hedged({ assumed = {}, keysOf }: Role, found: CheckFinding): CheckFinding {
  const bearsOn = (field: Field) => keysOf(field).some((key) => found.keys.includes(key));
  const assumption = (bearsOn('heapMb') && assumed.heapMb) || (bearsOn('containerMb') && assumed.containerMb);
  if (!assumption) return found;
  const severity = found.severity === 'error' ? 'warning' : found.severity;
  return { ...found, severity, message: `${found.message} (${assumption})` };
}

export const hasMapReduceKeys = (properties: Properties) =>
  Object.keys(properties).some((key) => /^(mapred|yarn\.app\.mapreduce\.)/.test(key));

function taskRole(type: TaskType, properties: Properties): Role {
  const javaOptions = javaOptionsOfJob(type, properties);
  const derivedFrom = javaOptions.includes('-Xmx') ? [] : [nameOf(KINDS[type], 'containerMb')];
  const jvmKeys = [...javaOptionKeys(type, properties).reverse(), ...derivedFrom];
  return {
    title: `${type} tasks`,
    type,
    settings: settingsOfJob(type, properties),
    keysOf: (field) => (JVM_FIELDS.includes(field) ? jvmKeys : [nameOf(KINDS[type], field)]),
    javaOptions,
    // Without reducers a map sorts nothing.
    only: numberAt(properties, KEY.reduces) === 0 ? CONTAINER_FIELDS : undefined,
  };
}

function applicationMasterRole(properties: Properties): Role {
  const javaOptions = `${properties[AM_ADMIN_OPTIONS_KEY] ?? ''} ${properties[AM_OPTIONS_KEY] ?? STOCK_AM_OPTIONS}`;
  const jvm = readJvmOptions(splitJvmOptions(javaOptions));
  const containerMb = numberAt(properties, AM_SIZE_KEY) ?? STOCK_AM_MB;
  const keys: Partial<Record<Field, string[]>> = { containerMb: [AM_SIZE_KEY], vcores: [KEY.amVcores] };
  return {
    title: 'the ApplicationMaster',
    type: 'map',
    settings: { ...DEFAULT_SETTINGS, ...jvm, containerMb, vcores: numberAt(properties, KEY.amVcores) ?? 1 },
    keysOf: (field) => keys[field] ?? [AM_OPTIONS_KEY, AM_ADMIN_OPTIONS_KEY],
    javaOptions,
    // Without -Xmx its heap depends on the node.
    only: jvm.heapMb === undefined ? ['containerMb', 'vcores'] : CONTAINER_FIELDS,
  };
}

export function mapReduceRoles(properties: Properties): Roles {
  const types: TaskType[] = numberAt(properties, KEY.reduces) === 0 ? ['map'] : ['map', 'reduce'];
  // yarn-site.xml alone does not say what jobs ask for: the defaults that it clashes with may be set elsewhere.
  const assumed = {
    containerMb: !hasMapReduceKeys(properties) && "Hadoop's default; check mapred-site.xml along with this file",
  };
  return {
    master: { ...applicationMasterRole(properties), assumed },
    tasks: types.map((type) => ({ ...taskRole(type, properties), assumed })),
  };
}
