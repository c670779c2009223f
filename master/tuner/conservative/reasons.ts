import { type Field, LEAN_COMPILER, SERIAL_COLLECTOR, type TaskSettings } from '../../../shared/catalogue.js';
import { changesFrom } from '../../../shared/settings.js';
import { formatBytes } from '../../../shared/units.js';
import type { Decision } from '../../domain/situation.js';
import { expectedBufferMb, expectedSpills } from '../map-sizing.js';
import { outsideHeapMbUnder } from '../needs.js';
import { SHUFFLE_FIELDS } from '../reduce-sizing.js';
import { ownContainerMb } from '../reservation.js';
import type { Sizing } from '../sizing.js';
import { finerStepReasons } from './finer-step.js';

function sortBufferReason(sizing: Sizing, settings: TaskSettings): Decision {
  const spills = expectedSpills(sizing, settings);
  const { sortMb, spillPercent, sortFactor } = settings;
  return {
    rule: 'sort-buffer',
    message:
      spills === 1
        ? `A sort buffer of ${sortMb} MB, spilling at ${spillPercent}, holds a map's whole output, so it is written once.`
        : `A sort buffer of ${sortMb} MB spills about ${spills} times; up to ${sortFactor} files are merged at once.`,
    evidence: { expectedOutputMb: Math.round(expectedBufferMb(sizing)), spills },
  };
}

function shuffleReason(settings: TaskSettings, inputBytes: number): Decision {
  return {
    rule: 'shuffle-buffer',
    message:
      settings.retainedInputPercent > 0
        ? `A reducer's input fits in its shuffle buffer (${settings.shuffleBufferPercent} of the heap) and stays there, so nothing is spilled.`
        : `Reducers pass their input to disk through a small buffer, and up to ${settings.sortFactor} files are merged at once.`,
    evidence: { expectedInput: formatBytes(inputBytes) },
  };
}

function sizeReason({ situation, type, needs }: Sizing, settings: TaskSettings): Decision {
  const { own } = situation.job.tasks[type];
  const outsideHeapMb = outsideHeapMbUnder(settings, needs);
  const heap =
    settings.heapMb === own.heapMb
      ? `keep their heap limit of ${own.heapMb} MB`
      : `a heap of ${settings.heapMb} MB, as rescued ones needed`;
  const seen = needs.estimated ? 'they are estimated, from their resident memory, to hold' : 'they hold';
  const basis = needs.tasks > 0 ? seen : 'they are expected, from the maps, to hold';
  return {
    rule: 'container-size',
    message:
      `${type === 'map' ? 'Maps' : 'Reducers'} get ${settings.containerMb} MB, against ${ownContainerMb(situation, type)}, and ${heap}: ` +
      `${situation.job.tasks.reduce.count > 0 ? 'beside their buffer ' : ''}${basis} ` +
      `${needs.programHeapMb} MB of heap and ${outsideHeapMb} MB outside it.`,
    evidence: { measuredTasks: needs.tasks, programHeapMb: needs.programHeapMb, outsideHeapMb },
  };
}

function compilerReason({ needs }: Sizing, { compiler }: TaskSettings): Decision {
  const late = 'The optimising compiler leaves alone the code that runs only as a task starts';
  return compiler === LEAN_COMPILER
    ? {
        rule: 'compiler',
        message: `${late}, and inlines less: tasks are too short to repay it.`,
        evidence: { cpuMs: Math.round(needs.cpuMs ?? 0) },
      }
    : { rule: 'compiler', message: `${late}.` };
}

function collectorReasons({ situation, type }: Sizing, settings: TaskSettings): Decision[] {
  if (settings.collector !== SERIAL_COLLECTOR || situation.job.tasks[type].own.collector === SERIAL_COLLECTOR)
    return [];
  return [
    {
      rule: 'collector',
      message: `${type === 'map' ? 'A map' : 'A reducer'} uses little heap, so the serial collector will spend the least CPU on it.`,
    },
  ];
}

/** Why these settings, in the user's words. */
export function reasonsFor(sizing: Sizing, settings: TaskSettings, reducerInputBytes?: number): Decision[] {
  const { type, situation } = sizing;
  const changes = changesFrom(type, situation.job.tasks[type].own, settings);
  const changed = (...fields: Field[]) => fields.some((field) => field in changes);
  const sorts =
    type === 'map' && situation.job.tasks.reduce.count > 0 && changed('sortMb', 'spillPercent', 'sortFactor');
  const reasons = [
    ...(sorts ? [sortBufferReason(sizing, settings)] : []),
    ...(reducerInputBytes !== undefined && changed(...SHUFFLE_FIELDS)
      ? [shuffleReason(settings, reducerInputBytes)]
      : []),
    ...(changed('containerMb', 'heapMb') ? [sizeReason(sizing, settings)] : []),
    ...collectorReasons(sizing, settings),
    ...(changed('compiler') ? [compilerReason(sizing, settings)] : []),
    ...finerStepReasons(sizing, settings, reducerInputBytes),
  ];
  return reasons.map((reason) => ({ ...reason, taskType: sizing.type }));
}
