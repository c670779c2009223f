import { sum } from '../../shared/statistics.js';
import type { ContainerView, NodeView } from '../domain/views.js';
import type { ClusterPage, LoadPoint, NodeRow } from './page-views.js';

const HOT_SHARE = 0.9;
const MOST_CONTAINERS = 40;

function shortage({ quiet, cpuBusyShare, memoryAvailableMb, memoryTotalMb }: NodeView): NodeRow['hot'] {
  if (quiet) return undefined;
  if (memoryAvailableMb < (1 - HOT_SHARE) * memoryTotalMb) return 'memory';
  return cpuBusyShare >= HOT_SHARE ? 'cpu' : undefined;
}

type HostLoad = Pick<NodeView, 'cores' | 'cpuBusyShare' | 'memoryTotalMb' | 'memoryAvailableMb'>;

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

/** The counts are of the whole cluster; `search` narrows the lists. */
export function clusterPage(
  nodes: readonly NodeView[],
  load: LoadPoint[],
  { search = '', limit }: { search?: string; limit: number },
): ClusterPage {
  const urgency = (node: NodeView) => (node.quiet ? 3 : node.agentProblems.length > 0 ? 2 : shortage(node) ? 1 : 0);
  const fullness = ({ rssMb, containerMb }: ContainerView) => (containerMb ? rssMb / containerMb : 0);
  const matching = nodes.filter(({ node }) => node.toLowerCase().includes(search.toLowerCase()));
  return {
    nodeCount: nodes.length,
    quietCount: nodes.filter(({ quiet }) => quiet).length,
    hotCount: nodes.filter(shortage).length,
    containerCount: sum(nodes.map(({ quiet, containers }) => (quiet ? 0 : containers.length))),
    nodes: matching
      .sort((one, other) => urgency(other) - urgency(one))
      .slice(0, limit)
      .map((view) => {
        const { containers, ...row } = view;
        return { ...row, containerCount: containers.length, hot: shortage(view) };
      }),
    containers: matching
      .flatMap(({ node, quiet, containers }) => (quiet ? [] : containers.map((container) => ({ node, container }))))
      .sort((one, other) => fullness(other.container) - fullness(one.container))
      .slice(0, MOST_CONTAINERS)
      .map(({ node, container }) => ({ ...container, node })),
    load,
  };
}
