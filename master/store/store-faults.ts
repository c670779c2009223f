/** The sentences name no path, job or user, since /healthz gives them to anyone. The log has the details. */
export const STORE_FAULTS = {
  damaged: "The master's store is damaged",
  'disk-full': "The disk of the master's store is full",
  unwritable: "The master's store cannot be written",
} as const;
export type StoreFault = keyof typeof STORE_FAULTS;
