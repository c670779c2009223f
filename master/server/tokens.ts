import { createHash, timingSafeEqual } from 'node:crypto';
import { constants, existsSync, statSync } from 'node:fs';
import type { Logger } from 'pino';
import { readCredentialFile } from '../../shared/credentials.js';
import { badInput, messageOf } from '../../shared/errors.js';

export interface ApiCaller {
  name: string;
  /** `agent` may only speak for nodes, and only to a master without credentials. */
  role: 'read' | 'change' | 'agent';
  /** It reaches this user's jobs and no others. */
  hadoopUser?: string;
}

export interface TokenEntry {
  caller: ApiCaller;
  digest: Buffer;
}

const digestOf = (token: string) => createHash('sha256').update(token).digest();

/** Errors never quote a line: someone may have pasted a token itself. */
export function parseTokens(file: string, text: string): TokenEntry[] {
  const lineOf = new Map<string, number>();
  return text.split(/\r\n?|\n/).flatMap((line, index) => {
    const [name = '', role, hex = '', hadoopUser, extra] = line.trim().split(/\s+/);
    if (name === '' || name.startsWith('#')) return [];
    const place = `${file}, line ${index + 1}`;
    const isWhole = /^[\w.@-]{1,100}$/.test(name) && /^[\da-f]{64}$/i.test(hex) && extra === undefined;
    if (!isWhole || (role !== 'read' && role !== 'change' && role !== 'agent') || /^#|^-$/.test(hadoopUser ?? '')) {
      throw badInput(`${place}: expected NAME read|change|agent SHA256_HEX [HADOOP_USER]`);
    }
    if (role === 'agent' && hadoopUser !== undefined) throw badInput(`${place}: an agent's token takes no HADOOP_USER`);
    const digest = Buffer.from(hex, 'hex');
    if (digest.equals(digestOf('')) || digest.equals(digestOf('\n'))) throw badInput(`${place}: the token is empty`);
    const earlier = lineOf.get(hex.toLowerCase());
    if (earlier) throw badInput(`${place}: the same token as on line ${earlier}`);
    lineOf.set(hex.toLowerCase(), index + 1);
    return [{ caller: { name, role, ...(hadoopUser !== undefined && { hadoopUser }) }, digest }];
  });
}

/** The `tokens` file, as it is at each call. */
export class Tokens {
  private version: string;
  private entries: TokenEntry[];

  constructor(
    private readonly file: string,
    private readonly log: Pick<Logger, 'info' | 'error'>,
    private readonly options = { mayBeAbsent: false },
  ) {
    this.version = this.readVersion();
    this.entries = this.read();
  }

  /** While the file is broken there are none, since the edit may have been meant to revoke one. */
  current(): readonly TokenEntry[] {
    const version = this.readVersion();
    if (version === this.version) return this.entries;
    this.version = version;
    try {
      this.entries = this.read();
      this.log.info({ file: this.file, tokens: this.entries.length }, 'Read the tokens again');
    } catch (caught) {
      this.entries = [];
      this.log.error(`${messageOf(caught)}; no token is accepted until it is mended`);
    }
    return this.entries;
  }

  /** Takes the value of an `Authorization` header. The time taken tells nothing of any token. */
  find(authorization: string | undefined): TokenEntry | undefined {
    const token = /^Bearer +(\S+)$/i.exec(authorization ?? '')?.[1];
    if (token === undefined) return undefined;
    const digest = digestOf(token);
    return this.current().filter((entry) => timingSafeEqual(entry.digest, digest))[0];
  }

  private read(): TokenEntry[] {
    if (this.options.mayBeAbsent && !existsSync(this.file)) return [];
    const text = readCredentialFile(this.file).toString();
    if (statSync(this.file).mode & constants.S_IWOTH)
      throw badInput(`every local user may write ${this.file}; run chmod o-w on it`);
    return parseTokens(this.file, text);
  }

  private readVersion(): string {
    try {
      const { ino, size, ctimeNs } = statSync(this.file, { bigint: true });
      return `${ino} ${size} ${ctimeNs}`;
    } catch {
      return 'absent';
    }
  }
}
