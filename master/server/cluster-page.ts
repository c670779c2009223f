import { sum } from '../../shared/statistics.js';
import type { ContainerUsage } from '../monitor/container-usage.js';
import { containerView, type HostView, type NodeReading, residentMbOf } from '../monitor/node-table.js';
import { visitNodes } from './node-readings.js';
import type { ClusterPage, LoadPoint, NodeRow } from './page-views.js';

const HOT_SHARE = 0.9;
const MOST_CONTAINERS = 40;

function shortage({ quiet, cpuBusyShare, memoryAvailableMb, memoryTotalMb }: HostView): NodeRow['hot'] {
  if (quiet) return undefined;
  if (memoryAvailableMb < (1 - HOT_SHARE) * memoryTotalMb) return 'memory';
  return cpuBusyShare >= HOT_SHARE ? 'cpu' : undefined;
}

type HostLoad = Pick<HostView, 'cores' | 'cpuBusyShare' | 'memoryTotalMb' | 'memoryAvailableMb'>;

/** Of the nodes that report; undefined while there are none. */
export function loadOf(nodes: readonly HostLoad[], timeMs: number): LoadPoint | undefined {
  const live = nodes.filter(({ cores, memoryTotalMb }) => cores > 0 && memoryTotalMb > 0);
  const total = (measure: (node: HostLoad) => number) => sum(live.map(measure));
  if (live.length === 0) return undefined;
  return {
    timeMs,
    cpuShare: total((node) => node.cpuBusyShare * node.cores) / total((node) => node.cores),
    memoryShare: 1 - total((node) => node.memoryAvailableMb) / total((node) => node.memoryTotalMb),
  };
}

type SizeMbOf = (usage: ContainerUsage) => number | undefined;

/** The fullest first. A view is made only of a container that is among the fullest so far. */
async function fullestContainers(nodes: readonly NodeReading[], sizeMbOf: SizeMbOf) {
  const fullest: { share: number; view: ClusterPage['containers'][number] }[] = [];
  await visitNodes(nodes, ({ host, containers }) => {
    if (host.quiet) return;
    for (const usage of containers) {
      const containerMb = sizeMbOf(usage);
      const share = containerMb ? residentMbOf(usage) / containerMb : 0;
      if (share <= (fullest[MOST_CONTAINERS - 1]?.share ?? -1)) continue;
      const place = fullest.findLastIndex((other) => other.share >= share) + 1;
      fullest.splice(place, 0, { share, view: { ...containerView(usage, containerMb), node: host.node } });
      fullest.splice(MOST_CONTAINERS);
    }
  });
  return fullest.map(({ view }) => view);
}

/** The counts are of the whole cluster; `search` narrows the lists. */
export async function clusterPage(
  nodes: readonly NodeReading[],
  sizeMbOf: SizeMbOf,
  load: LoadPoint[],
  { search = '', limit }: { search?: string; limit: number },
): Promise<ClusterPage> {
  const urgency = (host: HostView) => (host.quiet ? 3 : host.agentProblems.length > 0 ? 2 : shortage(host) ? 1 : 0);
  const matching = nodes
    .filter(({ host }) => host.node.toLowerCase().includes(search.toLowerCase()))
    .sort((one, other) => urgency(other.host) - urgency(one.host));
  return {
    nodeCount: nodes.length,
    quietCount: nodes.filter(({ host }) => host.quiet).length,
    hotCount: nodes.filter(({ host }) => shortage(host)).length,
    containerCount: sum(nodes.map(({ host, containers }) => (host.quiet ? 0 : containers.length))),
    nodes: matching
      .slice(0, limit)
      .map(({ host, containers }) => ({ ...host, containerCount: containers.length, hot: shortage(host) })),
    containers: await fullestContainers(matching, sizeMbOf),
    load,
  };
}
