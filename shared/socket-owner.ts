import { existsSync, readFileSync } from 'node:fs';
import { isIPv4, type Socket } from 'node:net';
import { endianness } from 'node:os';

const V4_MAPPED_PREFIX = [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 255, 255];
const V6_LOOPBACK = [...Array<number>(15).fill(0), 1];
/** Java's sockets are IPv6 ones with mapped addresses, so that table comes first. */
const TABLES = ['tcp6', 'tcp'] as const;
const LISTENING = '0A';

/** An address as each of the kernel's tables would hold it. */
function bytesOf(address = ''): { tcp6?: number[]; tcp?: number[] } {
  if (address === '::1') return { tcp6: V6_LOOPBACK };
  const v4 = address.replace(/^::ffff:/, '');
  if (!isIPv4(v4)) return {};
  const tcp = v4.split('.').map(Number);
  return { tcp6: [...V4_MAPPED_PREFIX, ...tcp], tcp };
}

/** As the kernel prints it: 32-bit words in the machine's byte order, then the port. */
function tableForm(address: number[], port = 0): string {
  const bytes = Buffer.from(address);
  if (endianness() === 'LE') bytes.swap32();
  return `${bytes.toString('hex')}:${port.toString(16).padStart(4, '0')}`.toUpperCase();
}

function readRows(path: string, startPattern: string): { userId: number; inode?: string }[] {
  return [...readFileSync(path, 'latin1').matchAll(new RegExp(` ${startPattern} .*`, 'g'))].map(([row]) => {
    const [, , , , , , userId, , inode] = row.trim().split(/ +/);
    return { userId: Number(userId), inode };
  });
}

function readOwner(procfsRoot: string, socket: Socket): number | undefined {
  for (const table of TABLES) {
    const path = `${procfsRoot}/net/${table}`;
    const [theirs, ours] = [bytesOf(socket.remoteAddress)[table], bytesOf(socket.localAddress)[table]];
    if (!theirs || !ours || !existsSync(path)) continue;
    const ends = `${tableForm(theirs, socket.remotePort)} ${tableForm(ours, socket.localPort)}`;
    // A socket that its owner has closed, or has yet to accept, has no inode and may be shown as root's.
    const owned = readRows(path, ends).find(({ inode }) => inode !== '0');
    if (owned) return owned.userId;
  }
  return undefined;
}

/** Of the sockets that listen at the far end's address, or at every address, on its port. */
function readListeners(procfsRoot: string, { remoteAddress, remotePort }: Socket): number[] {
  return TABLES.flatMap((table) => {
    const [path, theirs] = [`${procfsRoot}/net/${table}`, bytesOf(remoteAddress)[table]];
    if (!theirs || !existsSync(path)) return [];
    const any = theirs.map(() => 0);
    const ends = `(${tableForm(theirs, remotePort)}|${tableForm(any, remotePort)}) ${tableForm(any)}`;
    return readRows(path, `${ends} ${LISTENING}`).map(({ userId }) => userId);
  });
}

const owners = new WeakMap<Socket, number>();

/** The user id that owns the other end of an accepted loopback connection. */
export function findSocketOwner(procfsRoot: string, socket: Socket): number | undefined {
  // The kernel can skip a row when its table changes during a read, hence the second look.
  const userId = owners.get(socket) ?? readOwner(procfsRoot, socket) ?? readOwner(procfsRoot, socket);
  if (userId !== undefined) owners.set(socket, userId);
  return userId;
}

/** For a loopback connection that we made: the user who has accepted it, or until then all who could. */
export function findListenerOwners(procfsRoot: string, socket: Socket): number[] {
  const look = () => {
    const userId = readOwner(procfsRoot, socket);
    return userId === undefined ? readListeners(procfsRoot, socket) : [userId];
  };
  const userIds = look();
  return userIds.length > 0 ? userIds : look();
}
