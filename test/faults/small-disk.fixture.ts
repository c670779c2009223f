import { appendFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect } from 'vitest';
import type { Sandbox } from '../../deploy/sandbox/sandbox.js';
import { BYTES_PER_MB } from '../../shared/units.js';

const SIZE_MB = 32;
const PAGE_BYTES = 4096;

export const CAN_MOUNT = process.getuid?.() === 0;
export const NEEDS_ROOT = 'mounting a small disk needs root';

/** A tmpfs that holds one daemon's files and its log. */
export class SmallDisk {
  private constructor(private readonly directory: string) {}

  /** Before any job runs, as the daemon starts again with nothing. */
  static async mount(sandbox: Sandbox, daemon: string, directory: string): Promise<SmallDisk> {
    await sandbox.stop(daemon);
    await execa('mount', ['-t', 'tmpfs', '-o', `size=${SIZE_MB}m,mode=755`, 'mronline-faults', directory]);
    rmSync(sandbox.logFile(daemon));
    symlinkSync(join(directory, 'log'), sandbox.logFile(daemon));
    await sandbox.start(daemon);
    return new SmallDisk(directory);
  }

  async whileFull(act: () => Promise<unknown>): Promise<void> {
    const filler = join(this.directory, 'filler');
    try {
      expect(() => writeFileSync(filler, Buffer.alloc(SIZE_MB * BYTES_PER_MB))).toThrow(/ENOSPC/);
      // The log's last page would still take a few lines.
      expect(() => appendFileSync(join(this.directory, 'log'), '\n'.repeat(PAGE_BYTES))).toThrow(/ENOSPC/);
      await act();
    } finally {
      rmSync(filler);
    }
  }

  async unmount(): Promise<void> {
    await execa('umount', ['--lazy', this.directory]);
  }
}
