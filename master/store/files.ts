/** SQLite's files beside the store hold its latest writes. */
export const STORE_SUFFIXES = ['', '-wal', '-shm'];

export const filesOfStore = (store: string): string[] => STORE_SUFFIXES.map((suffix) => store + suffix);
