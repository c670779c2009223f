import { isNodeFault } from '../../../shared/failure.js';
import { TASK_TYPES } from '../../../shared/hadoop-ids.js';
import { clamp } from '../../../shared/statistics.js';
import type { Preferences } from '../../domain/lessons.js';
import type { Batch } from '../../domain/plan.js';
import type { Proposal, Situation } from '../../domain/situation.js';
import type { TrialView } from '../../domain/views.js';
import { capacityOf } from '../capacity.js';
import { FEWEST_DEATHS_TO_STOP } from '../deaths.js';
import type { Trial } from '../search/search.js';
import { createSizer } from '../sizer.js';
import { FIRST_PREFERENCES } from '../sizing.js';
import type { StrategyOptions } from '../strategy.js';
import { Exploration, launchable } from './exploration.js';
import { type Ground, searchedFields } from './space.js';
import { describeVerdict, type Measurement, type Verdict, verdictOf } from './verdict.js';
import { isBusy, ranAsAsked, unstartedTasks, Wave } from './wave.js';

/** A task to run: with the job's own settings where there are no preferences, and for the search where there is a trial. */
interface Entry {
  preferences?: Preferences;
  trial?: Trial;
}

type Stage = 'baseline' | 'search' | 'check';

/** The paper's global sample. */
const LARGEST_WAVE = 24;
/** A search learns between waves, so even a small job is cut into about this many. */
const LEAST_WAVES = 8;
/** The last tasks go to a check of the search's pick, in jobs that have at least the first number. */
const LEAST_TASKS_FOR_CHECK = 12;
const CHECK_SHARE = 0.2;
/** Two each for the pick, the incumbent and the job's own settings. */
const LEAST_CHECK_TASKS = 6;
const MOST_CHECK_TASKS = 24;
/** With fewer tasks, a baseline in every run would leave the search too little. */
const LEAST_TASKS_FOR_NEW_BASELINE = 4;
const MOST_FRUITLESS_WAVES = 3;

const PURPOSES: Record<Stage, string> = {
  baseline: "the job's own settings, to measure what it needs",
  search: 'each with settings of its own',
  check: "the best settings again beside the job's own, to rule out luck",
};

/** The held waves of one task type: a baseline, the search, and a check of its pick. */
export class TestRun {
  readonly trials: TrialView[] = [];
  exploration?: Exploration;
  verdict: Verdict;
  /** No more waves: what is left runs unheld. */
  ended = false;
  /** The last wave's containers did not come. */
  starved = false;
  private readonly incumbent: Preferences;
  private readonly measurements: Measurement[] = [];
  private current?: { wave: Wave; stage: Stage; entries: (Entry & { choice: Proposal; view: TrialView })[] };
  private ground?: Ground;
  private waves = 0;
  private fruitlessWaves = 0;
  private checkedTasks = 0;

  constructor(private readonly options: StrategyOptions) {
    const known = options.prior?.preferences;
    this.incumbent = known && !known.untuned ? known : FIRST_PREFERENCES;
    this.verdict = { winner: 'incumbent', preferences: known ?? this.incumbent, tasks: 0, ownTasks: 0 };
  }

  /** Takes in a wave that has ended, and ends the test run once no other can follow. */
  settle(situation: Situation): void {
    if (this.ended) return;
    const { type, prior, explain } = this.options;
    const state = this.current?.wave.state(situation) ?? 'ended';
    if (state === 'open') return;
    const sizer = createSizer(situation, type, prior?.needs);
    this.ground = sizer ? { situation, type, sizer } : this.ground;
    if (this.current) this.close(situation, this.current, state === 'starved');

    const obstacle = this.obstacle(situation);
    const checked = this.exploration?.done && this.checkedTasks >= this.checkTasks(situation);
    this.ended = !!obstacle || !!checked || unstartedTasks(situation, type) === 0;
    if (obstacle) explain({ rule: 'search-stopped', taskType: type, message: `No tasks are held: ${obstacle}.` });
    if (this.ended && this.waves > 0 && sizer) {
      explain(describeVerdict(this.verdict, type, situation.job.options.goal, this.exploration?.done ?? false));
    }
  }

  /** Call `settle` first. */
  batches(situation: Situation, room: number): Batch<Proposal>[] {
    if (!this.current && room > 0 && !isBusy(situation.phases[this.options.type])) this.open(situation);
    return this.current?.wave.batches(situation, room) ?? [];
  }

  private obstacle({ job, phases }: Situation): string | undefined {
    if (job.watchOnlyBecause) return job.watchOnlyBecause;
    const { runsOnceBecause } = job.tasks[this.options.type];
    if (runsOnceBecause) return `a trial could kill a task, and ${runsOnceBecause}`;
    const deaths = TASK_TYPES.flatMap((type) =>
      phases[type].ended.filter(({ state, cause }) => state === 'forgiven' && !isNodeFault(cause)),
    );
    if (deaths.length >= FEWEST_DEATHS_TO_STOP) return `${deaths.length} have died under changed settings`;
    if (this.fruitlessWaves >= MOST_FRUITLESS_WAVES) return `${this.fruitlessWaves} waves gave no measurement`;
    if (this.ground && searchedFields(this.ground).length === 0) return 'every parameter is fixed';
    return undefined;
  }

  private checkTasks({ job }: Situation): number {
    const { count } = job.tasks[this.options.type];
    return count < LEAST_TASKS_FOR_CHECK
      ? 0
      : clamp(Math.floor(count * CHECK_SHARE), LEAST_CHECK_TASKS, MOST_CHECK_TASKS);
  }

  private nextWave(situation: Situation): { stage: Stage; entries: Entry[] } | undefined {
    const { type, prior } = this.options;
    const { count } = situation.job.tasks[type];
    const left = unstartedTasks(situation, type);
    const cores = capacityOf(situation.nodes, situation.clusterNodes)?.cores ?? LARGEST_WAVE;
    const size = Math.min(left, clamp(Math.min(cores, Math.ceil(count / LEAST_WAVES)), 2, LARGEST_WAVE));
    const own = (tasks: number) => ({ stage: 'baseline' as const, entries: Array.from({ length: tasks }, () => ({})) });

    const { ground } = this;
    // One task of the job's own size tells a full cluster from sizes that cannot be had.
    if (this.starved) return own(1);
    const wantsBaseline = this.waves === 0 && (!prior || count >= LEAST_TASKS_FOR_NEW_BASELINE);
    if (!ground || wantsBaseline) return own(Math.min(size, Math.ceil(count / LEAST_TASKS_FOR_NEW_BASELINE)));

    this.exploration ??= new Exploration(() => this.ground ?? ground, this.incumbent, this.options);
    const asked = this.checkedTasks > 0 ? [] : this.exploration.ask(Math.min(size, left - this.checkTasks(situation)));
    if (!asked) return undefined;
    if (asked.length > 0)
      return { stage: 'search', entries: asked.map(({ preferences, ...trial }) => ({ preferences, trial })) };

    const pick = this.exploration.pick?.preferences;
    const arms = [...(pick ? [pick] : []), this.incumbent, undefined];
    const entries = Array.from({ length: size }, () => ({ preferences: arms[this.checkedTasks++ % arms.length] }));
    return { stage: 'check', entries };
  }

  private open(situation: Situation): void {
    const { type, explain } = this.options;
    const next = this.nextWave(situation);
    if (!next) return;
    const { stage, entries } = next;
    // Numbered by the tasks before them, so that a restarted master does not repeat a name.
    const first = Math.max(situation.phases[type].latest.size, Number(this.trials.at(-1)?.label.split('-')[1] ?? 0));
    const tuned = entries.flatMap((entry, index) => {
      const settings = entry.preferences && this.ground && launchable(this.ground, entry.preferences);
      const label = `${stage === 'check' ? 'check' : 'trial'}-${first + index + 1}`;
      const view: TrialView = { label, state: 'pending' };
      return settings ? [{ ...entry, choice: { label, settings }, view }] : [];
    });
    const choices = tuned.map(({ choice }) => choice);
    this.current = { wave: new Wave(situation, type, choices, entries.length - tuned.length), stage, entries: tuned };
    this.trials.push(...tuned.map(({ view }) => view));
    const tasks = entries.length === 1 ? '1 task' : `${entries.length} tasks`;
    explain({
      rule: 'wave',
      taskType: type,
      message: `Wave ${++this.waves} runs ${tasks}: ${PURPOSES[stage]}.`,
      evidence: { wave: this.waves, tasks: entries.length, trials: choices.map(({ label }) => label).join(' ') },
    });
  }

  private close(situation: Situation, { wave, stage, entries }: NonNullable<TestRun['current']>, starved: boolean) {
    const { incumbent, exploration, measurements } = this;
    const attempts = wave.attempts(situation);
    const inCheck = stage === 'check';
    const own = attempts.filter(({ choice, confirmed, state }) => !choice && confirmed && state === 'succeeded');
    measurements.push(...own.map((attempt) => ({ attempt, inCheck })));

    for (const { trial, preferences, choice, view } of entries) {
      const attempt = attempts.find((one) => one.choice?.label === choice.label && ranAsAsked(one, choice));
      const result = exploration?.resultOf(attempt) ?? { kind: 'withdrawn' };
      if (trial) exploration?.tell(trial, result, attempt);
      if (attempt && result.kind !== 'withdrawn') measurements.push({ preferences, attempt, inCheck });
      view.state = result.kind;
      if (result.kind === 'measured') view.cost = result.cost;
      if (result.kind === 'killed') view.cost = result.costAtLeast;
    }
    if (stage === 'search') exploration?.review();

    const learned = entries.some(({ view }) => view.state !== 'withdrawn');
    if (learned) this.fruitlessWaves = 0;
    else if (entries.length > 0 || own.length === 0 || !this.ground) this.fruitlessWaves++;
    this.starved = starved;
    this.current = undefined;
    const checks = this.checkTasks(situation) > 0;
    this.verdict = verdictOf(situation, this.options.type, {
      incumbent,
      pick: exploration?.pick,
      measurements,
      checks,
    });
  }
}
