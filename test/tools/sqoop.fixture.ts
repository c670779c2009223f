import { join } from 'node:path';
import { fetchJars } from '../../deploy/sandbox/downloads.js';
import type { KeyValues } from '../../deploy/sandbox/layout.js';
import { defines } from '../../shared/defines.js';
import { type Cluster, QUICK_START } from '../cluster/cluster.fixture.js';
import type { Database } from './database.fixture.js';
import { scratchFolder, type ToolCommand } from './tool.fixture.js';

/** Sqoop's last release. */
const VERSION = '1.4.7';
/** Sqoop calls a private method that the release in Hadoop 3.4 no longer has. */
const COMMONS_CLI_VERSION = '1.5.0';

/** Sqoop's jar has a classifier, which `fetchJars` cannot name. Oozie's library for Sqoop actions depends on it. */
function fetchSqoop() {
  const without = ['org.apache.oozie', 'org.apache.hadoop', 'org.apache.hive', 'org.apache.hbase', 'org.kitesdk'];
  const artifacts = [
    { coordinates: 'org.apache.oozie:oozie-sharelib-sqoop:5.2.1', without },
    { coordinates: `commons-cli:commons-cli:${COMMONS_CLI_VERSION}` },
  ];
  return fetchJars(`Sqoop ${VERSION}`, artifacts, {});
}

/** `args` are Sqoop's own, without those that connect, such as `['import', '--table', 'SALES', '--target-dir', path]`. */
export async function sqoop(
  cluster: Cluster,
  database: Database,
  [tool, ...args]: readonly ['import' | 'export', ...string[]],
  properties: KeyValues = {},
): Promise<ToolCommand> {
  const folder = await scratchFolder(cluster, 'sqoop');
  const jars = await fetchSqoop();
  const connection = ['--connect', database.url, '--driver', database.driverClass];
  // It writes and compiles a class for the table's rows.
  const generated = ['--outdir', folder, '--bindir', folder, '--hadoop-mapred-home', folder];
  return {
    command: ['hadoop', 'org.apache.sqoop.Sqoop', tool, ...defines(properties), ...connection, ...generated, ...args],
    env: {
      HADOOP_CLASSPATH: [join(jars, `sqoop-${VERSION}-hadoop260.jar`), database.driverJar].join(':'),
      // The one way to come before Hadoop's own jars.
      HADOOP_OPTS: `${QUICK_START} -Xbootclasspath/a:${join(jars, `commons-cli-${COMMONS_CLI_VERSION}.jar`)}`,
    },
  };
}
