import type { Security } from './security.js';

/** Takes every caller for the master's own user, as an injected request has no socket to ask the kernel about. */
export const OWN_CALLERS: Security = {
  tokens: { current: () => [], find: () => undefined },
  sessionKey: Buffer.alloc(32),
  isOwn: () => true,
};
