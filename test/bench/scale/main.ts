// One real master and NATS server under a simulated cluster: npm run bench:scale -- --help
import { Command } from 'commander';
import { commaList, wholeNumber } from '../../../master/cli/flags.js';
import { compareAgainst } from './against.js';
import { type Result, run } from './run.js';
import { missesOf } from './targets.js';

const LEGEND = `nominalTasks is 20 for each node. The workload allows only possibleTasks, as a job has too few tasks for its
share while its maps or its reducers run out. runningTasks is judged against that.
The times run from an attempt's end to the arrival at its job's node of the first policy that has heard of it.
Urgent ends are those that the hook reports at once. The others first wait for their job's next report.
rssGrowth is the last third's mean against the middle third's, and is judged in runs of ten minutes or more.
loadSkippedMs is above 0 if the load itself fell behind. Its own lag, loadLagP99Ms, is part of every time.`;

const flags = new Command('bench:scale')
  .option('--nodes <counts>', 'a run for each of these sizes (default: 100,300,1000, or 300 with --against)', (text) =>
    commaList(text).map(wholeNumber(20, 5000)),
  )
  .option('--minutes <count>', 'measured in each run, after 30 to 50 s of warming up', wholeNumber(1, 120), 3)
  .option('--plain', 'without TLS, failing attempts, reconnecting agents and an open dashboard')
  .option('--storm', 'midway, all agents lose their connections to the master at once')
  .option('--against <revision>', "compare the master's CPU with that git revision's, under its own benchmark")
  .option('--pairs <count>', 'of runs, with --against', wholeNumber(1, 20), 3)
  .option('--resumed <percent>', 'of the largest job, done before the master started', wholeNumber(0, 95), 0)
  .option('--slow-dashboard', 'with the heaviest streams open to a client that never reads')
  .option('--flooding-agent', 'with one more agent, which offers 20,000 summaries a second')
  .option('--profile <folder>', "where the master's CPU profile goes")
  .parse()
  .opts<{
    nodes?: number[];
    minutes: number;
    plain?: boolean;
    storm?: boolean;
    against?: string;
    pairs: number;
    resumed: number;
    slowDashboard?: boolean;
    floodingAgent?: boolean;
    profile?: string;
  }>();

const interrupted = new AbortController();
process.once('SIGINT', () => interrupted.abort());
const optionsFor = (nodes: number) => ({
  ...flags,
  nodes,
  earlierShare: flags.resumed / 100,
  signal: interrupted.signal,
});

function report(results: Result[]): void {
  const names = Object.keys(results[0]!).filter((name) => name !== 'nodes') as (keyof Result)[];
  const rowOf = (name: keyof Result) => Object.fromEntries(results.map((one) => [`${one.nodes} nodes`, one[name]]));
  console.log('Whole runs:');
  console.table(Object.fromEntries(names.map((name) => [name, rowOf(name)])));
  console.log(LEGEND);
  for (const result of results) {
    for (const miss of missesOf(result, flags.minutes)) {
      console.log(`Missed at ${result.nodes} nodes: ${miss}.`);
      process.exitCode = 1;
    }
  }
}

if (flags.against) {
  for (const nodes of flags.nodes ?? [300]) {
    if (!(await compareAgainst(flags.against, flags.pairs, optionsFor(nodes)))) process.exitCode = 1;
  }
} else {
  const results = [];
  for (const nodes of flags.nodes ?? [100, 300, 1000]) results.push(await run(optionsFor(nodes)));
  report(results);
}
