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

const AUDIT_LINE =
  /^(\S+) ([\d:]+),(\d+) .*OPERATION=AM (Allocated|Released) Container.*CONTAINERID=(\w+)\tRESOURCE=<memory:(\d+), vCores:(\d+)/gm;

/**
 * From the ResourceManager's audit log. A resize shows there as a container without vcores: an increase allocates the
 * difference, and a decrease releases it.
 */
export function allocationIn(log: string, jobId: string): Allocation {
  const containers = new Map<string, ContainerRecord>();
  const total = { gbSeconds: 0, peakMb: 0 };
  let [heldMb, sinceMs] = [0, 0];
  for (const [, day = '', time = '', ms = '', operation, id = '', ...size] of log.matchAll(AUDIT_LINE)) {
    if (jobOfContainer(id) !== jobId) continue;
    const timeMs = Date.parse(`${day}T${time}.${ms}`);
    const [memoryMb = 0, vcores = 0] = size.map(Number);
    total.gbSeconds += gbSeconds(heldMb, timeMs - sinceMs);
    sinceMs = timeMs;
    heldMb += operation === 'Allocated' ? memoryMb : -memoryMb;
    total.peakMb = Math.max(total.peakMb, heldMb);
    if (operation === 'Released')
      Object.assign(containers.get(id) ?? {}, { releasedMs: timeMs, lastMemoryMb: memoryMb });
    else if (vcores > 0) containers.set(id, { id, memoryMb, vcores, allocatedMs: timeMs });
  }
  const [applicationMaster] = containers.values();
  const applicationMasterGbSeconds = applicationMaster
    ? gbSeconds(applicationMaster.memoryMb, (applicationMaster.releasedMs ?? sinceMs) - applicationMaster.allocatedMs)
    : 0;
  return {
    ...total,
    containers: [...containers.values()],
    taskGbSeconds: total.gbSeconds - applicationMasterGbSeconds,
  };
}
