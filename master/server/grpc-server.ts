import { promisify } from 'node:util';
import { logVerbosity, Server, ServerCredentials, setLogVerbosity } from '@grpc/grpc-js';
import { type Address, formatAddress } from '../../shared/address.js';
import { badInput } from '../../shared/errors.js';
import { ParameterServiceService } from '../../shared/generated/mronline/v1/parameters.js';
import { TelemetryServiceService } from '../../shared/generated/mronline/v1/telemetry.js';
import { watchAcceptedSockets } from './accepted-sockets.js';
import type { StreamServices } from './agent-stream.js';
import { createParameterService } from './parameter-service.js';
import { agentOf, type Call, type CallSecurity } from './peers.js';
import type { Security } from './security.js';
import { createTelemetryService } from './telemetry-service.js';

/** A job's last report tells a restarted master of every attempt at once. */
const LARGEST_MESSAGE_BYTES = 64 * 2 ** 20;

export async function startGrpcServer(
  services: StreamServices,
  address: Address,
  security: Security,
): Promise<{ port: number; close: () => void }> {
  // The library would print its own line beside our error, and outside the structured log.
  setLogVerbosity(logVerbosity.NONE);
  const server = new Server({
    'grpc.max_receive_message_length': LARGEST_MESSAGE_BYTES,
    // Ends the connections of nodes that vanished without closing them.
    'grpc.keepalive_time_ms': 60_000,
    'grpc.enable_channelz': 0,
  });
  const sockets = watchAcceptedSockets();
  let port = address.port;
  const callSecurity: CallSecurity = {
    ...security,
    isOwn(call) {
      const socket = sockets.find(port, call.getPeer());
      return socket !== undefined && security.isOwn(socket);
    },
  };
  const anyAgent = (call: Call) => agentOf(call, callSecurity);
  server.addService(TelemetryServiceService, createTelemetryService(services, anyAgent));
  server.addService(ParameterServiceService, createParameterService(services.core, callSecurity));

  const pem = security.identity?.pem;
  const credentials = pem
    ? ServerCredentials.createSsl(pem.ca, [{ cert_chain: pem.cert, private_key: pem.key }], true)
    : ServerCredentials.createInsecure();
  const bind = promisify(server.bindAsync.bind(server));
  port = await bind(formatAddress(address), credentials).catch((caught: unknown) => {
    sockets.close(0);
    throw badInput(`cannot listen for gRPC on ${formatAddress(address)}: is another master running?`, caught);
  });
  // Agents' streams never end by themselves, and every call may be cut: callers retry.
  return {
    port,
    close() {
      server.forceShutdown();
      // Without channelz, the library leaves every open connection as it is.
      sockets.close(port);
    },
  };
}
