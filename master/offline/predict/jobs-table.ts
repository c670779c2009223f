import { TASK_TYPES } from '../../../shared/mapreduce/ids.js';
import { counted, listSome } from '../../../shared/text.js';
import { BYTES_PER_MB } from '../../../shared/units.js';
import { settingsOfJob } from '../../engines/mapreduce/job-settings.js';
import type { FinishedJob } from '../history/finished-job.js';
import { hasConfiguration } from '../history/run-profile.js';
import { type Cell, JOB_TIME_COLUMN, type Table } from './models/table.js';

/** Free text and lists, and the reducer count, which has a column already. */
const NOT_A_SETTING = /opts$|filesizes$|^mapreduce\.job\.reduces$/;

function cellOf(text: string): Cell {
  if (text === '') return null;
  return /^-?(\d+\.?\d*|\.\d+)$/.test(text) ? Number(text) : text;
}

/** Only what is known before a job runs, and its time. */
function recordOf(job: FinishedJob): Map<string, Cell> {
  const inputBytes = job.counters.BYTES_READ || job.counters.STORAGE_BYTES_READ;
  const settings = Object.entries(job.configuration).filter(([key]) => !NOT_A_SETTING.test(key));
  return new Map<string, Cell>([
    [JOB_TIME_COLUMN, job.launchMs > 0 ? (job.finishMs - job.launchMs) / 1000 : null],
    ['name', job.name],
    ['input_mb', inputBytes === undefined ? null : inputBytes / BYTES_PER_MB],
    ['maps', job.maps],
    ['reduces', job.reduces],
    ['uber', job.uber],
    ...TASK_TYPES.map(
      (type) =>
        [`${type}_heap_mb`, hasConfiguration(job) ? settingsOfJob(type, job.configuration).heapMb : null] as const,
    ),
    ...settings.map(([key, text]) => [key, cellOf(text)] as const),
  ]);
}

/** One row for each job that succeeded. Jobs are taken one at a time, as their attempts can be many. */
export async function tableOfJobs(
  source: string,
  jobs: AsyncIterable<FinishedJob> | Iterable<FinishedJob>,
): Promise<Table> {
  const records: { label: string; record: Map<string, Cell> }[] = [];
  const unfinished: string[] = [];
  for await (const job of jobs) {
    if (job.state === 'SUCCEEDED') records.push({ label: job.id, record: recordOf(job) });
    else unfinished.push(`${job.id} (${job.state})`);
  }
  const columns = [...new Set([JOB_TIME_COLUMN, ...records.flatMap(({ record }) => [...record.keys()])])];
  return {
    source,
    columns,
    rows: records.map(({ label, record }) => ({ label, cells: columns.map((name) => record.get(name) ?? null) })),
    notes:
      unfinished.length > 0
        ? [`Left out ${counted(unfinished.length, 'job')} that did not succeed: ${listSome(unfinished)}`]
        : [],
  };
}
