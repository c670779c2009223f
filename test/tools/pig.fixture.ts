import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fetchJars } from '../../deploy/sandbox/downloads.js';
import type { KeyValues } from '../../deploy/sandbox/layout.js';
import { defines } from '../../shared/defines.js';
import type { Cluster } from '../cluster/cluster.fixture.js';
import { scratchFolder, type ToolCommand } from './tool.fixture.js';

/** Maven Central's jar of 0.18.0 cannot submit a job: it lacks a library that it has renamed. */
const VERSION = '0.17.0';

function fetchPig() {
  const without = ['org.codehaus.groovy', 'org.hsqldb', 'junit', 'javax.servlet', 'org.apache.avro'];
  const artifacts = [
    { coordinates: `org.apache.pig:pig:${VERSION}`, without },
    // Every script needs it: Pig's client uses the copy of Guava inside.
    { coordinates: 'org.python:jython-standalone:2.7.0' },
  ];
  return fetchJars(`Pig ${VERSION}`, artifacts, {});
}

/** Runs a Pig Latin script on MapReduce. */
export async function pig(cluster: Cluster, script: string, properties: KeyValues = {}): Promise<ToolCommand> {
  const folder = await scratchFolder(cluster, 'pig');
  const file = join(folder, 'script.pig');
  await writeFile(file, script);
  // A map for each file, and no five seconds' sleep between looks at a job.
  const options = defines({ 'pig.splitCombination': false, 'pig.jobcontrol.sleep': 300, ...properties });
  return {
    command: ['hadoop', 'org.apache.pig.Main', ...options, '-x', 'mapreduce', '-l', folder, '-f', file],
    env: { HADOOP_CLASSPATH: join(await fetchPig(), '*') },
  };
}
