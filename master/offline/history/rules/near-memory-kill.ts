import { grantedMb, STOCK_VIRTUAL_RATIO } from '../../../../shared/constraints.js';
import { formatPercent } from '../../../../shared/units.js';
import { isOn, numberSetting, peakMbOf } from '../run-profile.js';
import { KEY } from '../used-configuration.js';
import { type Draft, type RuleContext, savingOf } from './rule.js';

const NEAR_SHARE = 0.93;
const SAFE_SHARE = 0.85;

export function* nearMemoryKill({ profile: { job, limits }, stage, planned }: RuleContext): Iterable<Draft> {
  const killed = stage.attempts.some(({ failure }) => failure?.memoryKill);
  if (!planned || killed) return;
  const physicalShare = peakMbOf(stage, 'PHYSICAL') / stage.containerMb;
  const virtualLimitMb = Math.round(stage.containerMb * numberSetting(job, KEY.virtualRatio, STOCK_VIRTUAL_RATIO));
  const virtualShare = peakMbOf(stage, 'VIRTUAL') / virtualLimitMb;
  // A task that outlived the virtual limit shows that the nodes do not enforce it.
  const nearVirtual = isOn(job, KEY.virtualCheck, true) && virtualShare >= NEAR_SHARE && virtualShare <= 1;
  if (physicalShare < NEAR_SHARE && !nearVirtual) return;

  const [kind, share, limitMb] =
    physicalShare >= NEAR_SHARE
      ? (['physical', physicalShare, stage.containerMb] as const)
      : (['virtual', virtualShare, virtualLimitMb] as const);
  const containerMb = grantedMb(Math.max((stage.containerMb * share) / SAFE_SHARE, planned.containerMb), limits);
  const canGrow = containerMb > stage.containerMb;
  const outlook = share > 1 ? 'a node that enforces it would kill them' : 'a little more data would get them killed';
  yield {
    rule: 'near-memory-kill',
    severity: 'warning',
    message: `The ${stage.plural} reached ${formatPercent(share)} of their ${kind} memory limit; ${outlook}.`,
    evidence: [
      `The largest used ${Math.round(share * limitMb)} MB of ${limitMb} MB, with a heap of ${planned.heapMb} MB.`,
    ],
    advice: canGrow
      ? 'Grow the container and keep the heap as it is.'
      : 'No larger container is allowed, so lower -Xmx.',
    ...(canGrow && { changes: { containerMb } }),
    ...(kind === 'virtual' && { clusterSettings: { [KEY.virtualCheck]: 'false' } }),
    saving: savingOf(stage, 0, 'the price of a failure avoided', containerMb),
  };
}
