import { badInput } from '../../shared/errors.js';
import type { TaskFile } from '../../shared/generated/mronline/v1/delivery.js';
import { findParameter } from '../../shared/parameters.js';
import { parseValue } from '../../shared/settings.js';

/**
 * Text for java.util.Properties. Catalogue names and valid values hold nothing that needs escaping.
 * One bad entry refuses the whole file, as settings are only safe together.
 */
export function formatProperties({ revision, properties }: TaskFile): string {
  const lines = Object.entries(properties).map(([name, value]) => {
    const parameter = findParameter(name);
    if (!parameter) throw badInput(`${JSON.stringify(name.slice(0, 80))} is not in the catalogue`);
    parseValue(parameter, value);
    return `${parameter.name}=${value.trim()}\n`;
  });
  return `# revision ${revision}\n${lines.sort().join('')}`;
}
