import { Client, InterceptingCall, type Interceptor } from '@grpc/grpc-js';
import type { TlsIdentity } from '../shared/credentials.js';
import { expectedMaster } from '../shared/listener-check.js';
import { masterChannel } from '../shared/master-channel.js';
import { BYTES_PER_MB } from '../shared/units.js';

function sending(token: string): Interceptor {
  return (options, nextCall) =>
    new InterceptingCall(nextCall(options), {
      start(metadata, listener, next) {
        metadata.set('authorization', `Bearer ${token}`);
        next(metadata, listener);
      },
    });
}

export function createMasterClient(
  address: string,
  identity?: TlsIdentity,
  token?: string,
  expected = expectedMaster('--master-user'),
): Client {
  const { credentials, options } = masterChannel(address, identity, expected);
  return new Client(address, credentials, {
    ...options,
    interceptors: token === undefined ? [] : [sending(token)],
    // gRPC's own back-off grows to two minutes, and jobs run untuned until the agent is back.
    'grpc.initial_reconnect_backoff_ms': 200,
    'grpc.max_reconnect_backoff_ms': 600,
    // Ends a connection whose other end vanished without closing it.
    'grpc.keepalive_time_ms': 10_000,
    'grpc.keepalive_timeout_ms': 10_000,
    'grpc.max_receive_message_length': 64 * BYTES_PER_MB,
    'grpc.service_config_disable_resolution': 1,
    'grpc.enable_channelz': 0,
    'grpc.enable_retries': 0,
  });
}
