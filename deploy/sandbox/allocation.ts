import { jobOfContainer } from '../../shared/hadoop-ids.js';
import { gbSeconds } from '../../shared/units.js';

export interface ContainerRecord {
  id: string;
  /** As first granted. */
  memoryMb: number;
  vcores: number;
  allocatedMs: number;
  releasedMs?: number;
  /** When it was given back. */
  lastMemoryMb?: number;
  /** Averaged over the time for which it was held. */
  meanMemoryMb: number;
}

export interface Allocation {
  /** The ApplicationMaster's comes first. */
  containers: ContainerRecord[];
  /** Memory held, summed over time. YARN's own memorySeconds charges a resized container at its last size throughout. */
  gbSeconds: number;
  /** The same without the ApplicationMaster. */
  taskGbSeconds: number;
  peakMb: number;
}

interface Resize {
  timeMs: number;
  addedMb: number;
}

const AUDIT = String.raw`OPERATION=AM (Allocated|Released) Container.*CONTAINERID=(\w+)\tRESOURCE=<memory:(\d+), vCores:(\d+)`;
const TOKEN = String.raw`Creating password for (container_\w+)`;
const LINE = new RegExp(String.raw`^(\S+) ([\d:]+),(\d+) .*(?:${AUDIT}|${TOKEN})`, 'gm');

/**
 * From the ResourceManager's log. A resize shows there as a container without vcores and with an id of its own: an
 * increase allocates the difference and then releases nothing, and a decrease releases the difference. Only the new
 * token that comes before that release names the container that was resized.
 */
export function allocationIn(log: string, jobId: string): Allocation {
  const containers = new Map<string, ContainerRecord>();
  /** By container, from its first token on. */
  const resizes = new Map<string, Resize[]>();
  const increases = new Map<string, Resize>();
  const awaitingRelease: Resize[][] = [];
  const total = { gbSeconds: 0, peakMb: 0 };
  let [heldMb, sinceMs] = [0, 0];
  for (const [, day = '', time = '', ms = '', operation, auditedId, memory, cores, tokenId] of log.matchAll(LINE)) {
    const id = auditedId ?? tokenId ?? '';
    if (jobOfContainer(id) !== jobId) continue;
    if (tokenId) {
      const earlier = resizes.get(id);
      if (earlier) awaitingRelease.push(earlier);
      else resizes.set(id, []);
      continue;
    }
    const timeMs = Date.parse(`${day}T${time}.${ms}`);
    const [memoryMb, vcores] = [Number(memory), Number(cores)];
    const addedMb = operation === 'Allocated' ? memoryMb : -memoryMb;
    total.gbSeconds += gbSeconds(heldMb, timeMs - sinceMs);
    sinceMs = timeMs;
    heldMb += addedMb;
    total.peakMb = Math.max(total.peakMb, heldMb);
    const container = containers.get(id);
    if (operation === 'Allocated') {
      if (vcores > 0) containers.set(id, { id, memoryMb, vcores, allocatedMs: timeMs, meanMemoryMb: memoryMb });
      else increases.set(id, { timeMs, addedMb });
    } else if (container) Object.assign(container, { releasedMs: timeMs, lastMemoryMb: memoryMb });
    // An increase that is released whole came too late for its container.
    else if (!increases.has(id) || memoryMb === 0)
      awaitingRelease.shift()?.push(increases.get(id) ?? { timeMs, addedMb });
  }
  const heldMsOf = ({ allocatedMs, releasedMs = sinceMs }: ContainerRecord) => releasedMs - allocatedMs;
  for (const container of containers.values()) {
    for (const { timeMs, addedMb } of resizes.get(container.id) ?? []) {
      const leftMs = (container.releasedMs ?? sinceMs) - timeMs;
      if (leftMs > 0) container.meanMemoryMb += (addedMb * leftMs) / heldMsOf(container);
    }
  }
  const [master] = containers.values();
  return {
    ...total,
    containers: [...containers.values()],
    taskGbSeconds: total.gbSeconds - (master ? gbSeconds(master.meanMemoryMb, heldMsOf(master)) : 0),
  };
}
