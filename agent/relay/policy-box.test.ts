import { expect, test } from 'vitest';
import { Policy } from '../../shared/generated/mronline/v1/policy.js';
import { CONTAINER } from '../agent.fixture.js';
import { PolicyBox } from './policy-box.js';

function setUp() {
  const box = new PolicyBox();
  const put = (version: number) =>
    box.put({ userId: 1, applicationMasterContainerId: CONTAINER, policy: Policy.create({ version }) }, 0);
  return { box, put, next: async (version: number) => (await box.next(1, CONTAINER, version, 0))?.version };
}

test('a policy that was overtaken is dropped', async () => {
  const { put, next } = setUp();
  put(2);
  put(1);
  expect(await next(0)).toBe(2);
});

test('a wait ends empty when another takes its place, or after twenty seconds', async () => {
  const { box, put, next } = setUp();
  put(1);
  const waits = [next(1), next(1)];
  box.sweep(20_001);
  expect(await Promise.all(waits)).toEqual([undefined, undefined]);
});
