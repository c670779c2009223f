import { mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { PACKAGE_DIRECTORY } from '../../../shared/package-files.js';
import { mean, median } from '../../../shared/statistics.js';
import { describeRatio, PAIR_ARMS, type Pair } from '../harness/ratios.js';
import { runInTurn } from '../harness/rounds.js';
import { run, type RunOptions } from './run.js';
import { missesOf } from './targets.js';
import { rounded } from './windows.js';

const MOST_RATIO = 0.2;

async function exportRevision(revision: string, directory: string): Promise<void> {
  const archive = join(directory, 'source.tar');
  await execa('git', ['archive', '--output', archive, '--end-of-options', revision], { cwd: PACKAGE_DIRECTORY });
  await execa('tar', ['-xf', archive], { cwd: directory });
  symlinkSync(join(PACKAGE_DIRECTORY, 'node_modules'), join(directory, 'node_modules'));
  await execa('npm', ['run', '--silent', 'build', '--', 'cli', 'agent'], { cwd: directory });
}

/** Runs that revision's own benchmark, which may well miss its own targets, and reads the line of each window. */
async function runExported(directory: string, { nodes, minutes }: RunOptions) {
  const args = ['run', '--silent', 'bench:scale', '--', '--nodes', `${nodes}`, '--minutes', `${minutes}`];
  const { stdout, stderr } = await execa('npm', args, { cwd: directory, reject: false, stderr: ['pipe', 'inherit'] });
  if (!stdout.includes('Whole runs')) throw new Error("The other revision's benchmark did not finish");
  const windows = [...stderr.matchAll(/ nodes, window \d+: (.*)/g)].map(
    ([, json]) => JSON.parse(json!) as { cores: number; tasks?: number; runningTasks: number },
  );
  return {
    cores: rounded(mean(windows.map(({ cores }) => cores)), 3),
    runningTasks: rounded(mean(windows.map(({ tasks, runningTasks }) => tasks ?? runningTasks))),
  };
}

/** Gives whether this tree met its targets, the ratio of the two masters' CPU among them. */
export async function compareAgainst(revision: string, pairCount: number, options: RunOptions): Promise<boolean> {
  const directory = mkdtempSync(join(tmpdir(), 'mronline-against-'));
  const pairs: Pair<{ cores: number; runningTasks: number }>[] = [];
  const misses: string[] = [];
  try {
    await exportRevision(revision, directory);
    const runOurs = async () => {
      const result = await run(options);
      misses.push(...missesOf(result, options.minutes));
      return result;
    };
    const runArm = (arm: string) => (arm === 'baseline' ? runExported(directory, options) : runOurs());
    while (pairs.length < pairCount) pairs.push(await runInTurn(PAIR_ARMS, pairs.length + 1, runArm));
  } finally {
    rmSync(directory, { recursive: true, force: true });
  }
  console.table(
    pairs.map(({ baseline, tuned }) => ({
      theirCores: baseline.cores,
      ourCores: tuned.cores,
      theirTasks: baseline.runningTasks,
      ourTasks: tuned.runningTasks,
    })),
  );
  const ratio = describeRatio(pairs, 'cores');
  console.log(`The master's cores at ${options.nodes} nodes, against ${revision}: ${ratio}. The target is 0.20.`);
  console.log(
    "Each ran under its own revision's load. That of 4faf208 has no TLS, failing attempts, reconnecting agents or " +
      `open dashboard. This tree's ran with ${options.plain ? 'none of them either' : 'all four'}.`,
  );
  if (!(median(pairs.map(({ baseline, tuned }) => tuned.cores / baseline.cores)) <= MOST_RATIO)) {
    misses.push(`the ratio is over ${MOST_RATIO}`);
  }
  for (const miss of misses) console.log(`Missed at ${options.nodes} nodes: ${miss}.`);
  return misses.length === 0;
}
