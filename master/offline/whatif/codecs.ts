import { badInput } from '../../../shared/errors.js';
import type { FinishedJob } from '../history/finished-job.js';
import { KEY } from '../history/used-configuration.js';

/** Costs are for each megabyte before compression. */
export interface Codec {
  name: string;
  /** Bytes after for each byte before. */
  ratio: number;
  packSecondsPerMb: number;
  unpackSecondsPerMb: number;
}

export const NO_CODEC: Codec = { name: 'none', ratio: 1, packSecondsPerMb: 0, unpackSecondsPerMb: 0 };
const FAST = { ratio: 0.35, packSecondsPerMb: 0.003, unpackSecondsPerMb: 0.0015 };
const ZLIB = { ratio: 0.2, packSecondsPerMb: 0.025, unpackSecondsPerMb: 0.004 };

/** Round figures for text-like records, by the last word of the codec's class. */
const CODECS: readonly Codec[] = [
  ...['DefaultCodec', 'DeflateCodec', 'GzipCodec'].map((name) => ({ name, ...ZLIB })),
  ...['SnappyCodec', 'Lz4Codec', 'LzoCodec'].map((name) => ({ name, ...FAST })),
  { name: 'ZStandardCodec', ratio: 0.2, packSecondsPerMb: 0.006, unpackSecondsPerMb: 0.002 },
  { name: 'BZip2Codec', ratio: 0.15, packSecondsPerMb: 0.15, unpackSecondsPerMb: 0.04 },
];

const findCodec = (className: string) => CODECS.find(({ name }) => name === className.trim().split('.').at(-1));

export function parseCodec(className: string): Codec {
  const codec = findCodec(className);
  if (codec) return codec;
  throw badInput(
    `the codec ${className.slice(0, 80)} is not modelled; these are: ${CODECS.map(({ name }) => name).join(', ')}`,
  );
}

/** The codec that the job would compress with. One of another make is priced as Hadoop's default. */
export function codecOfRun({ configuration }: FinishedJob): Codec {
  return findCodec(configuration[KEY.mapOutputCodec] ?? '') ?? parseCodec('DefaultCodec');
}
