import { chmodSync, chownSync, copyFileSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { execa } from 'execa';
import { afterAll, expect, onTestFinished } from 'vitest';
import { eventually } from '../agent/agent.fixture.js';
import { NatsServer } from '../agent/servers.fixture.js';
import { PACKAGE_DIRECTORY } from '../shared/package-files.js';

export const IS_ROOT = process.getuid?.() === 0;

interface Launch {
  uid?: number;
  env?: Record<string, string>;
}

/** The command and the agent as processes of any user, who may be unable to enter the checkout. Call it once a file. */
export function installPrograms() {
  const root = mkdtempSync(join(tmpdir(), 'mronline-programs-'));
  afterAll(() => rmSync(root, { recursive: true, force: true }));
  chmodSync(root, 0o755);
  copyFileSync(join(PACKAGE_DIRECTORY, 'package.json'), join(root, 'package.json'));
  symlinkSync(join(PACKAGE_DIRECTORY, 'node_modules'), join(root, 'node_modules'));
  buildSync({
    absWorkingDir: PACKAGE_DIRECTORY,
    entryPoints: { cli: 'master/cli/main.ts', agent: 'agent/main.ts', 'write.worker': 'master/store/write.worker.ts' },
    banner: {
      js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url); const __dirname = '/';",
    },
    external: ['better-sqlite3'],
    bundle: true,
    splitting: true,
    platform: 'node',
    format: 'esm',
    outdir: join(root, 'dist'),
  });

  function node(args: string[], { uid, env }: Launch = {}) {
    const child = execa(process.execPath, args, {
      uid,
      gid: uid,
      cwd: root,
      // A site with no files, so that this machine's own is never found.
      env: { PATH: process.env.PATH, HADOOP_CONF_DIR: root, ...env },
      extendEnv: false,
      reject: false,
    });
    let log = '';
    child.stderr.on('data', (chunk: Buffer) => (log += chunk.toString()));
    onTestFinished(async () => {
      child.kill('SIGKILL');
      await child;
    });
    return Object.assign(child, { log: () => log });
  }

  const mronline = (args: string[], launch?: Launch) => node([join(root, 'dist', 'cli.js'), ...args], launch);
  const agent = (args: string[], launch?: Launch) => node([join(root, 'dist', 'agent.js'), ...args], launch);

  /** Everyone may enter it, so that only the files' own modes protect them. */
  function newFolder(uid?: number): string {
    const folder = mkdtempSync(join(root, 'case-'));
    chmodSync(folder, 0o755);
    if (uid !== undefined) chownSync(folder, uid, uid);
    return folder;
  }

  const launchMaster = (dataDirectory: string, natsUrl: string, flags: string[] = [], launch?: Launch) =>
    mronline(
      [
        'master',
        '--data-dir',
        dataDirectory,
        '--nats',
        natsUrl,
        '--grpc',
        '127.0.0.1:0',
        '--http',
        '127.0.0.1:0',
        ...flags,
      ],
      launch,
    );

  async function startMaster(...args: Parameters<typeof launchMaster>) {
    const child = launchMaster(...args);
    await eventually(() => expect(child.log()).toContain('"Listening"'));
    const { grpc, http } = JSON.parse(/.*"Listening".*/.exec(child.log())![0]) as { grpc: string; http: string };
    const url = `http://${http}`;
    return { child, grpc, url, env: { MRONLINE_URL: url, MRONLINE_MASTER: grpc } };
  }

  return { node, mronline, agent, newFolder, launchMaster, startMaster };
}

export async function startNats(): Promise<string> {
  const nats = await new NatsServer().start();
  onTestFinished(() => nats.stop());
  return nats.url;
}
