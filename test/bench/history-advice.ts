// Runs three mis-set jobs, follows one finding for each, and prints the predicted saving beside the measured one.
import { Command } from 'commander';
import { example, runUntimed, type Session } from '../../deploy/demo/commands.js';
import { removeFromHdfs } from '../../deploy/demo/workloads.js';
import { wholeNumber } from '../../master/cli/flags.js';
import { printNote } from '../../master/cli/output.js';
import type { Finding } from '../../master/domain/finding.js';
import { jobsIn } from '../../master/offline/history/history.fixture.js';
import { reportOn } from '../../master/offline/history/report.js';
import { defines } from '../../shared/defines.js';
import { formatTable } from '../../shared/text.js';
import { type MeasuredRun, measure } from './harness/measure.js';
import { withSandbox } from './harness/sandbox.js';
import { runBenchmark } from './run-benchmark.js';

const flags = new Command('npm run bench:history-advice --')
  .option('--pairs <count>', 'pairs of runs for each job', wholeNumber(1, 20), 1)
  .option('--sandbox <directory>', 'use this running sandbox instead of starting one')
  .parse()
  .opts();

const FOLDER = `/bench/advice-${Date.now()}`;
const INPUT = `${FOLDER}/input`;
const MAP_SPLIT = 'mapreduce.input.fileinputformat.split.maxsize';
const SLOW_START = 'mapreduce.job.reduce.slowstart.completedmaps';
const ROWS = 1_200_000;
const INPUT_BYTES = ROWS * 100;

/** All three sort the same 120 MB. */
const CASES: Record<string, Record<string, string | number>> = {
  'oversized-containers': {
    [MAP_SPLIT]: INPUT_BYTES / 8,
    'mapreduce.map.memory.mb': 4096,
    'mapreduce.job.running.map.limit': 1,
  },
  'idle-reducers': {
    [MAP_SPLIT]: INPUT_BYTES / 15,
    'mapreduce.map.memory.mb': 384,
    'mapreduce.map.java.opts': '-Xmx256m',
    [SLOW_START]: 0.05,
    'mapreduce.job.reduces': 2,
    'mapreduce.reduce.memory.mb': 1536,
    'mapreduce.job.running.map.limit': 1,
  },
  'short-tasks': { [MAP_SPLIT]: INPUT_BYTES / 24, 'mapreduce.job.running.map.limit': 2 },
};

let runs = 0;
function sort(session: Session, properties: Record<string, string | number>): Promise<MeasuredRun> {
  const all = { [SLOW_START]: 1, 'mapreduce.map.speculative': 'false', ...properties };
  const output = `${FOLDER}/output-${runs++}`;
  return measure(session, { command: example(session.sandbox, 'terasort', ...defines(all), INPUT, output), output });
}

async function main(session: Session) {
  await runUntimed(session, example(session.sandbox, 'teragen', '-Dmapreduce.job.maps=1', String(ROWS), INPUT));
  const rows: { before: MeasuredRun; finding: Finding; after: MeasuredRun }[] = [];
  for (let pair = 0; pair < flags.pairs; pair++) {
    for (const [rule, properties] of Object.entries(CASES)) {
      const before = await sort(session, properties);
      const [job] = await jobsIn(`${session.sandbox.urls.historyServer}/jobhistory/job/${before.jobs[0]!.id}`);
      const { id, findings } = reportOn(job!);
      const finding = findings.find((found) => found.rule === rule);
      if (!finding) {
        printNote(`${id} was not found to have ${rule}: ${JSON.stringify(findings)}`);
        process.exitCode = 1;
        continue;
      }
      printNote(`${finding.message} Following ${JSON.stringify(finding.settings)}`);
      rows.push({ before, finding, after: await sort(session, { ...properties, ...finding.settings }) });
    }
  }
  await removeFromHdfs(session.sandbox, FOLDER);
  const seconds = (durationMs: number) => Math.round(durationMs / 1000);
  console.log(
    formatTable(rows, [
      { title: 'Finding', cell: ({ finding }) => finding.rule },
      { title: 'GB-s before', cell: ({ before }) => Math.round(before.taskGbSeconds) },
      { title: 'predicted saving', cell: ({ finding }) => finding.saving.gbSeconds },
      { title: 'measured', cell: ({ before, after }) => Math.round(before.taskGbSeconds - after.taskGbSeconds) },
      { title: 'Seconds before', cell: ({ before }) => seconds(before.applicationMs) },
      { title: 'predicted saving', cell: ({ finding }) => seconds(finding.saving.elapsedMs) },
      { title: 'measured', cell: ({ before, after }) => seconds(before.applicationMs - after.applicationMs) },
    ]),
  );
}

await runBenchmark((signal) => withSandbox({ running: flags.sandbox, signal }, main));
