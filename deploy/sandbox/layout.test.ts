import { expect, test } from 'vitest';
import { findFreePorts } from './layout.js';

test('sandboxes that have yet to bind their ports never get the same ones', async () => {
  const firstPorts = [];
  for (let sandbox = 0; sandbox < 40; sandbox++) firstPorts.push(await findFreePorts());
  expect(new Set(firstPorts).size).toBe(40);
});
