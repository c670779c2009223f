// A sandbox secured as a production cluster is: Kerberos for RPC, tokens in jobs, SPNEGO for every web page.
import { randomBytes } from 'node:crypto';
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { kdcPortOf, type Layout, LOOPBACK, type KeyValues } from './layout.js';

const REALM = 'SANDBOX.TEST';

function fileOf(layout: Layout, name: 'krb5.conf' | 'keytab' | 'kdc.properties' | 'cookie-secret' | 'work'): string {
  return join(layout.directory, 'kerberos', name);
}

/** Jobs and daemons are one account here, so that is the short name of both principals. */
function principals() {
  const { username } = userInfo();
  return { user: username, daemon: `${username}/localhost`, web: 'HTTP/localhost' };
}

export function kerberosJvmFlags(layout: Layout): string[] {
  if (!layout.kerberos) return [];
  return [
    `-Djava.security.krb5.conf=${fileOf(layout, 'krb5.conf')}`,
    `-Djava.library.path=${layout.kerberos.nativeLibraryDirectory}`,
  ];
}

/** In place of kinit: Hadoop's clients read the first two variables, and curl the rest. */
export function kerberosEnvironment(layout: Layout): Record<string, string> {
  if (!layout.kerberos) return {};
  return {
    KRB5PRINCIPAL: `${principals().user}@${REALM}`,
    KRB5KEYTAB: fileOf(layout, 'keytab'),
    KRB5_CONFIG: fileOf(layout, 'krb5.conf'),
    KRB5_CLIENT_KTNAME: fileOf(layout, 'keytab'),
    KRB5CCNAME: 'MEMORY:sandbox',
  };
}

export function kerberosProperties(layout: Layout): KeyValues {
  if (!layout.kerberos) return {};
  const keytab = fileOf(layout, 'keytab');
  const [daemon, web] = [`${principals().daemon}@${REALM}`, `${principals().web}@${REALM}`];
  return {
    'hadoop.security.authentication': 'kerberos',
    'hadoop.security.authorization': true,
    'hadoop.http.filter.initializers': 'org.apache.hadoop.security.AuthenticationFilterInitializer',
    'hadoop.http.authentication.type': 'kerberos',
    'hadoop.http.authentication.kerberos.principal': web,
    'hadoop.http.authentication.kerberos.keytab': keytab,
    'hadoop.http.authentication.signature.secret.file': fileOf(layout, 'cookie-secret'),
    'dfs.block.access.token.enable': true,
    'dfs.namenode.kerberos.principal': daemon,
    'dfs.namenode.keytab.file': keytab,
    'dfs.datanode.kerberos.principal': daemon,
    'dfs.datanode.keytab.file': keytab,
    'dfs.web.authentication.kerberos.principal': web,
    'dfs.web.authentication.kerberos.keytab': keytab,
    // A DataNode otherwise insists on root's ports or on HTTPS.
    'ignore.secure.ports.for.testing': true,
    'yarn.resourcemanager.principal': daemon,
    'yarn.resourcemanager.keytab': keytab,
    'yarn.nodemanager.principal': daemon,
    'yarn.nodemanager.keytab': keytab,
    // Containers have tokens and no keytab, but Hadoop still asks them for the realm.
    'yarn.nodemanager.admin-env.JAVA_TOOL_OPTIONS': kerberosJvmFlags(layout).join(' '),
    'mapreduce.jobhistory.principal': daemon,
    'mapreduce.jobhistory.keytab': keytab,
  };
}

export function kdcArguments(layout: Layout): string[] {
  const files = (['work', 'kdc.properties', 'keytab'] as const).map((name) => fileOf(layout, name));
  return [...files, ...Object.values(principals())];
}

/** MiniKdc makes new keys once it listens, and adds them to the keytab in the order given. */
export async function hasAllKeys(layout: Layout): Promise<boolean> {
  return (await readFile(fileOf(layout, 'keytab'))).includes('HTTP');
}

export async function writeKerberosFiles(layout: Layout): Promise<void> {
  const port = kdcPortOf(layout);
  await rm(join(layout.directory, 'kerberos'), { recursive: true, force: true });
  await mkdir(fileOf(layout, 'work'), { recursive: true, mode: 0o700 });
  const [name, domain] = REALM.split('.');
  const kdc = [`org.name=${name}`, `org.domain=${domain}`, `kdc.bind.address=${LOOPBACK}`, `kdc.port=${port}`];
  await writeFile(fileOf(layout, 'kdc.properties'), kdc.join('\n'));
  await writeFile(fileOf(layout, 'cookie-secret'), randomBytes(32).toString('hex'));
  await writeFile(
    fileOf(layout, 'krb5.conf'),
    `[libdefaults]
  default_realm = ${REALM}
  udp_preference_limit = 1
  dns_lookup_kdc = false
[realms]
  ${REALM} = {
    kdc = ${LOOPBACK}:${port}
  }
`,
  );
}

/** Asks one of Hadoop's web servers. On a secured sandbox curl does it, as Node has no GSS-API. */
export async function askHadoop(layout: Layout, url: string, method: string, signal: AbortSignal): Promise<Response> {
  const accept = 'application/json';
  if (!layout.kerberos) return fetch(url, { method, headers: { accept }, signal });
  const flags = ['--disable', '--noproxy', '*', '--silent', '--negotiate', '--user', ':', '--location'];
  const request = ['--request', method, '--header', `accept: ${accept}`, '--write-out', '%{stderr}%{http_code}', url];
  const { stdout, stderr } = await execa('curl', [...flags, ...request], {
    env: kerberosEnvironment(layout),
    cancelSignal: signal,
    stripFinalNewline: false,
  });
  return new Response(stdout, { status: Number(stderr) });
}
