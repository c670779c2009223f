import { Worker } from 'node:worker_threads';

/** Starts the entry `NAME.worker.ts` that lies beside the module at `besideUrl`. */
export function startWorker(name: string, besideUrl: string, workerData?: unknown): Worker {
  if (!besideUrl.endsWith('.ts')) return new Worker(new URL(`${name}.worker.js`, besideUrl), { workerData });
  // When run from source, a thread does not inherit the TypeScript loader.
  const [loader, entry, parent] = [import.meta.resolve('tsx/esm/api'), `./${name}.worker.ts`, besideUrl].map((text) =>
    JSON.stringify(text),
  );
  return new Worker(`import(${loader}).then((tsx) => tsx.tsImport(${entry}, ${parent}))`, { eval: true, workerData });
}
