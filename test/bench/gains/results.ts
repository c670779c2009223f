import { existsSync } from 'node:fs';
import { appendFile, mkdir, readFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { badInput, messageOf } from '../../../shared/errors.js';
import type { ArmName } from './arms.js';
import type { Case } from './experiments.js';
import type { Figures } from './figures.js';
import type { JobName } from './jobs.js';

export interface Run {
  /** The experiment and the case. */
  label: string;
  /** Shared by the runs of one round. */
  roundId: string;
  arm: ArmName;
  job: JobName;
  isTestRun: boolean;
  /** One or the other. */
  figures?: Figures;
  problem?: string;
}

function runsIn(line: string, index: number): Run[] {
  try {
    return line.trim() ? [JSON.parse(line) as Run] : [];
  } catch (caught) {
    throw badInput(`line ${index + 1} is not JSON. If a crash cut it short, delete it.`, caught);
  }
}

/** A file of runs, a line of JSON for each. Nothing is taken out, so a failure cannot be run away. */
export class Results {
  private constructor(
    private readonly file: string,
    readonly runs: Run[],
  ) {}

  static async open(file: string): Promise<Results> {
    try {
      await mkdir(dirname(file), { recursive: true });
      const lines = existsSync(file) ? (await readFile(file, 'utf8')).split('\n') : [];
      return new Results(file, lines.flatMap(runsIn));
    } catch (caught) {
      throw badInput(`${file} does not hold results of this benchmark: ${messageOf(caught)}`, caught);
    }
  }

  async add(run: Run): Promise<void> {
    await appendFile(this.file, `${JSON.stringify(run)}\n`);
    this.runs.push(run);
  }
}

function hasEnded(round: readonly Run[], arm: ArmName, jobs: readonly JobName[]): boolean {
  return jobs.every((job) =>
    round.some((run) => run.arm === arm && run.job === job && (!run.isTestRun || run.problem !== undefined)),
  );
}

/** Those in which the defaults have run, as each arm is compared with the defaults of its own round. */
export function roundsOf(runs: readonly Run[], label: string, { jobs }: Case): Run[][] {
  const own = runs.filter((run) => run.label === label);
  return [...new Set(own.map(({ roundId }) => roundId))]
    .map((id) => own.filter(({ roundId }) => roundId === id))
    .filter((round) => hasEnded(round, 'defaults', jobs));
}

/** The arms that have had fewer than `number` rounds, with the defaults; none if there are no such arms. */
export function armsDue(runs: readonly Run[], label: string, benchCase: Case, number: number): ArmName[] {
  const rounds = roundsOf(runs, label, benchCase);
  const isDue = (arm: ArmName) => rounds.filter((round) => hasEnded(round, arm, benchCase.jobs)).length < number;
  return benchCase.arms.some(isDue) ? benchCase.arms.filter((arm) => arm === 'defaults' || isDue(arm)) : [];
}
