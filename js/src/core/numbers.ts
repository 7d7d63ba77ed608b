export function clamp(value: number, low: number, high: number): number {
  return Math.min(high, Math.max(low, value));
}

export function lerp(from: number, to: number, fraction: number): number {
  return from + (to - from) * fraction;
}

/** Interpolate by ratio, as suits sizes. */
export function lerpLog(from: number, to: number, fraction: number): number {
  return from * (to / from) ** fraction;
}

export function formatCount(count: number): string {
  return count.toLocaleString("en-US");
}

export function formatScore(score: number | null): string {
  return score === null ? "–" : score.toFixed(2);
}

/** Copy binary data into a typed array. A message's buffers need not be aligned, so they cannot be viewed in place. */
export function unpack<T>(data: DataView, type: new (buffer: ArrayBuffer) => T): T {
  return new type(data.buffer.slice(data.byteOffset, data.byteOffset + data.byteLength) as ArrayBuffer);
}
