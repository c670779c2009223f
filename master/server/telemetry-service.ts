import { allowancesBy } from '../../shared/allowance.js';
import { badInput, MronlineError } from '../../shared/errors.js';
import type { StreamSamplesRequest, TelemetryServiceServer } from '../../shared/generated/mronline/v1/telemetry.js';
import { RELEASE } from '../../shared/release.js';
import { AgentStream, type Stream, type StreamServices } from './agent-stream.js';
import { type AgentPeer, type Call, requireOwnNode } from './peers.js';
import { statusOf } from './unary.js';

const MOST_CONTAINERS = 5000;
const LONGEST_ID = 300;
const MOST_PROBLEMS = 20;
const LONGEST_PROBLEM = 1000;
/**
 * For each node. A message costs one unit, and one more for each 200 containers, reports or attempts. A hundred
 * watched tasks and twenty ApplicationMasters make about 200 messages a second.
 */
const UNITS = { perSecond: 500, burst: 5000 };

const isLong = (id = '') => id.length > LONGEST_ID;

function checked(message: StreamSamplesRequest): StreamSamplesRequest {
  const { node, machine, runId, containers, health } = message;
  if (containers.length > MOST_CONTAINERS) throw badInput(`a batch holds over ${MOST_CONTAINERS} containers`);
  if (
    [node, machine, runId, health?.release].some(isLong) ||
    containers.some((one) => isLong(one.containerId) || isLong(one.attemptId))
  ) {
    throw badInput(`a batch holds an id of over ${LONGEST_ID} characters`);
  }
  if (health) health.problems = health.problems.slice(0, MOST_PROBLEMS).map((text) => text.slice(0, LONGEST_PROBLEM));
  return message;
}

/** A stream speaks for the one node that its first message names. */
export function createTelemetryService(
  services: StreamServices,
  admit: (call: Call) => AgentPeer,
): TelemetryServiceServer {
  const { nodes, now, log } = services.core;
  const allowanceOf = allowancesBy(UNITS);

  function greet(stream: Stream, first: StreamSamplesRequest): AgentStream {
    const { node, health } = first;
    const agent = admit(stream);
    if (node === '') throw badInput("a stream's first message names no node");
    requireOwnNode(agent, node);
    // One of another release is still listed, so that `doctor` can say why its node's jobs run untuned.
    nodes.greet(first, now());
    if (health?.release !== RELEASE)
      throw new MronlineError('failed', `the master is of release ${RELEASE}, and works only with agents of the same`);
    return new AgentStream(stream, services, agent, allowanceOf(agent.payer(node)), node);
  }

  return {
    streamSamples(stream) {
      const hasToken = stream.metadata.get('authorization').length > 0;
      let own: AgentStream | undefined;
      let over = false;
      const close = () => {
        over = true;
        own?.close();
      };
      stream.on('data', (message: StreamSamplesRequest) => {
        if (over) return;
        try {
          // A token can be revoked while its stream is open; a certificate cannot.
          if (own && hasToken) admit(stream);
          if (own) own.take(checked(message));
          else own = greet(stream, checked(message));
        } catch (caught) {
          close();
          stream.emit('error', statusOf(caught, log, stream.getPath()));
        }
      });
      stream.on('cancelled', close).on('close', close);
      stream.on('end', () => {
        close();
        stream.end();
      });
    },
  };
}
