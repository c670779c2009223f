import { setFlagsFromString } from 'node:v8';
import { type Command, InvalidArgumentError } from 'commander';
import {
  DEFAULT_GRPC_ADDRESS,
  DEFAULT_HTTP_ADDRESS,
  DEFAULT_NATS_URL,
  formatAddress,
  parseAddress,
  parseNatsUrl,
} from '../../shared/address.js';
import { readOwnSite } from '../../shared/command/hadoop-site.js';
import { createDaemonLog } from '../../shared/daemon-log.js';
import { messageOf } from '../../shared/errors.js';
import { RELEASE } from '../../shared/release.js';
import { DEFAULT_SMALL_CLUSTER_NODES } from '../monitor/watch-list.js';
import { startMaster } from '../server/daemon.js';
import { DEFAULT_DATA_DIRECTORY } from '../store/database.js';
import { resourceManagerUrlsOf } from './doctor/site-addresses.js';
import { commaList, httpUrl, resourceManagerOption, wholeNumber } from './flags.js';

const WITHOUT_RESOURCE_MANAGER =
  "Killed jobs will show as running for two minutes, and NodeManagers' settings go unread. Set HADOOP_CONF_DIR, or give --resource-manager";

interface MasterFlags {
  dataDir: string;
  grpc: string;
  http: string;
  nats: string;
  credentials?: string;
  resourceManager?: string[];
  containerUser?: string[];
  historyServer?: string;
  rescueFactor: number;
  rescueMaxMb: number;
  smallClusterNodes: number;
  keepDays: number;
  keepJobs: number;
}

function factor(text: string): number {
  const value = Number(text);
  if (value >= 1 && value <= 64) return value;
  throw new InvalidArgumentError('Give a number from 1 to 64.');
}

/** The master is of use without a ResourceManager, so a site that cannot be read stops nothing. */
function findResourceManagers(given: string[] | undefined): { urls?: string[]; reason: string } {
  if (given) return { urls: given, reason: 'from --resource-manager' };
  try {
    const urls = resourceManagerUrlsOf(readOwnSite()?.values ?? {});
    return urls.length > 0 ? { urls, reason: 'from yarn-site.xml' } : { reason: 'as no yarn-site.xml names one' };
  } catch (caught) {
    return { reason: `as the site's files cannot be read (${messageOf(caught)})` };
  }
}

export function register(program: Command): void {
  program
    .command('master')
    .description("run the master, which chooses every job's settings")
    .option(
      '--data-dir <folder>',
      'where the store is kept, and without --credentials the tokens',
      DEFAULT_DATA_DIRECTORY,
    )
    .option('--grpc <host:port>', 'where to listen for agents and the parameter API', DEFAULT_GRPC_ADDRESS)
    .option('--http <host:port>', 'where to listen for commands and browsers', DEFAULT_HTTP_ADDRESS)
    .option('--nats <url>', 'the server that carries settings to agents', DEFAULT_NATS_URL)
    .option('--credentials <folder>', 'ca.pem, cert.pem, key.pem, nats-password and tokens; needed off loopback')
    .addOption(resourceManagerOption())
    .option(
      '--container-user <names>',
      "accounts that containers run as, where that is not their job's user",
      commaList,
    )
    .option('--history-server <url>', 'a JobHistoryServer whose finished jobs are imported', httpUrl)
    .option(
      '--rescue-factor <number>',
      "the most that a task short of memory gets, as a multiple of the job's own size; 1 gives no more",
      factor,
      4,
    )
    .option('--rescue-max-mb <mb>', 'the largest container for such a task', wholeNumber(1, 2 ** 22), 16_384)
    .option(
      '--small-cluster-nodes <count>',
      "up to this many nodes, every agent sends each second's samples, and not a summary every five",
      wholeNumber(0, 1000),
      DEFAULT_SMALL_CLUSTER_NODES,
    )
    .option('--keep-days <days>', 'how long a job is kept', wholeNumber(1, 36_500), 90)
    .option('--keep-jobs <count>', 'how many jobs are kept', wholeNumber(1, 10_000_000), 100_000)
    .action(async (flags: MasterFlags) => {
      // Each collection would otherwise wait for helper threads, which a busy machine is slow to run.
      setFlagsFromString('--no-parallel-scavenge');
      // On a machine with much memory, V8 would let the heap reach four times what it holds.
      setFlagsFromString('--heap-growing-percent=50');
      // The listeners must stay: while a child runs, execa raises a signal again if it finds no other.
      const stopSignal = new Promise((resolve) => process.on('SIGTERM', resolve).on('SIGINT', resolve));
      const log = createDaemonLog('mronline-master');
      const { urls, reason } = findResourceManagers(flags.resourceManager);
      const master = await startMaster({
        dataDirectory: flags.dataDir,
        grpc: parseAddress('--grpc', flags.grpc),
        http: parseAddress('--http', flags.http),
        natsUrl: `nats://${formatAddress(parseNatsUrl('--nats', flags.nats))}`,
        credentialsDirectory: flags.credentials,
        resourceManagerUrls: urls,
        containerUsers: flags.containerUser,
        historyServerUrl: flags.historyServer,
        rescueLimits: { factor: flags.rescueFactor, containerMb: flags.rescueMaxMb },
        smallClusterNodes: flags.smallClusterNodes,
        retention: { days: flags.keepDays, jobs: flags.keepJobs },
        log,
      });
      const origins = urls?.map((url) => new URL(url).origin).join(', ');
      if (origins) log.info(`Using the ResourceManager at ${origins}, ${reason}`);
      else log.warn(`No ResourceManager is known, ${reason}. ${WITHOUT_RESOURCE_MANAGER}`);
      const [grpc, http] = [master.grpc, master.http].map(formatAddress);
      log.info({ grpc, http, tls: flags.credentials !== undefined, release: RELEASE }, 'Listening');
      await stopSignal;
      await master.stop();
      log.info('Stopped');
    });
}
