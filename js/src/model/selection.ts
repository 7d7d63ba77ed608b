/** A selection is one bit a row, lowest first. */

import type { Selected } from "./scene";

export function hasBit(bits: DataView, row: number): boolean {
  return ((bits.getUint8(row >> 3) >> (row & 7)) & 1) === 1;
}

export function rowsWithBit(bits: DataView): number[] {
  const rows = [];
  for (let row = 0; row < 8 * bits.byteLength; row++) if (hasBit(bits, row)) rows.push(row);
  return rows;
}

export function selectionOf(n: number, includes: (row: number) => boolean): Selected {
  const bits = new Uint8Array(Math.ceil(n / 8));
  let count = 0;
  for (let row = 0; row < n; row++) {
    if (!includes(row)) continue;
    bits[row >> 3] |= 1 << (row & 7);
    count++;
  }
  return { count, bits: count > 0 ? new DataView(bits.buffer) : null };
}

export function isSelected({ bits }: Selected, row: number): boolean {
  return bits !== null && hasBit(bits, row);
}
