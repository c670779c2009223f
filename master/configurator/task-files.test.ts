import { expect, test } from 'vitest';
import type { Delivery } from '../../shared/generated/mronline/v1/delivery.js';
import { limitFileOf, TaskFiles } from './task-files.js';

function setUp() {
  const sent: [string, Delivery['content']][] = [];
  const files = new TaskFiles(
    (node, { content }) => void sent.push([node, content]),
    () => 5000,
  );
  return { files, sent, namesOn: (node: string) => files.filesOn(node).map(({ name }) => name) };
}

test("a file goes to its attempt's node alone, whole and with a higher revision each time", () => {
  const { files, sent } = setUp();
  files.write('one', 'job', 'first', { x: '1' });
  files.write('two', 'job', 'second', { x: '2' });
  files.write('one', 'job', 'first', { y: '3' });
  const last = { jobId: 'job', name: 'first', revision: 5002, properties: { x: '1', y: '3' } };
  expect(sent).toMatchObject([
    ['one', { value: { name: 'first', revision: 5000 } }],
    ['two', { value: { name: 'second', revision: 5001 } }],
    ['one', { value: last }],
  ]);
  expect(files.filesOn('one')).toEqual([last]);
});

test("files end with their attempt, and only the nodes that had one hear of the job's end", () => {
  const { files, sent, namesOn } = setUp();
  files.write('one', 'job', 'first', {});
  files.write('one', 'job', limitFileOf('first'), {});
  files.write('two', 'job', 'second', {});
  files.write('three', 'other job', 'third', {});
  files.endAttempt('job', 'first');
  expect(['one', 'two'].map(namesOn)).toEqual([[], ['second']]);
  sent.length = 0;
  files.endJob('job');
  expect(sent).toEqual(['one', 'two'].map((node) => [node, { $case: 'endedJobId', value: 'job' }]));
  expect(['two', 'three'].map(namesOn)).toEqual([[], ['third']]);
});
