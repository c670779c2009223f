import { once } from 'node:events';
import { readFileSync, statSync } from 'node:fs';
import { get } from 'node:http';
import { connect } from 'node:net';
import { json } from 'node:stream/consumers';
import { MronlineError, messageOf } from '../shared/errors.js';
import { checkListener } from '../shared/listener-check.js';
import { portFileOf } from './relay/port-file.js';
import { type AgentStatus, HEALTH_PATH } from './relay/relay.js';

const DEADLINE_MS = 5000;

async function askRelay(directory: string): Promise<AgentStatus> {
  const portFile = portFileOf(directory);
  const expected = { userId: statSync(portFile).uid, advice: `That user did not write ${portFile}` };
  const signal = AbortSignal.timeout(DEADLINE_MS);
  const socket = connect({ host: '127.0.0.1', port: Number(readFileSync(portFile, 'utf8')), signal });
  try {
    await once(socket, 'connect');
    checkListener(socket, expected);
  } catch (caught) {
    socket.destroy();
    throw caught;
  }
  const status = await new Promise((resolve, reject) => {
    get({ path: HEALTH_PATH, createConnection: () => socket }, (response) => {
      resolve(json(response));
    }).on('error', reject);
  });
  // A killed agent leaves its port file, and the port may go to another program.
  if (status instanceof Object && 'node' in status && 'problems' in status) return status as AgentStatus;
  throw new Error('another program has its port');
}

/** Gives a sentence if the agent on this directory is up, connected and has room, and throws one if not. */
export async function checkAgent(directory: string): Promise<string> {
  const { node, release, master, nats, diskFull, problems } = await askRelay(directory).catch((cause: unknown) => {
    throw new MronlineError('unavailable', `no agent answers for ${directory}: ${messageOf(cause)}`, { cause });
  });
  if (diskFull)
    throw new MronlineError('failed', [`the agent of ${node} cannot write tasks' files`, ...problems].join('. '));
  if (master && nats) return [`The agent of ${node} (${release}) is up and connected.`, ...problems].join('\n');
  const missing = [master ? [] : 'the master', nats ? [] : 'NATS'].flat().join(' or ');
  throw new MronlineError(
    'unavailable',
    [`the agent of ${node} is not connected to ${missing}`, ...problems].join('. '),
  );
}
