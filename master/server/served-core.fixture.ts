import { execa } from 'execa';
import { onTestFinished } from 'vitest';
import { createParameterClient } from '../../shared/client/parameter-client.js';
import { PACKAGE_DIRECTORY } from '../../shared/package-files.js';
import type { Core } from '../loop/core.js';
import { linksWithoutNats } from './agent-links.fixture.js';
import { startGrpcServer } from './grpc-server.js';
import { createHttpServer } from './http-server.js';
import { OWN_CALLERS } from './security.fixture.js';

/** A core behind real sockets on free loopback ports, with a client and a way to run scripts against it. */
export async function serve(core: Core) {
  const grpc = await startGrpcServer(
    { core, links: linksWithoutNats(core) },
    { host: '127.0.0.1', port: 0 },
    OWN_CALLERS,
  );
  const http = createHttpServer(core, OWN_CALLERS);
  const env = {
    MRONLINE_MASTER: `127.0.0.1:${grpc.port}`,
    MRONLINE_URL: await http.listen({ host: '127.0.0.1', port: 0 }),
  };
  const client = createParameterClient({ master: env.MRONLINE_MASTER });
  onTestFinished(async () => {
    client.close();
    grpc.close();
    await http.close();
  });
  const script = (...args: string[]) =>
    execa(process.execPath, ['--import', 'tsx', ...args], { cwd: PACKAGE_DIRECTORY, env, reject: false });
  return {
    master: env.MRONLINE_MASTER,
    client,
    script,
    mronline: (...args: string[]) => script('master/cli/main.ts', ...args),
  };
}
