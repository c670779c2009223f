import {
  AM_ADMIN_OPTIONS_KEY,
  AM_OPTIONS_KEY,
  AM_SIZE_KEY,
  STOCK_AM_MB,
  STOCK_AM_OPTIONS,
} from '../../../shared/application-master.js';
import { DEFAULT_SETTINGS, type Field, nameOf, type TaskSettings } from '../../../shared/catalogue.js';
import { grantedMb, type SchedulerLimits, type Violation, violations } from '../../../shared/constraints.js';
import type { Properties } from '../../../shared/hadoop-xml/index.js';
import { readJvmOptions, splitJvmOptions } from '../../../shared/jvm-options.js';
import type { TaskType } from '../../../shared/mapreduce/ids.js';
import { KINDS } from '../../../shared/parameters.js';
import { schedulerLimitsOf } from '../../../shared/scheduler.js';
import { javaOptionKeys, javaOptionsOfJob, settingsOfJob } from '../../engines/mapreduce/job-settings.js';
import { type CheckFinding, finding } from './check-finding.js';
import { checkJvmCommand } from './jvm.js';
import { isSubmittedJob, KEY, numberAt } from './keys.js';

/** A heap this much smaller than its container is reported. */
const IDLE_MB = 1024;
const IDLE_SHARE = 0.5;
/** An ask that the scheduler rounds up by this share or more is reported. */
const ROUNDED_SHARE = 0.25;

interface Scheduler {
  limits: SchedulerLimits;
  /** False when the properties hold nothing of yarn-site.xml, so that the limits are only Hadoop's defaults. */
  isKnown: boolean;
  nodeMb?: number;
}

/** One kind of container that a job asks for. */
interface Role {
  title: string;
  /** Whose constraints apply. */
  type: TaskType;
  settings: TaskSettings;
  keysOf: (field: Field) => string[];
  javaOptions: string;
  /** The fields that matter to it; all of its type's by default. */
  only?: readonly Field[];
}

const JVM_FIELDS: readonly Field[] = ['heapMb', 'youngMb', 'collector', 'hugePages', 'compiler'];
const CONTAINER_FIELDS: readonly Field[] = ['containerMb', 'vcores', ...JVM_FIELDS];

function schedulerOf(properties: Properties): Scheduler {
  const nodeMb = numberAt(properties, KEY.nodeMb) ?? -1;
  return {
    limits: schedulerLimitsOf(properties),
    isKnown: Object.keys(properties).some((key) => /^yarn\.(scheduler|nodemanager|resourcemanager)\./.test(key)),
    nodeMb: nodeMb > 0 ? nodeMb : undefined,
  };
}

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

/** A value out of range does not hide the relations between the others. */
function allViolations({ type, only }: Role, settings: TaskSettings, limits: SchedulerLimits): Violation[] {
  const outOfRange = violations(KINDS[type], settings, limits).filter(({ rule }) => rule === 'out-of-range');
  const broken = outOfRange.flatMap(({ fields }) => fields);
  const mended = { ...settings, ...Object.fromEntries(broken.map((field) => [field, DEFAULT_SETTINGS[field]])) };
  const relations = violations(KINDS[type], mended, limits).filter(
    ({ fields }) => !fields.some((one) => broken.includes(one)),
  );
  const matters = (field: Field) => field !== 'inMemoryMergeCount' && (only?.includes(field) ?? true);
  return [...outOfRange, ...relations].filter(({ fields }) => fields.every(matters));
}

function checkConstraints(role: Role, { limits, isKnown }: Scheduler, properties: Properties): CheckFinding[] {
  const { type, settings, keysOf } = role;
  const roundedMb = Math.max(grantedMb(settings.containerMb, limits), settings.containerMb);
  const onceRounded = allViolations(role, { ...settings, containerMb: roundedMb }, limits).map(({ rule }) => rule);
  const isSizeGiven = (numberAt(properties, keysOf('containerMb')[0] ?? '') ?? 0) > 0;

  return allViolations(role, settings, limits).flatMap(({ rule, severity, message, fields }) => {
    const keys = [...new Set(fields.flatMap(keysOf))];
    const heapKey = keysOf('heapMb').find((key) => properties[key]?.includes('-Xmx'));
    const heapSource = fields.includes('heapMb') && heapKey ? ` (the heap is set in ${heapKey})` : '';
    const text = fields.reduce(
      (own, field) => own.replaceAll(nameOf(KINDS[type], field), keysOf(field)[0] ?? ''),
      message,
    );
    const stated =
      rule === 'out-of-range' && !fields.includes('heapMb') ? text : `for ${role.title}, ${text}${heapSource}`;

    if (!onceRounded.includes(rule) && (isKnown || !isSizeGiven)) {
      const reprieve = `${stated}; it holds only because the scheduler rounds the container up to ${roundedMb} MB`;
      return severity === 'error' ? [finding('warning', rule, keys, reprieve)] : [];
    }
    if (rule.endsWith('-above-maximum') && (!isKnown || isSubmittedJob(properties))) {
      return [finding('warning', rule, keys, `${stated}, unless the ResourceManager's yarn-site.xml raises that`)];
    }
    return [finding(severity, rule, keys, stated)];
  });
}

function checkContainer(role: Role, { limits, isKnown, nodeMb }: Scheduler, properties: Properties): CheckFinding[] {
  const { title, keysOf, settings, javaOptions } = role;
  const { containerMb, heapMb } = settings;
  const [key = ''] = keysOf('containerMb');
  const roundedMb = grantedMb(containerMb, limits);
  const isSubmitted = isSubmittedJob(properties);
  const findings: CheckFinding[] = [];
  if (nodeMb !== undefined && containerMb <= limits.maximumMb && roundedMb > nodeMb) {
    const message = `${key} asks for a container of ${roundedMb} MB, which never fits in ${KEY.nodeMb} (${nodeMb})`;
    findings.push(finding(isSubmitted ? 'warning' : 'error', 'container-above-node', [key, KEY.nodeMb], message));
  }
  const isAsked = (numberAt(properties, key) ?? 0) > 0;
  if (isKnown && !isSubmitted && isAsked && roundedMb >= containerMb * (1 + ROUNDED_SHARE)) {
    const message = `${key} is ${containerMb}, which the scheduler rounds up to ${roundedMb} MB`;
    findings.push(finding('info', 'container-rounded-up', [key], message));
  }
  if (javaOptions.includes('-Xmx') && containerMb - heapMb >= IDLE_MB && heapMb < containerMb * IDLE_SHARE) {
    const message = `for ${title}, a heap of ${heapMb} MB leaves most of ${key} (${containerMb}) idle, unless child processes or native code use it`;
    findings.push(finding('info', 'heap-far-below-container', [key, ...keysOf('heapMb')], message));
  }
  return findings;
}

function checkScheduler({ limits, nodeMb }: Scheduler, properties: Properties): CheckFinding[] {
  const minimumVcores = numberAt(properties, KEY.minimumVcores) ?? 1;
  const inverted = (lowKey: string, low: number, highKey: string, high: number) => {
    const message = `${lowKey} (${low}) is above ${highKey} (${high}), so the ResourceManager does not start`;
    return low > high ? [finding('error', 'minimum-above-maximum', [lowKey, highKey], message)] : [];
  };
  const aboveNode = `${KEY.maximumMb} (${limits.maximumMb}) is above ${KEY.nodeMb} (${nodeMb ?? 0}); no node like this one can grant that much`;
  return [
    ...inverted(KEY.minimumMb, limits.minimumMb, KEY.maximumMb, limits.maximumMb),
    ...inverted(KEY.minimumVcores, minimumVcores, KEY.maximumVcores, limits.maximumVcores),
    ...(nodeMb !== undefined && KEY.maximumMb in properties && limits.maximumMb > nodeMb
      ? [finding('warning', 'maximum-above-node', [KEY.maximumMb, KEY.nodeMb], aboveNode)]
      : []),
  ];
}

/** How heaps, buffers, containers and the scheduler's limits fit together. */
export function checkSizes(properties: Properties): CheckFinding[] {
  const scheduler = schedulerOf(properties);
  const types: TaskType[] = numberAt(properties, KEY.reduces) === 0 ? ['map'] : ['map', 'reduce'];
  const roles = [...types.map((type) => taskRole(type, properties)), applicationMasterRole(properties)];
  const ofRole = (role: Role) => {
    const optionKeys = role.keysOf('heapMb').filter((key) => key in properties);
    const heapMb = (role.only?.includes('heapMb') ?? true) ? role.settings.heapMb : undefined;
    return [
      ...checkConstraints(role, scheduler, properties),
      ...checkContainer(role, scheduler, properties),
      ...checkJvmCommand(optionKeys, role.javaOptions, heapMb),
    ];
  };
  // yarn-site.xml alone does not say what jobs ask for: the defaults that it clashes with may be set elsewhere.
  const sizesJobs = Object.keys(properties).some((key) => /^(mapred|yarn\.app\.mapreduce\.)/.test(key));
  const ofDefaults = (found: CheckFinding): CheckFinding => ({
    ...found,
    severity: found.severity === 'error' ? 'warning' : found.severity,
    message: `${found.message} (Hadoop's default; check mapred-site.xml along with this file)`,
  });
  const ofRoles = roles.flatMap(ofRole);
  return [...checkScheduler(scheduler, properties), ...(sizesJobs ? ofRoles : ofRoles.map(ofDefaults))];
}
