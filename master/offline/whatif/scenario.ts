import { badInput } from '../../../shared/errors.js';
import { currentNameOf } from '../../../shared/hadoop-xml/old-names.js';
import { BYTES_PER_MB } from '../../../shared/units.js';
import type { FinishedJob } from '../history/finished-job.js';
import { numberSetting } from '../history/run-profile.js';
import { KEY } from '../history/used-configuration.js';
import { findKnob, type JobWide, KNOB_NAMES, parseKnob } from '../predict/models/job-wide.js';
import { parseCodec } from './codecs.js';
import { settingsOfRun } from './observed-run.js';
import { STOCK_BLOCK_MB } from './splits.js';
import type { Scenario } from './what-if.js';

/** As FileInputFormat settles it: the block, held between the two bounds, of which the minimum wins. */
function splitMbOf(job: FinishedJob, values: ReadonlyMap<string, string>): number {
  const bound = (key: string, stock: number) => {
    const text = values.get(key)?.trim();
    if (text !== undefined && !/^\d{1,19}$/.test(text)) throw badInput(`${key} must be a whole number of bytes`);
    return text === undefined ? numberSetting(job, key, stock) : Number(text);
  };
  const wasBounded = numberSetting(job, KEY.splitMinimum, 0) > 1 || KEY.splitMaximum in job.configuration;
  const blockBytes = BYTES_PER_MB * (wasBounded || job.maps === 1 ? STOCK_BLOCK_MB : settingsOfRun(job)['split-mb']);
  const bytes = Math.max(bound(KEY.splitMinimum, 1), Math.min(bound(KEY.splitMaximum, Infinity), blockBytes));
  if (bytes < BYTES_PER_MB) throw badInput(`that makes splits of ${bytes} bytes; for megabytes, set split-mb`);
  return bytes / BYTES_PER_MB;
}

/** Reads settings given by our names or Hadoop's, and refuses any whose effect is not modelled. */
export function readScenario(job: FinishedJob, assignments: Readonly<Record<string, string>>): Scenario {
  const values = new Map(Object.entries(assignments).map(([key, text]) => [currentNameOf(key), text]));
  const settings: JobWide = {};
  for (const [key, text] of values) {
    if (key === KEY.mapOutputCodec) continue;
    const name = findKnob(key);
    if (!name) {
      const modelled = `${KNOB_NAMES.join(', ')}, Hadoop's keys for those, and ${KEY.mapOutputCodec}`;
      throw badInput(`the effect of ${key.slice(0, 80)} is not modelled; these are: ${modelled}`);
    }
    const value = name === 'split-mb' && key !== name ? splitMbOf(job, values) : parseKnob(name, text);
    if ((settings[name] ?? value) !== value) throw badInput(`${name} is given two different values`);
    settings[name] = value;
  }
  const codec = values.get(KEY.mapOutputCodec);
  return { settings, ...(codec !== undefined && { codec: parseCodec(codec) }) };
}
