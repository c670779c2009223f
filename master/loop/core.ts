import type { Logger } from 'pino';
import type { Broadcasts } from '../../shared/broadcast.js';
import { TaskFiles } from '../configurator/task-files.js';
import { NodeTable } from '../monitor/node-table.js';
import { AuditLog } from '../store/audit-log.js';
import type { Database } from '../store/database.js';
import { HistoryStore } from '../store/history-store.js';
import { JobStore } from '../store/job-store.js';
import { KnowledgeStore } from '../store/knowledge-store.js';
import { MemoryKills } from '../store/memory-kills.js';
import { StoreHealth } from '../store/store-health.js';
import { UserValueStore } from '../store/user-value-store.js';
import type { RescueLimits } from '../tuner/rescue.js';
import { Control } from './control/control.js';
import { JobTable } from './job-table.js';
import type { JobServices } from './tuned-job.js';

export interface CoreOptions {
  database: Database;
  broadcasts: Pick<Broadcasts, 'publish' | 'connected'>;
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
  const services = {
    ...options,
    audit,
    control: new Control({ ...options, audit }),
    nodes: new NodeTable(),
    files: new TaskFiles(options.broadcasts.publish, options.now),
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
