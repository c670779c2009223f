import { userInfo } from 'node:os';
import { addTunedJob, onCluster } from './matrix.fixture.js';
import * as old from './old-releases.fixture.js';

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
