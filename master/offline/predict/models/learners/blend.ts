import { lowest, sum } from '../../../../../shared/statistics.js';
import { absoluteError, type Learner, type TrainingSet } from './learner.js';

type BlendFit = { name: string; weight: number; fit: unknown }[];

/** The weights are multiples of one part in this many. */
const PARTS = 10;

/**
 * A weighted mean of other models, built a part at a time from their held-out predictions (Caruana and others,
 * 2004). One model may win every part, which makes the blend a plain choice.
 */
export function createBlend(
  learners: Readonly<Record<string, Learner>>,
  isWorthTrying: (name: string, data: TrainingSet) => boolean,
): Learner<BlendFit> {
  return {
    predict: (members, inputs) =>
      sum(members.map(({ name, weight, fit }) => weight * (learners[name]?.predict(fit, inputs) ?? Number.NaN))),
    train(data) {
      const members = Object.entries(learners)
        .filter(([name]) => isWorthTrying(name, data))
        .map(([name, learner]) => ({ name, parts: 0, ...learner.train(data) }));
      const sharedRows = Math.min(...members.map(({ heldOut }) => heldOut.length));
      let heldOut = new Array<number>(sharedRows).fill(0);
      for (let part = 1; part <= PARTS; part++) {
        const trials = members.map((member) => ({
          member,
          blended: heldOut.map((value, row) => value + ((member.heldOut[row] ?? 0) - value) / part),
        }));
        const best = lowest(trials, ({ blended }) => absoluteError(data.samples, blended));
        best.member.parts++;
        heldOut = best.blended;
      }
      const chosen = members.filter(({ parts }) => parts > 0);
      return {
        fit: chosen.map(({ name, parts, fit }) => ({ name, weight: parts / PARTS, fit })),
        heldOut,
        settings: Object.fromEntries(chosen.map(({ name, parts }) => [name, parts / PARTS])),
        notes: chosen.flatMap(({ name, notes }) => notes.map((note) => `its ${name}: ${note}`)),
      };
    },
  };
}
