import assert from "node:assert/strict";

/** Assert that two lists of numbers agree to within `tolerance`. */
export function assertClose(actual: ArrayLike<number> | null | undefined, expected: number[], tolerance = 1e-6): void {
  const values = Array.from(actual ?? []);
  const close = values.length === expected.length && values.every((v, i) => Math.abs(v - expected[i]) <= tolerance);
  assert.ok(close, `[${values}] is not close to [${expected}]`);
}
