import { mkdir, readFile, symlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { findNatsServer } from '../../deploy/sandbox/downloads.js';
import type { NodeView } from '../../master/domain/views.js';
import { PACKAGE_DIRECTORY } from '../../shared/package-files.js';
import { shellQuoted } from '../../shared/shell.js';
import { ENTER, type Hosts } from './hosts.fixture.js';
import { HADOOP_CA, KEYTAB, RESOURCE_MANAGER_URL } from './secured-web.fixture.js';

const SQLITE = 'node_modules/better-sqlite3';
const BINDING = 'build/Release/better_sqlite3.node';

/** What `npm pack` holds, with this checkout's dependencies beside it. Gives its folder. */
export async function unpackPackage(directory: string): Promise<string> {
  const pack = ['pack', '--silent', '--ignore-scripts', '--pack-destination', directory];
  const { stdout: tarball } = await execa('npm', pack, { cwd: PACKAGE_DIRECTORY });
  await execa('tar', ['-xzf', tarball], { cwd: directory });
  await symlink(join(PACKAGE_DIRECTORY, 'node_modules'), join(directory, 'node_modules'));
  return join(directory, 'package');
}

/** A copy of the unpacked package under another version. */
export async function releaseOf(unpacked: string, version: string): Promise<string> {
  const release = join(dirname(unpacked), version);
  await execa('cp', ['-r', unpacked, release]);
  const manifestFile = join(release, 'package.json');
  await writeFile(manifestFile, JSON.stringify({ ...JSON.parse(await readFile(manifestFile, 'utf8')), version }));
  return release;
}

/** Gives a release the binding of a control machine with a newer glibc than any host's. The hosts' loader refuses it. */
export async function requireNewerGlibc(release: string): Promise<void> {
  await mkdir(dirname(join(release, SQLITE, BINDING)), { recursive: true });
  await execa('cp', ['-r', 'package.json', 'lib', join(release, SQLITE)], { cwd: join(PACKAGE_DIRECTORY, SQLITE) });
  const binding = await readFile(join(PACKAGE_DIRECTORY, SQLITE, BINDING), 'latin1');
  await writeFile(join(release, SQLITE, BINDING), binding.replace(/GLIBC_2\.\d\d\0/, 'GLIBC_2.99\0'), 'latin1');
}

async function inventoryOf({ head, worker1, worker2 }: Hosts, directory: string) {
  const vars = {
    ansible_ssh_executable: ENTER,
    ansible_ssh_args: '',
    ansible_ssh_transfer_method: 'piped',
    ansible_user: 'root',
    mronline_resource_managers: [RESOURCE_MANAGER_URL],
    mronline_keytab: join(directory, KEYTAB),
    mronline_hadoop_ca: join(directory, HADOOP_CA),
    mronline_container_users: ['yarn'],
  };
  const onHead = {
    ansible_host: String(head.pid),
    mronline_nats_server_source: await findNatsServer({}),
    mronline_sqlite_binding: join(PACKAGE_DIRECTORY, SQLITE, BINDING),
  };
  // The second worker is sent its Node, and the first has its own.
  const workers = {
    worker1: { ansible_host: String(worker1.pid), mronline_other_names: ['10.77.0.2'] },
    worker2: { ansible_host: String(worker2.pid), mronline_node_source: process.execPath },
  };
  return {
    all: { vars },
    mronline_master: { hosts: { head: onHead } },
    mronline_nodes: { hosts: workers },
    mronline_clients: { hosts: { head: {} } },
  };
}

/** The operator's side: an inventory, the credentials beside it, and a release's playbooks. */
export async function createOperator(directory: string, hosts: Hosts) {
  const { stdout: tools } = await execa('bash', [join(PACKAGE_DIRECTORY, 'deploy/ansible/tools.sh')]);
  const inventory = join(directory, 'inventory.json');
  await writeFile(inventory, JSON.stringify(await inventoryOf(hosts, directory)));

  async function attempt(release: string, playbook: string, ...flags: string[]) {
    const { all: output, failed } = await execa(
      join(tools, 'ansible-playbook'),
      ['-i', inventory, playbook, ...flags],
      {
        cwd: join(release, 'deploy', 'ansible'),
        env: { XDG_CACHE_HOME: join(directory, 'cache'), ANSIBLE_HOME: join(directory, 'ansible'), NO_COLOR: '1' },
        stdin: 'ignore',
        all: true,
        reject: false,
      },
    );
    const recap = [...output.matchAll(/^(\w+) +: ok=\d+ +changed=(\d+)/gm)];
    const prose = output.replace(/\s+/g, ' ');
    return {
      failed,
      output,
      prose,
      changed: Object.fromEntries(recap.map(([, host, count]) => [host, Number(count)])),
    };
  }

  async function play(release: string, playbook: string, ...flags: string[]) {
    const result = await attempt(release, playbook, ...flags);
    if (result.failed) throw new Error(`${playbook} failed:\n${result.output}`);
    return result;
  }

  /** The flags that add clients to the inventory for one run. */
  async function moreClients(clients: Record<string, object>): Promise<string[]> {
    const file = join(directory, `${Object.keys(clients).join('-')}.json`);
    await writeFile(file, JSON.stringify({ mronline_clients: { hosts: clients } }));
    return ['-i', file];
  }

  const credential = async (name: string) => (await readFile(join(directory, 'credentials', name), 'utf8')).trim();

  /** Asks the master over HTTPS with the read token, from its own host. */
  async function ask<Reply>(path: string): Promise<Reply> {
    const header = shellQuoted(`Authorization: Bearer ${await credential('read.token')}`);
    return JSON.parse(
      await hosts.head.sh(`curl -fsS --cacert /etc/mronline/ca.pem -H ${header} https://head:7410${path}`),
    );
  }

  const nodes = async () => (await ask<{ nodes: NodeView[] }>('/api/v1/nodes')).nodes;

  return { attempt, play, moreClients, credential, ask, nodes };
}

export type Operator = Awaited<ReturnType<typeof createOperator>>;

/** What our services logged, for a test that has failed. */
export async function printJournals(hosts: Hosts): Promise<void> {
  for (const host of Object.values(hosts))
    console.log(await host.sh("journalctl --lines 30 --unit 'mronline-*' || true"));
}

/** Every file, account and process that bears our name, on a host. */
export const TRACES = `find /etc /opt /usr/local/bin /var/lib /run/systemd -iname '*mronline*' -prune
grep -h mronline /etc/passwd /etc/group || true
ps -eo args | grep '/opt/[m]ronline/\\(cli\\|agent\\|bin\\)' || true`;
