/// <reference lib="dom" />
/// <reference lib="dom.iterable" />
import { useLayoutEffect, useState } from "preact/hooks";

/** A value that lives outside any component. */
export class Cell<T> {
  readonly listeners: Set<() => void> = new Set();
  #value: T;

  constructor(value: T) {
    this.#value = value;
  }

  get value(): T {
    return this.#value;
  }

  set value(next: T) {
    this.#value = next;
    for (const listener of this.listeners) listener();
  }
}

/** The cell's value; the component is drawn again when it changes. */
export function useCell<T>(cell: Cell<T>): T {
  const [, setSeen] = useState(cell.value);
  useLayoutEffect(() => {
    const listener = (): void => setSeen(() => cell.value);
    cell.listeners.add(listener);
    return () => void cell.listeners.delete(listener);
  }, [cell]);
  return cell.value;
}
