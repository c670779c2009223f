import { mkdtemp, readdir, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { DEFAULT_OPTIONS, type KeyValues } from './layout.js';
import { writeSiteFiles } from './site-files.js';

/** The properties that name a key, as `FILE VALUE`. */
async function written(properties: KeyValues, key: string): Promise<string[]> {
  const directory = await mkdtemp(join(tmpdir(), 'mronline-site-'));
  onTestFinished(() => rm(directory, { recursive: true }));
  const options = { ...DEFAULT_OPTIONS, properties };
  await writeSiteFiles({ directory, options, firstPort: 10_240, hadoopLibDirectory: '/lib', javaHome: '/java' });
  const found: string[] = [];
  for (const file of await readdir(join(directory, 'conf'))) {
    const entries = (await readFile(join(directory, 'conf', file), 'utf8')).split('</property>');
    for (const entry of entries.filter((text) => text.includes(`<name>${key}</name>`))) {
      found.push(`${file} ${/<value>(.*)<\/value>/.exec(entry)![1]}`);
    }
  }
  return found;
}

test.each([
  ['io.file.buffer.size', 'core-site.xml'],
  ['dfs.replication', 'hdfs-site.xml'],
  ['yarn.resourcemanager.recovery.enabled', 'yarn-site.xml'],
  ['yarn.scheduler.capacity.maximum-am-resource-percent', 'capacity-scheduler.xml'],
  ['yarn.app.mapreduce.am.resource.mb', 'mapred-site.xml'],
  ['mapreduce.application.classpath', 'mapred-site.xml'],
])('a chosen %s stands once, in %s', async (key, file) => {
  expect(await written({ [key]: 7 }, key)).toEqual([`${file} 7`]);
});

test('a chosen value stays text', async () => {
  expect(await written({ note: '<a>&]]>' }, 'note')).toEqual(['core-site.xml &lt;a&gt;&amp;]]&gt;']);
});
