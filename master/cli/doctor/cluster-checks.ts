import { listSome } from '../../../shared/text.js';
import type { NodeView } from '../../domain/views.js';
import type { YarnView } from '../../monitor/resource-manager.js';
import { type Verdict, verdictsOn } from './verdict.js';

const TESTED_LINES = ['3.1', '3.3', '3.4', '3.5'];

export function checkHadoop({ version }: YarnView): Verdict {
  const { ok, warning, error } = verdictsOn('hadoop');
  const [major = 0, minor = 0] = version.split('.').map((part) => Number.parseInt(part, 10));
  if (TESTED_LINES.includes(`${major}.${minor}`)) return ok(`The ResourceManager runs Hadoop ${version}.`);
  if (major < 3) {
    return error(
      `Jobs on Hadoop ${version} run untouched and are not recorded, because the hook needs the ApplicationMaster of Hadoop 3.`,
      'Use `diagnose`, `import` and `check`, which need no hook.',
    );
  }
  return warning(`Hadoop ${version} has not been tested.`, 'Start with --mode observe, and a small rollout.');
}

const hostOf = (node: string) => node.replace(/:\d+$/, '').toLowerCase();
/** An agent names its NodeManager, or only its host. */
const namesOf = (nodeId: string) => [nodeId.toLowerCase(), hostOf(nodeId)];

function compareWithYarn(agents: readonly NodeView[], { nodeIds }: YarnView): Verdict[] {
  const { ok, warning, error } = verdictsOn('agents');
  const reporting = new Set(agents.filter(({ quiet }) => !quiet).map(({ node }) => node.toLowerCase()));
  const known = new Set(nodeIds.flatMap(namesOf));
  const bare = nodeIds.filter((id) => !namesOf(id).some((name) => reporting.has(name)));
  const stray = [...reporting].filter((name) => !known.has(name));
  const verdicts = [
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
  ].filter((verdict) => verdict !== false);
  return verdicts.length > 0 ? verdicts : [ok(`Every running NodeManager has an agent (${nodeIds.length}).`)];
}

function countAlone(agents: readonly NodeView[]): Verdict {
  const { ok, error } = verdictsOn('agents');
  const quiet = agents.filter((agent) => agent.quiet).map(({ node }) => node);
  if (agents.length === 0) return error('No agent has reported.', "Start one on every NodeManager's machine.");
  if (quiet.length > 0) return error(`The agents of ${listSome(quiet)} have gone quiet.`, 'Read their logs.');
  return ok(`Agents reporting: ${agents.length}.`);
}

/** Without `yarn`, only the agents that have ever reported can be missed. */
export function checkAgents(agents: readonly NodeView[], yarn: YarnView | undefined): Verdict[] {
  const nodesByProblem = new Map<string, string[]>();
  for (const { node, agentProblems } of agents.filter(({ quiet }) => !quiet)) {
    for (const problem of agentProblems) nodesByProblem.set(problem, [...(nodesByProblem.get(problem) ?? []), node]);
  }
  const problems = [...nodesByProblem].map(([problem, nodes]) =>
    verdictsOn('agents').error(
      `On ${listSome(nodes)}: ${problem}`,
      'The agent recovers by itself once that is mended.',
    ),
  );
  return [...(yarn ? compareWithYarn(agents, yarn) : [countAlone(agents)]), ...problems];
}
