import { searchable } from '../../shared/text.js';
import { ascends, type JobColumn } from '../domain/job-order.js';
import type { JobSummary } from '../domain/views.js';
import { Tables } from './tables.js';

export interface JobFilter {
  run?: string;
  user?: string;
  /** A queue's whole path, or its last parts. */
  queue?: string;
  state?: string;
  /** Part of a name or an id. */
  search?: string;
  /** The earliest start. */
  sinceMs?: number;
  sort?: JobColumn;
  reverse?: boolean;
  offset?: number;
  /** With 0, no job matches. */
  limit: number;
}

/** Of the jobs of one user in one queue. Costs are those of the tasks' containers. */
export interface JobSums {
  user: string;
  queue: string;
  jobs: number;
  partialJobs: number;
  /** Those whose unused memory is known. */
  sampledJobs: number;
  reservedGbSeconds: number;
  unusedGbSeconds: number;
  /** By ApplicationMasters too. */
  savedGbSeconds: number;
}

/**
 * The index `jobs_listed` holds each field that is used here, so that a list reads only the summaries that it shows. It
 * is in the order of users and queues, so that their totals need no sorting.
 */
const field = (name: keyof JobSummary) => `(summary ->> '${name}')`;
const [TASKS, RESIDENT, OWN_SIZE] = [field('taskGbSeconds'), field('residentGbSeconds'), field('ownSizeGbSeconds')];
const BUSY = `(${TASKS} - coalesce(${field('idleGbSeconds')}, 0))`;
const ifSampled = (figure: string) => `iif(${RESIDENT} > 0 AND ${BUSY} > 0, ${figure}, NULL)`;
const UNUSED = ifSampled(`max(0, ${TASKS} - ${RESIDENT})`);
const SAVED_SHARE = `(1 - 1.0 * ${TASKS} / ${OWN_SIZE})`;
const POSSIBLE_SHARE = `min(1, 1.0 * ${field('advisedGbSeconds')} / ${TASKS})`;

/** The cluster's start and the application's number, which outgrows its four digits. */
const ID_NUMBERS = ['substr(id, 5)', "substr(id, 5 + instr(substr(id, 5), '_'))"].map(
  (end) => `CAST(${end} AS INTEGER)`,
);

/** Each is null where the list shows no figure. */
const SORT_KEYS: Record<JobColumn, string | string[]> = {
  id: [...ID_NUMBERS, 'length(id)', 'id'],
  name: 'searchable_name',
  user: 'user COLLATE NOCASE',
  queue: "nullif(queue, '') COLLATE NOCASE",
  state: 'state',
  mode: `iif(${field('imported')}, 'imported', ${field('mode')} || iif(${field('leftAloneBecause')} IS NULL, '', ','))`,
  started: 'start_ms',
  tasks: `${field('maps')} + ${field('reduces')}`,
  time: field('durationMs'),
  reserved: `nullif(${field('gbSeconds')}, 0)`,
  used: ifSampled(`1.0 * ${RESIDENT} / ${BUSY}`),
  unused: UNUSED,
  saving: `CASE WHEN ${field('harm')} IS NOT NULL THEN NULL WHEN abs(${SAVED_SHARE}) >= 0.005 THEN ${SAVED_SHARE}
    WHEN ${POSSIBLE_SHARE} >= 0.005 THEN ${POSSIBLE_SHARE} END`,
  findings: field('findingCount'),
};

const CONDITIONS = {
  run: 'run_id = :run',
  user: 'user = :user',
  // Releases and schedulers differ in whether they name a queue by its whole path.
  queue: "(:queue IN (queue, 'root.' || queue) OR substr(queue, -length(:queue) - 1) = '.' || :queue)",
  state: 'state = upper(:state)',
  sinceMs: 'start_ms >= :sinceMs',
  search: '(instr(id, :idPart) OR instr(searchable_name, :namePart))',
};

function matching(filter: JobFilter) {
  const given = Object.entries(CONDITIONS).filter(([key]) => filter[key as keyof JobFilter] !== undefined);
  const where = [':limit > 0', ...given.map(([, condition]) => condition)].join(' AND ');
  // `jobs` ends a long name with an ellipsis.
  const namePart = searchable(filter.search?.replace(/…\s*$/, '') ?? '');
  const idPart = namePart.toLowerCase().replace(/^application(?=_\d)/, '');
  return {
    from: `jobs INDEXED BY ${filter.run === undefined ? 'jobs_listed' : 'jobs_by_run'} WHERE ${where}`,
    values: { ...filter, offset: filter.offset ?? 0, namePart, idPart },
  };
}

/** Unless it names a run, a question here passes over every stored job, so the master asks on its reading thread. */
export class JobList extends Tables {
  /** Newest first, unless sorted. Jobs that lack the figure come last either way. */
  list(filter: JobFilter): JobSummary[] {
    const { sort = 'started', reverse } = filter;
    const { from, values } = matching(filter);
    const keys = [SORT_KEYS[sort]].flat().map((key) => `${key} ${ascends(sort, reverse) ? 'ASC' : 'DESC'} NULLS LAST`);
    const order = [...keys, 'start_ms DESC', 'id DESC'].join(', ');
    const ids = this.column<string>(`SELECT id FROM ${from} ORDER BY ${order} LIMIT :limit OFFSET :offset`, values);
    return ids.flatMap((id) => this.rows<JobSummary>('SELECT summary FROM jobs WHERE id = ?', id));
  }

  listWithTotal(filter: JobFilter): { jobs: JobSummary[]; total: number } {
    const jobs = this.list(filter);
    if (!filter.offset && jobs.length < filter.limit) return { jobs, total: jobs.length };
    const { from, values } = matching(filter);
    return { jobs, total: this.column<number>(`SELECT count(*) FROM ${from}`, values)[0] ?? 0 };
  }

  sums(filter: JobFilter): JobSums[] {
    const { from, values } = matching(filter);
    return this.rows(
      `SELECT json_object('user', user, 'queue', queue, 'jobs', count(*), 'partialJobs', count(${field('lastHeardMs')}),
         'sampledJobs', count(${UNUSED}), 'reservedGbSeconds', total(${TASKS}), 'unusedGbSeconds', total(${UNUSED}),
         'savedGbSeconds', total(${OWN_SIZE} - ${TASKS}) + total(${field('applicationMasterSavedGbSeconds')}))
       FROM ${from} GROUP BY user, queue`,
      values,
    );
  }

  /** Every user, or every queue, that a stored job names. */
  names(column: 'user' | 'queue', onlyUser?: string): string[] {
    const { from, values } = matching({ user: onlyUser, limit: 1 });
    return this.column<string>(`SELECT DISTINCT ${column} FROM ${from} AND ${column} != ''`, values).sort((a, b) =>
      a.localeCompare(b),
    );
  }

  get size(): number {
    return this.column<number>('SELECT count(*) FROM jobs')[0] ?? 0;
  }
}
