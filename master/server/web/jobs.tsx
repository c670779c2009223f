import { maximum } from '../../../shared/statistics.js';
import { capitalized, counted } from '../../../shared/text.js';
import { formatDuration, formatPercent } from '../../../shared/units.js';
import { describeMode } from '../../domain/describe-mode.js';
import { ascends, type JobColumn, STATES } from '../../domain/job-order.js';
import { savingOf } from '../../domain/job-saving.js';
import { describeReserved, isPartial, markIfPartial, unusedGbSeconds, usedShare } from '../../domain/unknown-sizes.js';
import type { JobSummary } from '../../domain/views.js';
import type { JobsPage, JobTotals } from '../page-views.js';
import { link, type Query, useTitle } from './address.js';
import { formatCount, formatMemoryTime, formatTime } from './format.js';
import { Answer, useAnswer } from './live.js';
import { type Column, Empty, Figure, Meter, SearchBox, Section, State, Table } from './parts.js';
import { ShowMore } from './show-more.js';

const [FIRST_ROWS, MOST_ROWS] = [25, 500];
const FIRST_GROUPS = 8;

/** Another list starts at its first row. */
const changed = (query: Query, change: Query) => link('jobs', { ...query, offset: undefined, ...change });

const describeUnused = ({ sampledJobs, partial, unusedGbSeconds }: JobTotals) =>
  sampledJobs === 0 ? '–' : markIfPartial(partial, formatMemoryTime(unusedGbSeconds));

function unusedNote({ jobs, sampledJobs }: JobTotals): string {
  if (sampledJobs === 0) return 'no memory was measured';
  return `measured${sampledJobs < jobs ? ` in ${counted(sampledJobs, 'job')}` : ''}; a floor for imported jobs`;
}

function Waste({ by, groups, query }: { by: 'user' | 'queue'; groups: JobTotals[]; query: Query }) {
  const most = maximum(groups.map((group) => group.unusedGbSeconds));
  const rows = groups.slice(0, Number(query[`${by}s`]) || FIRST_GROUPS);
  return (
    <Section title={`By ${by}`}>
      <Table
        label={`Memory by ${by}`}
        rows={rows}
        keyOf={({ name }) => name}
        columns={[
          {
            title: 'Name',
            class: 'wide',
            cell: ({ name }) => (name ? <a href={changed(query, { [by]: name })}>{name}</a> : 'not recorded'),
          },
          { title: 'Jobs', class: 'number', cell: ({ jobs }) => formatCount(jobs) },
          {
            title: 'Unused',
            cell: (group) => <Meter share={group.unusedGbSeconds / most}>{describeUnused(group)}</Meter>,
          },
          {
            title: 'Saved (estimated)',
            class: 'number',
            cell: ({ savedGbSeconds }) => formatMemoryTime(savedGbSeconds),
          },
        ]}
      />
      <ShowMore path="jobs" query={query} by={`${by}s`} shown={rows.length} of={groups.length} most={Infinity} />
    </Section>
  );
}

function JobList({ jobs, query }: { jobs: JobSummary[]; query: Query }) {
  const { compare, sort = 'started' } = query;
  const reverse = query.reverse === 'true';
  const by = (column: JobColumn): Column<JobSummary>['sort'] => ({
    href: changed(query, { sort: column, reverse: column === sort && !reverse ? 'true' : undefined }),
    order: column !== sort ? undefined : ascends(column, reverse) ? 'ascending' : 'descending',
  });
  const unused = (job: JobSummary) => {
    const gbSeconds = unusedGbSeconds(job);
    return gbSeconds === undefined ? '–' : markIfPartial(isPartial(job), formatMemoryTime(gbSeconds));
  };
  const name = (job: JobSummary) => (
    <>
      <a class="name" href={link(compare && compare !== job.id ? `compare/${compare}/${job.id}` : `jobs/${job.id}`)}>
        {job.name || job.id}
      </a>
      <span class="quiet small">
        {job.id} · {job.imported ? 'imported' : describeMode(job)} · {counted(job.maps + job.reduces, 'task')}
      </span>
    </>
  );
  const used = (share?: number) => (share === undefined ? '–' : <Meter share={share} />);
  const saving = (job: JobSummary) => {
    if (job.harm) return <span class="tag error">tuning may have failed it</span>;
    const found = savingOf(job);
    if (!found) return '–';
    return <span class={found.word}>{`${formatPercent(found.share)} ${found.word}`}</span>;
  };
  return (
    <Table
      label="Jobs"
      rows={jobs}
      keyOf={({ id }) => id}
      columns={[
        { title: 'Job', class: 'wide', cell: name, sort: by('name') },
        { title: 'User', class: 'word', cell: ({ user }) => user, sort: by('user') },
        { title: 'Queue', class: 'word', cell: ({ queue }) => queue || '–', sort: by('queue') },
        { title: 'State', cell: ({ state }) => <State state={state} />, sort: by('state') },
        { title: 'Started', cell: ({ startMs }) => formatTime(startMs), sort: by('started') },
        { title: 'Time', class: 'number', cell: ({ durationMs }) => formatDuration(durationMs), sort: by('time') },
        {
          title: 'Reserved',
          class: 'number',
          cell: (job) => describeReserved(job, formatMemoryTime),
          sort: by('reserved'),
        },
        { title: 'Used', cell: (job) => used(usedShare(job)), sort: by('used') },
        { title: 'Unused', class: 'number', cell: unused, sort: by('unused') },
        { title: 'Saving (estimated)', class: 'number', cell: saving, sort: by('saving') },
        { title: 'Findings', class: 'number', cell: ({ findingCount }) => findingCount ?? '–', sort: by('findings') },
      ]}
    />
  );
}

function Found({ page: { jobs, offset, total, users, queues }, query }: { page: JobsPage; query: Query }) {
  if (total.jobs === 0) {
    return query.search || query.user || query.queue || query.state ? (
      <Empty title="No job matches">
        {query.search && 'The search looks in names and ids. '}
        <a href={link('jobs', { compare: query.compare })}>Show all jobs</a>
      </Empty>
    ) : (
      <Empty title="No jobs yet">
        Tune one with <code>mronline run -- hadoop jar …</code>, or bring in finished ones with{' '}
        <code>mronline import FOLDER</code>. They appear here at once.
      </Empty>
    );
  }
  return (
    <>
      <dl class="figures">
        <Figure title="Jobs" note="that match" value={formatCount(total.jobs)} />
        <Figure
          title="Reserved by tasks"
          note="container size × time"
          value={markIfPartial(total.partial, formatMemoryTime(total.reservedGbSeconds))}
        />
        <Figure title="Unused" note={unusedNote(total)} value={describeUnused(total)} />
        <Figure
          title="Saved by tuning"
          note="estimated, ApplicationMasters included"
          value={formatMemoryTime(total.savedGbSeconds)}
        />
      </dl>
      <section>
        <JobList jobs={jobs} query={query} />
        <ShowMore path="jobs" query={query} shown={jobs.length} of={total.jobs} most={MOST_ROWS} offset={offset} />
        <p class="quiet small">
          Reserved includes the ApplicationMaster. Used, unused and a job's share saved are of the tasks' containers
          alone.
        </p>
      </section>
      <div class="columns">
        <Waste by="user" groups={users} query={query} />
        <Waste by="queue" groups={queues} query={query} />
      </div>
    </>
  );
}

function Choice({ of, names, query }: { of: 'user' | 'queue' | 'state'; names: string[]; query: Query }) {
  const chosen = query[of] ?? '';
  return (
    <select
      aria-label={capitalized(of)}
      value={chosen}
      onChange={(event) => location.assign(changed(query, { [of]: event.currentTarget.value }))}
    >
      <option value="">any {of}</option>
      {(chosen === '' || names.includes(chosen) ? names : [chosen, ...names]).map((name) => (
        <option key={name} value={name}>
          {name}
        </option>
      ))}
    </select>
  );
}

export function Jobs({ query }: { query: Query }) {
  useTitle('Jobs');
  const { search, user, queue, state, sort, reverse, offset, compare, limit = String(FIRST_ROWS) } = query;
  const feed = useAnswer<JobsPage>('pages/jobs', { search, user, queue, state, sort, reverse, offset, limit });
  return (
    <>
      <div class="heading">
        <h1>Jobs</h1>
        <div class="controls">
          <SearchBox label="Search jobs" path="jobs" query={query} />
          <Choice of="user" names={feed.data?.choices.user ?? []} query={query} />
          <Choice of="queue" names={feed.data?.choices.queue ?? []} query={query} />
          <Choice of="state" names={STATES} query={query} />
        </div>
      </div>
      {compare && (
        <p class="banner">
          Choose a job to compare with {compare}. <a href={link(`jobs/${compare}`)}>Cancel</a>
        </p>
      )}
      <Answer feed={feed}>{(page) => <Found page={page} query={query} />}</Answer>
    </>
  );
}
