import { join } from 'node:path';
import { fetchJars, TOOLS_VERSION } from '../../deploy/sandbox/downloads.js';
import type { KeyValues } from '../../deploy/sandbox/layout.js';
import { defines } from '../../shared/defines.js';
import type { ToolCommand } from './tool.fixture.js';

/** `args` are DistCp's own, such as `['-m', '2', source, target]`. */
export async function distCp(args: string[], properties: KeyValues = {}): Promise<ToolCommand> {
  const coordinates = `org.apache.hadoop:hadoop-distcp:${TOOLS_VERSION}`;
  const folder = await fetchJars(`DistCp ${TOOLS_VERSION}`, [{ coordinates, without: ['*'] }], {});
  const jar = join(folder, `hadoop-distcp-${TOOLS_VERSION}.jar`);
  return { command: ['hadoop', 'jar', jar, ...defines(properties), ...args], env: {} };
}
