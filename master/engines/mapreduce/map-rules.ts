import type { TaskSettings } from '../../../shared/catalogue.js';
import { LARGEST_SORT_MB } from '../../../shared/constraints.js';
import { formatPercent } from '../../../shared/units.js';
import type { Decision } from '../../domain/situation.js';
import { cpuAgainstOwn, largerSortFactor, withValues } from '../../tuner/conservative/experiments.js';
import { FIRST_PREFERENCES, type Sizing } from '../../tuner/sizing.js';
import { between, type Experiment, type Sizer, type StageRules } from '../../tuner/stage-rules.js';
import { startWith } from '../../tuner/started-settings.js';
import { mapChange } from './live-rules.js';
import {
  combinesStrongly,
  expectedBufferMb,
  expectedSpills,
  LEAST_SORT_MB,
  mapSettings,
  smallerSortMb,
  smallSpillsMb,
} from './map-sizing.js';
import { nextSplitBytes } from './next-split.js';

/** The sort axis runs this far past the one-spill size, so that sampling can hit it. */
const ONE_SPILL_REACH = 2;
const SLOWER_THAN_OWN = 1.1;

function sortBufferReason(sizing: Sizing, settings: TaskSettings): Decision {
  const spills = expectedSpills(sizing, settings);
  const { sortMb, spillPercent, sortFactor } = settings;
  const buffer = `${startWith(sizing.situation, 'maps')} a sort buffer of ${sortMb} MB that spills when ${formatPercent(spillPercent)} full`;
  const gist =
    spills === 1
      ? `${buffer}. It should hold a map's whole output, which is then written only once.`
      : `${buffer}, and merge up to ${sortFactor} files at once. `;
  return {
    rule: 'sort-buffer',
    gist,
    message: spills === 1 ? gist : `${gist}Each should spill about ${spills} times.`,
    evidence: { expectedOutputMb: Math.round(expectedBufferMb(sizing)), spills },
  };
}

const smallerSortBuffer: Experiment = {
  rule: 'smaller-sort-buffer',
  challenge(incumbent) {
    const { sizing, settings } = incumbent;
    const sortMb = smallerSortMb(settings.sortMb);
    const combines = combinesStrongly(sizing);
    const spillsAnyway = expectedSpills(sizing, settings) > 1 && settings.sortMb > smallSpillsMb(sizing);
    if (!sortMb || !((combines && spillsAnyway) || sizing.situation.job.options.goal === 'memory')) return undefined;
    const reason = combines
      ? `the combiner leaves ${formatPercent(sizing.needs.combinedShare)} of the records, which makes spills cheap`
      : 'the goal is least memory';
    return { preferences: withValues(incumbent, { sortMb }), what: `a sort buffer of ${sortMb} MB, as ${reason}` };
  },
};

const ownSortBuffer: Experiment = {
  rule: 'own-sort-buffer',
  challenge(incumbent) {
    const { sizing, settings } = incumbent;
    const { sortMb } = sizing.stage.own;
    const spillsMore = settings.sortMb < sortMb && expectedSpills(sizing, settings) > 1;
    if (!(spillsMore && cpuAgainstOwn(incumbent) > SLOWER_THAN_OWN)) return undefined;
    const what = `a sort buffer of up to the job's own ${sortMb} MB, as maps seem slower with a smaller one`;
    return { preferences: withValues(incumbent, { sortMb }), what };
  },
};

const oneSpill: Experiment = {
  rule: 'one-spill',
  challenge({ sizing, settings }) {
    if (sizing.preferences.values.sortMb !== undefined || expectedSpills(sizing, settings) <= 1) return undefined;
    const preferences = { ...sizing.preferences, oneSpill: true };
    // Under a strong combiner, one spill saves too little time to pay for a larger container.
    const isLarger = mapSettings({ ...sizing, preferences }).containerMb > settings.containerMb;
    if (isLarger && sizing.situation.job.options.goal !== 'time') return undefined;
    return { preferences, what: "a sort buffer that holds a map's whole output" };
  },
};

function oneSpillMb(sizer: Sizer): number {
  return mapSettings(sizer.sizing({ ...FIRST_PREFERENCES, values: { sortMb: LARGEST_SORT_MB } })).sortMb;
}

export const MAP_RULES: StageRules = {
  inputBytes: nextSplitBytes,
  settings: mapSettings,
  bufferReasons(sizing, settings) {
    const { own, outputs } = sizing.stage;
    const changed = (['sortMb', 'spillPercent', 'sortFactor'] as const).some((field) => settings[field] !== own[field]);
    return outputs.length > 0 && changed ? [sortBufferReason(sizing, settings)] : [];
  },
  liveChange: mapChange,
  retreats: [ownSortBuffer],
  experiments: [
    smallerSortBuffer,
    oneSpill,
    largerSortFactor(({ sizing, settings }) => expectedSpills(sizing, settings) > settings.sortFactor),
  ],
  space: {
    axes: {
      sortMb: { span: (sizer) => [LEAST_SORT_MB, oneSpillMb(sizer) * ONE_SPILL_REACH], scale: 'log' },
      spillPercent: between(0.5, 0.95, 'linear'),
      sortFactor: between(10, 110, 'log'),
    },
    sizeField: 'sortMb',
    spillFields: ['spillPercent', 'sortFactor'],
    maySpill: (sizer) => sizer.stage.outputs.length > 0 && oneSpillMb(sizer) > LEAST_SORT_MB,
    holdingAll: (sizer, { sortMb }, rest) =>
      sortMb !== undefined && sortMb >= oneSpillMb(sizer) ? { ...rest, oneSpill: true } : undefined,
  },
};
