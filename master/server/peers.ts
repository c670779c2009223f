import type { PeerCertificate } from 'node:tls';
import { type ServerUnaryCall, status } from '@grpc/grpc-js';
import { hostOfNode } from '../../shared/address.js';
import { coversHost, hasRole, type Role } from '../../shared/credentials.js';
import { type ApiCaller, LOCAL_CALLER, NO_TOKEN } from './access.js';
import type { Security } from './security.js';

export type Call = Pick<ServerUnaryCall<unknown, unknown>, 'getAuthContext' | 'getPeer' | 'metadata'>;

export interface CallSecurity extends Pick<Security, 'identity' | 'tokens'> {
  /** Whether a call needs no token. */
  isOwn: (call: Call) => boolean;
}

/** A call refused with a status of gRPC's own. */
export class Denial extends Error {
  constructor(
    message: string,
    readonly code: status = status.PERMISSION_DENIED,
  ) {
    super(message);
  }
}

export interface AgentPeer {
  /** Whether its certificate names this node's host. */
  covers: (node: string) => boolean;
  /** Whose allowance a node's calls spend. A certificate leaves the port free, so there it is the host's. */
  payer: (node: string) => string;
}

function certificateOf(call: Call, role: Role): PeerCertificate {
  const certificate = call.getAuthContext().sslPeerCertificate;
  if (certificate && hasRole(certificate, role)) return certificate;
  throw new Denial(`this call needs a certificate with OU=mronline-${role}`);
}

const holderOf = (call: Call, { tokens }: CallSecurity) =>
  tokens.find(call.metadata.get('authorization')[0]?.toString())?.caller;

export function agentOf(call: Call, security: CallSecurity): AgentPeer {
  if (!security.identity) {
    if (security.isOwn(call) || holderOf(call, security)?.role === 'agent') {
      return { covers: () => true, payer: (node) => node.slice(0, 300) };
    }
    throw new Denial(
      "an agent that runs as neither the master's user nor root needs an agent's token in --token-file",
      status.UNAUTHENTICATED,
    );
  }
  const certificate = certificateOf(call, 'agent');
  return {
    covers: (node) => coversHost(certificate, hostOfNode(node)),
    payer: (node) => hostOfNode(node).toLowerCase().replace(/\.$/, ''),
  };
}

export function requireOwnNode(agent: AgentPeer, node = ''): void {
  if (!agent.covers(node)) throw new Denial(`the agent's certificate is not for ${JSON.stringify(node.slice(0, 80))}`);
}

/** With credentials a certificate opens the connection; the token says who calls and what they may do. */
export function personOf(call: Call, needed: ApiCaller['role'], security: CallSecurity): ApiCaller {
  if (security.identity) certificateOf(call, 'client');
  const holder = holderOf(call, security);
  const caller = holder?.role === 'agent' ? undefined : holder;
  if (!caller && security.isOwn(call)) return LOCAL_CALLER;
  if (!caller) throw new Denial(NO_TOKEN, status.UNAUTHENTICATED);
  if (needed === 'change' && caller.role !== 'change') throw new Denial(`the token of ${caller.name} may only read`);
  return caller;
}
