// Verdicts on real tools' jobs. The hook's JUnit tests and cautions.test.ts have the rules one by one.
import { beforeAll, describe, expect, test } from 'vitest';
import { defines } from '../../shared/defines.js';
import { startDatabase } from '../tools/database.fixture.js';
import { distCp } from '../tools/distcp.fixture.js';
import { hive, textTable } from '../tools/hive.fixture.js';
import { parquetJob, rowGroupsOf } from '../tools/parquet.fixture.js';
import { pig } from '../tools/pig.fixture.js';
import { sqoop } from '../tools/sqoop.fixture.js';
import { runTool, type ToolCommand } from '../tools/tool.fixture.js';
import { type Cluster, freshPath, sharedCluster } from './cluster.fixture.js';
import { detailOf, LIGHT, messagesOf } from './workload.fixture.js';

const MAY_RUN_TWICE = '';
const runsOnce = (reason: string) => expect.stringContaining(reason);

let cluster: Cluster;
let sales: string;

beforeAll(async () => {
  cluster = await sharedCluster();
  sales = await cluster.writeInput(['a,1\nb,2\na,4\n']);
});

/** Runs it tuned, and gives what the master said of each of its jobs. */
async function judge(tool: ToolCommand, ...flags: string[]) {
  const { jobIds, stdout } = await runTool(cluster, tool, ['--no-knowledge', ...flags]);
  const details = await Promise.all(jobIds.map((id) => detailOf(cluster, id)));
  return { stdout, verdicts: details.map((detail) => messagesOf(detail, 'runs-once').join(' ')) };
}

const verdictsOn = async (tool: ToolCommand, ...flags: string[]) => (await judge(tool, ...flags)).verdicts;

describe.concurrent('the verdict on', () => {
  test("Hive's group-by, join into ORC, and TRANSFORM", async () => {
    const statements = [
      textTable('sales', 'item STRING, amount INT', sales),
      'SELECT item, sum(amount) FROM sales GROUP BY item',
      'CREATE TABLE pairs (low INT, high INT) STORED AS ORC',
      'INSERT INTO pairs SELECT l.amount, h.amount FROM sales l JOIN sales h ON l.item = h.item WHERE l.amount < h.amount',
      "SELECT TRANSFORM(low, high) USING 'tr 14 xy' AS low, high FROM pairs",
    ];
    const { stdout, verdicts } = await judge(await hive(cluster, statements, LIGHT));
    expect(stdout.split('\n')).toEqual(['a\t5', 'b\t2', 'x\ty']);
    expect(verdicts).toEqual([MAY_RUN_TWICE, MAY_RUN_TWICE, runsOnce('runs a script with TRANSFORM')]);
  });

  test("Pig's group, order and STREAM", async () => {
    const [ordered, streamed] = [freshPath('ordered'), freshPath('streamed')];
    const script = `
      sales = LOAD '${sales}' USING PigStorage(',') AS (item: chararray, amount: int);
      totals = FOREACH (GROUP sales BY item) GENERATE group, SUM(sales.amount) AS total;
      ordered = ORDER totals BY total;
      STORE ordered INTO '${ordered}';
      exec;
      stored = LOAD '${ordered}';
      streamed = STREAM stored THROUGH \`tr ab xy\`;
      STORE streamed INTO '${streamed}';`;
    // An order is two jobs: one samples, and one sorts.
    expect(await verdictsOn(await pig(cluster, script, LIGHT))).toEqual([
      ...Array(3).fill(MAY_RUN_TWICE),
      runsOnce('runs a command with STREAM'),
    ]);
    expect(await cluster.readOutput(streamed)).toBe('y\t2\nx\t5\n');
  });

  test.for([
    [[], MAY_RUN_TWICE],
    [['-direct'], runsOnce('DistCp -direct')],
  ] as const)('DistCp %j', async ([flags, verdict]) => {
    const target = freshPath('copy');
    expect(await verdictsOn(await distCp([...flags, '-m', '1', sales, target], LIGHT))).toEqual([verdict]);
    expect(await cluster.checksums(target)).toEqual(await cluster.checksums(sales));
  });

  test("Sqoop's import, and its export even with --repeatable", async ({ onTestFinished }) => {
    const database = await startDatabase(cluster);
    onTestFinished(database.stop);
    await database.query(`CREATE TABLE SALES (ID INT PRIMARY KEY, ITEM VARCHAR(9)) AS VALUES (1, 'a'), (2, 'b');
      CREATE TABLE COPY (ID INT, ITEM VARCHAR(9))`);
    const folder = freshPath('imported');
    const importing = ['import', '-m', '1', '--table', 'SALES', '--target-dir', folder] as const;
    expect(await verdictsOn(await sqoop(cluster, database, importing, LIGHT))).toEqual([MAY_RUN_TWICE]);
    const exporting = ['export', '-m', '1', '--table', 'COPY', '--export-dir', folder] as const;
    expect(await verdictsOn(await sqoop(cluster, database, exporting, LIGHT), '--repeatable')).toEqual([
      runsOnce('it is a Sqoop export'),
    ]);
    expect(await database.query('SELECT * FROM COPY ORDER BY ID')).toEqual(['1,a', '2,b']);
  });

  test("TeraSort's own output format", async () => {
    const records = await cluster.writeInput([`${'b'.repeat(100)}${'a'.repeat(100)}`]);
    const command = cluster.example('terasort', ...defines(LIGHT), records, freshPath('sorted'));
    expect(await verdictsOn({ command, env: {} })).toEqual([MAY_RUN_TWICE]);
  });

  test('a streaming command', async () => {
    const args = ['-input', sales, '-output', freshPath('streamed'), '-mapper', 'cat', '-reducer', 'NONE'];
    const command = cluster.streaming(...defines({ ...LIGHT, 'mapreduce.job.maps': 1 }), ...args);
    expect(await verdictsOn({ command, env: {} })).toEqual([runsOnce('runs a streaming command')]);
  });

  test("Parquet files through MultipleOutputs, under the job's own class loader", async () => {
    const output = freshPath('parquet');
    const size = { 'workload.maps': 1, 'workload.writers': 2, 'workload.records': 10 };
    const job = await parquetJob(output, { ...LIGHT, ...size, 'mapreduce.job.classloader': true });
    expect(await verdictsOn(job)).toEqual([runsOnce('ParquetJob$Deal writes through MultipleOutputs')]);
    expect(await rowGroupsOf(cluster, output)).toEqual({
      'writer0-m-00000.parquet': [5],
      'writer1-m-00000.parquet': [5],
    });
  });
});
