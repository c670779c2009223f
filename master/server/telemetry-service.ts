import { allowancesBy } from '../../shared/allowance.js';
import { badInput } from '../../shared/errors.js';
import type { StreamSamplesRequest, TelemetryServiceServer } from '../../shared/generated/mronline/v1/telemetry.js';
import type { Core } from '../loop/core.js';
import { type AgentPeer, type Call, requireOwnNode } from './peers.js';
import { statusOf } from './unary.js';

const MOST_CONTAINERS = 5000;
const LONGEST_ID = 300;
const MOST_PROBLEMS = 20;
const LONGEST_PROBLEM = 1000;
const CONTAINERS_PER_UNIT = 100;
/** A tick costs one unit, and one more for each hundred containers. An agent that returns brings 300 ticks. */
const TICK_UNITS = { perSecond: 60, burst: 600 };

function checked(tick: StreamSamplesRequest): StreamSamplesRequest {
  const { node, machine, containers, health } = tick;
  if (containers.length > MOST_CONTAINERS) throw badInput(`a tick holds over ${MOST_CONTAINERS} containers`);
  const isLong = (id = '') => id.length > LONGEST_ID;
  if (
    [node, machine, health?.release].some(isLong) ||
    containers.some((one) => isLong(one.containerId + one.attemptId))
  ) {
    throw badInput(`a tick holds an id of over ${LONGEST_ID} characters`);
  }
  if (health) health.problems = health.problems.slice(0, MOST_PROBLEMS).map((text) => text.slice(0, LONGEST_PROBLEM));
  return tick;
}

/** A stream speaks for one node. One that floods is read more slowly, and flow control then holds its sender back. */
export function createTelemetryService(
  { nodes, now, log }: Core,
  admit: (call: Call) => AgentPeer,
): TelemetryServiceServer {
  const allowanceOf = allowancesBy(TICK_UNITS);
  return {
    streamSamples(stream) {
      let own: { node: string; payer: string } | undefined;
      let resting: NodeJS.Timeout | undefined;
      const hasToken = stream.metadata.get('authorization').length > 0;
      let refused = false;
      let slowed = false;
      // An agent that does not read its acknowledgements is not listened to until it does.
      const resume = () => resting === undefined && !stream.writableNeedDrain && stream.resume();

      function take(tick: StreamSamplesRequest): void {
        // A token can be revoked while its stream is open; a certificate cannot.
        if (own && hasToken) admit(stream);
        if (!own) {
          const agent = admit(stream);
          requireOwnNode(agent, tick.node);
          own = { node: tick.node, payer: agent.payer(tick.node) };
        }
        if (tick.node !== own.node) throw badInput('a stream speaks for one node');
        nodes.add(checked(tick), now());
        if (!stream.write({ sequence: tick.sequence })) stream.pause();
        const allowance = allowanceOf(own.payer);
        allowance.spend(1 + tick.containers.length / CONTAINERS_PER_UNIT, performance.now());
        const waitMs = allowance.waitMs(performance.now());
        if (waitMs === 0) return;
        if (!slowed) log.warn({ node: own.node }, 'An agent sends too much, and is being slowed');
        slowed = true;
        stream.pause();
        resting = setTimeout(() => {
          resting = undefined;
          resume();
        }, waitMs).unref();
      }

      stream.on('data', (tick: StreamSamplesRequest) => {
        if (refused) return;
        try {
          take(tick);
        } catch (caught) {
          refused = true;
          stream.emit('error', statusOf(caught, log, stream.getPath()));
        }
      });
      stream.on('drain', resume);
      stream.on('end', () => stream.end());
    },
  };
}
