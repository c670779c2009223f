/**
 * Least squares on sums of products, by the sweep operator (Goodnight, 1979). A matrix is an array of rows over
 * the terms and, last, the target. Sweeping a term brings it into the regression and sweeping it again takes it
 * out, each in time independent of the number of samples. That is what makes searching over terms affordable.
 */
export type Products = Float64Array[];

export function addScaled(sum: Float64Array, vector: Float64Array, factor: number, length = sum.length): void {
  for (let i = 0; i < length; i++) sum[i] = (sum[i] ?? 0) + factor * (vector[i] ?? 0);
}

/** The sum of the parts over the chosen terms and the target, with `ridge` added for all terms but the first. */
export function combine(parts: readonly Products[], terms: readonly number[], ridge: number): Products {
  const kept = [...terms, (parts[0]?.length ?? 0) - 1];
  return kept.map((term, i) => {
    const row = new Float64Array(kept.length);
    for (const part of parts) {
      const source = part[term] as Float64Array;
      for (let j = 0; j < kept.length; j++) row[j] = (row[j] ?? 0) + (source[kept[j] ?? 0] ?? 0);
    }
    if (i > 0 && i < terms.length) row[i] = (row[i] ?? 0) + ridge;
    return row;
  });
}

export function sweep(products: Products, term: number): void {
  const pivotRow = products[term] as Float64Array;
  const pivot = pivotRow[term] ?? 1;
  pivotRow[term] = 1;
  for (let j = 0; j < pivotRow.length; j++) pivotRow[j] = (pivotRow[j] ?? 0) / pivot;
  for (const row of products) {
    if (row === pivotRow) continue;
    const factor = row[term] ?? 0;
    row[term] = 0;
    addScaled(row, pivotRow, -factor);
  }
}

/** The coefficient of a term that is swept in; for the last row, the sum of squared residuals. */
export function coefficient(products: Products, term: number): number {
  return products[term]?.[products.length - 1] ?? 0;
}

/** Sweeps every term in, in place, and gives the coefficients. */
export function solve(products: Products): number[] {
  const terms = [...products.keys()].slice(0, -1);
  for (const term of terms) sweep(products, term);
  return terms.map((term) => coefficient(products, term));
}
