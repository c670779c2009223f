import { LEAN_COMPILER, SERIAL_COLLECTOR, type TaskSettings } from '../../../shared/catalogue.js';
import { grantedMb } from '../../../shared/constraints.js';
import { stagesFeeding } from '../../domain/job.js';
import type { Decision } from '../../domain/situation.js';
import { outsideHeapMbUnder } from '../needs.js';
import { HOLD_MARGIN_MB, ownContainerMb } from '../reservation.js';
import type { Sizing } from '../sizing.js';
import type { StageRules } from '../stage-rules.js';
import { startWith } from '../started-settings.js';
import { asUsual } from '../usual.js';
import { finerStepReasons } from './finer-step.js';

/** Any less is lost in the rounding of a container's size. */
const NOTABLE_ROOM_MB = 128;

function sizeReason({ situation, stage, needs: most, preferences }: Sizing, settings: TaskSettings): Decision {
  const needs = asUsual(most);
  const outsideHeapMb = outsideHeapMbUnder(settings, needs);
  const moreMb = most.programHeapMb + outsideHeapMbUnder(settings, most) - needs.programHeapMb - outsideHeapMb;
  const unusual =
    moreMb > HOLD_MARGIN_MB && needs.tasks > 0
      ? ` The largest needed up to ${moreMb} MB more, which is taken to be unusual.`
      : '';
  const roomMb = Math.round(needs.programHeapMb * (preferences.heapMargin - 1) + settings.youngMb);
  const room = roomMb > NOTABLE_ROOM_MB ? ` Up to ${roomMb} MB are added, as a margin and as room for garbage.` : '';
  const heap =
    settings.heapMb === stage.own.heapMb
      ? `the job's own heap limit of ${settings.heapMb} MB`
      : `a heap limit of ${settings.heapMb} MB, as rescued ones needed`;
  const measured = needs.estimated ? 'their resident memory' : 'those measured so far';
  const [feeding] = stagesFeeding(situation.job, stage);
  const basis = needs.tasks === 0 && feeding ? `the ${feeding.plural}` : measured;
  const gist = `${startWith(situation, stage.plural)} containers of ${settings.containerMb} MB, against the job's own ${ownContainerMb(situation, stage)} MB, and ${heap}. `;
  const beside = stage.inputs.length + stage.outputs.length > 0 ? ' beside their buffer,' : '';
  return {
    rule: 'container-size',
    gist,
    message: `${gist}Judging by ${basis}, they need ${needs.programHeapMb} MB of heap${beside} and ${outsideHeapMb} MB outside the heap.${room}${unusual}`,
    evidence: { measuredTasks: needs.tasks, programHeapMb: needs.programHeapMb, outsideHeapMb },
  };
}

function compilerReason({ situation, needs }: Sizing, { compiler }: TaskSettings): Decision {
  const late = `${startWith(situation, 'tasks')} JVM flags that spend less CPU on compiling`;
  return compiler === LEAN_COMPILER
    ? {
        rule: 'compiler',
        message: `${late} code, since they are too short to repay it.`,
        evidence: { cpuMs: Math.round(needs.cpuMs ?? 0) },
      }
    : { rule: 'compiler', message: `${late} code that runs only at their start.` };
}

function collectorReasons({ situation, stage }: Sizing, settings: TaskSettings): Decision[] {
  if (settings.collector !== SERIAL_COLLECTOR || stage.own.collector === SERIAL_COLLECTOR) return [];
  const message = `${startWith(situation, 'tasks')} the serial garbage collector, which takes the least CPU where little heap is used.`;
  return [{ rule: 'collector', message }];
}

/** Why these settings, in the user's words. */
export function reasonsFor(sizing: Sizing, settings: TaskSettings, rules: StageRules): Decision[] {
  const { situation, stage } = sizing;
  const { own } = stage;
  const resized = grantedMb(settings.containerMb, situation.cluster.limits) !== ownContainerMb(situation, stage);
  const reasons = [
    ...rules.bufferReasons(sizing, settings),
    ...(resized || settings.heapMb !== own.heapMb ? [sizeReason(sizing, settings)] : []),
    ...collectorReasons(sizing, settings),
    ...(settings.compiler !== own.compiler ? [compilerReason(sizing, settings)] : []),
    ...finerStepReasons(sizing, settings, rules),
  ];
  return reasons.map((reason) => ({ ...reason, stage }));
}
