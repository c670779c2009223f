// Runs three mis-set jobs, follows one finding for each, and prints the predicted saving beside the measured one.
import { Command } from 'commander';
import { example, runCommand, type Session } from '../../deploy/demo/commands.js';
import { withScratchSandbox } from '../../deploy/demo/scratch-sandbox.js';
import { readJob } from '../../deploy/sandbox/records.js';
import { attachSandbox } from '../../deploy/sandbox/sandbox.js';
import { wholeNumber } from '../../master/cli/flags.js';
import { printNote } from '../../master/cli/output.js';
import type { Finding } from '../../master/domain/finding.js';
import { jobsIn } from '../../master/offline/history/history.fixture.js';
import { type JobReport, reportOn } from '../../master/offline/history/report.js';
import { defines } from '../../shared/defines.js';
import { formatTable } from '../../shared/text.js';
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
async function sort(session: Session, properties: Record<string, string | number>): Promise<JobReport> {
  const { sandbox } = session;
  const all = { [SLOW_START]: 1, 'mapreduce.map.speculative': 'false', ...properties };
  const command = example(sandbox, 'terasort', ...defines(all), INPUT, `${FOLDER}/output-${runs++}`);
  const [jobId] = await runCommand(session, command);
  await readJob(sandbox, jobId!);
  const [job] = await jobsIn(`${sandbox.urls.historyServer}/jobhistory/job/${jobId}`);
  return reportOn(job!);
}

async function main(session: Session) {
  await runCommand(session, example(session.sandbox, 'teragen', '-Dmapreduce.job.maps=1', String(ROWS), INPUT));
  const rows: { before: JobReport; finding: Finding; after: JobReport }[] = [];
  for (let pair = 0; pair < flags.pairs; pair++) {
    for (const [rule, properties] of Object.entries(CASES)) {
      const before = await sort(session, properties);
      const finding = before.findings.find((found) => found.rule === rule);
      if (!finding) {
        printNote(`${before.id} was not found to have ${rule}: ${JSON.stringify(before.findings)}`);
        process.exitCode = 1;
        continue;
      }
      printNote(`${finding.message} Following ${JSON.stringify(finding.settings)}`);
      rows.push({ before, finding, after: await sort(session, { ...properties, ...finding.settings }) });
    }
  }
  await runCommand(session, ['hadoop', 'fs', '-rm', '-r', FOLDER]);
  const seconds = (durationMs: number) => Math.round(durationMs / 1000);
  console.log(
    formatTable(rows, [
      { title: 'Finding', cell: ({ finding }) => finding.rule },
      { title: 'GB-s before', cell: ({ before }) => before.gbSeconds },
      { title: 'predicted saving', cell: ({ finding }) => finding.saving.gbSeconds },
      { title: 'measured', cell: ({ before, after }) => before.gbSeconds - after.gbSeconds },
      { title: 'Seconds before', cell: ({ before }) => seconds(before.elapsedMs) },
      { title: 'predicted saving', cell: ({ finding }) => seconds(finding.saving.elapsedMs) },
      { title: 'measured', cell: ({ before, after }) => seconds(before.elapsedMs - after.elapsedMs) },
    ]),
  );
}

await runBenchmark(async (signal) => {
  const progress = { report: printNote, signal };
  if (flags.sandbox) await main({ sandbox: await attachSandbox(flags.sandbox), ...progress });
  else await withScratchSandbox(progress, main);
});
