import { status } from '@grpc/grpc-js';
import { allowancesBy } from '../../shared/allowance.js';
import type { Caller, HookServiceServer } from '../../shared/generated/mronline/v1/hook.js';
import { jobOfAttempt } from '../../shared/hadoop-ids.js';
import type { Core } from '../loop/core.js';
import type { Ownership } from './ownership.js';
import { type AgentPeer, type Call, Denial, requireOwnNode } from './peers.js';
import { unary } from './unary.js';

/** For each node. A hundred tasks and twenty ApplicationMasters make about 200 calls a second. */
const CALLS = { perSecond: 500, burst: 5000 };

/** Without `ownership`, a job belongs to the first user who speaks for it. */
export function createHookService(
  { jobs, log }: Core,
  admitAgent: (call: Call) => AgentPeer,
  ownership?: Ownership,
): HookServiceServer {
  const allowanceOf = allowancesBy(CALLS);
  function admit(call: Call, { caller }: { caller?: Caller }): AgentPeer {
    const agent = admitAgent(call);
    requireOwnNode(agent, caller?.node);
    const allowance = allowanceOf(agent.payer(caller?.node ?? ''));
    if (allowance.trySpend(1, performance.now())) return agent;
    throw new Denial('this node calls too often', status.RESOURCE_EXHAUSTED);
  }

  return {
    heartbeat: unary(log, admit, async (request, agent) =>
      jobs.heartbeat(ownership ? await ownership.admitHeartbeat(request, agent) : request),
    ),
    reportTask: unary(log, admit, (report, agent) => {
      const jobId = jobOfAttempt(report.attemptId) ?? '';
      const node = jobs.find(jobId)?.monitor.attempts.get(report.attemptId)?.node;
      const admitted = ownership ? ownership.admitReport(jobId, report, agent, node) : report;
      return admitted ? jobs.taskReport(admitted) : { restMs: 0 };
    }),
  };
}
