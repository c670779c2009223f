import { spawn } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, type TestContext, test, vi } from 'vitest';
import { formatProperties } from '../agent/files/properties-text.js';
import { writeAtomically } from '../agent/files/write-atomically.js';
import { PACKAGE_DIRECTORY } from '../shared/package-files.js';

const SCRIPT = join(PACKAGE_DIRECTORY, 'agent/hook/src/main/resources/mronline/hook/task/hold.sh');
const TASK = join(PACKAGE_DIRECTORY, 'test/hold.fixture.cjs');
const PATIENTLY = { timeout: 40_000, interval: 100 };

function processesOf(session: number) {
  return readdirSync('/proc').flatMap((pid) => {
    try {
      const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
      const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
      return Number(fields[3]) === session && fields[0] !== 'Z' ? { pid: Number(pid), state: fields[0] } : [];
    } catch {
      return [];
    }
  });
}

function startTask(
  { onTestFinished }: TestContext,
  { taker = 'itself', limitMb = 256, ownMb = 3072, virtualPercent = 0 },
) {
  const folder = mkdtempSync(join(tmpdir(), 'mronline-hold-'));
  const file = join(folder, 'limit.properties');
  const words = [TASK, 400, taker, SCRIPT, file, limitMb, ownMb, virtualPercent, Number(taker === 'child')];
  const child = spawn(process.execPath, words.map(String), { detached: true });
  let [output, revision] = ['', 0];
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
  onTestFinished(() => {
    for (const { pid } of processesOf(child.pid!)) process.kill(pid, 'SIGKILL');
    rmSync(folder, { recursive: true });
  });
  return {
    child,
    output: () => output,
    prints: (pattern: RegExp) => vi.waitFor(() => expect(output).toMatch(pattern), PATIENTLY),
    stopped: () => processesOf(child.pid!).filter(({ state }) => state === 'T').length,
    tell(sizeMb: number) {
      const properties = { 'mapreduce.map.memory.mb': String(sizeMb) };
      writeAtomically(file, formatProperties({ jobId: '', name: '', node: '', revision: ++revision, properties }));
    },
  };
}

describe.concurrent('a task near its limit', () => {
  test.for([
    { taker: 'itself', processes: 1 },
    { taker: 'child', processes: 2 },
  ])('is stopped, children too, until the limit is higher: %j', async ({ taker, processes }, context) => {
    const task = startTask(context, { taker });
    await task.prints(/is held at \d+ MB until its container of 256 MB has grown/);
    await vi.waitFor(() => expect(task.stopped()).toBe(processes), PATIENTLY);
    task.tell(1024);
    await task.prints(/goes on, in a container of 1024 MB[^]*done/);
  });

  test('is stopped for its address space, where that is checked', async (context) => {
    const task = startTask(context, { limitMb: 1024, virtualPercent: 50 });
    await task.prints(/is held/);
    task.tell(3072);
    await task.prints(/done/);
  });

  test('stays stopped while the master repeats the limit, and goes on when that falls silent', {
    timeout: 180_000,
  }, async (context) => {
    const task = startTask(context, {});
    await task.prints(/is held/);
    for (let told = 0; told < 17; told++) await sleep(2000).then(() => task.tell(256));
    expect([task.stopped(), task.output()]).toEqual([1, expect.not.stringContaining('goes on')]);
    await task.prints(/no news of its container[^]*done/);
  });

  test("is left alone in a container of the job's own size", async (context) => {
    const task = startTask(context, { ownMb: 256 });
    await task.prints(/done/);
    expect(task.output()).not.toContain('is held');
  });

  test('leaves no script behind when it is killed', async (context) => {
    const task = startTask(context, {});
    await task.prints(/is held/);
    task.child.kill('SIGKILL');
    await vi.waitFor(() => expect(processesOf(task.child.pid!)).toEqual([]), PATIENTLY);
  });
});
