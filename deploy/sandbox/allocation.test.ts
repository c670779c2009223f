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

const token = (container: number) =>
  `2026-01-05 10:00:00,000 DEBUG security.BaseContainerTokenSecretManager: Creating password for container_1700000000000_0001_01_00000${container} for user etl to be run on NM localhost:1`;

test("the ApplicationMaster's resizes are not charged to the tasks", () => {
  const log = [
    line(0, 'Allocated', 1, 6144, 1),
    token(1),
    line(2, 'Allocated', 2, 3072, 1),
    token(2),
    // Both shrink in one heartbeat.
    token(1),
    token(2),
    line(4, 'Released', 3, 5120, 0),
    line(4, 'Released', 4, 2560, 0),
    // The task ends before it is given its increase, and the ApplicationMaster gets its own.
    line(10, 'Allocated', 5, 1024, 0),
    line(10, 'Allocated', 6, 1024, 0),
    line(12, 'Released', 2, 512, 1),
    token(1),
    line(12, 'Released', 5, 1024, 0),
    line(12, 'Released', 6, 0, 0),
    line(20, 'Released', 1, 2048, 1),
  ].join('\n');
  // The ApplicationMaster has 6 GB for 4 s, 1 GB for 6 s and 2 GB for 10 s, which is 50 GB-seconds.
  // The task has 3 GB for 2 s and half a GB for 8 s, and its increase holds 1 GB for 2 s.
  expect(allocationIn(log, 'job_1700000000000_0001')).toMatchObject({
    gbSeconds: 62,
    taskGbSeconds: 12,
    containers: [
      { meanMemoryMb: 2560, lastMemoryMb: 2048 },
      { meanMemoryMb: 1024, lastMemoryMb: 512 },
    ],
  });
});
