// What differs on old releases of Hadoop, and for jobs that opt in as release 4faf208 had them do.
import { expect } from 'vitest';
import { HOOK_JAR_FILE } from '../../shared/package-files.js';
import type { Cluster } from '../cluster/cluster.fixture.js';
import { ONE_MAP_AT_ONCE, startWorkload } from '../cluster/workload.fixture.js';
import { expectRightOutput, expectTuned, succeeded } from './tuned-job.fixture.js';

const SMALL = { 'workload.maps': 2 };
const VARIABLES = 'yarn.app.mapreduce.am.admin.user.env';
const guarded = (name: string) =>
  `$(test -r ${HOOK_JAR_FILE} && [[ :{{CLASSPATH}}: == *:${HOOK_JAR_FILE}:* ]] && echo mronline.hook.am.${name})`;

const FIVE_PROPERTIES = {
  'yarn.ipc.rpc.class': '${env.MRONLINE_RPC:-org.apache.hadoop.yarn.ipc.HadoopYarnProtoRPC}',
  'yarn.app.mapreduce.am.preemption.policy':
    '${env.MRONLINE_POLICY:-org.apache.hadoop.mapreduce.v2.app.rm.preemption.NoopAMPreemptionPolicy}',
  [`${VARIABLES}.CLASSPATH`]: HOOK_JAR_FILE,
  [`${VARIABLES}.MRONLINE_RPC`]: guarded('HookedRpc'),
  [`${VARIABLES}.MRONLINE_POLICY`]: guarded('HookedPolicy'),
};

/** Lets whoever runs the tests submit jobs for another user. */
export function proxyProperties(user: string) {
  return {
    [`hadoop.proxyuser.${user}.hosts`]: '*',
    [`hadoop.proxyuser.${user}.users`]: 'analyst',
    'hadoop.user.group.static.mapping.overrides': 'analyst=supergroup',
  };
}

export async function fivePropertiesStillTune(cluster: Cluster) {
  const properties = { ...SMALL, ...ONE_MAP_AT_ONCE, ...FIVE_PROPERTIES, 'mronline.knowledge': false };
  const job = startWorkload(cluster, properties, { untuned: true });
  const jobId = await succeeded(job);
  await expectRightOutput(cluster, job.output, SMALL);
  return expectTuned(cluster, jobId);
}

/** Without this the proxy user's job could pass on a configuration that is not restricted at all. */
export async function fivePropertiesFailProxyUser(cluster: Cluster) {
  const { exitCode, output } = await startWorkload(cluster, FIVE_PROPERTIES, { job: 'ProxyJob', untuned: true })
    .finished;
  expect([exitCode, output]).toEqual([1, expect.stringContaining('ClassNotFoundException: ${env.MRONLINE_RPC')]);
  return 'its client cannot find the class';
}

export async function runsUntouched(cluster: Cluster) {
  const job = startWorkload(
    cluster,
    { ...SMALL, 'yarn.app.mapreduce.am.command-opts': '-Xmx400m -verbose:class' },
    { job: 'ProxyJob' },
  );
  const jobId = await succeeded(job);
  await expectRightOutput(cluster, job.output, SMALL);
  const attempts = await cluster.attempts(jobId);
  expect(attempts.map(({ state }) => state)).toEqual(Array(3).fill('SUCCEEDED'));
  const loaded = await cluster.containerLog(attempts[0]!.assignedContainerId!.replace(/\d{6}$/, '000001'), 'stdout');
  expect([
    loaded.includes('mronline.hook.entry.JavaAgent'),
    /mronline\.hook\.(am|mapreduce|yarn)\./.test(loaded),
  ]).toEqual([true, false]);
  const { stdout } = await cluster.run(['mronline', 'doctor']);
  expect(stdout).toContain('Jobs on Hadoop 2.10.2 run untouched');
  return 'right output, the hook stayed out, and doctor says why';
}
