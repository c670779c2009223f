import { randomUUID } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import type { KeyValues } from '../../../deploy/sandbox/layout.js';
import type { Sandbox } from '../../../deploy/sandbox/sandbox.js';
import { defines } from '../../../shared/defines.js';
import { TASK_TYPES } from '../../../shared/mapreduce/ids.js';
import { byHand, PAPER_RULES } from './fixed-settings.js';
import type { JobName, Launch } from './jobs.js';

export interface Entrant {
  sandbox: Sandbox;
  job: JobName;
  /** A name that no earlier run has had, so that the knowledge base starts empty. */
  freshName: string;
  /** Of the arm's test run. */
  testJobId?: string;
}

export interface Arm {
  /** Runs just before the timed run, in every round, and is reported apart. */
  testRun?: (entrant: Entrant) => Launch;
  run: (entrant: Entrant) => Launch | Promise<Launch>;
}

function pinned(...jvmParameters: string[]): string[] {
  return ['--pin', TASK_TYPES.flatMap((type) => jvmParameters.map((name) => `mronline.${type}.${name}`)).join(',')];
}

const PAPER_ONLY = ['--no-prefix-sort', ...pinned('young.mb', 'collector', 'huge-pages', 'compiler')];

function firstRun(...flags: string[]): Arm {
  return { run: ({ freshName }) => ({ runFlags: ['--name', freshName, ...flags] }) };
}

function withSettings(properties: KeyValues = {}): Launch {
  return { options: defines(properties) };
}

async function withExport({ sandbox, testJobId = '' }: Entrant): Promise<Launch> {
  const { stdout } = await execa('mronline', ['job', testJobId, '--export', 'conf'], { env: sandbox.env });
  const file = join(sandbox.directory, 'tmp', `${randomUUID()}.xml`);
  await writeFile(file, stdout);
  return { options: ['-conf', file] };
}

export const ARMS = {
  defaults: { run: () => ({}) },
  'first-run': firstRun(),
  'by-hand': { run: ({ job }) => withSettings(byHand(job)) },
  'after-test': {
    testRun: ({ freshName }) => ({ runFlags: ['--name', freshName, '--mode', 'aggressive'] }),
    run: ({ freshName }) => ({ runFlags: ['--name', freshName, '--size-master'] }),
  },
  'defaults-again': { run: () => ({}) },
  observe: firstRun('--mode', 'observe'),
  'paper-rules': { run: ({ job }) => withSettings(PAPER_RULES[job]) },
  'hill-climb': {
    testRun: () => ({ runFlags: ['--no-knowledge', '--mode', 'aggressive', '--search', 'hill-climb', ...PAPER_ONLY] }),
    run: withExport,
  },
  'no-class-archive': firstRun('--no-class-archive'),
  'no-prefix-sort': firstRun('--no-prefix-sort'),
  'no-compiler': firstRun(...pinned('compiler')),
  'no-collector': firstRun(...pinned('young.mb', 'collector')),
} satisfies Record<string, Arm>;

export type ArmName = keyof typeof ARMS;
export const ARM_NAMES = Object.keys(ARMS) as ArmName[];
