import { changesJobs } from '../../../shared/job-options.js';
import { counted } from '../../../shared/text.js';
import { END_UNSEEN, type Forecast, noSaving, UNFINISHED } from '../../domain/forecast.js';
import { savedGbSecondsOf } from '../../domain/job-saving.js';
import { isPartial } from '../../domain/unknown-sizes.js';
import type { JobSummary } from '../../domain/views.js';
import { steadyName } from '../../engines/mapreduce/identity.js';
import type { CostReport, ReportScope } from './cost-report.js';
import { addTo, blankTotals, type Figures, gbHours, Groups, isInScope, priced, usageFigures } from './totals.js';

/** A job or a Tez query that has ended. */
export interface CountedJob extends JobSummary {
  /** Of its attempts that died under our settings. */
  retryGbSeconds: number;
}

export const TOP_COUNT = 10;
const MOST_NAMES = 20_000;
const LONGEST_NAME = 200;

const wasTuned = ({ mode, leftAloneBecause }: JobSummary) => changesJobs(mode) && leftAloneBecause === undefined;

function forecastFor({ forecast, state, engine, imported }: JobSummary): Forecast {
  if (forecast) return forecast;
  if (state !== 'SUCCEEDED') return noSaving(state === 'UNKNOWN' ? END_UNSEEN : UNFINISHED);
  return noSaving(
    engine && imported
      ? "Tez's history does not show whether a query can be tuned; watch it in observe mode"
      : 'its record holds no forecast',
  );
}

function toolName({ tool, engine }: JobSummary): string {
  if (engine) return tool ? `${tool} on Tez` : 'Tez';
  return tool ?? 'MapReduce';
}

/** Undefined where nothing ties it to its other runs. Tez's history names a query by an id of that run alone. */
function recurringKeyOf(job: JobSummary): string | undefined {
  if (job.engine && job.imported) return undefined;
  const name = job.recurringId ?? (job.engine ? job.name : steadyName(job.name));
  return name === '' ? undefined : JSON.stringify([job.user, toolName(job), name.slice(0, LONGEST_NAME)]);
}

function figuresOf(job: CountedJob, forecast: Forecast | undefined): Figures {
  const { gbSeconds, taskGbSeconds, residentGbSeconds, mode, harm } = job;
  const saves = !forecast && mode !== 'aggressive' && harm === undefined;
  return {
    ...usageFigures(gbSeconds, residentGbSeconds > 0 ? taskGbSeconds : 0, residentGbSeconds),
    wouldSaveGbHours: gbHours(forecast?.gbSeconds ?? 0),
    mightSaveGbHours: gbHours(forecast?.possibleGbSeconds ?? 0),
    savedGbHours: saves ? gbHours(savedGbSecondsOf(job)) : 0,
    retryGbHours: gbHours(job.retryGbSeconds),
  };
}

/** Takes jobs one at a time, and keeps only totals. */
export class Tally {
  private readonly all = blankTotals('All jobs');
  private readonly untuned = blankTotals('Untuned jobs');
  private readonly tuned = blankTotals('Tuned jobs');
  private readonly testRuns = blankTotals('Test runs');
  private readonly users = new Groups();
  private readonly queues = new Groups();
  private readonly tools = new Groups();
  private readonly days = new Groups();
  private readonly reasons = new Groups();
  private readonly recurring = new Groups(MOST_NAMES);
  private readonly harmed: CostReport['harmed'] = [];
  private readonly jobsThat = {
    wouldResize: 0,
    lackSizes: 0,
    lackUse: 0,
    lackSaving: 0,
    lackMasterSizes: 0,
    areImported: 0,
    areImportedDags: 0,
  };
  private finerStepGbSeconds = 0;

  constructor(private readonly scope: ReportScope) {}

  add(job: CountedJob): void {
    const { id, user, queue, harm } = job;
    const endMs = job.startMs + job.durationMs;
    if (!isInScope(this.scope, job) || endMs < (this.scope.sinceMs ?? -Infinity)) return;
    const name = job.name.slice(0, LONGEST_NAME);
    const forecast = wasTuned(job) ? undefined : forecastFor(job);
    const figures = figuresOf(job, forecast);
    addTo(this.all, figures);
    addTo(forecast ? this.untuned : job.mode === 'aggressive' ? this.testRuns : this.tuned, figures);
    this.users.add(figures, user);
    this.queues.add(figures, queue);
    this.tools.add(figures, toolName(job));
    const day = new Date(endMs).toJSON() as string | null;
    if (day && job.startMs > 0) this.days.add(figures, day.slice(0, 10));
    const recurringKey = recurringKeyOf(job);
    if (recurringKey) this.recurring.add(figures, name, recurringKey, user);
    if (forecast?.keptBecause) this.reasons.add(figures, forecast.keptBecause);
    if (harm) this.harmed.push({ id, name, user, reservedGbHours: figures.reservedGbHours, harm });

    this.finerStepGbSeconds += forecast?.finerStepGbSeconds ?? 0;
    const { jobsThat } = this;
    jobsThat.wouldResize += Number(forecast !== undefined && forecast.keptBecause === undefined);
    jobsThat.lackSizes += Number(job.unknownSizes !== undefined || isPartial(job));
    jobsThat.lackUse += Number(job.residentGbSeconds === 0);
    jobsThat.lackSaving += Number(!forecast && job.imported === true && job.ownSizeGbSeconds === job.taskGbSeconds);
    jobsThat.lackMasterSizes += Number(!forecast && job.imported === true && job.engine === undefined);
    jobsThat.areImported += Number(job.imported === true);
    jobsThat.areImportedDags += Number(job.imported === true && job.engine !== undefined);
  }

  report(): CostReport {
    const { scope } = this;
    return {
      ...scope,
      all: priced(this.all, scope),
      untuned: priced(this.untuned, scope),
      tuned: priced(this.tuned, scope),
      testRuns: priced(this.testRuns, scope),
      wouldResize: this.jobsThat.wouldResize,
      finerStepGbHours: gbHours(this.finerStepGbSeconds),
      notResized: this.reasons.ranked(scope),
      recurring: this.recurring
        .ranked(scope)
        .filter(({ count, unusedGbHours }) => count > 1 && unusedGbHours > 0)
        .slice(0, TOP_COUNT),
      users: this.users.ranked(scope),
      queues: this.queues.ranked(scope),
      tools: this.tools.ranked(scope),
      days: this.days.ranked(scope).sort((one, other) => (one.name < other.name ? -1 : 1)),
      harmed: this.harmed,
      notes: this.notes(),
    };
  }

  private notes(): string[] {
    const { lackSizes, lackUse, lackSaving, lackMasterSizes, areImported, areImportedDags } = this.jobsThat;
    const jobs = (count: number) => counted(count, 'job');
    return [
      this.all.count > 0 &&
        'Reserved memory includes ApplicationMasters. Used and unused memory are those of tasks alone.',
      this.untuned.count > 0 &&
        'What it would save comes from smaller containers for tasks and ApplicationMasters, and from reducers that no longer wait for maps. Time that tuning gains or loses is not counted.',
      this.tuned.count > 0 &&
        "What it saved compares tuned tasks and ApplicationMasters with the same time at the job's own size. Time that tuning gained or lost is not counted.",
      areImported > 0 &&
        `For ${jobs(areImported)} known from history alone, each task's peak counts as used for its whole time. Hadoop 2 records only a last sample, which may be below the peak.`,
      areImported > areImportedDags &&
        "A history does not show a job's code, its live heap or which settings are final. The scheduler's step and YARN's memory checks come from the job's own configuration, unless whatever read the history had --resource-manager.",
      areImportedDags > 0 &&
        "Tez's history does not tell which queries recur, so its queries are not among the recurring jobs.",
      lackSizes > 0 && `For ${jobs(lackSizes)}, some containers are unknown and are left out of reserved memory.`,
      lackUse > 0 && `For ${jobs(lackUse)}, the memory used is unknown, so none counts as used or unused.`,
      lackSaving > 0 &&
        `For ${jobs(lackSaving)} that asked to be tuned, the history shows no saving, though there may have been one.`,
      lackMasterSizes > 0 &&
        `For ${counted(lackMasterSizes, 'tuned job')} known from history alone, the ApplicationMaster counts at the size that was asked for, though mronline may have shrunk it.`,
      this.recurring.hasForgotten &&
        `There are over ${counted(MOST_NAMES, 'different job')}, so the totals of recurring jobs may lack runs that wasted little.`,
    ].filter((note) => note !== false);
  }
}
