// Every class is named exactly, since a subclass of any of them may write straight to the output folder.
import { type StageOutput, Tool } from '../../../shared/generated/mronline/v1/evidence.js';
import type { Properties } from '../../../shared/hadoop-xml/configuration.js';

const within = (prefix: string, names: string[]) => names.map((name) => `${prefix}.${name}`);

/** Each keeps an attempt's files out of sight until the attempt commits. */
const COMMITTERS = [
  'org.apache.hadoop.mapred.FileOutputCommitter',
  ...within('org.apache.hadoop.mapreduce.lib.output', ['FileOutputCommitter', 'committer.manifest.ManifestCommitter']),
  ...within('org.apache.hadoop.fs.s3a.commit', [
    'magic.MagicS3GuardCommitter',
    'staging.StagingCommitter',
    'staging.DirectoryStagingCommitter',
    'staging.PartitionedStagingCommitter',
  ]),
  ...within('org.apache.parquet.hadoop', ['ParquetOutputCommitter', 'mapred.MapredParquetOutputCommitter']),
];

const HADOOP_FORMATS = ['Text', 'SequenceFile', 'SequenceFileAsBinary', 'MapFile'].map((name) => `${name}OutputFormat`);
const ORC_FORMAT = 'org.apache.orc.mapreduce.OrcOutputFormat';

/** Each writes only at its committer's work path. */
const FORMATS = [
  ...within('org.apache.hadoop.mapred', HADOOP_FORMATS),
  ...within('org.apache.hadoop.mapreduce.lib.output', HADOOP_FORMATS),
  ...within('org.apache.parquet', [
    'hadoop.ParquetOutputFormat',
    'hadoop.example.ExampleOutputFormat',
    'hadoop.mapred.DeprecatedParquetOutputFormat',
    'avro.AvroParquetOutputFormat',
  ]),
  ORC_FORMAT,
  'org.apache.orc.mapred.OrcOutputFormat',
  ...within('org.apache.avro', [
    'mapred.AvroOutputFormat',
    'mapreduce.AvroKeyOutputFormat',
    'mapreduce.AvroKeyValueOutputFormat',
    'mapreduce.AvroSequenceFileOutputFormat',
  ]),
];

const PIG_STORERS = [
  ...within('org.apache.pig.builtin', ['PigStorage', 'BinStorage', 'JsonStorage', 'AvroStorage', 'OrcStorage']),
  ...within('org.apache.pig.impl.io', ['InterStorage', 'TFileStorage', 'SequenceFileInterStorage']),
  'org.apache.parquet.pig.ParquetStorer',
];

interface KnownOutput {
  formats: readonly string[];
  committers: readonly string[];
  /** False where the tool chooses its folders itself. */
  needsFolder: boolean;
}

const OF_ANY_JOB: KnownOutput = { formats: FORMATS, committers: COMMITTERS, needsFolder: true };

const OF_TOOLS: Partial<Record<Tool, KnownOutput>> = {
  // Each attempt copies to a temporary file of its own and renames it. A retry skips, or replaces, whole files.
  [Tool.TOOL_DISTCP]: {
    formats: ['org.apache.hadoop.tools.mapred.CopyOutputFormat'],
    committers: ['org.apache.hadoop.tools.mapred.CopyCommitter'],
    needsFolder: false,
  },
  // Each attempt writes to a folder of its own and renames, and the client keeps one file for each task.
  [Tool.TOOL_HIVE]: {
    formats: ['org.apache.hadoop.hive.ql.io.HiveOutputFormatImpl'],
    committers: ['org.apache.hadoop.hive.ql.io.HiveFileFormatUtils$NullOutputCommitter'],
    needsFolder: false,
  },
  [Tool.TOOL_PIG]: { formats: PIG_STORERS, committers: COMMITTERS, needsFolder: false },
  [Tool.TOOL_SQOOP_IMPORT]: {
    ...OF_ANY_JOB,
    formats: [...FORMATS, ...within('org.apache.sqoop.mapreduce', ['RawKeyTextOutputFormat', 'AvroOutputFormat'])],
  },
};

const isTrue = (value: string) => value.trim().toLowerCase() === 'true';

/** Settings under which a known format writes in place after all. */
const IN_PLACE = [
  {
    format: ORC_FORMAT,
    key: 'orc.mapreduce.output.skip-temporary-directory',
    holds: isTrue,
    clause: 'it has ORC write straight to the output folder',
  },
  ...[
    { key: 'distcp.direct.write', holds: isTrue, clause: 'DistCp -direct writes straight to the target' },
    { key: 'distcp.copy.append', holds: isTrue, clause: 'DistCp -append adds to files in place' },
    {
      key: 'distcp.blocks.per.chunk',
      holds: (value: string) => Number(value) !== 0,
      clause: 'DistCp -blocksperchunk copies files in pieces',
    },
  ].map((setting) => ({ format: 'org.apache.hadoop.tools.mapred.CopyOutputFormat', ...setting })),
];

/** The keys of a job's configuration that `outputObjection` reads. */
export const OUTPUT_KEYS: readonly string[] = IN_PLACE.map(({ key }) => key);

const knownTo = (tool: Tool) => OF_TOOLS[tool] ?? OF_ANY_JOB;

/** Whether all that the stage puts out is known to be files. */
export function writesFiles(output: StageOutput | undefined, tool: Tool): boolean {
  if (!output || output.formatClasses.length === 0) return false;
  const { formats, needsFolder } = knownTo(tool);
  return needsFolder ? output.toFolder : output.formatClasses.every((name) => formats.includes(name));
}

/** Why a second attempt could meet, or repeat, what the first one wrote; undefined if it could not. */
export function outputObjection(
  output: StageOutput | undefined,
  tool: Tool,
  properties: Properties,
): string | undefined {
  if (!output || output.formatClasses.length === 0 || output.committerClasses.length === 0) {
    return 'what it writes through could not be found out';
  }
  const known = knownTo(tool);
  const format = output.formatClasses.find((name) => !known.formats.includes(name));
  if (known.needsFolder && !output.toFolder) {
    return `its output format, ${output.formatClasses.join(', ')}, does not write files to an output folder`;
  }
  if (format !== undefined && !(known.needsFolder && output.formatWasRead)) {
    return `its ${tool === Tool.TOOL_PIG ? 'storer' : 'output format'}, ${format}, is not known to write only through the committer`;
  }
  const committer = output.committerClasses.find((name) => !known.committers.includes(name));
  if (committer !== undefined) return `its committer, ${committer}, is not known to discard a lost attempt's output`;
  return IN_PLACE.find(
    ({ format, key, holds }) => output.formatClasses.includes(format) && holds(properties[key] ?? ''),
  )?.clause;
}
