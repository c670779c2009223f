import { BaseSequencer, type TestSpecification } from 'vitest/node';

/** A test on a real cluster waits about half its time, so it takes four files to keep two cores busy. */
export const CLUSTER_WORKERS = 4;

const LONGEST_FIRST = [
  'deploy/playbooks.test.ts',
  'cluster/soak.test.ts',
  'faults/our-daemons.test.ts',
  'matrix/releases.test.ts',
  'matrix/set-ups.test.ts',
  'matrix/old-releases.test.ts',
  'cluster/resizing.slow.test.ts',
  'faults/hadoop.test.ts',
  'cluster/forgiveness.test.ts',
  'cluster/history.slow.test.ts',
  'cluster/evidence.test.ts',
  'cluster/tuning.test.ts',
  'cluster/knowledge.slow.test.ts',
  'cluster/run.slow.test.ts',
  'cluster/sandbox.slow.test.ts',
  'cluster/task-side.slow.test.ts',
  'cluster/rescue.slow.test.ts',
  'cluster/export.test.ts',
  'cluster/promises.test.ts',
  'cluster/aggressive.slow.test.ts',
  'cluster/class-archive.test.ts',
  'cluster/rescue.test.ts',
  'cluster/harm.test.ts',
];

function placeOf({ moduleId }: TestSpecification): number {
  const place = LONGEST_FIRST.findIndex((file) => moduleId.endsWith(`/test/${file}`));
  return place < 0 ? LONGEST_FIRST.length : place;
}

/** Starts the long files first, so that none is left to run by itself at the end. */
export class LongestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    return (await super.sort(files)).sort((one, other) => placeOf(one) - placeOf(other));
  }
}
