/**
 * Runs each arm once, back to back. From round to round each takes each place in turn, so that a machine that drifts
 * favours none. Rounds count from 1.
 */
export async function runInTurn<Arm extends string, Result>(
  arms: readonly Arm[],
  round: number,
  run: (arm: Arm) => Promise<Result>,
): Promise<Record<Arm, Result>> {
  const first = (round - 1) % arms.length;
  const results = {} as Record<Arm, Result>;
  for (const arm of [...arms.slice(first), ...arms.slice(0, first)]) results[arm] = await run(arm);
  return results;
}
