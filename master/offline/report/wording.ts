// The report's words, which the terminal and the page share.
import { capitalized, counted } from '../../../shared/text.js';
import { formatPercent } from '../../../shared/units.js';
import { ON_HADOOP_2 } from '../../domain/forecast.js';
import type { CostReport, Totals } from './cost-report.js';

export interface Headline {
  title: string;
  value: string;
  note: string;
}

export interface ReportColumn {
  title: string;
  isText?: boolean;
  cell: (row: Totals) => string;
}

export interface ReportTable {
  title: string;
  rows: readonly Totals[];
  columns: ReportColumn[];
}

export interface ReportPart {
  title: string;
  headlines: Headline[];
  lines: string[];
}

/** Small clusters and large ones both get figures that can be told apart. */
export function formatAmount(amount: number): string {
  const size = Math.abs(amount);
  if (size < 0.01) return amount.toLocaleString('en-US', { maximumSignificantDigits: 1 });
  const digits = size >= 100 ? 0 : size >= 10 ? 1 : 2;
  return amount.toLocaleString('en-US', { minimumFractionDigits: digits, maximumFractionDigits: digits });
}

const formatMoney = (amount: number) =>
  amount.toLocaleString('en-US', { minimumFractionDigits: 2, maximumFractionDigits: 2 });
const inGbHours = (amount: number) => `${formatAmount(amount)} GB-hours`;
const worth = ({ pricePerGbHour }: CostReport, gbHours: number) =>
  pricePerGbHour === undefined ? '' : `, worth ${formatMoney(gbHours * pricePerGbHour)}`;
const share = (part: number, whole: number) => formatPercent(whole > 0 ? part / whole : 0);

export function describeScope({ all, days, sinceMs, user, queue, pricePerGbHour }: CostReport): string {
  const [first, last] = [days[0]?.name, days.at(-1)?.name];
  const period = first === last ? ` on ${first ?? ''}` : ` from ${first ?? ''} to ${last ?? ''}`;
  const since = sinceMs === undefined ? '' : ` since ${new Date(sinceMs).toISOString().slice(0, 16).replace('T', ' ')}`;
  return [
    all.count > 0 ? counted(all.count, 'job') : 'No job',
    user === undefined ? '' : ` of ${user}`,
    queue === undefined ? '' : ` in the queue ${queue}`,
    ` ended${since || (first ? period : '')}${since || first ? ' (UTC)' : ''}.`,
    pricePerGbHour === undefined ? '' : ` A GB-hour is priced at ${pricePerGbHour}.`,
  ].join('');
}

function useHeadlines(report: CostReport, totals: Totals, noun: string, measured: string): Headline[] {
  const { count, reservedGbHours, measuredGbHours, usedGbHours } = totals;
  const isKnown = measuredGbHours > 0;
  const lacksSizes = count > 0 && reservedGbHours === 0;
  return [
    {
      title: 'Reserved',
      value: lacksSizes ? 'unknown' : inGbHours(reservedGbHours),
      note: `by ${counted(count, noun)}${lacksSizes ? '' : worth(report, reservedGbHours)}`,
    },
    {
      title: 'Used',
      value: isKnown ? inGbHours(usedGbHours) : 'unknown',
      note: isKnown ? `${share(usedGbHours, measuredGbHours)} of the ${inGbHours(measuredGbHours)} ${measured}` : '',
    },
  ];
}

function untunedPart(report: CostReport): ReportPart {
  const { untuned, wouldResize, finerStepGbHours } = report;
  const { wouldSaveGbHours, mightSaveGbHours, reservedGbHours } = untuned;
  const afterUpgrade = report.notResized.find(({ name }) => name === ON_HADOOP_2)?.mightSaveGbHours ?? 0;
  const possible = {
    title: 'Might add (estimate)',
    value: inGbHours(mightSaveGbHours),
    note: `${share(mightSaveGbHours, reservedGbHours)} of the reserved memory${worth(report, mightSaveGbHours)}`,
  };
  return {
    title: 'Before tuning',
    headlines: [
      ...useHeadlines(report, untuned, 'untuned job', 'of measured tasks'),
      {
        title: 'Would save (estimate)',
        value: inGbHours(wouldSaveGbHours),
        note: `${share(wouldSaveGbHours, reservedGbHours)} of the reserved memory${worth(report, wouldSaveGbHours)}, with the tasks of ${counted(wouldResize, 'job')} resized`,
      },
      ...(mightSaveGbHours > 0 ? [possible] : []),
    ],
    lines: [
      afterUpgrade > 0 &&
        `Of what it might add, ${inGbHours(afterUpgrade)} need an upgrade to Hadoop 3. If you have upgraded since these jobs ran, give --hadoop-version.`,
      mightSaveGbHours > afterUpgrade &&
        "Where YARN kills for memory, resizing depends on a job's code, heap or JVM, so that saving is only possible. Watching the jobs in observe mode shows what their code allows.",
      finerStepGbHours > 0 &&
        `A scheduler with steps of 128 MB would add about ${inGbHours(finerStepGbHours)}${worth(report, finerStepGbHours)}.`,
    ].filter((line) => line !== false),
  };
}

function tunedPart(report: CostReport): ReportPart {
  const { tuned, testRuns, harmed } = report;
  const { savedGbHours, reservedGbHours, retryGbHours } = tuned;
  return {
    title: 'After tuning',
    headlines: [
      ...useHeadlines(report, tuned, 'tuned job', 'of measured tasks'),
      {
        title: savedGbHours < 0 ? 'Added (estimate)' : 'Saved (estimate)',
        value: inGbHours(Math.abs(savedGbHours)),
        note: `${share(Math.abs(savedGbHours), reservedGbHours + savedGbHours)} of the cost at their own sizes${worth(report, Math.abs(savedGbHours))}, after retries`,
      },
      {
        title: 'Retries',
        value: inGbHours(retryGbHours),
        note: `in attempts that died under mronline's settings${worth(report, retryGbHours)}`,
      },
      {
        title: 'Test runs',
        value: inGbHours(testRuns.reservedGbHours),
        note: `reserved in all by ${counted(testRuns.count, 'test run')}${worth(report, testRuns.reservedGbHours)}`,
      },
    ],
    lines:
      harmed.length === 0
        ? ["No job failed after an attempt had died under mronline's settings."]
        : harmed.map(
            ({ id, name, user, reservedGbHours: lost, harm }) =>
              `${id} (${name}, of ${user}) reserved ${inGbHours(lost)}. ${harm}`,
          ),
  };
}

/** Harm is told first. */
export function partsOf(report: CostReport): ReportPart[] {
  const { untuned, tuned, testRuns, harmed, otherApplications: others } = report;
  const jobs = [
    ...(untuned.count > 0 ? [untunedPart(report)] : []),
    ...(tuned.count + testRuns.count + harmed.length > 0 ? [tunedPart(report)] : []),
  ];
  if (harmed.length > 0) jobs.reverse();
  if (!others?.total.count) return jobs;
  const headlines = useHeadlines(report, others.total, 'application', 'that were measured');
  return [...jobs, { title: 'Other YARN applications', headlines, lines: [] }];
}

const figure = (title: string, amountOf: (row: Totals) => number): ReportColumn => ({
  title,
  cell: (row) => formatAmount(amountOf(row)),
});
const ifMeasured = (title: string, amountOf: (row: Totals) => number): ReportColumn => ({
  title,
  cell: (row) => (row.measuredGbHours > 0 ? formatAmount(amountOf(row)) : ''),
});
const named = (title: string): ReportColumn => ({ title, isText: true, cell: ({ name }) => name || '(unknown)' });
const countOf = (title: string): ReportColumn => ({ title, cell: ({ count }) => count.toLocaleString('en-US') });
const USER: ReportColumn = { title: 'User', isText: true, cell: ({ user = '' }) => user };
const USE = [
  { title: 'Reserved', cell: (row: Totals) => (row.reservedGbHours > 0 ? formatAmount(row.reservedGbHours) : '') },
  ifMeasured('Used', (row) => row.usedGbHours),
  ifMeasured('Unused', (row) => row.unusedGbHours),
];

/** Those that have rows. Their figures are GB-hours. */
export function tablesOf(report: CostReport): ReportTable[] {
  const { untuned, tuned, pricePerGbHour, otherApplications: others } = report;
  const saving = (title: string, amountOf: (row: Totals) => number): ReportColumn[] => [
    figure(title, amountOf),
    ...(pricePerGbHour === undefined
      ? []
      : [{ title: 'Worth', cell: (row: Totals) => formatMoney(amountOf(row) * pricePerGbHour) }]),
  ];
  const possible = untuned.mightSaveGbHours > 0 ? [figure('Might add', (row) => row.mightSaveGbHours)] : [];
  const figures = [
    ...USE,
    ...(untuned.count > 0 ? [...saving('Would save', (row) => row.wouldSaveGbHours), ...possible] : []),
    ...(tuned.count > 0 ? saving('Saved', (row) => row.savedGbHours) : []),
  ];
  const by = (noun: string, rows: Totals[]): ReportTable => ({
    title: `Jobs by ${noun}`,
    rows,
    columns: [named(capitalized(noun)), countOf('Jobs'), ...figures],
  });
  const othersBy = (noun: string, rows: Totals[] = []): ReportTable => ({
    title: `Other applications by ${noun}`,
    rows,
    columns: [named(capitalized(noun)), countOf('Applications'), ...USE],
  });
  return [
    {
      title: 'Recurring jobs that waste most',
      rows: report.recurring,
      columns: [named('Job'), USER, countOf('Runs'), ...figures],
    },
    by('user', report.users),
    by('queue', report.queues),
    by('tool', report.tools),
    {
      title: 'Untuned jobs for whose tasks no saving is counted',
      rows: report.notResized,
      columns: [countOf('Jobs'), ...USE, ...possible, named('Because')],
    },
    othersBy('type', others?.types),
    othersBy('user', others?.users),
    othersBy('queue', others?.queues),
    {
      title: 'Other applications that waste most',
      rows: others?.mostUnused ?? [],
      columns: [named('Application'), USER, ...USE],
    },
  ].filter(({ rows }) => rows.length > 0);
}
