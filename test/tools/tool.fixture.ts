import { mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import type { KeyValues } from '../../deploy/sandbox/layout.js';
import { type Cluster, tuned } from '../cluster/cluster.fixture.js';

/** One run of a tool: `cluster.succeed(command, { env })` as it is, or with `tuned(command)`. */
export interface ToolCommand {
  command: string[];
  env: Record<string, string>;
}

/** Runs it to its end under `mronline run` with these flags. Throws with its output unless it succeeds. */
export function runTool(cluster: Cluster, { command, env }: ToolCommand, flags: string[]) {
  return cluster.succeed(tuned(command, flags), { env });
}

/** A new folder for a tool's local files, which goes when the sandbox does. */
export function scratchFolder(cluster: Cluster, tool: string): Promise<string> {
  return mkdtemp(join(cluster.sandbox.directory, `${tool}-`));
}

/** Adds to the JVM options that `properties` gives each type of task. */
export function withTaskOptions(properties: KeyValues, options: string[]): KeyValues {
  const keys = ['mapreduce.map.java.opts', 'mapreduce.reduce.java.opts'];
  const extended = keys.map((key) => [key, [properties[key] ?? [], options].flat().join(' ')]);
  return { ...properties, ...Object.fromEntries(extended) };
}
