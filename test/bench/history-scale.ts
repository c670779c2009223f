// Writes a large history in both encodings and times `mronline diagnose` on each. Needs a build, or --source.
import { execFileSync } from 'node:child_process';
import { createWriteStream } from 'node:fs';
import { mkdtemp, rm, stat, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { Command } from 'commander';
import { wholeNumber } from '../../master/cli/flags.js';
import { attempts, JOB_ID, jobOf, MB } from '../../master/offline/history/history.fixture.js';
import { historyOf } from '../../master/offline/history/jhist/writer.fixture.js';
import { formatConfiguration } from '../../shared/hadoop-xml/index.js';
import { PACKAGE_DIRECTORY } from '../../shared/package-files.js';
import { createRandom } from '../../shared/random.js';
import { formatBytes } from '../../shared/units.js';

const flags = new Command('npm run bench:history-scale --')
  .option('--tasks <count>', 'tasks in the job', wholeNumber(100, 1_000_000), 100_000)
  .option('--runs <count>', 'runs on each file', wholeNumber(1, 20), 3)
  .option('--source', 'run the command from source, which adds the compiler to its time and memory')
  .parse()
  .opts();

// With Hadoop's 16 below, 40 counters a task: about what a Hive task has.
const OWN_COUNTERS = 23;
const REPORT_USAGE = `data:text/javascript,import { isMainThread } from 'node:worker_threads';
  if (isMainThread) process.on('exit', () => console.log('%5Cf' + JSON.stringify(process.resourceUsage())))`;

const random = createRandom(1);
const around = (value: number) => Math.round(value * (0.8 + 0.4 * random()));
const sketch = (index: number, firstAt: number) => ({
  at: firstAt + Math.floor(index / 2000) * 60,
  seconds: around(50),
  node: `worker-${index % 1000}.example.com`,
  counters: Object.fromEntries(
    [
      ...['MAP_INPUT_RECORDS', 'MAP_OUTPUT_RECORDS', 'MAP_OUTPUT_BYTES', 'MAP_OUTPUT_MATERIALIZED_BYTES'],
      ...[
        'COMBINE_INPUT_RECORDS',
        'COMBINE_OUTPUT_RECORDS',
        'SPILLED_RECORDS',
        'FILE_BYTES_READ',
        'FILE_BYTES_WRITTEN',
      ],
      ...['PHYSICAL_MEMORY_BYTES', 'VIRTUAL_MEMORY_BYTES', 'COMMITTED_HEAP_BYTES'],
    ].map((name) => [name, around(name.endsWith('RECORDS') ? 1e6 : 200 * MB)]),
  ),
});
const reduces = Math.ceil(flags.tasks / 50);
const job = jobOf([
  ...attempts('map', flags.tasks - reduces, (index) => sketch(index, 0)),
  ...attempts('reduce', reduces, (index) => sketch(index, (flags.tasks / 2000) * 60)),
]);

const command = flags.source
  ? ['--import', 'tsx', join(PACKAGE_DIRECTORY, 'master', 'cli', 'main.ts')]
  : [join(PACKAGE_DIRECTORY, 'dist', 'master', 'cli', 'main.js')];
const folder = await mkdtemp(join(tmpdir(), 'mronline-history-'));
try {
  await writeFile(join(folder, `${JOB_ID}_conf.xml`), formatConfiguration({ 'mapreduce.map.memory.mb': 4096 }));
  for (const format of ['binary', 'json'] as const) {
    const path = join(folder, `${JOB_ID}.jhist`);
    await pipeline(historyOf(format, job, OWN_COUNTERS), createWriteStream(path, { highWaterMark: MB }));
    for (let run = 0; run < flags.runs; run++) {
      const startMs = performance.now();
      const output = execFileSync(process.execPath, ['--import', REPORT_USAGE, ...command, 'diagnose', path, '--json']);
      const elapsedMs = performance.now() - startMs;
      const [{ jobs }, usage] = output
        .toString()
        .split('\f')
        .map((text) => JSON.parse(text));
      if (jobs[0].state !== 'SUCCEEDED' || jobs[0].notes.length > 0) throw new Error('The history was not read whole.');
      const cpuSeconds = (usage.userCPUTime + usage.systemCPUTime) / 1e6;
      console.log(
        `${format}, ${flags.tasks} tasks, ${formatBytes((await stat(path)).size)}: ${(elapsedMs / 1000).toFixed(1)} s, ` +
          `${cpuSeconds.toFixed(1)} s of CPU, peak resident ${formatBytes(usage.maxRSS * 1024)}`,
      );
    }
  }
} finally {
  await rm(folder, { recursive: true });
}
