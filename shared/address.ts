import { BlockList, isIP } from 'node:net';
import { badInput } from './errors.js';

export interface Address {
  /** An IPv6 address has no brackets here. */
  host: string;
  port: number;
}

export const DEFAULT_GRPC_ADDRESS = '127.0.0.1:7411';
export const DEFAULT_HTTP_ADDRESS = '127.0.0.1:7410';
export const DEFAULT_NATS_URL = 'nats://127.0.0.1:4222';

const HOST_AND_PORT = /^(?:\[([\da-f:.]+)\]|(\w[\w.-]{0,252})):(\d{1,5})$/i;

/** Reads HOST:PORT or [IPV6]:PORT. Port 0 passes, as a listener takes it to mean any free port. */
export function parseAddress(flagName: string, text: string): Address {
  const [, bracketed, name, port] = HOST_AND_PORT.exec(text.trim()) ?? [];
  const host = bracketed !== undefined && isIP(bracketed) === 6 ? bracketed : name;
  if (host !== undefined && Number(port) <= 65_535) return { host, port: Number(port) };
  throw badInput(`${flagName} must be HOST:PORT with a port up to 65535, not ${JSON.stringify(text.slice(0, 80))}`);
}

export function formatAddress({ host, port }: Address): string {
  return isIP(host) === 6 ? `[${host}]:${port}` : `${host}:${port}`;
}

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet('127.0.0.0', 8);
LOOPBACK.addAddress('::1', 'ipv6');

/** Judges the text alone: no name but `localhost` counts, whatever it resolves to. */
export function isLoopback(host: string): boolean {
  const family = isIP(host);
  if (family === 0) return host.toLowerCase() === 'localhost';
  return LOOPBACK.check(host, family === 6 ? 'ipv6' : 'ipv4');
}

/** Without TLS and authentication, a link may not leave the machine. */
export function requireLoopback(flagName: string, { host }: Address, remedy = '--credentials'): void {
  if (isLoopback(host)) return;
  throw badInput(
    `${flagName} must be a loopback address, not ${host}: without ${remedy} the link has no TLS or authentication`,
  );
}

/** Without the brackets of an IPv6 address. */
export const hostOfUrl = ({ hostname }: URL) => hostOfNode(hostname);

/** A node's id is HOST:PORT, or the host alone. */
export function hostOfNode(node: string): string {
  return node.replace(/:\d+$/, '').replace(/^\[|\]$/g, '');
}

/** Reads nats://HOST:PORT or tls://HOST:PORT, with or without the scheme. */
export function parseNatsUrl(flagName: string, text: string): Address {
  return parseAddress(
    flagName,
    text
      .trim()
      .replace(/^(nats|tls):\/\//i, '')
      .replace(/\/$/, ''),
  );
}
