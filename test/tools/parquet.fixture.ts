import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { fetchJars } from '../../deploy/sandbox/downloads.js';
import type { KeyValues } from '../../deploy/sandbox/layout.js';
import { defines } from '../../shared/defines.js';
import { TEST_JOBS_JAR } from '../../shared/package-files.js';
import { BYTES_PER_MB } from '../../shared/units.js';
import type { Cluster } from '../cluster/cluster.fixture.js';
import type { ToolCommand } from './tool.fixture.js';

const VERSION = '1.13.1';

/**
 * Parquet shares a pool, a part of the largest heap, among a task's open writers. Sixteen writers of 4 MB row groups
 * want more than a hundredth of any heap up to 6 GB, so little data shows what large jobs meet at the stock 95%.
 */
const CROWDED: KeyValues = {
  'workload.writers': 16,
  'workload.records': 160_000,
  'workload.value.bytes': 1000,
  'parquet.block.size': 4 * BYTES_PER_MB,
  'parquet.page.size': 32 * 1024,
  'parquet.memory.pool.ratio': 0.01,
  'parquet.memory.min.chunk.size': 1024,
  'parquet.enable.dictionary': false,
};

async function parquetJars() {
  const artifact = {
    coordinates: `org.apache.parquet:parquet-hadoop:${VERSION}`,
    without: ['org.xerial.snappy', 'org.slf4j'],
  };
  const folder = await fetchJars(`Parquet ${VERSION}`, [artifact], {});
  return (await readdir(folder)).map((name) => join(folder, name));
}

/** Maps that each write 160 MB to 16 files at once, or as `properties` say: see ParquetJob.java. */
export async function parquetJob(output: string, properties: KeyValues = {}): Promise<ToolCommand> {
  const jars = await parquetJars();
  const options = ['-libjars', jars.join(','), ...defines({ ...CROWDED, ...properties })];
  return {
    command: ['hadoop', 'jar', TEST_JOBS_JAR, 'mronline.testjobs.ParquetJob', ...options, output],
    env: { HADOOP_CLASSPATH: jars.join(':') },
  };
}

/** The number of rows in each row group of each Parquet file in a folder, by the file's name. */
export async function rowGroupsOf(cluster: Cluster, folder: string): Promise<Record<string, number[]>> {
  const env = { HADOOP_CLASSPATH: [...(await parquetJars()), TEST_JOBS_JAR].join(':') };
  const { stdout } = await cluster.succeed(['hadoop', 'mronline.testjobs.ParquetRowGroups', folder], { env });
  const files = stdout.split('\n').map((line) => line.split(' '));
  return Object.fromEntries(files.map(([name, ...rows]) => [name, rows.map(Number)]));
}
