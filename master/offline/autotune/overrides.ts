import type { Configuration } from '../../../shared/hadoop-xml/index.js';
import type { FinishedJob } from '../history/finished-job.js';
import {
  entriesOf,
  findKnob,
  type JobWide,
  KNOB_NAMES,
  KNOBS,
  type KnobName,
  propertiesOf,
} from '../predict/models/job-wide.js';

/** The parameters that a configuration directory cannot change for this command, each with the reason. */
export function blockedKnobs(command: readonly string[], site: Configuration): Map<KnobName, string> {
  const blocked = new Map<KnobName, string>();
  for (const name of KNOB_NAMES) {
    const key = KNOBS[name].keys.find((one) => site.finals.has(one));
    if (key) blocked.set(name, `the site has made ${key} final`);
  }
  const words = command.join(' ');
  for (const [, key = ''] of words.matchAll(/(?:-D\s*|-{1,2}(?:hive|job)conf\s+)['"]?([\w.]+)=/g)) {
    const name = key.includes('.') ? findKnob(key) : undefined;
    if (name) blocked.set(name, `the command sets ${key}`);
  }
  if (/\s-numReduceTasks\s/.test(words)) blocked.set('reducers', 'the command has -numReduceTasks');
  return blocked;
}

/** The settings that none of the command's jobs took. A key that history does not keep is taken to have arrived. */
export function overriddenKnobs(settings: JobWide, jobs: readonly FinishedJob[]): KnobName[] {
  const took = (job: FinishedJob, name: KnobName, value: number) =>
    name === 'reducers'
      ? job.reduces === value
      : Object.entries(propertiesOf({ [name]: value })).every(
          ([key, text]) => (job.configuration[key] ?? text) === text,
        );
  return entriesOf(settings)
    .filter(([name, value]) => jobs.length > 0 && !jobs.some((job) => took(job, name, value)))
    .map(([name]) => name);
}
