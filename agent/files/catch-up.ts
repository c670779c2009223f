import type { Client } from '@grpc/grpc-js';
import { messageOf } from '../../shared/errors.js';
import { TaskFileServiceService } from '../../shared/generated/mronline/v1/task_files.js';
import { callMaster } from '../master-client.js';
import type { Problems } from '../problems.js';
import type { JobFolders } from './job-folders.js';

const INTERVAL_MS = 30_000;
/** While NATS is away, or after a failure, the list is the only way that files arrive. */
const URGENT_INTERVAL_MS = 2000;
const TIMEOUT_MS = 10_000;

export interface CatchUpOptions {
  client: Client;
  files: JobFolders;
  hearsBroadcasts: () => boolean;
  /** Takes the key of the master's broadcasts, and says whether it is a new one. */
  trustKey: (key: Uint8Array) => boolean;
  problems: Problems;
}

export function createCatchUp({ client, files, hearsBroadcasts, trustKey, problems }: CatchUpOptions) {
  const method = TaskFileServiceService.listTaskFiles;
  let lastStartMs = -Infinity;
  let failed = false;
  let running = false;
  let wanted = false;

  async function list() {
    const response = await callMaster(client, method, method.requestSerialize({}), TIMEOUT_MS);
    // What was broadcast while this list was on its way could not be read.
    if (trustKey(response.broadcastKey)) wanted = true;
    return response;
  }

  async function run(): Promise<void> {
    running = true;
    // A list already on its way may predate whatever prompted the new request.
    while (wanted) {
      wanted = false;
      lastStartMs = performance.now();
      try {
        await files.catchUp(list);
        failed = false;
        problems.clear('catch-up');
      } catch (caught) {
        if (!failed) problems.report('catch-up', `The master's list of files did not arrive: ${messageOf(caught)}`);
        failed = true;
      }
    }
    running = false;
  }

  function now(): void {
    wanted = true;
    if (!running) void run();
  }

  return {
    now,
    /** Call it every tick. */
    ifDue() {
      const intervalMs = failed || !hearsBroadcasts() ? URGENT_INTERVAL_MS : INTERVAL_MS;
      if (!running && performance.now() - lastStartMs >= intervalMs) now();
    },
  };
}
