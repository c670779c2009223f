import type { SandboxOptions } from '../../../deploy/sandbox/layout.js';
import type { ArmName } from './arms.js';
import { JOB_NAMES, type JobName, type Size } from './jobs.js';

/** Jobs that start together, and the arms that each round runs them in. */
export interface Case {
  jobs: JobName[];
  size: Size;
  arms: ArmName[];
}

export interface Experiment {
  name: string;
  /** Where it differs from the sandbox's 6 GB node with a 128 MB step. */
  node: Partial<SandboxOptions>;
  cases: Case[];
}

const OURS: ArmName[] = ['defaults', 'first-run', 'after-test', 'defaults-again'];
const WITH_HAND: ArmName[] = [...OURS, 'by-hand'];
const WITH_PAPER: ArmName[] = [...WITH_HAND, 'observe', 'paper-rules', 'hill-climb'];
export const LESS_ONE_KNOB: ArmName[] = ['no-class-archive', 'no-prefix-sort', 'no-compiler', 'no-collector'];
const STUDIED: JobName[] = ['terasort', 'wordcount'];
const SIZE_FACTORS = [0.25, 0.5, 2];

export function experimentsOf(size: Size): Experiment[] {
  const studied = STUDIED.map((job) => ({ jobs: [job], size, arms: WITH_HAND }));
  const sortOf = (factor: number): Case => ({
    jobs: ['terasort'],
    size: { ...size, maps: size.maps * factor },
    arms: OURS,
  });
  return [
    {
      name: 'headline',
      node: {},
      cases: JOB_NAMES.map((job) => ({ jobs: [job], size, arms: STUDIED.includes(job) ? WITH_PAPER : WITH_HAND })),
    },
    // The stock ApplicationMaster's 1536 MB, and 768 MB for each of two cores.
    { name: 'short-of-memory', node: { nodeMemoryMb: 3072 }, cases: studied },
    { name: 'stock-step', node: { stepMb: 1024 }, cases: studied },
    { name: 'job-size', node: {}, cases: SIZE_FACTORS.map(sortOf) },
    { name: 'together', node: { scheduler: 'fair' }, cases: [{ jobs: ['terasort', 'bbp'], size, arms: OURS }] },
    {
      name: 'knobs',
      node: {},
      cases: studied.map((one) => ({ ...one, arms: ['defaults', 'first-run', ...LESS_ONE_KNOB] })),
    },
  ];
}

export function labelOf(experiment: Experiment, { jobs, size }: Case): string {
  return `${experiment.name}: ${jobs.join(' with ')}, ${size.maps} maps`;
}
