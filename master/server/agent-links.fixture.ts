import type { Core } from '../loop/core.js';
import { AgentLinks } from './agent-links.js';

/** Everything goes over the agents' streams. */
export const linksWithoutNats = ({ files }: Core) =>
  new AgentLinks({ publish: () => undefined, connected: () => false }, (node) => files.filesOn(node));
