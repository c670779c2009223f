import type { Random } from '../../../shared/random.js';
import type { JobShape } from './load-job.js';
import { CONTAINERS_PER_NODE } from './simulated-node.js';

// Everything is in proportion to the nodes: 1,000 of them run 200 jobs, the largest of 100,000 tasks.
const NODES_PER_JOB = 5;
const LARGEST_JOB_TASKS_PER_NODE = 100;
const LARGEST_JOB_SHARE = 0.15;
const TEST_RUN_EVERY = 20;
/** The widest wave. A test run's tasks are short, so that its search is fitted every few seconds. */
const TEST_RUN = { containers: 24, maps: 190, taskMs: 5000 };

/** A place for one job at a time: when it ends, `next` gives the one that follows it. */
export type Lane = (random: Random, first: boolean) => JobShape;

/** `earlierShare` of the largest job has succeeded before the master first hears of it. */
export function lanesFor(nodes: number, earlierShare: number): Lane[] {
  const jobs = Math.round(nodes / NODES_PER_JOB);
  const testRuns = Math.ceil(jobs / TEST_RUN_EVERY);
  const ordinary = jobs - testRuns - 1;
  const largestContainers = Math.round(nodes * CONTAINERS_PER_NODE * LARGEST_JOB_SHARE);
  const containers = Math.floor(
    (nodes * CONTAINERS_PER_NODE - largestContainers - testRuns * TEST_RUN.containers) / ordinary,
  );

  const largest: Lane = (_, first) => {
    const all = nodes * LARGEST_JOB_TASKS_PER_NODE;
    const tasks = { map: all - nodes, reduce: nodes };
    const earlierMaps = first ? Math.floor(tasks.map * earlierShare) : 0;
    return { name: 'largest', mode: 'conservative', tasks, containers: largestContainers, taskMs: 50_000, earlierMaps };
  };
  const testRun =
    (lane: number): Lane =>
    () => ({
      name: `test-run-${lane}`,
      mode: 'aggressive',
      tasks: { map: TEST_RUN.maps, reduce: 8 },
      earlierMaps: 0,
      containers: TEST_RUN.containers,
      taskMs: TEST_RUN.taskMs,
    });
  /** It recurs, so later runs start from lessons. The first ones differ more in length, so that ends are spread. */
  const recurring =
    (lane: number): Lane =>
    (random, first) => {
      const waves = first ? 1 + 5 * random() : 3 + 3 * random();
      const tasks = { map: Math.round(containers * waves), reduce: Math.round(containers * 0.8) };
      const taskMs = 30_000 + (60_000 * lane) / ordinary;
      return { name: `recurring-${lane}`, mode: 'conservative', tasks, containers, taskMs, earlierMaps: 0 };
    };
  const times = (count: number, lane: (index: number) => Lane) => Array.from({ length: count }, (_, at) => lane(at));
  return [largest, ...times(testRuns, testRun), ...times(ordinary, recurring)];
}
