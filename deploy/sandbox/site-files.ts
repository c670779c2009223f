import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { groupBy } from '../../shared/group-by.js';
import { formatConfiguration } from '../../shared/hadoop-xml/index.js';
import { hiveSiteFileOf } from './hive.js';
import { kerberosProperties } from './kerberos.js';
import { addressOf, confDirectoryOf, type Layout, type KeyValues, type SandboxOptions } from './layout.js';

const SCHEDULER_PACKAGE = 'org.apache.hadoop.yarn.server.resourcemanager.scheduler';
const SECONDS_PER_WEEK = 7 * 24 * 3600;

const LOG4J = `log4j.rootLogger=INFO,console
log4j.appender.console=org.apache.log4j.ConsoleAppender
log4j.appender.console.target=System.err
log4j.appender.console.layout=org.apache.log4j.PatternLayout
log4j.appender.console.layout.ConversionPattern=%d{ISO8601} %p %c{2}: %m%n
log4j.logger.org.apache.hadoop.util.NativeCodeLoader=ERROR
log4j.logger.org.apache.hadoop.hdfs.server.namenode.FSNamesystem.audit=WARN
# The only lines that name a container when it is resized.
log4j.logger.org.apache.hadoop.yarn.server.security.BaseContainerTokenSecretManager=DEBUG
`;

function schedulerProperties({ scheduler, stepMb }: SandboxOptions): KeyValues {
  if (scheduler === 'capacity') return {};
  return {
    'yarn.resourcemanager.scheduler.class': `${SCHEDULER_PACKAGE}.fair.FairScheduler`,
    'yarn.resource-types.memory-mb.increment-allocation': stepMb,
    // A queue named after the user cannot be made for root.
    'yarn.scheduler.fair.user-as-default-queue': false,
  };
}

function enforcementProperties({ memoryEnforcement }: SandboxOptions): KeyValues {
  if (!memoryEnforcement) return {};
  return {
    // True leaves the limit to cgroups, which are off. False has the NodeManager measure and kill.
    'yarn.nodemanager.resource.memory.enforced': false,
    // Any small JVM reserves more address space than this check allows.
    'yarn.nodemanager.vmem-check-enabled': false,
  };
}

/** Later releases add this themselves. Without it an ApplicationMaster cannot start its web server on Java 17. */
function versionProperties({ hadoopVersion }: SandboxOptions): KeyValues {
  if (hadoopVersion !== '3.3.6') return {};
  return {
    'yarn.app.mapreduce.am.admin-command-opts':
      '-XX:+IgnoreUnrecognizedVMOptions --add-opens=java.base/java.lang=ALL-UNNAMED',
  };
}

/** Addresses, paths and the cluster's size. No setting of a job is touched, so an untuned job runs as on stock Hadoop. */
function siteProperties(layout: Layout): KeyValues {
  const { directory, options } = layout;
  return {
    'fs.defaultFS': `hdfs://${addressOf(layout, 'nameNode')}`,
    'hadoop.tmp.dir': join(directory, 'data'),
    'dfs.replication': 1,
    'dfs.namenode.http-address': addressOf(layout, 'nameNodeWeb'),
    'dfs.namenode.safemode.extension': 0,
    'dfs.datanode.hostname': 'localhost',
    'dfs.datanode.address': addressOf(layout, 'dataNode'),
    'dfs.datanode.ipc.address': addressOf(layout, 'dataNodeIpc'),
    'dfs.datanode.http.address': addressOf(layout, 'dataNodeWeb'),
    'yarn.resourcemanager.hostname': 'localhost',
    'yarn.resourcemanager.address': addressOf(layout, 'resourceManager'),
    'yarn.resourcemanager.scheduler.address': addressOf(layout, 'resourceManagerScheduler'),
    'yarn.resourcemanager.resource-tracker.address': addressOf(layout, 'resourceManagerTracker'),
    'yarn.resourcemanager.admin.address': addressOf(layout, 'resourceManagerAdmin'),
    'yarn.resourcemanager.webapp.address': addressOf(layout, 'resourceManagerWeb'),
    // By default all of a user's ResourceManagers write one file in /tmp, and one dies if two start together.
    'yarn.node-attribute.fs-store.root-dir': `file://${join(directory, 'data', 'node-attributes')}`,
    'yarn.scheduler.minimum-allocation-mb': options.stepMb,
    'yarn.scheduler.maximum-allocation-mb': options.nodeMemoryMb,
    'yarn.application.classpath': confDirectoryOf(layout),
    'yarn.nodemanager.resource.memory-mb': options.nodeMemoryMb,
    'yarn.nodemanager.resource.cpu-vcores': options.nodeVcores,
    'yarn.nodemanager.aux-services': 'mapreduce_shuffle',
    'yarn.nodemanager.log.retain-seconds': SECONDS_PER_WEEK,
    'yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage': 99,
    ...schedulerProperties(options),
    ...enforcementProperties(options),
    'mapreduce.framework.name': 'yarn',
    'mapreduce.application.classpath': join(layout.hadoopLibDirectory, '*'),
    'mapreduce.jobhistory.address': addressOf(layout, 'history'),
    'mapreduce.jobhistory.admin.address': addressOf(layout, 'historyAdmin'),
    'mapreduce.jobhistory.webapp.address': addressOf(layout, 'historyWeb'),
    ...versionProperties(options),
    'yarn.scheduler.capacity.root.queues': 'default',
    'yarn.scheduler.capacity.root.default.capacity': 100,
    // The stock tenth of so small a cluster would admit one job at a time.
    'yarn.scheduler.capacity.maximum-am-resource-percent': 0.5,
  };
}

/** Each part's defaults load after core-site.xml, so a key holds only in the file of the part that owns it. */
function siteFileOf(key: string): string {
  if (key.startsWith('yarn.scheduler.capacity.')) return 'capacity-scheduler.xml';
  if (/^(mapred|mapreduce|yarn\.app\.mapreduce)\./.test(key)) return 'mapred-site.xml';
  if (key.startsWith('yarn.')) return 'yarn-site.xml';
  return key.startsWith('dfs.') ? 'hdfs-site.xml' : 'core-site.xml';
}

export async function writeSiteFiles(layout: Layout): Promise<void> {
  const directory = confDirectoryOf(layout);
  await mkdir(directory, { recursive: true });
  const properties = { ...siteProperties(layout), ...kerberosProperties(layout), ...layout.options.properties };
  const hadoops = Object.entries(properties).filter(([key]) => !(layout.hiveJars && hiveSiteFileOf(key)));
  for (const [name, entries] of groupBy(hadoops, ([key]) => siteFileOf(key))) {
    await writeFile(join(directory, name), formatConfiguration(Object.fromEntries(entries)));
  }
  await writeFile(join(directory, 'log4j.properties'), LOG4J);
}
