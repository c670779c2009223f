import { isIP } from 'node:net';
import { ChannelCredentials, type ChannelOptions, credentials, type experimental } from '@grpc/grpc-js';
import { parseAddress } from './address.js';
import { expectServer, type TlsIdentity } from './credentials.js';
import { checkListener, type ExpectedListener } from './listener-check.js';

/** No TLS. gRPC shows each new connection's socket only to its credentials, and does so before it writes. */
class LoopbackCredentials extends ChannelCredentials {
  constructor(private readonly expected: ExpectedListener) {
    super();
  }

  _isSecure(): boolean {
    return false;
  }

  _equals(other: ChannelCredentials): boolean {
    return other === this;
  }

  _createSecureConnector(
    ...target: Parameters<ChannelCredentials['_createSecureConnector']>
  ): experimental.SecureConnector {
    const plain = credentials.createInsecure()._createSecureConnector(...target);
    return {
      ...plain,
      connect: async (socket) => {
        checkListener(socket, this.expected);
        return plain.connect(socket);
      },
    };
  }
}

/** How a gRPC client reaches the master: with mutual TLS if it has an identity, and never through a proxy. */
export function masterChannel(
  address: string,
  identity: TlsIdentity | undefined,
  expected: ExpectedListener,
): { credentials: ChannelCredentials; options: ChannelOptions } {
  const options = { 'grpc.enable_http_proxy': 0 };
  if (!identity) return { credentials: new LoopbackCredentials(expected), options };
  const { host } = parseAddress("the master's address", address);
  const { ca, key, cert } = identity.pem;
  return {
    credentials: credentials.createSsl(ca, key, cert, { checkServerIdentity: expectServer(host, 'master') }),
    // TLS does not allow an address as the server's name. The certificate is still checked against `host`.
    options: isIP(host) === 0 ? options : { ...options, 'grpc.ssl_target_name_override': 'mronline-master' },
  };
}
