import { expect } from 'vitest';
import type { Cluster } from '../cluster/cluster.fixture.js';
import { detailOf, LIGHT, messagesOf, ONE_MAP_AT_ONCE } from '../cluster/workload.fixture.js';
import { hive, textTable } from '../tools/hive.fixture.js';
import { runTool } from '../tools/tool.fixture.js';
import { expectTuned } from './tuned-job.fixture.js';

const FILES = 3;
const ROWS_PER_KEY = 1000;

export async function hiveQuery(cluster: Cluster) {
  const folder = await cluster.writeInput(Array(FILES).fill('a,1\nb,2\nc,3\n'.repeat(ROWS_PER_KEY)));
  const statements = [
    textTable('sales', 'item STRING, amount INT', folder),
    'SELECT item, sum(amount) FROM sales GROUP BY item',
  ];
  const query = await hive(cluster, statements, { ...LIGHT, ...ONE_MAP_AT_ONCE });
  const { stdout, jobId } = await runTool(cluster, query, ['--no-knowledge']);
  expect(stdout.split('\n')).toEqual(['a', 'b', 'c'].map((item, at) => `${item}\t${(at + 1) * FILES * ROWS_PER_KEY}`));
  expect(messagesOf(await detailOf(cluster, jobId), 'runs-once')).toEqual([]);
  return `right rows; ${await expectTuned(cluster, jobId)}`;
}
