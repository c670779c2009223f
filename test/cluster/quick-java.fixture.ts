// Most of a test's CPU time is JVMs loading Hadoop's classes. Test clusters therefore get a Java home whose `java`
// starts them from class-data archives. Commands and job configurations stay as they are, so the tuner sees none of it.
import { createHash } from 'node:crypto';
import { mkdir, mkdtemp, readdir, readFile, rm, stat, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { execa } from 'execa';
import { cached, fetchHadoop, findJavaHome } from '../../deploy/sandbox/downloads.js';
import { DEFAULT_OPTIONS } from '../../deploy/sandbox/layout.js';
import { killAtExit } from '../../deploy/sandbox/processes.js';
import { readAttempts, readChecksums, submittedJobs } from '../../deploy/sandbox/records.js';
import { startSandbox } from '../../deploy/sandbox/sandbox.js';
import { TEST_JOBS_JAR } from '../../shared/package-files.js';
import { shellQuoted } from '../../shared/shell.js';

const FIRST_TIER_ONLY = '-XX:TieredStopAtLevel=1';
/** Tasks have a small archive of their own: the large one adds 30 MB to the memory that the tuner measures. */
const ARCHIVES = ['task', 'other'];
const CHOOSE_ARCHIVE = '[[ $* == *" attempt_"* ]] && archive=task || archive=other';

async function writeJavaHome(home: string, realHome: string, javaScript: string): Promise<void> {
  await mkdir(join(home, 'bin'), { recursive: true });
  await writeFile(join(home, 'bin', 'java'), javaScript, { mode: 0o755 });
  await symlink(join(realHome, 'bin', 'jar'), join(home, 'bin', 'jar'));
}

/** Fills `lists` with what each daemon, the client, the ApplicationMaster and each task load for one job. */
async function listClasses(realHome: string, lists: string): Promise<void> {
  const scratch = await mkdtemp(join(tmpdir(), 'mronline-classes-'));
  const directory = join(scratch, 'sandbox');
  await Promise.all([directory, lists].map((folder) => mkdir(folder)));
  const java = `${shellQuoted(join(realHome, 'bin', 'java'))} ${FIRST_TIER_ONLY}`;
  const listing = `-XX:DumpLoadedClassList=${shellQuoted(lists)}/$archive-$$`;
  await writeJavaHome(scratch, realHome, `#!/bin/bash\n${CHOOSE_ARCHIVE}\nexec ${java} ${listing} "$@"\n`);
  killAtExit(directory);
  const sandbox = await startSandbox({ directory, javaHome: scratch });
  try {
    const job = ['hadoop', 'jar', TEST_JOBS_JAR, 'mronline.testjobs.Workload', '-Dworkload.maps=1', '/listed'];
    const { stderr } = await execa('mronline', ['run', '--', ...job], { env: sandbox.env });
    await readAttempts(sandbox, submittedJobs(stderr)[0]!);
    await readChecksums(sandbox, '/listed');
  } finally {
    await sandbox.down();
  }
  await rm(scratch, { recursive: true });
}

async function writeArchive(realHome: string, jars: string, lists: string, file: string): Promise<void> {
  const names = (await readdir(lists)).filter((name) => name.startsWith(basename(file)));
  const texts = await Promise.all(names.map((name) => readFile(join(lists, name), 'utf8')));
  // A killed JVM leaves half a line, and later Javas number their classes, each JVM in its own way.
  const lines = texts.flatMap((text) => text.split('\n').slice(0, -1)).filter((line) => !line.includes(' source: '));
  await writeFile(`${file}.list`, `${[...new Set(lines.map((line) => line.replace(/ id: \d+$/, '')))].join('\n')}\n`);
  const files = [`-XX:SharedClassListFile=${file}.list`, `-XX:SharedArchiveFile=${file}`];
  await execa(join(realHome, 'bin', 'java'), ['-Xshare:dump', '-XX:+UseSerialGC', ...files, '-cp', jars]);
}

/**
 * An archive serves only jars at the head of the class path, so Hadoop's are named there too. They stay behind a job's
 * own jar where that comes first, and a task that lists or uses mronline's class archive starts as it was told to.
 */
function javaScript(realHome: string, jars: string): string {
  return `#!/bin/bash
java=${shellQuoted(join(realHome, 'bin', 'java'))} jars=${shellQuoted(jars)} words=("$@") classPath=$CLASSPATH at=
for index in "\${!words[@]}"; do
  [[ \${words[index]} == -cp ]] && at=$((index + 1)) classPath=\${words[index + 1]}
done
if [[ $classPath != *"$jars"* || $classPath == *job.jar*"$jars"* || $* =~ -XX:(DumpLoadedClassList|SharedArchiveFile) ]]; then
  exec "$java" ${FIRST_TIER_ONLY} "$@"
fi
if [[ $at ]]; then words[at]=$jars:$classPath; else words=(-cp "$jars:$classPath" "$@"); fi
${CHOOSE_ARCHIVE}
exec "$java" ${FIRST_TIER_ONLY} -XX:SharedArchiveFile="\${0%/bin/java}/$archive" "\${words[@]}"
`;
}

/** For the machine's Java. The first call for a release takes up to a minute, and fills the cache. */
export async function quickJavaHome(hadoopVersion = DEFAULT_OPTIONS.hadoopVersion): Promise<string> {
  const realHome = await findJavaHome();
  const jars = join(await fetchHadoop({}, hadoopVersion), '*');
  const script = javaScript(realHome, jars);
  const { mtimeMs: builtMs } = await stat(join(realHome, 'lib', 'modules'));
  const digest = createHash('sha256').update(`${builtMs} ${script}`).digest('hex');
  return cached(`test-java-${digest.slice(0, 10)}`, async (home) => {
    const isDefault = hadoopVersion === DEFAULT_OPTIONS.hadoopVersion;
    // Releases load much the same classes, and an archive leaves out those that its jars lack.
    const lists = join(isDefault ? home : await quickJavaHome(), 'lists');
    if (isDefault) await listClasses(realHome, lists);
    await Promise.all(ARCHIVES.map((name) => writeArchive(realHome, jars, lists, join(home, name))));
    await writeJavaHome(home, realHome, script);
  });
}
