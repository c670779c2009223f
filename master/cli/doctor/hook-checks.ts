import { existsSync, statSync } from 'node:fs';
import {
  activationProperties,
  blockedKeys,
  describeFragileKeys,
  fragileKeys,
  siteHookJar,
} from '../../../shared/activation.js';
import { messageOf } from '../../../shared/errors.js';
import type { Configuration } from '../../../shared/hadoop-xml/index.js';
import { readJobOptions } from '../../../shared/job-options.js';
import { HOOK_JAR_FILE } from '../../../shared/package-files.js';
import { type LinkCheck, checksOn } from './link-check.js';

const { ok, warning, error } = checksOn('hook');
const READABLE_BY_ALL = 0o004;

function checkJar(jar: string): LinkCheck {
  if (!existsSync(jar)) {
    return warning(
      `${jar} is not on this machine.`,
      'Only NodeManagers need it. If theirs is elsewhere, give --hook-jar.',
    );
  }
  if (statSync(jar).mode & READABLE_BY_ALL) return ok(`${jar} is readable by every user of this machine.`);
  return error(`${jar} is not readable by every user, so their jobs run untuned.`, `chmod a+r ${jar}`);
}

function checkActivation(site: Configuration, jar: string): LinkCheck {
  if (fragileKeys(site).length > 0) {
    const { fault, fix } = describeFragileKeys(site);
    return error(`The site's ${fault}.`, `Run install.yml if the playbook wrote them; otherwise ${fix}.`);
  }
  const wanted = activationProperties(site, jar);
  const blocked = blockedKeys(site, wanted);
  if (blocked.length > 0) {
    return error(`The site makes ${blocked.join(', ')} final, so the hook cannot load.`, 'Remove <final> there.');
  }
  if (siteHookJar(site) === undefined) return ok('Jobs opt in one by one, through `mronline run`.');
  return ok(`The site loads the hook into every job's ApplicationMaster, in ${readJobOptions(site.values).mode} mode.`);
}

/** Whether a job submitted from this machine would load the hook. */
export function checkHook(site: Configuration, givenJar: string | undefined): LinkCheck[] {
  const jar = givenJar ?? siteHookJar(site) ?? HOOK_JAR_FILE;
  try {
    return [checkJar(jar), checkActivation(site, jar)];
  } catch (caught) {
    return [error(`${messageOf(caught)}.`, 'Correct that, or jobs run untuned.')];
  }
}
