import { defines } from '../../../shared/defines.js';
import { createRandom } from '../../../shared/random.js';
import type { Cluster } from '../../cluster/cluster.fixture.js';
import { startDatabase } from '../../tools/database.fixture.js';
import { distCp } from '../../tools/distcp.fixture.js';
import { hive, textTable } from '../../tools/hive.fixture.js';
import { parquetJob } from '../../tools/parquet.fixture.js';
import { pig } from '../../tools/pig.fixture.js';
import { sqoop } from '../../tools/sqoop.fixture.js';
import type { ToolCommand } from '../../tools/tool.fixture.js';

const FILES = 8;
const ROWS_A_FILE = 600_000;
const ITEMS = 200_000;

/** As cloud distributions set them. */
const SIZES = {
  'mapreduce.map.memory.mb': 3072,
  'mapreduce.map.java.opts': '-Xmx2458m',
  'mapreduce.reduce.memory.mb': 6144,
  'mapreduce.reduce.java.opts': '-Xmx4915m',
};

/** Lines of item, shop and amount. */
function writeSales(cluster: Cluster): Promise<string> {
  const random = createRandom(1);
  const below = (most: number) => Math.floor(random() * most);
  const row = () => `item-${below(ITEMS)},${below(500)},${below(10_000)}\n`;
  return cluster.writeInput(Array.from({ length: FILES }, () => Array.from({ length: ROWS_A_FILE }, row).join('')));
}

export const TOOL_NAMES = ['hive', 'pig', 'distcp', 'sqoop', 'streaming', 'parquet'] as const;
export type ToolName = (typeof TOOL_NAMES)[number];

/** Each gives the command that writes to a folder. The database ends with the sandbox. */
export async function prepareTools(
  cluster: Cluster,
): Promise<Record<ToolName, (output: string) => Promise<ToolCommand>>> {
  const sales = await writeSales(cluster);
  const database = await startDatabase(cluster);
  await database.query(
    `CREATE TABLE SALES (ID INT PRIMARY KEY, ITEM VARCHAR(20)) AS SELECT X, 'item-' || MOD(X, ${ITEMS}) FROM SYSTEM_RANGE(1, 400000)`,
  );
  return {
    hive: (output) =>
      hive(
        cluster,
        [
          textTable('sales', 'item STRING, shop INT, amount INT', sales),
          `CREATE EXTERNAL TABLE totals (item STRING, shops BIGINT, total BIGINT) STORED AS ORC LOCATION '${output}'`,
          'INSERT OVERWRITE TABLE totals SELECT item, count(DISTINCT shop), sum(amount) FROM sales GROUP BY item',
        ],
        // Stripes so small that each file has many.
        { ...SIZES, 'orc.stripe.size': 65_536, 'mapreduce.job.reduces': 2 },
      ),
    pig: (output) =>
      pig(
        cluster,
        `sales = LOAD '${sales}' USING PigStorage(',') AS (item: chararray, shop: int, amount: int);
        totals = FOREACH (GROUP sales BY item PARALLEL 2) GENERATE group AS item, SUM(sales.amount) AS total;
        ordered = ORDER totals BY total, item PARALLEL 1;
        STORE ordered INTO '${output}';`,
        SIZES,
      ),
    distcp: (output) => distCp(['-m', String(FILES), sales, output], SIZES),
    sqoop: (output) =>
      sqoop(cluster, database, ['import', '-m', '4', '--table', 'SALES', '--target-dir', output], SIZES),
    streaming(output) {
      const programs = ['-mapper', 'cut -d, -f1', '-reducer', 'uniq -c', '-numReduceTasks', '2'];
      const command = cluster.streaming(...defines(SIZES), ...programs, '-input', sales, '-output', output);
      return Promise.resolve({ command, env: {} });
    },
    parquet: (output) => parquetJob(output, { ...SIZES, 'workload.maps': 6 }),
  };
}
