import type { TaskType } from '../../../../shared/mapreduce/ids.js';
import { applicationMasterRestarts } from './application-master-restarts.js';
import { dataSkew } from './data-skew.js';
import { failures, jobFailure } from './failures.js';
import { garbageCollection } from './garbage-collection.js';
import { heapExceedsContainer } from './heap-exceeds-container.js';
import { idleReducers } from './idle-reducers.js';
import { largeCacheFiles } from './large-cache-files.js';
import { longTasks } from './long-tasks.js';
import { mapSpills } from './map-spills.js';
import { nearMemoryKill } from './near-memory-kill.js';
import { nearTimeLimit } from './near-time-limit.js';
import { oversizedContainers } from './oversized-containers.js';
import type { DiagnosisRule } from './rule.js';
import { shortTasks } from './short-tasks.js';
import { slowMerge } from './slow-merge.js';
import { slowNodes } from './slow-nodes.js';
import { slowReading } from './slow-reading.js';
import { slowShuffle } from './slow-shuffle.js';
import { stragglers } from './stragglers.js';
import { tuningHarm } from './tuning-harm.js';

/** A rule about the whole job goes with the maps, so that it is asked once. */
function only(type: TaskType, rule: DiagnosisRule): DiagnosisRule {
  return (context) => (context.stage.type === type ? rule(context) : []);
}

/** Each builds on the advice before it: what stops a failure comes first, and giving memory back comes last. */
export const RULES: readonly DiagnosisRule[] = [
  only('map', tuningHarm),
  failures,
  jobFailure,
  only('map', applicationMasterRestarts),
  nearMemoryKill,
  heapExceedsContainer,
  nearTimeLimit,
  garbageCollection,
  dataSkew,
  longTasks,
  shortTasks,
  only('map', mapSpills),
  slowNodes,
  stragglers,
  only('map', slowReading),
  only('reduce', idleReducers),
  only('reduce', slowShuffle),
  only('reduce', slowMerge),
  only('map', largeCacheFiles),
  oversizedContainers,
];
