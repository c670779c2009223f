import { foldDecisions, subjectOf } from '../../master/domain/folded-decisions.js';
import type { JobDetail } from '../../master/domain/views.js';
import { groupBy } from '../../shared/group-by.js';
import { sum } from '../../shared/statistics.js';
import { figureColumn, formatTable, printable } from '../../shared/text.js';
import { formatPercent } from '../../shared/units.js';
import type { Measurement, TaskFigures } from './measurement.js';
import { sameOutput } from './timed-run.js';

export interface Row<Run> {
  title: string;
  text: (run: Run) => string;
  /** What the ratio is taken of, where one means something. */
  value?: (run: Run) => number;
}

export function numberRow<Run>(title: string, value: (run: Run) => number, unit = ''): Row<Run> {
  return { title, value, text: (run) => `${Math.round(value(run)).toLocaleString('en-US')}${unit}` };
}

/** As in "2 x 1024, 10 x 512". */
export function describeSizes(tasks: { containerMb: number }[]): string {
  const bySize = groupBy(tasks, ({ containerMb }) => containerMb);
  return Array.from(bySize, ([sizeMb, { length }]) => `${length} x ${sizeMb}`).join(', ');
}

function describeMemoryUse(tasks: TaskFigures[]): string {
  const usedMb = sum(tasks.map(({ peakResidentMb }) => peakResidentMb));
  const share = usedMb / sum(tasks.map(({ containerMb }) => containerMb));
  return `${Math.round(usedMb / tasks.length)} MB (${formatPercent(share)})`;
}

const ROWS: Row<Measurement>[] = [
  numberRow('Time', (run) => run.commandMs / 1000, ' s'),
  numberRow('Container GB-seconds, ApplicationMaster included', (run) => run.gbSeconds),
  numberRow('Records spilled to disk', (run) => run.spilledRecords),
  {
    title: 'Maps that spilled only once',
    text: ({ maps }) => `${maps.filter(({ spilledOnce }) => spilledOnce).length} of ${maps.length}`,
  },
  numberRow('Most memory reserved at once', (run) => run.peakReservedMb, ' MB'),
  { title: "Map containers at their tasks' end, MB", text: (run) => describeSizes(run.maps) },
  { title: "Reduce containers at their tasks' end, MB", text: (run) => describeSizes(run.reduces) },
  { title: "ApplicationMaster's container at its end, MB", text: (run) => String(run.applicationMasterLastMb) },
  { title: "A map's peak memory (share of its container)", text: (run) => describeMemoryUse(run.maps) },
  { title: "A reducer's peak memory (share of its container)", text: (run) => describeMemoryUse(run.reduces) },
  { title: 'Attempts killed or failed', text: (run) => String(run.unsuccessfulAttempts) },
];

export function sideBySide<Run>(rows: Row<Run>[], untuned: Run, tuned: Run): string {
  return formatTable(rows, [
    { title: '', cell: ({ title }) => title },
    figureColumn('Untuned', ({ text }) => text(untuned)),
    figureColumn('Tuned', ({ text }) => text(tuned)),
    figureColumn('Ratio', ({ value }) => (value ? (value(tuned) / value(untuned)).toFixed(2) : '')),
  ]);
}

export function describeComparison(untuned: Measurement, tuned: Measurement): string {
  const verdict = sameOutput(untuned, tuned)
    ? "The outputs are equal, by HDFS's checksum of every file."
    : "THE OUTPUTS DIFFER, by HDFS's checksums.";
  return `${sideBySide(ROWS, untuned, tuned)}\n\n${verdict}`;
}

export function describeDecisions({ decisions, notResized }: Pick<JobDetail, 'decisions' | 'notResized'>): string {
  const messages = [
    ...foldDecisions(decisions).map((folded) =>
      folded.decisions[0].vertex ? `${subjectOf(folded) ?? ''}: ${folded.message}` : folded.message,
    ),
    ...(notResized ? [notResized] : []),
  ];
  if (messages.length === 0) return 'The tuner changed nothing.';
  return ['What the tuner decided, and why:', ...messages.map((message) => `- ${printable(message)}`)].join('\n');
}
