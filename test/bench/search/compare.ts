/**
 * Compares the searches by the true cost of their picks, and prints tables. docs/internals.md has the result.
 * With --stored it starts no Optuna study and marks each figure for which seeds are missing.
 * --surface NAME keeps to one surface.
 */
import { parseArgs } from 'node:util';
import { badInput } from '../../../shared/errors.js';
import { mean, standardDeviation } from '../../../shared/statistics.js';
import { CHECKPOINTS, CONTESTANTS, HILL_CLIMB_TRIALS } from './contestants.js';
import { fittedSurfaces } from './fitted-surfaces.js';
import { extendStudies } from './optuna.js';
import type { Problem } from './surface.js';
import { TEST_FUNCTIONS } from './test-functions.js';

const SEEDS = Array.from({ length: 30 }, (_, index) => index + 1);
const NOISES = [0.05, 0.15];
const TARGET_TRIALS = 48;

/** Student's t for 95%, within 1% from four degrees of freedom on. */
const criticalT = (freedom: number) => 1.96 + 2.4 / freedom + 3 / freedom ** 2;
const seedsNote = ({ length }: number[]) => (length < SEEDS.length ? ` (${length} seeds)` : '');

/** Percent above the lowest cost, by seed, under `contestant@trials`. Studies run in the seeds' order. */
async function excesses(problems: readonly Problem[]): Promise<Map<string, number[]>> {
  const results = new Map<string, number[]>();
  for (const [name, run] of Object.entries(CONTESTANTS)) {
    for (const problem of problems) {
      for (const [trials, pick] of await run(problem)) {
        const key = `${name}@${trials}`;
        results.set(key, [...(results.get(key) ?? []), (problem.surface.trueCost(pick) - 1) * 100]);
      }
    }
  }
  return results;
}

function pairedDifference(ours: number[] | undefined, theirs: number[] | undefined): string {
  if (!ours || !theirs) return '-';
  const differences = theirs.map((value, seed) => ours[seed]! - value);
  const margin = (criticalT(differences.length - 1) * standardDeviation(differences)) / Math.sqrt(differences.length);
  return `${mean(differences) > 0 ? '+' : ''}${mean(differences).toFixed(1)} ± ${margin.toFixed(1)}${seedsNote(differences)}`;
}

function printTable(title: string, header: string[], rows: (string | number)[][]): void {
  const lines = [header, header.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`);
  console.log(`${title}\n\n${lines.join('\n')}\n`);
}

const { values: flags } = parseArgs({ options: { stored: { type: 'boolean' }, surface: { type: 'string' } } });
const fitted = fittedSurfaces();
const surfaces = [...fitted, ...TEST_FUNCTIONS].filter(({ name }) => name === (flags.surface ?? name));
if (surfaces.length === 0) throw badInput(`there is no surface named ${flags.surface}`);
const cases = surfaces.flatMap((surface) =>
  NOISES.map((noise) => ({
    label: [surface.name, `${noise * 100}%`],
    problems: SEEDS.map((seed) => ({ surface, noise, seed })),
  })),
);
// The target's checkpoint is reached everywhere before any time goes to the slower second half.
for (const trials of flags.stored ? [] : CHECKPOINTS.filter((trials) => trials >= TARGET_TRIALS)) {
  await extendStudies(
    cases.flatMap(({ problems }) => problems),
    trials,
  );
}

const names = Object.keys(CONTESTANTS);
const rivals = [
  `hill-climb@${HILL_CLIMB_TRIALS}`,
  ...names.filter((name) => name.startsWith('Optuna')).map((name) => `${name}@${TARGET_TRIALS}`),
];
const means = [];
const differences = [];
for (const { label, problems } of cases) {
  console.error(`Searching ${label.join(' at ')} noise`);
  const results = await excesses(problems);
  const cell = (key: string) =>
    results.has(key) ? mean(results.get(key)!).toFixed(1) + seedsNote(results.get(key)!) : '-';
  for (const trials of [...CHECKPOINTS, HILL_CLIMB_TRIALS]) {
    means.push([...label, trials, ...names.map((name) => cell(`${name}@${trials}`))]);
  }
  const ours = results.get(`model@${TARGET_TRIALS}`);
  differences.push([...label, ...rivals.map((rival) => pairedDifference(ours, results.get(rival)))]);
}

printTable(
  'Fits, as standard deviations of log CPU seconds',
  ['Surface', 'Runs', 'All runs', 'Leave-one-out error', 'Repeats of the defaults', 'Cost of the defaults'],
  fitted.map(({ name, fit, ...surface }) => [
    name,
    fit.measurements,
    ...[fit.spread, fit.leaveOneOutError, fit.repeatSpread].map((value) => value.toFixed(2)),
    `${surface.trueCost(surface.start(0)).toFixed(1)} x lowest`,
  ]),
);
printTable('Mean true cost of the pick, percent above the lowest', ['Surface', 'Noise', 'Trials', ...names], means);
printTable(
  `model@${TARGET_TRIALS} minus each rival, paired by seed, with 95% intervals`,
  ['Surface', 'Noise', ...rivals],
  differences,
);
