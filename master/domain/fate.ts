import type { MemoryKill } from '../../shared/failure.js';
import type { JobState } from './views.js';

/** What the ResourceManager says of a job that has fallen silent. */
export interface Fate {
  /** `RUNNING` also while it waits for its next ApplicationMaster. `UNKNOWN` if YARN has forgotten it or was not told. */
  state: JobState;
  /** Absent if the ResourceManager's access lists hide it from us. */
  endMs?: number;
  killedBy?: string;
  /** Present for a job that failed, if YARN killed its first ApplicationMaster for memory. */
  applicationMasterKill?: MemoryKill;
  /** Present for a job whose application runs others too. */
  applicationEnded?: boolean;
}
