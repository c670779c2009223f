import { join } from 'node:path';
import type { Logger } from 'pino';
import { connectBroadcasts } from '../shared/broadcast.js';
import { badInput, messageOf } from '../shared/errors.js';
import { expectedMaster } from '../shared/listener-check.js';
import { RELEASE } from '../shared/release.js';
import { checkDisk, claimDirectory } from './directory.js';
import { createCatchUp } from './files/catch-up.js';
import { createJobFolders } from './files/job-folders.js';
import type { AgentSettings } from './flags.js';
import { checkHookJar } from './hook-jar.js';
import { createMasterClient } from './master-client.js';
import { createProblems } from './problems.js';
import { createPortFile } from './relay/port-file.js';
import { startRelay } from './relay/relay.js';
import { createUserNames } from './relay/user-names.js';
import { sampleHost } from './sampler/host.js';
import { openProcfs, type Procfs } from './sampler/procfs.js';
import { createTicks } from './sampler/ticks.js';
import { startUplink } from './uplink.js';

const TICK_MS = 1000;
const TICKS_PER_JAR_CHECK = 10;

function openNamedProcfs(root: string): Procfs {
  try {
    return openProcfs(root);
  } catch (caught) {
    throw badInput(`--procfs ${root} is not a Linux procfs: ${messageOf(caught)}`, caught);
  }
}

/** Needs neither the master nor NATS to be up. Returns the function that stops it. */
export async function startAgent(settings: AgentSettings, log: Logger): Promise<() => Promise<void>> {
  const { node, directory, procfsRoot, containerLogDirectory, credentials } = settings;
  const procfs = openNamedProcfs(procfsRoot);
  const masterUser = expectedMaster('--master-user', settings.masterUser);
  const releaseDirectory = claimDirectory(directory);
  const problems = createProblems(log);
  if (procfs.hidesOthers)
    problems.report(
      'procfs',
      `${procfsRoot} hides other users' processes (hidepid), so their containers are not sampled`,
    );
  const client = createMasterClient(settings.masterAddress, credentials, settings.token, masterUser);

  const files = createJobFolders(join(directory, 'jobs'), node, problems);
  const catchUp = createCatchUp({
    client,
    files,
    problems,
    hearsBroadcasts: () => broadcasts.connected(),
    trustKey: (key) => broadcasts.trust(key),
  });
  const onConnected = (peer: string) => () => {
    log.info({ peer }, 'Connected');
    catchUp.now();
  };
  const broadcasts = connectBroadcasts({
    url: settings.natsUrl,
    credentials,
    onConnected: onConnected('nats'),
    onProblem(problem) {
      if (broadcasts.connected()) log.warn({ part: 'nats' }, problem);
      else problems.report('nats', problem);
    },
  });
  broadcasts.subscribe(files.apply);

  const uplink = startUplink({ client, problems, onConnected: onConnected('master') });
  const { masterSilent } = uplink;
  const ownState = () => ({
    release: RELEASE,
    natsConnected: broadcasts.connected(),
    certificateExpiresMs: credentials?.expiresMs,
  });
  const takeTick = createTicks({ node, procfs, containerLogDirectory, sampleHost, ownState, problems });
  let diskFull = false;
  const state = () => ({ master: uplink.connected(), nats: broadcasts.connected(), diskFull });
  const userNameOf = createUserNames();
  const relay = await startRelay({ node, client, procfsRoot, masterSilent, state, userNameOf, problems });
  const portFile = createPortFile(directory, relay.port, problems);

  let ticks = 0;
  function tick(): void {
    portFile.ensure();
    diskFull = checkDisk(directory, problems);
    if (settings.hookJar && ticks++ % TICKS_PER_JAR_CHECK === 0) checkHookJar(settings.hookJar, problems);
    if (broadcasts.connected()) problems.clear('nats');
    uplink.send(takeTick());
    catchUp.ifDue();
  }

  tick();
  const ticking = setInterval(tick, TICK_MS);
  log.info(
    {
      ...settings,
      credentials: undefined,
      token: undefined,
      tls: credentials !== undefined,
      release: RELEASE,
      relayPort: relay.port,
    },
    'Started',
  );

  // Per-task files stay: running jobs still read them, and the next start removes what has gone stale.
  return async () => {
    clearInterval(ticking);
    portFile.remove();
    relay.close();
    uplink.close();
    await broadcasts.close();
    client.close();
    releaseDirectory();
  };
}
