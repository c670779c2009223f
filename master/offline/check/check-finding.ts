import { formatPosition, type Position } from '../../../shared/hadoop-xml/index.js';
import type { Severity } from '../../domain/severity.js';

export interface CheckFinding {
  rule: string;
  /** `error`: Hadoop refuses it or tasks die of it. `warning`: they may, or the setting does not do what it says. */
  severity: Severity;
  message: string;
  /** The keys at fault, the likeliest first. */
  keys: string[];
  /** `file:line`, where the files are known. */
  where?: string;
}

export function finding(severity: Severity, rule: string, keys: string[], message: string): CheckFinding {
  return { rule, severity, message, keys };
}

export const at = (position: Position, found: CheckFinding) => ({ ...found, where: formatPosition(position) });

export function quoted(text: string): string {
  return JSON.stringify(text.length > 60 ? `${text.slice(0, 60)}...` : text);
}
