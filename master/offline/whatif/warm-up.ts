const LOADING = { cpuSeconds: 1.2, mostShare: 0.8 };
/** Compiling grows with the root of the work: the longer a JVM runs, the more of its code turns hot, ever more slowly. */
const COMPILING = { perRootSecond: 2.5, mostCpuSeconds: 8 };

/** What a task spends on loading and compiling, at `size` times the input of one whose counter showed `countedSeconds`. */
export function warmUpCpuSeconds(countedSeconds: number, size: number): number {
  const { perRootSecond, mostCpuSeconds } = COMPILING;
  const loadingSeconds = Math.min(LOADING.cpuSeconds, LOADING.mostShare * countedSeconds);
  // Solves work + perRootSecond * root(work) = the rest of the counter.
  const rootWork = Math.sqrt(perRootSecond ** 2 / 4 + countedSeconds - loadingSeconds) - perRootSecond / 2;
  // Past the observed size the curve is not known, so its slope there is kept.
  const growth = size <= 1 ? Math.sqrt(Math.max(0, size)) : (1 + size) / 2;
  return loadingSeconds + Math.min(mostCpuSeconds, perRootSecond * rootWork * growth);
}
