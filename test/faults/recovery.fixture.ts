/** Hadoop's own waits, of up to ten minutes, cut to seconds. */
export const IMPATIENT = {
  'yarn.nm.liveness-monitor.expiry-interval-ms': 15_000,
  'yarn.resourcemanager.connect.retry-interval.ms': 1000,
  'yarn.resourcemanager.work-preserving-recovery.scheduling-wait-ms': 2000,
  'yarn.client.nodemanager-connect.max-wait-ms': 1000,
  'yarn.client.nodemanager-connect.retry-interval-ms': 500,
  'ipc.client.connect.max.retries': 1,
};

export const RECOVERY = {
  'yarn.resourcemanager.recovery.enabled': true,
  'yarn.resourcemanager.fs.state-store.uri': 'file://${hadoop.tmp.dir}/resource-manager',
};
