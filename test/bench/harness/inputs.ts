import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { runCommand, type Session } from '../../../deploy/demo/commands.js';
import * as workloads from '../../../deploy/demo/workloads.js';
import { fetchDebianPackage } from '../../../deploy/sandbox/downloads.js';
import { webHdfsUrl } from '../../../deploy/sandbox/records.js';
import { formatBytes } from '../../../shared/units.js';

/** The GNU Collaborative International Dictionary of English and Princeton's WordNet: about 70 MB of text. */
async function readDictionaries(session: Session): Promise<Buffer> {
  const texts = [];
  for (const name of ['gcide', 'wn']) {
    const advice = 'The word count needs Debian or Ubuntu, after "apt-get update".';
    const directory = await fetchDebianPackage(`dict-${name}`, advice, session);
    texts.push(gunzipSync(await readFile(join(directory, 'usr', 'share', 'dictd', `${name}.dict.dz`))));
  }
  return Buffer.concat(texts);
}

function* repeated(text: Buffer, totalBytes: number): Generator<Buffer> {
  for (let leftBytes = totalBytes; leftBytes > 0; leftBytes -= text.length) yield text.subarray(0, leftBytes);
}

/** Writes the workload's input to HDFS, a block for each map, unless it is there already. */
export async function prepareInput(session: Session, workload: workloads.Workload): Promise<void> {
  const input = workloads.inputOf(workload);
  // Each appears only once the input is whole.
  const lastFile = `${input}/${workload.name === 'terasort' ? '_SUCCESS' : 'text'}`;
  if ((await fetch(webHdfsUrl(session.sandbox, lastFile, 'GETFILESTATUS'))).ok) return;

  await workloads.removeFromHdfs(session.sandbox, input);
  if (workload.name === 'terasort') return workloads.writeSortInput(session, workload);
  const totalBytes = workloads.inputBytesOf(workload);
  session.report?.(`Writing ${formatBytes(totalBytes)} of input`);
  const text = repeated(await readDictionaries(session), totalBytes);
  await runCommand(session, ['hadoop', 'fs', workloads.blockSizeOption(workload), '-put', '-', lastFile], text);
}
