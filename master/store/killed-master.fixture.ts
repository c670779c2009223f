// A master for a test to kill. It takes the store's folder, and prints its addresses.
import { pino } from 'pino';
import { createCore } from '../loop/core.js';
import { startGrpcServer } from '../server/grpc-server.js';
import { createHttpServer } from '../server/http-server.js';
import { OWN_CALLERS } from '../server/security.fixture.js';
import { openDatabase } from './database.js';

const core = createCore({
  database: openDatabase(process.argv[2]!),
  broadcasts: { publish: () => undefined, connected: () => true },
  rescueLimits: { factor: 4, containerMb: 16_384 },
  clusterProperties: () => undefined,
  now: Date.now,
  log: pino({ enabled: false }),
});
const { port } = await startGrpcServer(core, { host: '127.0.0.1', port: 0 }, OWN_CALLERS);
const url = await createHttpServer(core, OWN_CALLERS).listen({ host: '127.0.0.1', port: 0 });
process.stdout.write(JSON.stringify({ master: `127.0.0.1:${port}`, url }));
