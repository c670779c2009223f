// Checks the forecast of `mronline report` against real tuned runs. docs/measurements.md gives the method.
import { randomUUID } from 'node:crypto';
import { Command, Option } from 'commander';
import { execa } from 'execa';
import type { Session } from '../../deploy/demo/commands.js';
import { wholeNumber } from '../../master/cli/flags.js';
import type { CostReport } from '../../master/offline/report/cost-report.js';
import { sum } from '../../shared/statistics.js';
import { figureColumn, formatTable } from '../../shared/text.js';
import { formatPercent } from '../../shared/units.js';
import { FULL_SIZE, JOB_NAMES, type JobName, prepareJob, QUICK_SIZE, requestOf } from './gains/jobs.js';
import { measure } from './harness/measure.js';
import { withSandbox } from './harness/sandbox.js';
import { runBenchmark } from './run-benchmark.js';

const MOST_ERROR = 0.25;

const flags = new Command('npm run bench:forecast --')
  .addOption(new Option('--workload <names...>', 'only these jobs').choices(JOB_NAMES).default(JOB_NAMES))
  .option('--quick', 'tiny inputs')
  .option('--maps <count>', 'maps in each job', wholeNumber(2, 1000), FULL_SIZE.maps)
  .option('--sandbox <directory>', 'use this running sandbox')
  .parse()
  .opts<{ workload: JobName[]; quick?: boolean; maps: number; sandbox?: string }>();
const size = { ...(flags.quick ? QUICK_SIZE : FULL_SIZE), maps: flags.maps };

const errorOf = (forecast: number, saved: number) => (saved === 0 ? '' : formatPercent(forecast / saved - 1));

async function forecastFor({ sandbox }: Session, jobId: string) {
  const { historyServer, resourceManager } = sandbox.urls;
  const args = ['report', `${historyServer}/jobhistory/job/${jobId}`, '--resource-manager', resourceManager, '--json'];
  const { stdout } = await execa('mronline', args, { env: sandbox.env });
  return (JSON.parse(stdout) as CostReport).untuned;
}

async function compare(session: Session, job: JobName) {
  await prepareJob(session, job, size);
  const run = (runFlags?: string[]) => measure(session, requestOf(session.sandbox, job, size, { runFlags }));
  const untuned = await run();
  const tuned = await run(['--name', randomUUID()]);
  const forecasts = await Promise.all(untuned.jobs.map(({ id }) => forecastFor(session, id)));
  const total = (figure: 'gbSeconds' | 'taskGbSeconds' | 'ownSizeGbSeconds') =>
    sum(tuned.jobs.map(({ detail }) => detail![figure]));
  const would = sum(forecasts.map(({ wouldSaveGbHours }) => wouldSaveGbHours * 3600));
  const might = sum(forecasts.map(({ mightSaveGbHours }) => mightSaveGbHours * 3600));
  // The share by which the tuned run's containers were smaller, of the untuned run's cost: time is held equal.
  const byTasks = (1 - total('taskGbSeconds') / total('ownSizeGbSeconds')) * untuned.taskGbSeconds;
  const masterSaved = sum(tuned.jobs.map(({ detail }) => detail!.applicationMasterSavedGbSeconds ?? 0));
  const masterShare = masterSaved / (total('gbSeconds') - total('taskGbSeconds') + masterSaved);
  const byResizing = byTasks + masterShare * (untuned.gbSeconds - untuned.taskGbSeconds);
  return {
    job,
    would,
    might,
    // What it might save is a forecast only for a job whose code allows resizing.
    forecast: would + (byTasks > 0 ? might : 0),
    byResizing,
    inAll: untuned.gbSeconds - tuned.gbSeconds,
    untuned: untuned.gbSeconds,
    timeRatio: tuned.applicationMs / untuned.applicationMs,
  };
}

await runBenchmark((signal) =>
  withSandbox({ signal, memoryEnforcement: false, running: flags.sandbox }, async (session) => {
    const rows = [];
    for (const job of flags.workload) {
      const row = await compare(session, job);
      session.report?.(JSON.stringify(row));
      rows.push(row);
    }
    console.log(
      formatTable(rows, [
        { title: 'JOB', cell: ({ job }) => job },
        figureColumn('UNTUNED GB-S', ({ untuned }) => Math.round(untuned)),
        figureColumn('WOULD SAVE', ({ would }) => Math.round(would)),
        figureColumn('MIGHT ADD', ({ might }) => Math.round(might)),
        figureColumn('SAVED BY RESIZING', ({ byResizing }) => Math.round(byResizing)),
        figureColumn('ERROR', ({ forecast, byResizing }) => errorOf(forecast, byResizing)),
        figureColumn('SAVED IN ALL', ({ inAll }) => Math.round(inAll)),
        figureColumn('ERROR', ({ forecast, inAll }) => errorOf(forecast, inAll)),
        figureColumn('TUNED TIME', ({ timeRatio }) => formatPercent(timeRatio)),
      ]),
    );
    if (rows.some(({ forecast, inAll }) => Math.abs(forecast - inAll) > MOST_ERROR * inAll)) process.exitCode = 1;
  }),
);
