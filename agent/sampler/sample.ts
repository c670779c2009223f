/** A container's whole process tree at one moment. Totals run from its start and never fall. */
export interface ContainerSample {
  containerId: string;
  /** Empty for an ApplicationMaster or another framework's container. */
  attemptId: string;
  cpuMs: number;
  rssBytes: number;
  virtualBytes: number;
  /** Storage I/O. Absent where the agent may not read it. */
  readBytes?: number;
  writtenBytes?: number;
  /** Programs that its JVM has started, and that were there at the last sample too. */
  childProcesses: number;
  /** Whether its JVM is stopped, as one is that is held at its limit. */
  stopped: boolean;
}
