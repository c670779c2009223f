/**
 * Epsilon-SVR by sequential minimal optimisation with second-order pair selection (Fan, Chen and Lin, 2005).
 * Each sample has one weight, between -cost and cost, and the weights sum to zero. A step raises one weight and
 * lowers another. It stops at zero, where the slope of the objective changes by twice epsilon.
 */
export interface SvrProblem {
  /** By rows, with ones on the diagonal. */
  kernel: readonly Float32Array[];
  targets: Float64Array;
  cost: number;
  epsilon: number;
  /** The largest violation of optimality that is left standing, in the unit of the targets. */
  tolerance: number;
  mostSteps: number;
  /** Such a sample keeps a weight of zero, and is predicted at no extra cost. */
  isHeldOut?: (row: number) => boolean;
  /** Feasible weights to start from. */
  start?: Float64Array;
}

export interface SvrSolution {
  weights: Float64Array;
  bias: number;
  predictions: Float64Array;
}

/** Stands in for the zero curvature between two samples with the same inputs. */
const LEAST_CURVATURE = 1e-9;

export function solveSvr(problem: SvrProblem): SvrSolution {
  const { kernel, targets, cost, epsilon, tolerance, mostSteps } = problem;
  const weights = problem.start?.slice() ?? new Float64Array(targets.length);
  const residuals = targets.slice();
  // Added to a residual, these give the slope for raising or lowering its weight; infinite where that is barred.
  const raiseShifts = new Float64Array(targets.length).fill(-Infinity);
  const lowerShifts = new Float64Array(targets.length).fill(Infinity);
  const setWeight = (row: number, weight: number) => {
    weights[row] = weight;
    raiseShifts[row] = weight >= cost ? -Infinity : weight < 0 ? epsilon : -epsilon;
    lowerShifts[row] = weight <= -cost ? Infinity : weight > 0 ? -epsilon : epsilon;
  };
  weights.forEach((weight, row) => {
    if (!problem.isHeldOut?.(row)) setWeight(row, weight);
    if (weight === 0) return;
    const similarities = kernel[row] as Float32Array;
    for (let i = 0; i < residuals.length; i++) residuals[i] = (residuals[i] ?? 0) - weight * (similarities[i] ?? 0);
  });

  const anyRow = kernel[0] as Float32Array;
  let raised = applyStep(residuals, raiseShifts, anyRow, anyRow, 0);
  for (let steps = 0; ; steps++) {
    const raisedRow = kernel[raised] as Float32Array;
    const slope = (residuals[raised] ?? 0) + (raiseShifts[raised] ?? 0);
    const { lowered, violation } = choosePartner(residuals, lowerShifts, raisedRow, slope);
    if (violation < tolerance || steps >= mostSteps) {
      const bias = slope - violation / 2;
      return { weights, bias, predictions: targets.map((target, row) => target - (residuals[row] ?? 0) + bias) };
    }
    const up = weights[raised] ?? 0;
    const down = weights[lowered] ?? 0;
    const gap = slope - (residuals[lowered] ?? 0) - (lowerShifts[lowered] ?? 0);
    const ceiling = up < 0 ? 0 : cost;
    const floor = down > 0 ? 0 : -cost;
    const step = Math.min(gap / (2 - 2 * (raisedRow[lowered] ?? 0) + LEAST_CURVATURE), ceiling - up, down - floor);
    setWeight(raised, step === ceiling - up ? ceiling : up + step);
    setWeight(lowered, step === down - floor ? floor : down - step);
    raised = applyStep(residuals, raiseShifts, raisedRow, kernel[lowered] as Float32Array, step);
  }
}

/** Updates the residuals and, in the same pass, finds the weight that most wants to rise. */
function applyStep(
  residuals: Float64Array,
  raiseShifts: Float64Array,
  raisedRow: Float32Array,
  loweredRow: Float32Array,
  step: number,
): number {
  let steepest = -Infinity;
  let next = 0;
  for (let row = 0; row < residuals.length; row++) {
    const residual = (residuals[row] ?? 0) - step * ((raisedRow[row] ?? 0) - (loweredRow[row] ?? 0));
    residuals[row] = residual;
    const slope = residual + (raiseShifts[row] ?? 0);
    if (slope > steepest) {
      steepest = slope;
      next = row;
    }
  }
  return next;
}

/** The weight whose lowering gains most, and the widest gap between slopes. */
function choosePartner(residuals: Float64Array, lowerShifts: Float64Array, raisedRow: Float32Array, slope: number) {
  let lowered = 0;
  let bestGain = 0;
  let violation = -Infinity;
  for (let row = 0; row < residuals.length; row++) {
    const gap = slope - (residuals[row] ?? 0) - (lowerShifts[row] ?? 0);
    if (gap > violation) violation = gap;
    // Keeping the sign spares a test of it, which the processor could not predict.
    const signedSquare = gap * Math.abs(gap);
    const curvature = 1 - (raisedRow[row] ?? 0) + LEAST_CURVATURE;
    if (signedSquare > bestGain * curvature) {
      bestGain = signedSquare / curvature;
      lowered = row;
    }
  }
  return { lowered, violation };
}
