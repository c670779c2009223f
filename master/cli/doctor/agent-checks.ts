import { listSome } from '../../../shared/text.js';
import type { NodeView } from '../../domain/views.js';
import type { YarnView } from '../../monitor/resource-manager.js';
import { type LinkCheck, checksOn } from './link-check.js';

const { ok, warning, error } = checksOn('agents');

const hostOf = (node: string) => node.replace(/:\d+$/, '').toLowerCase();
/** An agent names its NodeManager, or only its host. */
const namesOf = (nodeId: string) => [nodeId.toLowerCase(), hostOf(nodeId)];

function compareWithYarn(agents: readonly NodeView[], { nodeIds }: YarnView): LinkCheck[] {
  const reporting = new Set(agents.filter(({ quiet }) => !quiet).map(({ node }) => node.toLowerCase()));
  const known = new Set(nodeIds.flatMap(namesOf));
  const bare = nodeIds.filter((id) => !namesOf(id).some((name) => reporting.has(name)));
  const stray = [...reporting].filter((name) => !known.has(name));
  const checks = [
    bare.length > 0 &&
      error(
        `No agent reports for ${listSome(bare)}, so jobs whose ApplicationMaster runs there go untuned.`,
        "Start the agent there; its log says why it cannot reach the master. Its --node must be YARN's name for the node.",
      ),
    stray.length > 0 &&
      warning(
        `YARN has no running NodeManager for the agents of ${listSome(stray)}.`,
        "Start that NodeManager, or set the agent's --node to YARN's name for it.",
      ),
    nodeIds.length === 0 && error('YARN has no running NodeManager.', 'Start one.'),
  ].filter((check) => check !== false);
  return checks.length > 0 ? checks : [ok(`Every running NodeManager has an agent (${nodeIds.length}).`)];
}

function countAlone(agents: readonly NodeView[]): LinkCheck {
  const quiet = agents.filter((agent) => agent.quiet).map(({ node }) => node);
  if (agents.length === 0) return error('No agent has reported.', "Start one on every NodeManager's machine.");
  if (quiet.length > 0) return error(`The agents of ${listSome(quiet)} have gone quiet.`, 'Read their logs.');
  return ok(`Agents reporting: ${agents.length}.`);
}

/** Without `yarn`, only the agents that have ever reported can be missed. */
export function checkAgents(agents: readonly NodeView[], yarn: YarnView | undefined): LinkCheck[] {
  const nodesByProblem = new Map<string, string[]>();
  for (const { node, agentProblems } of agents.filter(({ quiet }) => !quiet)) {
    for (const problem of agentProblems) nodesByProblem.set(problem, [...(nodesByProblem.get(problem) ?? []), node]);
  }
  const problems = [...nodesByProblem].map(([problem, nodes]) =>
    error(`On ${listSome(nodes)}: ${problem}`, 'The agent recovers by itself once that is mended.'),
  );
  return [...(yarn ? compareWithYarn(agents, yarn) : [countAlone(agents)]), ...problems];
}
