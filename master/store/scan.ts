import { createRequire } from 'node:module';
import { execa } from 'execa';

const SCRIPT = `
const [library, path, pragma] = process.argv.slice(1);
try {
  console.log(new (require(library))(path, { readonly: true }).pragma(pragma, { simple: true }));
} catch (caught) {
  if (!/^SQLITE_(CORRUPT|NOTADB|IOERR_READ|IOERR_CORRUPTFS)/.test(caught.code)) throw caught;
  console.log(caught.message);
}`;

/**
 * Reads every page of a store, and gives the first damage that it finds. The master's own connection would answer from
 * its cache. A large store takes minutes, and only a process can be stopped in the middle of that.
 */
export async function scanStore(
  path: string,
  check: 'quick_check' | 'integrity_check',
  cancelSignal: AbortSignal,
): Promise<string | undefined> {
  const library = createRequire(import.meta.url).resolve('better-sqlite3');
  const { stdout, stderr, failed, signal, code } = await execa(
    process.execPath,
    ['-e', SCRIPT, library, path, `${check}(1)`],
    { cancelSignal, reject: false },
  );
  if (cancelSignal.aborted) return undefined;
  if (failed)
    throw new Error(/^\w*Error: (.*)/m.exec(stderr)?.[1] ?? `the scan ended with ${signal ?? code ?? 'an error'}`);
  return stdout === 'ok' ? undefined : stdout;
}
