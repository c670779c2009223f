import { messageOf } from '../../shared/errors.js';
import type { HostSample } from '../../shared/generated/mronline/v1/telemetry.js';
import type { Problems } from '../problems.js';
import { createContainerSampler } from './containers.js';
import type { Procfs } from './procfs.js';
import type { ContainerSample } from './sample.js';

const TICKS_PER_HOST_SAMPLE = 5;

/** One second's samples. */
export interface Tick {
  timeMs: number;
  containers: ContainerSample[];
  /** Threads on the machine that are running or waiting for a core, the agent's own left out. */
  runnableThreads: number;
  /** Present every five seconds. */
  host?: HostSample;
}

export interface TickOptions {
  procfs: Procfs;
  containerLogDirectory?: string;
  sampleHost: () => Promise<HostSample>;
  problems: Problems;
}

/** Returns a function that takes the next tick. A collector that fails or hangs costs only its own figures. */
export function createTicks(options: TickOptions): () => Tick {
  const { procfs, problems } = options;
  const sampleContainers = createContainerSampler(procfs, options.containerLogDirectory);
  const readProcesses = () => ({ runnableThreads: procfs.runnableThreads(), containers: sampleContainers() });
  let sequence = 0;
  let hostReadings = 0;
  let readingHost = false;
  let freshHost: HostSample | undefined;

  async function readHost(): Promise<void> {
    if (readingHost) {
      problems.report('host', 'The last reading of the host has not ended');
      return;
    }
    readingHost = true;
    try {
      const sample = await options.sampleHost();
      // The first reading only sets the baseline for rates.
      if (hostReadings++ > 0) freshHost = sample;
      problems.clear('host');
    } catch (caught) {
      problems.report('host', `The host could not be read: ${messageOf(caught)}`);
    } finally {
      readingHost = false;
    }
  }

  return () => {
    sequence += 1;
    const { containers = [], runnableThreads = 0 } =
      problems.attempt('containers', 'Containers could not be read', readProcesses) ?? {};
    const tick = { timeMs: Date.now(), containers, runnableThreads, host: freshHost };
    freshHost = undefined;
    // Started after the count of runnable threads, which the library's own work would raise.
    if (sequence === 1 || sequence % TICKS_PER_HOST_SAMPLE === 2) void readHost();
    return tick;
  };
}
