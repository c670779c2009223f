import { userInfo } from 'node:os';
import { afterAll, beforeAll, describe, test, vi } from 'vitest';
import type { SandboxOptions } from '../../deploy/sandbox/layout.js';
import { formatTable } from '../../shared/text.js';
import { type Cluster, startOwnCluster } from '../cluster/cluster.fixture.js';
import { hiveQuery } from './hive.fixture.js';
import * as kinds from './job-kinds.fixture.js';
import { masterSignsIn, refusesStrangers } from './kerberos.fixture.js';
import * as old from './old-releases.fixture.js';
import { expectDiagnosed, expectFinerStepAdvice, runThroughEveryPart } from './tuned-job.fixture.js';

/** A case checks its job and gives what it saw. */
type Case = (cluster: Cluster) => Promise<string>;
type AddCase = (name: string, run: Case, options?: { concurrent: boolean }) => void;

vi.setConfig({ maxConcurrency: 2 });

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

function onCluster(title: string, options: Partial<SandboxOptions>, cases: (add: AddCase) => unknown) {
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
function addTunedJob(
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

// A cluster is slow to start, so each other set-up shares that of a release and scheduler.
onCluster('3.5.0 capacity, tasks on Java 21', { hadoopVersion: '3.5.0' }, (add) =>
  addTunedJob(add, 'Binary', { java: 21 }),
);

const PROXY = { properties: old.proxyProperties(userInfo().username) };
for (const [hadoopVersion, java] of [
  ['3.1.1', 8],
  ['3.3.1', 11],
] as const) {
  onCluster(`${hadoopVersion} capacity, Java ${java}, proxy user`, { hadoopVersion, ...PROXY }, (add) => {
    addTunedJob(add, 'Binary', { java, forProxyUser: true });
    add('the five properties of 4faf208 fail', old.fivePropertiesFailProxyUser);
  });
}

onCluster('2.10.2 capacity, Java 8, proxy user', { hadoopVersion: '2.10.2', ...PROXY }, (add) =>
  add('runs untouched', old.runsUntouched),
);

onCluster('3.5.0 fair', { hadoopVersion: '3.5.0', scheduler: 'fair' }, (add) => {
  const together = { concurrent: true };
  addTunedJob(add, 'Json');
  add('job class loader', kinds.jobClassLoader, together);
  add('framework tarball', kinds.frameworkTarball, together);
  add('launcher job', kinds.launcherJob, together);
  add('DistCp', kinds.distCp, together);
  add('uninstalled in mid-job', kinds.uninstallInMidJob);
});

const STOCK = { stepMb: 1024, memoryEnforcement: false };
onCluster('3.3.6 fair, stock step', { hadoopVersion: '3.3.6', scheduler: 'fair', ...STOCK }, (add) => {
  const jobId = addTunedJob(add, 'Json', { ownMb: 2048 });
  add('what a finer step would save', (cluster) => expectFinerStepAdvice(cluster, jobId()));
});

onCluster('3.4.2 capacity, Kerberos', { hadoopVersion: '3.4.2', kerberos: true }, (add) => {
  const jobId = addTunedJob(add, 'Binary');
  add('the master signs in', (cluster) => masterSignsIn(cluster, jobId()));
  add('refuses strangers', refusesStrangers);
});

onCluster('3.4.2 fair', { hadoopVersion: '3.4.2', scheduler: 'fair' }, (add) => {
  addTunedJob(add, 'Json');
  add('Hive query', hiveQuery, { concurrent: true });
  add('the five properties of 4faf208', old.fivePropertiesStillTune, { concurrent: true });
});

onCluster('3.3.6 capacity', { hadoopVersion: '3.3.6' }, (add) => addTunedJob(add, 'Binary'));
