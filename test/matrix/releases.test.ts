import { masterSignsIn, refusesStrangers } from './kerberos.fixture.js';
import { addTunedJob, onCluster } from './matrix.fixture.js';
import { expectFinerStepAdvice } from './tuned-job.fixture.js';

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

onCluster('3.3.6 capacity', { hadoopVersion: '3.3.6' }, (add) => addTunedJob(add, 'Binary'));

// Last, by when set-ups.test.ts has made this release's class archive.
onCluster('3.5.0 capacity, tasks on Java 21', { hadoopVersion: '3.5.0' }, (add) =>
  addTunedJob(add, 'Binary', { java: 21 }),
);
