import { messageOf } from '../../../shared/errors.js';
import type { Configuration } from '../../../shared/hadoop-xml/index.js';
import { listSome } from '../../../shared/text.js';
import type { NodeView } from '../../domain/views.js';
import type { ControlState } from '../../loop/control/control.js';
import { describeControl } from '../../loop/control/describe.js';
import type { YarnView } from '../../monitor/resource-manager.js';
import type { MasterHealth } from '../../server/http-server.js';
import { checkAgents, checkHadoop } from './cluster-checks.js';
import { checkCertificates, checkClocks, checkReleases } from './daemon-checks.js';
import { checkHook } from './hook-checks.js';
import { checkStore } from './store-checks.js';
import { type Verdict, verdictsOn } from './verdict.js';

export interface MasterView {
  /** A master of another release may lack `storeFaults`, and its release must still be compared. */
  health: Partial<MasterHealth> & Pick<MasterHealth, 'release'>;
  nodes: NodeView[];
  control: ControlState;
}

/** Each part is fetched apart, so that one that fails hides no other. `yarn` is undefined without an address. */
export interface Evidence {
  master: PromiseSettledResult<MasterView>;
  yarn: PromiseSettledResult<YarnView | undefined>;
  site: PromiseSettledResult<Configuration | undefined>;
  hookJar?: string;
  nowMs: number;
}

function checkNats({ health, nodes }: MasterView): Verdict {
  const { ok, error } = verdictsOn('nats');
  const agents = nodes.filter(({ quiet, natsConnected }) => !quiet && natsConnected === false).map(({ node }) => node);
  const cutOff = [...(health.broadcasting ? [] : ['the master']), ...agents];
  if (cutOff.length === 0) return ok('The master and its agents are connected.');
  return error(
    `NATS is out of reach of ${listSome(cutOff)}.`,
    "Start nats-server, and check those daemons' --nats and logs.",
  );
}

function checkControl(control: ControlState): Verdict {
  const { ok, warning } = verdictsOn('control');
  const message = describeControl(control).join(' ');
  return control.pause ? warning(message, 'Resume it once the reason has passed.') : ok(message);
}

function checkMaster(master: MasterView, yarn: YarnView | undefined, nowMs: number): Verdict[] {
  const { health, nodes, control } = master;
  const agents = nodes.filter(({ quiet }) => !quiet).map((node) => ({ ...node, name: node.node }));
  return [
    verdictsOn('master').ok('It answers.'),
    ...(health.storeFaults ? checkStore(health.storeFaults) : []),
    checkNats(master),
    checkControl(control),
    ...checkAgents(nodes, yarn),
    checkReleases(health.release, agents),
    checkCertificates([{ ...health, name: 'the master' }, ...agents], nowMs),
    checkClocks(agents),
  ];
}

function checkYarn(yarn: Evidence['yarn']): Verdict {
  const { warning, error } = verdictsOn('hadoop');
  const fix = "Give the ResourceManager's web address with --resource-manager.";
  if (yarn.status === 'rejected') return error(`${messageOf(yarn.reason)}.`, fix);
  return yarn.value ? checkHadoop(yarn.value) : warning("Hadoop's version and nodes were not checked.", fix);
}

function checkSite({ site, hookJar }: Evidence): Verdict[] {
  const { warning, error } = verdictsOn('hook');
  const fix = 'Set HADOOP_CONF_DIR to the site files with which jobs are submitted.';
  if (site.status === 'rejected') return [error(`${messageOf(site.reason)}.`, fix)];
  return site.value ? checkHook(site.value, hookJar) : [warning("Hadoop's configuration was not found.", fix)];
}

export function examine(evidence: Evidence): Verdict[] {
  const { master, yarn, nowMs } = evidence;
  const fix = 'Start the master, or correct the address and token. Until then NATS and the agents cannot be checked.';
  const ours =
    master.status === 'fulfilled'
      ? checkMaster(master.value, yarn.status === 'fulfilled' ? yarn.value : undefined, nowMs)
      : [verdictsOn('master').error(`${messageOf(master.reason)}.`, fix)];
  return [checkYarn(yarn), ...checkSite(evidence), ...ours];
}
