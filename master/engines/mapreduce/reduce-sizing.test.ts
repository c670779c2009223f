import { expect, test } from 'vitest';
import { simulate } from '../../loop/simulated-job.fixture.js';

/** Sixteen maps and four reducers, as TeraSort has: each reducer gets four maps' output. Its code holds little. */
function reducersOf(spec: Parameters<typeof simulate>[0]) {
  const job = simulate({ reduces: 4, outputMb: 130, cpuMs: () => 4000, programHeapMb: () => 15, ...spec });
  expect(job.run()).toMatchObject({ state: 'SUCCEEDED', forgivenAttempts: 0 });
  return job.launched.filter(({ type }) => type === 'reduce').map(({ settings }) => settings);
}

const keepInput = (spec: Parameters<typeof simulate>[0]) =>
  reducersOf(spec).map(({ retainedInputPercent }) => retainedInputPercent === 1);

const LARGE = { ownMb: 4096, nodeMb: 16_384 };

test("an input of most of the job's heap stays in memory once a reducer has shown that it needs little beside", () => {
  const keeps = keepInput({ reduces: 6, outputMb: 195 });
  expect([keeps[0], keeps[5]]).toEqual([false, true]);
});

test('it goes through the disk if reducers hold data of their own', () => {
  const programHeapMb = ({ type }) => (type === 'reduce' ? 50 : 15);
  expect(keepInput({ reduces: 8, outputMb: 260, programHeapMb })).toEqual(Array(8).fill(false));
});

test.each([
  ['memory', 130, false],
  ['balanced', 130, true],
  ['balanced', 330, false],
  ['time', 330, true],
])('whether the goal %s pays for the memory to keep four outputs of %i MB: %s', (goal, outputMb, keeps) => {
  const spec = { ...LARGE, outputMb, properties: { 'mronline.goal': goal } };
  expect(keepInput(spec)).toEqual(Array(4).fill(keeps));
});

test('where containers can grow, even the first reducers use three quarters of theirs', () => {
  const [first] = reducersOf({ ...LARGE, properties: { 'yarn.scheduler.minimum-allocation-mb': '32' } });
  // 520 MB of input, 1.5 x 24 for the program, 48 young and 130 outside the heap fill 92% of 798.
  expect(first!.containerMb).toBe(800);
});
