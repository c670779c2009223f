import { availableParallelism } from 'node:os';
import { describeWorkload, type Workload } from '../../../deploy/demo/workloads.js';
import { describeSettings } from '../../../master/offline/predict/models/job-wide.js';
import { learnRun } from '../../../master/offline/whatif/what-if.js';
import { mean, median, quantile } from '../../../shared/statistics.js';
import { formatTable } from '../../../shared/text.js';
import { withRange } from '../harness/ratios.js';
import { ARMS, type LoadedRun, loadRuns } from './saved-runs.js';
import { describeModels, describeReplays, describeSamplers, errorPercent, loadStudies } from './studies.js';

function describeGains(runs: readonly LoadedRun[]) {
  const rounds = [...new Set(runs.flatMap(({ round }) => round ?? []))]
    .map((round) => ARMS.flatMap((arm) => runs.find((run) => run.round === round && run.arm === arm) ?? []))
    .filter((round) => round.length === ARMS.length);
  if (rounds.length === 0) return { text: 'No round of the comparison is whole yet.', outputsDiffer: false };
  const digests = new Set(rounds.flat().map(({ outputDigest }) => outputDigest));
  const outputsDiffer = digests.size > 1 || digests.has(undefined);
  const ratios = (index: number) => withRange(rounds.map((round) => round[2]!.seconds / round[index]!.seconds));
  const table = formatTable(
    [...ARMS.keys()],
    [
      { title: 'Arm', cell: (index) => ARMS[index]! },
      { title: 'Seconds by round', cell: (index) => rounds.map((round) => round[index]!.seconds.toFixed(1)).join(' ') },
      { title: 'Tuned over this: median (range)', cell: (index) => (index < 2 ? ratios(index) : '') },
      { title: 'Settings', cell: (index) => describeSettings(rounds[0]![index]!.settings) },
    ],
  );
  return {
    text: `${table}\nOutputs of the ${rounds.flat().length} runs: ${outputsDiffer ? 'DIFFER' : 'equal'}.`,
    outputsDiffer,
  };
}

/** Each different choice of settings once, predicted from the median of the runs with Hadoop's defaults. */
function whatIfErrors(runs: readonly LoadedRun[]) {
  const done = runs.filter(({ job }) => job);
  const isDefault = ({ settings }: LoadedRun) => Object.keys(settings).length === 0;
  const defaults = done.filter(isDefault).sort((one, other) => one.seconds - other.seconds);
  const observed = defaults[Math.floor((defaults.length - 1) / 2)]?.job;
  if (!observed) return [];
  const [told, untold] = [learnRun(observed, { cores: availableParallelism() }), learnRun(observed)];
  const cases = new Map(done.filter((run) => !isDefault(run)).map((run) => [describeSettings(run.settings), run]));
  return [...cases.values()].map(({ settings, job }) => {
    const real = learnRun(job!).observed;
    return {
      'Time, with --cores': errorPercent(told.predict({ settings }).seconds, real.seconds),
      'Time, cores guessed': errorPercent(untold.predict({ settings }).seconds, real.seconds),
      'Time, if taken as unchanged': errorPercent(told.observed.seconds, real.seconds),
      'GB-seconds, with --cores': errorPercent(told.predict({ settings }).gbSeconds!, real.gbSeconds!),
    };
  });
}

function describeWhatIf(cases: ReturnType<typeof whatIfErrors>): string {
  if (!cases[0]) return 'whatif has no cases yet.';
  const errorsOf = (title: string) => cases.map((one) => one[title as keyof typeof one]);
  return formatTable(Object.keys(cases[0]), [
    { title: `whatif on ${cases.length} runs`, cell: (title) => title },
    { title: 'Median error %', cell: (title) => median(errorsOf(title)).toFixed(1) },
    { title: 'Mean', cell: (title) => mean(errorsOf(title)).toFixed(1) },
    { title: '90th percentile', cell: (title) => quantile(errorsOf(title), 0.9).toFixed(1) },
  ]);
}

/** Computed from the saved runs and journals alone. */
export async function report(benches: readonly { workload: Workload; directory: string }[], seed: number) {
  const parts = [];
  const allCases = [];
  let outputsDiffer = false;
  for (const { workload, directory } of benches) {
    const [runs, studies] = [await loadRuns(directory), await loadStudies(directory, seed)];
    const [gains, cases] = [describeGains(runs), whatIfErrors(runs)];
    outputsDiffer ||= gains.outputsDiffer;
    allCases.push(...cases);
    parts.push(
      `== ${describeWorkload(workload)}: ${runs.length} runs, ${runs.filter(({ problem }) => problem).length} failed`,
    );
    parts.push(
      gains.text,
      describeModels(studies),
      describeSamplers(studies),
      describeReplays(studies),
      describeWhatIf(cases),
    );
  }
  if (benches.length > 1) parts.push('== Both jobs', describeWhatIf(allCases));
  return { text: parts.filter((part) => part !== '').join('\n\n'), outputsDiffer };
}
