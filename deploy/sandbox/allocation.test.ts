import { expect, test } from 'vitest';
import { allocationIn } from './allocation.js';

const line = (second: number, operation: string, container: number, memoryMb: number, vcores: number, job = 1) =>
  `2026-01-05 10:00:${String(second).padStart(2, '0')},000 INFO resourcemanager.RMAuditLogger: USER=etl\tOPERATION=AM ${operation} Container\t` +
  `CONTAINERID=container_1700000000000_000${job}_01_00000${container}\tRESOURCE=<memory:${memoryMb}, vCores:${vcores}>`;

test('a resized container is charged each of its sizes for as long as it had it', () => {
  const log = [
    line(0, 'Allocated', 1, 1024, 1),
    line(1, 'Allocated', 1, 4096, 1, 2),
    line(2, 'Allocated', 2, 3072, 1),
    line(6, 'Released', 3, 2560, 0),
    line(16, 'Allocated', 4, 512, 0),
    line(16, 'Released', 4, 0, 0),
    line(18, 'Released', 2, 1024, 1),
    line(20, 'Released', 1, 1024, 1),
  ].join('\n');
  // 4 s at 3 GB, 10 s at half a GB and 2 s at 1 GB; the ApplicationMaster has 1 GB for 20 s.
  expect(allocationIn(log, 'job_1700000000000_0001')).toMatchObject({
    taskGbSeconds: 19,
    gbSeconds: 39,
    peakMb: 4096,
    containers: [{ memoryMb: 1024 }, { memoryMb: 3072, lastMemoryMb: 1024 }],
  });
});
