import { clamp } from '../../../../shared/statistics.js';
import { settingsOfJob } from '../../../engines/mapreduce/job-settings.js';
import type { FinishedJob } from '../../history/finished-job.js';
import { applicationMasterMbOf, inSlots, profileOf } from '../../history/run-profile.js';
import { type Cluster, observedCluster } from '../../whatif/cluster.js';
import { jobInputMb, settingsOfRun, unknownKnobsOf } from '../../whatif/observed-run.js';
import { STOCK_BLOCK_MB } from '../../whatif/splits.js';
import { type KnobName, KNOBS } from './job-wide.js';
import type { Range, Space } from './space.js';

function range(name: KnobName, lowest: number, highest: number): Range {
  const within = (value: number) => clamp(Math.round(value), 1, KNOBS[name].limits[1]);
  return { name, lowest: within(Math.min(lowest, highest)), highest: within(highest) };
}

/** A quarter of the split then stays within what whatif plays through. */
const USUAL_MOST_MAPS = 200_000;
const SLOW_START: Range = { name: 'slow-start', lowest: 0.05, highest: 1 };
const COMPRESS: Range = { name: 'compress', lowest: 0, highest: 1 };

/** Half the heap leaves the program its share. */
function sortRange(configuration: Readonly<Record<string, string>>): Range {
  const { sortMb, heapMb } = settingsOfJob('map', configuration);
  return range('sort-mb', sortMb / 2, Math.max(sortMb, heapMb / 2));
}

/** For a job of which only the site's configuration is known. Tasks at once need the cluster's size, so are left out. */
export function blindSpace(site: Readonly<Record<string, string>>): Space {
  return [range('reducers', 1, 16), range('split-mb', 32, 512), SLOW_START, COMPRESS, sortRange(site)];
}

/** Ranges around one run of the job, up to what its cluster holds at once. */
export function spaceAround(job: FinishedJob, known: Partial<Cluster> = {}, inputMb = jobInputMb(job)): Space {
  const profile = inSlots(profileOf(job));
  const { nodes, nodeMb } = observedCluster(profile, known);
  const own = settingsOfRun(job);
  const slots = (type: 'map' | 'reduce') =>
    Math.floor((nodes * nodeMb - applicationMasterMbOf(job)) / profile.stages[type].containerMb);
  // A job's own limit may be there to spare a database or a service.
  const atOnce = (name: KnobName, fitting: number) => {
    const most = Math.min(fitting, own[name] || Infinity);
    return range(name, most / 4, most);
  };
  // A lone map shows the input's size and not the split's.
  const splitMb = Math.max(
    own['split-mb'],
    job.maps === 1 ? Math.min(inputMb, STOCK_BLOCK_MB) : 0,
    inputMb / USUAL_MOST_MAPS,
  );
  const ofMaps = [
    ...(inputMb > 0 ? [range('split-mb', splitMb / 4, Math.min(4 * splitMb, inputMb))] : []),
    atOnce('maps-at-once', slots('map')),
  ];
  const ofReducers = [
    range('reducers', own.reducers / 4, Math.max(2 * own.reducers, slots('reduce'))),
    atOnce('reducers-at-once', slots('reduce')),
    SLOW_START,
    COMPRESS,
    sortRange(job.configuration),
  ];
  return [...ofMaps, ...(job.reduces > 0 ? ofReducers : [])].filter(
    ({ name, lowest, highest }) => lowest < highest && !unknownKnobsOf(job).includes(name),
  );
}
