import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { badInput, MronlineError } from '../../../shared/errors.js';
import { sum } from '../../../shared/statistics.js';
import { counted } from '../../../shared/text.js';
import type { FinishedJob } from '../history/finished-job.js';
import { describeSettings, entriesOf, type JobWide, KNOBS, type KnobName } from '../predict/models/job-wide.js';
import { chooseSpace, describeSpace, mayVary, type Space, type Wish } from '../predict/models/space.js';
import { spaceAround } from '../predict/models/usual-space.js';
import { flawOf } from '../whatif/observed-run.js';
import type { RunTrial } from './command-runner.js';
import { type Journal, loadJournal, newJournal, saveJournal, type TrialRecord } from './journal.js';
import { overriddenKnobs } from './overrides.js';
import {
  accuracyOf,
  bestTrial,
  type Goals,
  nextStep,
  type RunPlan,
  type StopReason,
  type Study,
  type StudyRun,
} from './study.js';

export interface Tuning extends Goals, Pick<Study, 'sampler' | 'model' | 'seed'> {
  /** An existing folder, for the journal and each trial's log. */
  directory: string;
  /** Of the command and the wishes. A journal of any other is refused. */
  digest: string;
  wishes: readonly Wish[];
  /** The ranges to use when the job's history cannot be read. */
  blindSpace: Space;
  /** Parameters that cannot be varied, each with the reason. */
  blocked: ReadonlyMap<KnobName, string>;
  /** Trial outputs are this, then a tag and a number. */
  outputPrefix: string | undefined;
  runTrial: RunTrial;
  signal: AbortSignal;
  note: (text: string) => void;
}

export interface Tuned {
  stopped: StopReason;
  accuracyPercent?: number;
  settings: JobWide;
  seconds: number;
  ownSeconds: number;
  trials: TrialRecord[];
}

/** So many in a row may be the cluster's doing, and not that of their settings. */
const MOST_FAILURES_IN_A_ROW = 4;

export const journalIn = (directory: string) => join(directory, 'journal.json');

/** Those that ran to their end. A failure of the job as it is says nothing of any settings. */
export function trialsOf(records: readonly TrialRecord[]): StudyRun[] {
  return records
    .filter(({ state, purpose }) => state === 'succeeded' || (state === 'failed' && purpose !== 'own'))
    .map(({ state, seconds, ...trial }) => ({ ...trial, ...(state === 'succeeded' && { seconds }) }));
}

function settleSpace({ wishes, blindSpace, blocked, note }: Tuning, jobs: readonly FinishedJob[]): Space {
  const [longest] = jobs
    .filter((job) => !flawOf(job))
    .sort((a, b) => b.finishMs - b.launchMs - (a.finishMs - a.launchMs));
  if (!longest)
    note("without the job's history, ranges are general ones, and a setting that its code overrides goes unnoticed");
  const wanted = chooseSpace(wishes, longest ? spaceAround(longest) : blindSpace);
  for (const { name } of wanted) if (blocked.has(name)) note(`${name} is not varied: ${blocked.get(name) ?? ''}`);
  return wanted.filter(({ name }) => !blocked.has(name));
}

function announce(space: Space, note: Tuning['note']): void {
  note(space.length > 0 ? `varying ${describeSpace(space)}` : 'no parameter is left to vary');
  const visible = space.map(({ name }) => name).filter((name) => KNOBS[name].changesOutputFiles);
  if (visible.length === 0) return;
  note(`${visible.join(' and ')} can change the number of output files, and which records each holds`);
}

function recordsOf(jobs: readonly FinishedJob[]): TrialRecord['records'] {
  const [read, last] = [jobs[0]?.counters.MAP_INPUT_RECORDS, jobs.at(-1)];
  const written = last?.counters[last.reduces > 0 ? 'REDUCE_OUTPUT_RECORDS' : 'MAP_OUTPUT_RECORDS'];
  return read === undefined || written === undefined ? undefined : { read, written };
}

/** A job that keeps the top ten of each reducer, say, is wrong with more of them. */
function changedOutput({ trials }: Journal, records: TrialRecord['records']): string | undefined {
  const own = trials.find(({ purpose, state }) => purpose === 'own' && state === 'succeeded')?.records;
  if (!own || own.read !== records?.read || own.written === records.written) return undefined;
  return `it wrote ${records.written} records, and the job as it is wrote ${own.written}`;
}

async function runPlan(tuning: Tuning, journal: Journal, plan: RunPlan): Promise<TrialRecord> {
  const { directory, outputPrefix, signal, note } = tuning;
  const number = journal.trials.length + 1;
  const output = outputPrefix && `${outputPrefix}-${journal.tag}-${number}`;
  const logFile = join(directory, `trial-${number}.log`);
  const trial: TrialRecord = { ...plan, output, state: 'started', seconds: 0, jobIds: [] };
  journal.trials.push(trial);
  await saveJournal(journalIn(directory), journal);
  note(`trial ${number}${plan.purpose === 'check' ? ", the model's best" : ''}: ${describeSettings(plan.settings)}`);

  const { seconds, jobIds, jobs, problem } = await tuning.runTrial({ settings: plan.settings, output, logFile });
  Object.assign(trial, { seconds, jobIds, records: recordsOf(jobs) });
  // Ctrl-C fails the command too, through no fault of its settings.
  if (signal.aborted) {
    if (problem && jobIds.length > 0) note(`its job may still be running: mapred job -kill ${jobIds.at(-1) ?? ''}`);
  } else {
    trial.problem = problem ?? changedOutput(journal, trial.records);
    trial.state = trial.problem ? 'failed' : 'succeeded';
    const predicted = plan.predictedSeconds === undefined ? '' : ` (predicted ${plan.predictedSeconds.toFixed(1)} s)`;
    note(trial.problem ? `  failed: ${trial.problem}; see ${logFile}` : `  ${seconds.toFixed(1)} s${predicted}`);
    for (const name of overriddenKnobs(plan.settings, jobs)) {
      note(`  the command overrides ${name}, so it is no longer varied`);
      journal.space = journal.space?.filter((range) => range.name !== name);
    }
    if (!journal.space && !trial.problem) {
      journal.space = [...settleSpace(tuning, jobs)];
      announce(journal.space, note);
    }
  }
  await saveJournal(journalIn(directory), journal);
  return trial;
}

/** If the job now fails as it is too, the last trials count as interrupted, and nothing is held against their settings. */
async function ruleOutOutage(tuning: Tuning, journal: Journal): Promise<void> {
  const suspects = journal.trials.slice(-MOST_FAILURES_IN_A_ROW);
  const { problem } = await runPlan(tuning, journal, { purpose: 'own', settings: {} });
  if (!problem) return;
  for (const trial of suspects) trial.state = 'started';
  await saveJournal(journalIn(tuning.directory), journal);
  const what = `${suspects.length} trials in a row failed, and then the job as it is`;
  throw new MronlineError('failed', `${what}; see their logs, then run the same command to go on`);
}

/** Runs trials until a goal is met, going on from the journal if there is one. It deletes nothing. */
export async function autotune(tuning: Tuning): Promise<Tuned> {
  const { directory, digest, wishes, sampler, model, seed, signal, note } = tuning;
  const journal = (await loadJournal(journalIn(directory))) ?? newJournal(digest, randomBytes(3).toString('hex'));
  if (journal.digest !== digest)
    throw badInput(`${directory} holds the trials of another command or --vary; give another --journal`);
  // An older release varied reducers and splits unasked. Such a trial says nothing of the job with its own.
  const isAsked = ({ settings }: TrialRecord) => entriesOf(settings).every(([name]) => mayVary(name, wishes));
  if (journal.space) {
    note(`going on after trial ${journal.trials.length}`);
    const unasked = journal.trials.filter((trial) => !isAsked(trial)).length;
    if (unasked > 0)
      note(`not counting ${counted(unasked, 'trial')} with reducers or split-mb, which --vary does not name`);
    journal.space = journal.space.filter(({ name }) => mayVary(name, wishes));
    announce(journal.space, note);
  }

  for (let failures = 0; ; ) {
    signal.throwIfAborted();
    const [space, trials] = [journal.space ?? [], trialsOf(journal.trials.filter(isAsked))];
    const spentSeconds = sum(journal.trials.map(({ seconds }) => seconds));
    const { plan, stop = 'convergence' } = nextStep({ space, trials, sampler, model, seed }, tuning, spentSeconds);
    if (!plan) {
      const best = bestTrial(trials);
      const applied = entriesOf(best?.settings ?? {}).filter(([name]) => space.some((range) => range.name === name));
      return {
        stopped: stop,
        accuracyPercent: accuracyOf(trials),
        settings: Object.fromEntries(applied),
        seconds: best?.seconds ?? 0,
        ownSeconds: trials[0]?.seconds ?? 0,
        trials: journal.trials,
      };
    }
    const { problem } = await runPlan(tuning, journal, plan);
    if (problem && plan.purpose === 'own')
      throw new MronlineError('failed', 'the command fails with its own settings, so there is nothing to tune');
    failures = problem ? failures + 1 : 0;
    if (failures < MOST_FAILURES_IN_A_ROW) continue;
    await ruleOutOutage(tuning, journal);
    failures = 0;
  }
}
