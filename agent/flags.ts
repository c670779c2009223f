import { hostname } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import {
  type Address,
  DEFAULT_GRPC_ADDRESS,
  DEFAULT_NATS_URL,
  formatAddress,
  hostOfNode,
  parseAddress,
  parseNatsUrl,
  requireLoopback,
} from '../shared/address.js';
import { type Credentials, coversHost, readCredentials, readSecretLine } from '../shared/credentials.js';
import { badInput, messageOf } from '../shared/errors.js';

export interface AgentSettings {
  node: string;
  directory: string;
  masterAddress: string;
  natsUrl: string;
  containerLogDirectory?: string;
  procfsRoot: string;
  hookJar?: string;
  credentials?: Credentials;
  token?: string;
  masterUser?: string;
}

export const USAGE = `Usage: mronline agent [options]

run the agent, which measures this node's containers

Options:
  --master HOST:PORT       the master's gRPC address (default: ${DEFAULT_GRPC_ADDRESS})
  --nats URL               the NATS server (default: ${DEFAULT_NATS_URL})
  --node HOST:PORT         the NodeManager's id (default: the certificate's name, or the host name)
  --credentials DIR        ca.pem, cert.pem, key.pem and nats-password; needed off loopback
  --token-file FILE        an agent's token, for another user's master without credentials
  --master-user USER       the user of such a master, unless that is root
  --directory DIR          for per-task files and relay.port (default: /var/lib/mronline/agent)
  --container-log-dir DIR  sample only containers that log under this folder
  --hook-jar PATH          report it to the master while jobs cannot read this file
  --procfs DIR             where procfs is mounted (default: /proc)
  --check                  exit 0 if the agent on --directory is up, is connected and has room
  -h, --help               show this help
`;

const OPTIONS = {
  master: { type: 'string', default: DEFAULT_GRPC_ADDRESS },
  nats: { type: 'string', default: DEFAULT_NATS_URL },
  node: { type: 'string' },
  directory: { type: 'string', default: '/var/lib/mronline/agent' },
  'container-log-dir': { type: 'string' },
  procfs: { type: 'string', default: '/proc' },
  credentials: { type: 'string' },
  'token-file': { type: 'string' },
  'master-user': { type: 'string' },
  'hook-jar': { type: 'string' },
  check: { type: 'boolean' },
  help: { type: 'boolean', short: 'h' },
} as const;

function readOptions(args: string[]) {
  try {
    return parseArgs({ args, options: OPTIONS }).values;
  } catch (caught) {
    throw badInput(`${messageOf(caught).split(/\.\s/)[0] ?? ''}; see mronline agent --help`, caught);
  }
}

function serverAddress(flagName: string, address: Address, credentials?: Credentials): string {
  if (address.port === 0) throw badInput(`${flagName} needs the server's port, not 0`);
  if (!credentials) requireLoopback(flagName, address);
  return formatAddress(address);
}

function nodeId(text: string): string {
  return /^\w[\w.-]*$/.test(text) ? text : formatAddress(parseAddress('--node', text));
}

/** The master would refuse an agent that speaks for another node than its certificate's. */
function identify(directory: string | undefined, givenNode: string | undefined) {
  if (directory === undefined) return { node: givenNode ?? hostname() };
  const credentials = readCredentials(directory, 'agent', Date.now());
  const certificate = credentials.certificate.toLegacyObject();
  const node = givenNode ?? [certificate.subject.CN].flat()[0] ?? hostname();
  if (coversHost(certificate, hostOfNode(node))) return { node, credentials };
  const names = certificate.subjectaltname ?? String(certificate.subject.CN);
  throw badInput(`${join(directory, 'cert.pem')} is for ${names}, not for the node ${node}`);
}

function readToken(file: string): string {
  const token = readSecretLine(file);
  if (/^[!-~]+$/.test(token)) return token;
  throw badInput(`${file} must hold the token alone: printable ASCII, with no spaces`);
}

export function parseFlags(args: string[]): AgentSettings | { check: string } | 'help' {
  const values = readOptions(args);
  if (values.help) return 'help';
  // An unset shell variable must not turn into the working directory.
  for (const [name, value] of Object.entries(values)) if (value === '') throw badInput(`--${name} is empty`);
  if (values.check) return { check: resolve(values.directory) };
  const { node, credentials } = identify(values.credentials, values.node && nodeId(values.node));
  const logDirectory = values['container-log-dir'];
  return {
    node,
    credentials,
    token: values['token-file'] && readToken(values['token-file']),
    masterUser: values['master-user'],
    directory: resolve(values.directory),
    masterAddress: serverAddress('--master', parseAddress('--master', values.master), credentials),
    natsUrl: `nats://${serverAddress('--nats', parseNatsUrl('--nats', values.nats), credentials)}`,
    containerLogDirectory: logDirectory === undefined ? undefined : resolve(logDirectory),
    procfsRoot: resolve(values.procfs),
    hookJar: values['hook-jar'] && resolve(values['hook-jar']),
  };
}
