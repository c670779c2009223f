import { withoutDirectionControls } from '../../../shared/text.js';

/** All that a page shows of users' text comes in here. */
export function parsePageData(json: string): unknown {
  return JSON.parse(json, (_, value: unknown) => (typeof value === 'string' ? withoutDirectionControls(value) : value));
}
