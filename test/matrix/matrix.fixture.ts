import { afterAll, beforeAll, describe, test } from 'vitest';
import type { SandboxOptions } from '../../deploy/sandbox/layout.js';
import { formatTable } from '../../shared/text.js';
import { type Cluster, startOwnCluster } from '../cluster/cluster.fixture.js';
import { expectDiagnosed, runThroughEveryPart } from './tuned-job.fixture.js';

/** A case checks its job and gives what it saw. */
type Case = (cluster: Cluster) => Promise<string>;
type AddCase = (name: string, run: Case, options?: { concurrent: boolean }) => void;

const ROOMY = { nodeMemoryMb: 16_384, nodeVcores: 24 };
const rows: { cluster: string; name: string; seen?: string }[] = [];

afterAll(() => {
  const table = formatTable(rows, [
    { title: 'Cluster', cell: ({ cluster }) => cluster },
    { title: 'Case', cell: ({ name }) => name },
    { title: 'Result', cell: ({ seen }) => (seen ? 'passed' : 'FAILED') },
    { title: 'Seen', cell: ({ seen }) => seen ?? '' },
  ]);
  process.stdout.write(`\n${table}\n\n`);
});

export function onCluster(title: string, options: Partial<SandboxOptions>, cases: (add: AddCase) => unknown) {
  describe(title, () => {
    let cluster: Awaited<ReturnType<typeof startOwnCluster>> | undefined;
    beforeAll(async () => {
      cluster = await startOwnCluster({ ...ROOMY, ...options }).catch((caught: unknown) => {
        rows.push({ cluster: title, name: 'start' });
        throw caught;
      });
    });
    afterAll(() => cluster?.end({ keepFiles: rows.some((row) => row.cluster === title && !row.seen) }));
    cases((name, run, { concurrent } = { concurrent: false }) => {
      test(name, { concurrent }, async ({ annotate }) => {
        const row: (typeof rows)[number] = { cluster: title, name };
        rows.push(row);
        row.seen = await run(cluster!);
        await annotate(row.seen);
      });
    });
  });
}

/** The tuned job, then its history in the given form. Gives a way to ask for the job's id. */
export function addTunedJob(
  add: AddCase,
  format: 'Binary' | 'Json',
  how: { ownMb?: number; java?: number; forProxyUser?: boolean } = {},
) {
  let jobId = 'no job ran';
  add('tuned, changed live, forgiven', (cluster) => {
    const properties = { 'mapreduce.jobhistory.jhist.format': format.toLowerCase() };
    return runThroughEveryPart(cluster, { properties, ownMb: 1024, ...how, onSubmit: (id) => (jobId = id) });
  });
  add(`diagnose, ${format.toLowerCase()} history`, (cluster) => expectDiagnosed(cluster, jobId, format));
  return () => jobId;
}
