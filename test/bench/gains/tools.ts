// The tools that people run on MapReduce, each over a table of sales.
import { webHdfsUrl } from '../../../deploy/sandbox/records.js';
import type { Sandbox } from '../../../deploy/sandbox/sandbox.js';
import { createRandom } from '../../../shared/random.js';
import { Cluster } from '../../cluster/cluster.fixture.js';
import { distCp } from '../../tools/distcp.fixture.js';
import { hive, textTable } from '../../tools/hive.fixture.js';
import { pig } from '../../tools/pig.fixture.js';
import type { ToolCommand } from '../../tools/tool.fixture.js';

export const TOOL_NAMES = ['hive', 'pig', 'streaming', 'distcp'] as const;
export type ToolName = (typeof TOOL_NAMES)[number];

const ITEMS = 200_000;

/** A file for each map. */
interface Table {
  maps: number;
  rowsAMap: number;
}

const salesOf = ({ maps, rowsAMap }: Table) => `/sales-${maps}x${rowsAMap}`;

/** Writes lines of item, shop and amount, unless they are there already. */
export async function prepareSales(sandbox: Sandbox, table: Table): Promise<void> {
  if ((await fetch(webHdfsUrl(sandbox, salesOf(table), 'GETFILESTATUS'))).ok) return;
  const random = createRandom(1);
  const below = (most: number) => Math.floor(random() * most);
  const row = () => `item-${below(ITEMS)},${below(500)},${below(10_000)}\n`;
  const files = Array.from({ length: table.maps }, () => Array.from({ length: table.rowsAMap }, row).join(''));
  const cluster = new Cluster(sandbox);
  // It gets its name only once it is whole.
  await cluster.succeed(['hadoop', 'fs', '-mv', await cluster.writeInput(files), salesOf(table)]);
}

export async function toolCommand(
  sandbox: Sandbox,
  name: ToolName,
  table: Table,
  output: string,
): Promise<ToolCommand> {
  const [cluster, sales] = [new Cluster(sandbox), salesOf(table)];
  switch (name) {
    case 'hive':
      return hive(
        cluster,
        [
          textTable('sales', 'item STRING, shop INT, amount INT', sales),
          `CREATE EXTERNAL TABLE totals (item STRING, shops BIGINT, total BIGINT) STORED AS ORC LOCATION '${output}'`,
          'INSERT OVERWRITE TABLE totals SELECT item, count(DISTINCT shop), sum(amount) FROM sales GROUP BY item',
        ],
        // Stripes so small that each file has many. Hive's JVM options would otherwise replace the site's.
        { ...sandbox.options.properties, 'orc.stripe.size': 65_536, 'mapreduce.job.reduces': 2 },
      );
    case 'pig':
      return pig(
        cluster,
        `sales = LOAD '${sales}' USING PigStorage(',') AS (item: chararray, shop: int, amount: int);
        totals = FOREACH (GROUP sales BY item PARALLEL 2) GENERATE group AS item, SUM(sales.amount) AS total;
        ordered = ORDER totals BY total, item PARALLEL 1;
        STORE ordered INTO '${output}';`,
      );
    case 'streaming': {
      const programs = ['-mapper', 'cut -d, -f1', '-reducer', 'uniq -c', '-numReduceTasks', '2'];
      return { command: cluster.streaming(...programs, '-input', sales, '-output', output), env: {} };
    }
    case 'distcp':
      return distCp(['-m', String(table.maps), sales, output]);
  }
}
