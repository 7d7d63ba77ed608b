/** A value that can be watched. */
export interface Readable<T> {
  readonly value: T;
  /** Call `listener` after each change. */
  listen(listener: (value: T) => void): void;
}

/** Listeners are never removed: a signal belongs to one view and is collected with it. */
export class Signal<T> implements Readable<T> {
  #value: T;
  #listeners: ((value: T) => void)[] = [];

  constructor(value: T) {
    this.#value = value;
  }

  get value(): T {
    return this.#value;
  }

  set value(value: T) {
    if (value === this.#value) return;
    this.#value = value;
    for (const listener of this.#listeners) listener(value);
  }

  listen(listener: (value: T) => void): void {
    this.#listeners.push(listener);
  }
}

/** Run `action` now, and again whenever one of `inputs` changes. */
export function effect(inputs: Readable<unknown>[], action: () => void): void {
  for (const input of inputs) input.listen(action);
  action();
}

/** A value computed from others. It notifies only when the result differs. */
export function derived<T>(inputs: Readable<unknown>[], compute: () => T): Readable<T> {
  const result = new Signal(compute());
  for (const input of inputs) {
    input.listen(() => {
      result.value = compute();
    });
  }
  return result;
}

/** A pending timeout, or 0. It is no number under Node, where the unit tests run. */
export type Timer = ReturnType<typeof setTimeout> | 0;

/** Clean up when `lifetime` ends. The listener is dropped then, as a host may keep the signal for ever. */
export function onEnd(lifetime: AbortSignal, cleanUp: () => void): void {
  lifetime.addEventListener("abort", cleanUp, { once: true });
}
