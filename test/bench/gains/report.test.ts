import { describe, expect, it } from 'vitest';
import { experimentsOf, labelOf } from './experiments.js';
import { FULL_SIZE } from './jobs.js';
import { faultsOf, report } from './report.js';
import { armsDue } from './results.js';

const [headline] = experimentsOf(FULL_SIZE);
const knobs = experimentsOf(FULL_SIZE).find(({ name }) => name === 'knobs');
const SECONDS = { 'first-run': 80, 'after-test': 78, 'by-hand': 60, 'defaults-again': 104, observe: 103 };

/** Each round is on a slower machine than the last, which ratios within a round must cancel. */
function runsOf(count, experiment = headline) {
  return experiment.cases.flatMap((one) =>
    Array.from({ length: count }, (_, round) =>
      one.arms.map((arm) => {
        const amount = (SECONDS[arm] ?? 100) * (round + 1);
        const figures = {
          seconds: amount,
          gbSeconds: amount,
          cpuSeconds: amount,
          spilledRecords: 0,
          cpuUseShare: 1,
          residentShare: 0.9,
          unsuccessfulAttempts: 0,
          checksums: { part: 'same' },
        };
        return {
          label: labelOf(experiment, one),
          roundId: `${round}`,
          arm,
          job: one.jobs[0],
          isTestRun: false,
          figures,
        };
      }),
    ).flat(),
  );
}

describe("the benchmark's report", () => {
  it('gives ratios within rounds, marks those inside the noise, and names missed targets', () => {
    const text = report(runsOf(3), [headline], true);
    expect(text).toMatch(/^first-run +3 +0\.80 \(0\.80 to 0\.80\) +0\.80/m);
    expect(text).toMatch(/^observe +3 +1\.03 \(1\.03 to 1\.03\) ~/m);
    expect(text).toMatch(/^First run, time +0\.80 \(0\.80 to 0\.80\) +0\.85 +met$/m);
    expect(text).toMatch(/^The same, over by hand +1\.30 \(1\.30 to 1\.30\) +1\.00 +MISSED$/m);
  });

  it("gives the geometric mean of the jobs' medians, with its range over rounds", () => {
    const runs = runsOf(3);
    const slow = (job, round) =>
      runs.find((run) => run.arm === 'first-run' && run.job === job && run.roundId === round);
    // 64 times as long in one of six jobs doubles a round's mean. Only grep's median moves.
    for (const run of [slow('grep', '0'), slow('grep', '1'), slow('bbp', '1')]) run.figures.seconds *= 64;
    const text = report(runs, [headline], true);
    expect(text).toMatch(/^first-run +6 +1\.60 \(0\.80 to 3\.20\) +0\.80 \(0\.80 to 0\.80\) .* 90% \(90% to 90%\)$/m);
    expect(text).toMatch(/^observe +2 +1\.03 \(1\.03 to 1\.03\)/m);
  });

  it('compares a run that lacks a knob with the first run of its round', () => {
    const text = report(runsOf(3, knobs), [knobs], true);
    expect(text).toMatch(/^Against first-run .*\n(.+\n)*no-compiler +1\.25 \(1\.25 to 1\.25\)/m);
  });

  it('does not call a target met when one round missed it', () => {
    const runs = runsOf(3);
    for (const run of runs) if (run.arm === 'first-run' && run.roundId === '1') run.figures.seconds *= 1.25;
    expect(report(runs, [headline], true)).toMatch(/^First run, time +0\.80 \(0\.80 to 1\.00\) +0\.85 +not shown/m);
  });

  it('says of the arms that were not chosen that they were not run', () => {
    const chosen = { ...headline, cases: headline.cases.map((one) => ({ ...one, arms: ['defaults', 'first-run'] })) };
    const text = report(runsOf(3, chosen), [chosen], true);
    expect(text).toMatch(/^First run, time +0\.80 \(0\.80 to 0\.80\) +0\.85 +met$/m);
    expect(text).toMatch(/^The same, over by hand +not run +1\.00$/m);
    expect(text).toMatch(/^Observe mode, time +not run +1\.02$/m);
  });

  it('judges no target on two rounds', () => {
    const text = report(runsOf(2), [headline], true);
    expect(text).toMatch(/^The same, over by hand +1\.30 \(1\.30 to 1\.30\) +1\.00 +open: 2 of 3 rounds$/m);
    expect(text).not.toMatch(/ (met|MISSED)$/m);
  });

  it('resumes with the arms that lack a round, beside new runs of the defaults', () => {
    const [one] = headline.cases;
    const runs = runsOf(2).filter(({ arm, roundId }) => arm !== 'by-hand' || roundId === '0');
    const due = (number) => armsDue(runs, labelOf(headline, one), one, number);
    expect([1, 2, 3].map(due)).toEqual([[], ['defaults', 'by-hand'], one.arms]);
  });

  it('leaves out a round without the defaults, but not its wrong output or failure', () => {
    const [one] = headline.cases;
    const runs = runsOf(1);
    const cut = { ...runs[1], roundId: 'cut' };
    runs.push({ ...cut, figures: { ...cut.figures, checksums: { part: 'other' } } });
    runs.push({ ...cut, arm: 'observe', figures: undefined, problem: 'it failed' });
    expect(armsDue(runs, labelOf(headline, one), one, 2)).toEqual(one.arms);
    expect(faultsOf(runs)).toEqual([
      "headline: terasort, 16 maps, first-run: terasort's output differs",
      'headline: terasort, 16 maps, observe: it failed',
    ]);
  });
});
