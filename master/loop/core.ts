import type { Logger } from 'pino';
import type { Broadcasts } from '../../shared/broadcast.js';
import { type Deliver, TaskFiles } from '../configurator/task-files.js';
import { NodeTable } from '../monitor/node-table.js';
import { WatchList } from '../monitor/watch-list.js';
import { AuditLog } from '../store/audit-log.js';
import type { Database } from '../store/database.js';
import { HistoryStore } from '../store/history-store.js';
import { JobStore } from '../store/job-store.js';
import { KnowledgeStore } from '../store/knowledge-store.js';
import { MemoryKills } from '../store/memory-kills.js';
import { StoreHealth } from '../store/store-health.js';
import { UserValueStore } from '../store/user-value-store.js';
import type { Writer } from '../store/writer.js';
import type { RescueLimits } from '../tuner/rescue.js';
import { Commits } from './commits.js';
import { Control } from './control/control.js';
import { JobTable } from './job-table.js';
import { StepTimes } from './step-times.js';
import type { JobServices } from './tuned-job.js';

export interface CoreOptions {
  database: Database;
  writer: Writer;
  broadcasts: Pick<Broadcasts, 'connected'>;
  deliver: Deliver;
  /** Up to this many nodes, every agent sends each second's samples. */
  smallClusterNodes?: number;
  rescueLimits: RescueLimits;
  clusterProperties: JobServices['clusterProperties'];
  nodeSites?: JobServices['nodeSites'];
  fateOf?: JobServices['fateOf'];
  now: () => number;
  log: Logger;
}

/** The master without its sockets and timers. */
export interface Core extends CoreOptions, JobServices {
  jobs: JobTable;
  history: HistoryStore;
  audit: AuditLog;
}

export function createCore(options: CoreOptions): Core {
  const audit = new AuditLog(options);
  const nodes = new NodeTable();
  const services = {
    ...options,
    audit,
    control: new Control({ ...options, audit }),
    nodes,
    watchList: new WatchList(nodes, options.smallClusterNodes),
    files: new TaskFiles(options.deliver, options.now),
    commits: new Commits(options.writer, options.now),
    times: new StepTimes(),
    store: new JobStore(options.database),
    storeHealth: new StoreHealth(options),
    knowledge: new KnowledgeStore(options.database),
    memoryKills: new MemoryKills(options.database),
    userValueStore: new UserValueStore(options.database),
  };
  return {
    ...services,
    jobs: new JobTable(services),
    history: new HistoryStore(options.database, services.store, services.knowledge),
  };
}
