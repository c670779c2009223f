// The three ways in which the hook could hold a job up, each read from Hadoop's own logs. Each includes time that
// Hadoop takes by itself, such as the second between its calls, so it is an upper bound on ours.

import { availableParallelism, loadavg } from 'node:os';
import { clamp } from '../../shared/statistics.js';
import { LIGHT } from '../cluster/workload.fixture.js';

export const LONGEST_STALL_MS = 5000;
const MOST_SLOWDOWN = 4;

/** Where more than two processes have lately wanted each core, everything takes longer in proportion, up to a point. */
export function allowedStallMs(): number {
  return LONGEST_STALL_MS * clamp(loadavg()[0]! / (2 * availableParallelism()), 1, MOST_SLOWDOWN);
}

/** Hadoop's RPC layer lies beneath the hook, so its trace shows what the ResourceManager was really asked, and when. */
export const TRACING_LOG4J = `log4j.rootLogger=INFO,file
log4j.appender.file=org.apache.log4j.FileAppender
log4j.appender.file.File=\${yarn.app.container.log.dir}/syslog
log4j.appender.file.layout=org.apache.log4j.PatternLayout
log4j.appender.file.layout.ConversionPattern=%d{ISO8601} %p %c{1}: %m%n
log4j.logger.org.apache.hadoop.ipc.ProtobufRpcEngine2=TRACE
`;

/** A job's properties, given where on its nodes that text is. */
export function tracedWith(log4jFile: string) {
  const key = 'yarn.app.mapreduce.am.command-opts';
  return { [key]: `${LIGHT[key]} -Dlog4j.configuration=file:${log4jFile}` };
}

export interface Stall {
  /**
   * `between calls`: from the ResourceManager's answer to the next call.
   * `nothing asked`: a task waits, and the job neither holds a container nor has asked for one.
   * `slow exit`: from a task's last word to the end of its JVM.
   */
  kind: 'between calls' | 'nothing asked' | 'slow exit';
  fromMs: number;
  toMs: number;
}

const LINE = /^(\d{4}-\d\d-\d\d) ([\d:]+),(\d+) (.*)$/gm;
const RPC = /: (Call ->|Response <-|Exception <-) \S+ (allocate|registerApplicationMaster) \{/;
const ASK_ANYWHERE =
  /priority: (\d+) \} resource_name: "\*" .*?num_containers: (\d+) .*?allocation_request_id: (-?\d+)/g;

function* linesOf(log: string) {
  for (const [, day, time, ms, text] of log.matchAll(LINE))
    yield { timeMs: Date.parse(`${day}T${time}.${ms}`), text: text! };
}

/** For a job that runs one task at a time, so that a grant uses up what was asked. */
function* allocationStalls(applicationMasterLog: string): Generator<Stall> {
  const asked = new Map<string, number>();
  const held = new Set<string>();
  let waiting = 0;
  let answeredMs: number | undefined;
  let idleSinceMs: number | undefined;
  for (const { timeMs, text } of linesOf(applicationMasterLog)) {
    const [, direction, method] = RPC.exec(text) ?? [];
    const [, change, containerId] = /(Assigned|Received completed) container (container_\w+)/.exec(text) ?? [];
    const [, maps, reducers] = /ScheduledMaps:(\d+) ScheduledReds:(\d+)/.exec(text) ?? [];
    if (maps) {
      waiting = Number(maps) + Number(reducers);
    } else if (direction === 'Call ->') {
      if (answeredMs) yield { kind: 'between calls', fromMs: answeredMs, toMs: timeMs };
      for (const [, priority, count, id] of text.matchAll(ASK_ANYWHERE)) asked.set(`${priority} ${id}`, Number(count));
    } else if (direction) {
      // Hadoop is still starting up between registering and its first call.
      if (answeredMs || method === 'allocate') answeredMs = timeMs;
      // A restarted ResourceManager has forgotten every ask.
      if (method === 'registerApplicationMaster') asked.clear();
    } else if (change === 'Assigned') {
      held.add(containerId!);
      asked.clear();
    } else if (change) {
      held.delete(containerId!);
    }
    if (waiting > 0 && held.size === 0 && ![...asked.values()].some((count) => count > 0)) {
      idleSinceMs ??= timeMs;
    } else if (idleSinceMs) {
      yield { kind: 'nothing asked', fromMs: idleSinceMs, toMs: timeMs };
      idleSinceMs = undefined;
    }
  }
}

function* exitStalls(applicationMasterLog: string, nodeManagerLog: string): Generator<Stall> {
  const exitsMs = new Map<string, number>();
  for (const { timeMs, text } of linesOf(nodeManagerLog)) {
    const [, containerId] = /Container (\w+) transitioned from RUNNING to (?:EXITED|KILLING)/.exec(text) ?? [];
    if (containerId) exitsMs.set(containerId, timeMs);
  }
  const containers = new Map<string, string>();
  for (const { timeMs, text } of linesOf(applicationMasterLog)) {
    const [, containerId, assignedTo] = /Assigned container (\w+) to (\w+)/.exec(text) ?? [];
    if (assignedTo) containers.set(assignedTo, containerId!);
    const [, done] = /Done acknowledgment from (\w+)/.exec(text) ?? [];
    const toMs = done && exitsMs.get(containers.get(done)!);
    if (toMs) yield { kind: 'slow exit', fromMs: timeMs, toMs };
  }
}

/** Of one ApplicationMaster, whose log must hold the RPC trace. */
export function stallsOf(applicationMasterLog: string, nodeManagerLog: string): Stall[] {
  return [...allocationStalls(applicationMasterLog), ...exitStalls(applicationMasterLog, nodeManagerLog)];
}

export function lengthMs({ fromMs, toMs }: Stall): number {
  return toMs - fromMs;
}
