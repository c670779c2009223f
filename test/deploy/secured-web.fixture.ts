// The ResourceManager's web server as a production cluster has it: HTTPS under a private authority, and SPNEGO.
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import {
  hasAllKeys,
  kerberosEnvironment,
  kerberosProperties,
  writeKerberosFiles,
} from '../../deploy/sandbox/kerberos.js';
import type { Layout } from '../../deploy/sandbox/layout.js';
import { TestAuthority } from '../../shared/credentials.fixture.js';
import { defines } from '../../shared/defines.js';
import { formatConfiguration } from '../../shared/hadoop-xml/index.js';
import { eventually, type Host } from './hosts.fixture.js';

/** The sandbox's KDC knows the web server as HTTP/localhost. */
export const RESOURCE_MANAGER_URL = 'https://localhost:8090';
export const KEYTAB = 'mronline.keytab';
export const HADOOP_CA = 'hadoop-ca.pem';
/** Far shorter than the tests, so that the master has to sign in again and again. */
const SESSION_SECONDS = 10;

const seenFromHere = (head: Host, layout: Layout) => ({ ...layout, directory: head.path(layout.directory) });

/** Writes the KDC's and the web server's files, and leaves the authority in the operator's folder. */
export async function writeSecuredFiles(head: Host, layout: Layout, operatorDirectory: string): Promise<void> {
  await writeKerberosFiles(seenFromHere(head, layout));
  await head.write('/etc/krb5.conf', await head.read(kerberosEnvironment(layout).KRB5_CONFIG!));

  const authority = new TestAuthority();
  const store = `${layout.directory}/web.p12`;
  const flags = [
    '-export',
    '-in',
    'cert.pem',
    '-inkey',
    'key.pem',
    '-passout',
    'pass:secret',
    '-out',
    head.path(store),
  ];
  await execa('openssl', ['pkcs12', ...flags], { cwd: authority.issue('master') });
  const keystore = { 'ssl.server.keystore.location': store, 'ssl.server.keystore.password': 'secret' };
  await head.write(`${layout.directory}/conf/ssl-server.xml`, formatConfiguration(keystore));
  await head.write(`/root/${HADOOP_CA}`, await readFile(authority.caFile));
  await writeFile(join(operatorDirectory, HADOOP_CA), await readFile(authority.caFile));
  authority.remove();
}

/** Waits for the KDC, and leaves its keytab in the operator's folder. */
export async function fetchKeytab(head: Host, layout: Layout, operatorDirectory: string): Promise<void> {
  await eventually(async () => {
    if (!(await hasAllKeys(seenFromHere(head, layout)))) throw new Error('The KDC has not made its keys');
  });
  await writeFile(join(operatorDirectory, KEYTAB), await readFile(head.path(kerberosEnvironment(layout).KRB5KEYTAB!)));
}

export function securedWebFlags(layout: Layout): string[] {
  return defines({
    ...Object.fromEntries(Object.entries(kerberosProperties(layout)).filter(([key]) => key.startsWith('hadoop.http.'))),
    'hadoop.http.authentication.token.validity': SESSION_SECONDS,
    'yarn.http.policy': 'HTTPS_ONLY',
    'yarn.resourcemanager.webapp.https.address': new URL(RESOURCE_MANAGER_URL).host,
  });
}

/** A command for the head, which leaves no ticket behind that the master could use. */
export function signedInCurl(layout: Layout, path: string): string {
  const variables = Object.entries(kerberosEnvironment(layout)).map((entry) => entry.join('='));
  return `${variables.join(' ')} curl -fsS --negotiate --user : --cacert /root/${HADOOP_CA} ${RESOURCE_MANAGER_URL}${path}`;
}
