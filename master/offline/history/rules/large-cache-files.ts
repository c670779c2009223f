import { maximum, sum } from '../../../../shared/statistics.js';
import { counted } from '../../../../shared/text.js';
import { BYTES_PER_MB, formatBytes, gbSeconds } from '../../../../shared/units.js';
import { KEY } from '../used-configuration.js';
import type { Draft, RuleContext } from './rule.js';

const LARGE_BYTES = 500 * BYTES_PER_MB;
const COPY_BYTES_PER_MS = (100 * BYTES_PER_MB) / 1000;

export function* largeCacheFiles({ stage, profile: { job } }: RuleContext): Iterable<Draft> {
  const large = [KEY.cacheFileSizes, KEY.cacheArchiveSizes]
    .flatMap((key) => job.configuration[key]?.split(',').map(Number) ?? [])
    .filter((bytes) => Number.isFinite(bytes) && bytes > LARGE_BYTES);
  if (large.length === 0) return;
  const nodes = new Set(job.attempts.map(({ node }) => node)).size;
  const copyMs = sum(large) / COPY_BYTES_PER_MS;
  yield {
    rule: 'large-cache-file',
    severity: 'warning',
    message: `The distributed cache holds ${counted(large.length, 'file')} of over 500 MB, which every node copies before its first task.`,
    evidence: [
      `The largest is ${formatBytes(maximum(large))}; ${formatBytes(sum(large) * nodes)} in all for ${counted(nodes, 'node')}.`,
    ],
    advice: 'Keep it at a fixed, world-readable HDFS path, so that nodes reuse their copy from job to job.',
    saving: {
      gbSeconds: gbSeconds(stage.containerMb, copyMs * stage.parallelism),
      elapsedMs: copyMs,
      basis: 'if this run had to copy it, at 100 MB a second',
    },
  };
}
