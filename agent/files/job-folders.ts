import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { badInput, messageOf } from '../../shared/errors.js';
import type { Broadcast, ListTaskFilesResponse, TaskFile } from '../../shared/generated/mronline/v1/task_files.js';
import { isJobId } from '../../shared/hadoop-ids.js';
import type { Problems } from '../problems.js';
import { formatProperties, revisionOf } from './properties-text.js';
import { writeAtomically } from './write-atomically.js';

const FILE_NAME = /^\w[\w.-]{0,127}$/;
/** Tasks of any user can open their file by its name, but cannot list what else is there. */
const UNLISTABLE = 0o711;
const REMEMBERED_ENDED_JOBS = 1000;

type FileList = Pick<ListTaskFilesResponse, 'files' | 'runningJobIds'>;

export type JobFolders = ReturnType<typeof createJobFolders>;

const quoted = (text: string) => JSON.stringify(text.slice(0, 80));

/** Revisions are kept in the files themselves, so a restarted agent has nothing to rebuild. */
export function createJobFolders(jobsDirectory: string, node: string, problems: Problems) {
  const endedJobs = new Set<string>();
  /** Jobs with a broadcast since the list was asked for. For these the list may be the older news. */
  let overtakenJobs: Set<string> | undefined;
  let failures = 0;

  function attempt(what: string, action: () => void): void {
    try {
      action();
    } catch (caught) {
      failures += 1;
      problems.report('files', `${what}: ${messageOf(caught)}`);
    }
  }

  function folderOf(jobId: string): string {
    if (!isJobId(jobId)) throw badInput('that is not a job id');
    return join(jobsDirectory, jobId);
  }

  function write(file: TaskFile, replaces: 'lower-revision' | 'anything'): void {
    if (endedJobs.has(file.jobId) || (file.node !== '' && file.node !== node)) return;
    attempt(`File ${quoted(file.name)} of ${quoted(file.jobId)} was not written`, () => {
      const folder = folderOf(file.jobId);
      if (!FILE_NAME.test(file.name)) throw badInput('a name holds only letters, digits, dots, dashes and underscores');
      const path = join(folder, `${file.name}.properties`);
      const text = formatProperties(file);
      const present = existsSync(path) ? readFileSync(path, 'utf8') : '';
      if (present === text || (replaces === 'lower-revision' && revisionOf(present) >= file.revision)) return;
      mkdirSync(folder, { recursive: true, mode: UNLISTABLE });
      writeAtomically(path, text);
    });
  }

  function remove(jobId: string): void {
    attempt(`The files of ${quoted(jobId)} were not removed`, () =>
      rmSync(folderOf(jobId), { recursive: true, force: true }),
    );
  }

  function end(jobId: string): void {
    remove(jobId);
    if (isJobId(jobId)) endedJobs.add(jobId);
    const [oldest] = endedJobs;
    if (oldest !== undefined && endedJobs.size > REMEMBERED_ENDED_JOBS) endedJobs.delete(oldest);
  }

  function match({ files, runningJobIds }: FileList, overtaken: ReadonlySet<string>): void {
    const failuresBefore = failures;
    const running = new Set(runningJobIds);
    // A job runs again when YARN restarts its ApplicationMaster.
    for (const jobId of running) if (!overtaken.has(jobId)) endedJobs.delete(jobId);
    attempt('Old files were not removed', () => {
      const present = existsSync(jobsDirectory) ? readdirSync(jobsDirectory).filter(isJobId) : [];
      for (const jobId of present) if (!running.has(jobId) && !overtaken.has(jobId)) remove(jobId);
    });
    for (const file of files) {
      // Otherwise the list is the truth, even from a restarted master whose revisions began again.
      if (running.has(file.jobId)) write(file, overtaken.has(file.jobId) ? 'lower-revision' : 'anything');
    }
    if (failures === failuresBefore) problems.clear('files');
  }

  return {
    apply: ({ event }: Broadcast) => {
      if (!event) return;
      overtakenJobs?.add(event.$case === 'file' ? event.value.jobId : event.value);
      if (event.$case === 'file') write(event.value, 'lower-revision');
      else end(event.value);
    },
    /** Makes the folders match the master's list. One call at a time. Rejects only if `list` does. */
    async catchUp(list: () => Promise<FileList>) {
      const overtaken = new Set<string>();
      overtakenJobs = overtaken;
      try {
        match(await list(), overtaken);
      } finally {
        overtakenJobs = undefined;
      }
    },
  };
}
