import type { SandboxOptions } from '../../../deploy/sandbox/layout.js';

/** Each gives what differs from the sandbox's 6 GB node, with a 128 MB step and Hadoop's defaults. */
export const SITES = {
  defaults: {},
  // After Amazon EMR's m5.xlarge.
  cloud: {
    nodeMemoryMb: 12_288,
    stepMb: 32,
    properties: {
      'mapreduce.map.memory.mb': 3072,
      'mapreduce.map.java.opts': '-Xmx2458m',
      'mapreduce.reduce.memory.mb': 6144,
      'mapreduce.reduce.java.opts': '-Xmx4916m',
      'yarn.app.mapreduce.am.resource.mb': 6144,
      'mapreduce.task.io.sort.mb': 200,
      'mapreduce.task.io.sort.factor': 48,
    },
  },
  'stock-step': { stepMb: 1024 },
  fair: { scheduler: 'fair' },
  // Room for two stock ApplicationMasters and one stock task, so memory runs out before the cores do.
  'short-of-memory': {
    nodeMemoryMb: 4096,
    properties: {
      'yarn.scheduler.capacity.maximum-am-resource-percent': 0.75,
      // Its users have no folders of their own.
      'dfs.permissions.enabled': false,
    },
  },
} satisfies Record<string, Partial<SandboxOptions>>;

export type SiteName = keyof typeof SITES;
