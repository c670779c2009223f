import { createHash } from 'node:crypto';
import { badInput } from '../../../shared/errors.js';
import { readJson, writeText } from './files.js';
import type { JobTimeModel } from './models/job-time-model.js';

const FORMAT = 'mronline-model';
/** Raise it whenever a saved model would predict differently, or not at all. */
const VERSION = 1;

/** A changed weight would still give a plausible number, which no schema could catch. */
function checksumOf(model: unknown): string {
  return createHash('sha256')
    .update(JSON.stringify(model ?? null))
    .digest('hex');
}

export async function saveModel(path: string, model: JobTimeModel): Promise<void> {
  await writeText(path, `${JSON.stringify({ format: FORMAT, version: VERSION, sha256: checksumOf(model), model })}\n`);
}

export async function loadModel(path: string): Promise<JobTimeModel> {
  const file = (await readJson(path, 'is not a model file, or was cut short')) as Record<string, unknown> | null;
  if (file?.format !== FORMAT) throw badInput(`${path} is not a model file; make one with mronline model train`);
  if (file.version !== VERSION) {
    throw badInput(
      `${path} is in version ${String(file.version)} of the format, and this mronline reads ${VERSION}; train it again`,
    );
  }
  if (file.sha256 !== checksumOf(file.model))
    throw badInput(`${path} was changed or damaged after it was saved; train it again`);
  return file.model as JobTimeModel;
}
