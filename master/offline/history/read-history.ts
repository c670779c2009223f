import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { getSystemErrorMap } from 'node:util';
import { badInput, MronlineError } from '../../../shared/errors.js';
import type { FinishedJob } from './finished-job.js';
import { configurationBeside, filesOfHistory, readHistoryFile } from './jhist/read-file.js';
import type { HistoryItem, HistoryOptions } from './reading.js';

/** Words what the user can mend, and throws anything else on. */
function reasonOf(caught: unknown): string {
  if (caught instanceof MronlineError) return caught.message;
  const reason = getSystemErrorMap().get((caught as NodeJS.ErrnoException).errno ?? 0)?.[1];
  if (reason === undefined) throw caught;
  return reason;
}

type Problem = Extract<HistoryItem, { kind: 'problem' }>;

/** In name order. Links to folders are not followed, so a tree cannot loop. */
async function* historyFilesIn(folder: string): AsyncGenerator<string | Problem> {
  try {
    const entries = await readdir(folder, { withFileTypes: true });
    for (const entry of entries.sort((one, other) => (one.name < other.name ? -1 : 1))) {
      if (entry.isDirectory()) yield* historyFilesIn(join(folder, entry.name));
      // macOS leaves a "._" file beside each one that it copies.
      else if (/^(?!\._).*\.jhist$/is.test(entry.name)) yield join(folder, entry.name);
    }
  } catch (caught) {
    yield { kind: 'problem', source: folder, message: reasonOf(caught) };
  }
}

/** The files that `readHistory` opens. A pipe is not looked into, since it can be read only once. */
export async function filesOfHistories(source: string): Promise<string[]> {
  const status = await stat(source).catch(() => undefined);
  if (!status?.isDirectory()) return status?.isFile() ? filesOfHistory(source) : [];
  const files: string[] = [];
  for await (const path of historyFilesIn(source))
    if (typeof path === 'string') files.push(...(await filesOfHistory(path)));
  return files;
}

async function* readFiles(source: string, options: HistoryOptions): AsyncGenerator<HistoryItem> {
  const { isKnown, finishedSinceMs = 0, signal } = options;
  const status = await stat(source).catch((caught: unknown) => {
    throw badInput(`${source}: ${reasonOf(caught)}`, caught);
  });
  const seen = new Set<string>();
  // Held back, in case a whole copy of the same job comes later.
  const incomplete = new Map<string, FinishedJob>();
  // Read last, in case a copy of the same job has its configuration beside it.
  const postponed = new Set<string>();
  async function* filesInFolder() {
    yield* historyFilesIn(source);
    yield* postponed;
  }
  let found = false;
  for await (const path of status.isDirectory() ? filesInFolder() : [source]) {
    signal?.throwIfAborted();
    found = true;
    if (typeof path !== 'string') {
      yield path;
      continue;
    }
    try {
      const isNew = (id: string) => !seen.has(id) && !isKnown?.(id);
      const isDue = (id: string) => !status.isDirectory() || postponed.has(path) || !!configurationBeside(path, id);
      const job = await readHistoryFile(path, (id) => isNew(id) && isDue(id));
      if (typeof job === 'string' && isNew(job)) {
        postponed.add(path);
      } else if (typeof job === 'string') {
        if (!seen.has(job)) yield { kind: 'known', id: job };
        seen.add(job);
      } else if (job.finishMs < finishedSinceMs) {
        continue;
      } else if (job.state === 'INCOMPLETE') {
        incomplete.set(job.id, job);
      } else {
        seen.add(job.id);
        incomplete.delete(job.id);
        yield { kind: 'job', job };
      }
    } catch (caught) {
      yield { kind: 'problem', source: path, message: reasonOf(caught) };
    }
  }
  if (!found) throw badInput(`there is no .jhist file in or below ${source}`);
  for (const job of incomplete.values()) yield { kind: 'job', job };
}

/**
 * The jobs in a .jhist file, in a folder tree or on a JobHistoryServer, one at a time and each once. A bad file or job
 * is a `problem` and the rest go on. Throws a MronlineError when the source as a whole cannot be read.
 */
export async function* readHistory(source: string, options: HistoryOptions = {}): AsyncGenerator<HistoryItem> {
  if (/^https?:\/\//i.test(source)) {
    // Loaded on demand: reading a file should not wait for the validation library.
    const { readServer } = await import('./server/read-server.js');
    yield* readServer(source, options);
  } else if (/^\w+:\/\//.test(source)) {
    throw badInput(`${source}: copy it here first with hadoop fs -get, or give the history server's http address`);
  } else {
    yield* readFiles(source, options);
  }
}
