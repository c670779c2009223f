import { expect, test } from 'vitest';
import { resourceManagerOption } from './flags.js';

const parse = (text: string) => resourceManagerOption().parseArg?.<string[]>(text, []);

test('--resource-manager skips empty items', () => {
  expect(parse('http://a:8088, ,https://b:8090,')).toEqual(['http://a:8088', 'https://b:8090']);
});

test.each(['', ' , ', 'http://a:8088,b:8088'])('--resource-manager refuses %j', (text) => {
  expect(() => parse(text)).toThrow('Give an address');
});
