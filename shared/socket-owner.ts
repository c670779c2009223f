import { existsSync, readFileSync } from 'node:fs';
import { isIPv4, type Socket } from 'node:net';
import { endianness } from 'node:os';

const V4_MAPPED_PREFIX = [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 255, 255];
const V6_LOOPBACK = [...Array<number>(15).fill(0), 1];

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

function readOwner(procfsRoot: string, socket: Socket): number | undefined {
  // Java's sockets are IPv6 ones with mapped addresses, so that table comes first.
  for (const table of ['tcp6', 'tcp'] as const) {
    const path = `${procfsRoot}/net/${table}`;
    const [theirs, ours] = [bytesOf(socket.remoteAddress)[table], bytesOf(socket.localAddress)[table]];
    if (!theirs || !ours || !existsSync(path)) continue;
    const ends = `${tableForm(theirs, socket.remotePort)} ${tableForm(ours, socket.localPort)}`;
    for (const [row] of readFileSync(path, 'latin1').matchAll(new RegExp(` ${ends} .*`, 'g'))) {
      const [, , , , , , userId, , inode] = row.trim().split(/ +/);
      // A socket that its owner has closed has no inode, and may be shown as root's.
      if (inode !== '0') return Number(userId);
    }
  }
  return undefined;
}

const owners = new WeakMap<Socket, number>();

/** The user id that owns the other end of an accepted loopback connection. */
export function findSocketOwner(procfsRoot: string, socket: Socket): number | undefined {
  // The kernel can skip a row when its table changes during a read, hence the second look.
  const userId = owners.get(socket) ?? readOwner(procfsRoot, socket) ?? readOwner(procfsRoot, socket);
  if (userId !== undefined) owners.set(socket, userId);
  return userId;
}
