import { join } from 'node:path';
import { fetchJars } from '../../deploy/sandbox/downloads.js';
import { LOOPBACK } from '../../deploy/sandbox/layout.js';
import { MARK_VARIABLE, markOf } from '../../deploy/sandbox/processes.js';
import { type Cluster, QUICK_START } from '../cluster/cluster.fixture.js';

const VERSION = '2.2.224';

export interface Database {
  url: string;
  driverClass: string;
  driverJar: string;
  /** Runs statements, and gives the rows of the last, each with its cells joined by commas. */
  query: (statements: string) => Promise<string[]>;
  stop: () => Promise<void>;
}

/** An empty H2 database in memory, served on loopback. It ends with the sandbox at the latest. */
export async function startDatabase(cluster: Cluster): Promise<Database> {
  const folder = await fetchJars(`H2 ${VERSION}`, [{ coordinates: `com.h2database:h2:${VERSION}` }], {});
  const driverJar = join(folder, `h2-${VERSION}.jar`);
  const env = { HADOOP_CLASSPATH: driverJar, HADOOP_OPTS: `${QUICK_START} -Dh2.bindAddress=${LOOPBACK}` };
  const server = cluster.start(['hadoop', 'org.h2.tools.Server', '-tcp', '-tcpPort', '0', '-ifNotExists'], {
    env: { ...env, [MARK_VARIABLE]: markOf('database', cluster.sandbox.directory) },
  });
  const running = /running at tcp:\S+:(\d+) /;
  const port = running.exec(await server.printed(running))![1];
  const url = `jdbc:h2:tcp://${LOOPBACK}:${port}/mem:test;DB_CLOSE_DELAY=-1`;

  async function query(statements: string) {
    const command = ['hadoop', 'org.h2.tools.Shell', '-url', url, '-sql', statements];
    const { stdout } = await cluster.succeed(command, { env });
    // The shell exits 0 whatever becomes of a statement.
    if (/^Error: /m.test(stdout)) throw new Error(stdout);
    const lastResult = stdout.split(/^\(.* ms\)$/m).at(-2)!;
    const [, ...rows] = lastResult.trim().split('\n');
    return rows.map((row) => row.trim().replace(/ *\| /g, ','));
  }

  async function stop() {
    server.kill('SIGTERM');
    await server.finished;
  }

  return { url, driverClass: 'org.h2.Driver', driverJar, query, stop };
}
