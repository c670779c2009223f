import { PassThrough } from 'node:stream';
import { expect, test } from 'vitest';
import { reportNode, serveHttp } from './http.fixture.js';
import { Push } from './push.js';

test('a reader that has stopped gets nothing queued, holds nobody up and is dropped', async () => {
  let nowMs = 0;
  let reads = 0;
  const push = new Push(() => nowMs);
  const read = () => ({ reads: ++reads, filler: 'x'.repeat(100_000) });
  const [stalled, quick] = [new PassThrough(), new PassThrough()];
  let received = '';
  quick.on('data', (chunk) => (received += chunk));
  for (const reader of [stalled, quick]) push.add('key', read, reader, '{}');
  for (let round = 0; round < 20; round++) await push.round();

  expect(reads).toBe(20);
  expect(received).toContain('"reads":20,');
  expect(stalled.writableLength).toBeLessThan(110_000);
  nowMs = 61_000;
  await push.round();
  expect([stalled.destroyed, quick.destroyed]).toEqual([true, false]);
});

test('an unchanged answer is not sent again', async () => {
  const push = new Push(() => 0);
  const reader = new PassThrough({ encoding: 'utf8' });
  push.add('key', () => 'same', reader, '"same"');
  await push.round();
  expect(reader.read()).toBe('retry: 2000\ndata: "same"\n\n');
});

test("telemetry streams one node's new samples", async () => {
  const { core, clock, url } = await serveHttp();
  for (const node of ['a:1', 'b:1']) reportNode(core, node, 0.25);
  const response = await fetch(`${url}/api/v1/telemetry?node=b:1`);
  expect(response.headers.get('content-type')).toBe('text/event-stream');
  clock.nowMs += 1000;
  reportNode(core, 'b:1', 0.75);
  let text = '';
  for await (const chunk of response.body!.pipeThrough(new TextDecoderStream())) {
    text += chunk;
    if (/0\.75.*\n\n/.test(text)) break;
  }
  const events = [...text.matchAll(/^data: (.*)$/gm)].map(([, json]) => JSON.parse(json!).nodes);
  expect(events).toMatchObject([[{ node: 'b:1', cpuBusyShare: 0.25 }], [{ node: 'b:1', cpuBusyShare: 0.75 }]]);
});
