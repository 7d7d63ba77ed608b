/** Element builders. Strings become text nodes, so nothing from the data is ever parsed as markup. */

import { onEnd } from "./signal";

type Attributes = Record<string, string | number>;
type Child = Node | string;

function fill<E extends Element>(element: E, attributes: Attributes, children: Child[]): E {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

export function html<K extends keyof HTMLElementTagNameMap>(tag: K, attributes: Attributes = {}, ...children: Child[]) {
  return fill(document.createElement(tag), attributes, children);
}

export function svg<K extends keyof SVGElementTagNameMap>(tag: K, attributes: Attributes = {}, ...children: Child[]) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** Write text only if it differs: most reports change little, and every write costs a layout. */
export function setText(element: Element, text: string): void {
  if (element.textContent !== text) element.textContent = text;
}

/** Call `listener` when the element's size changes, until `lifetime` ends. */
export function onResize(element: Element, lifetime: AbortSignal, listener: () => void): void {
  const observer = new ResizeObserver(listener);
  observer.observe(element);
  onEnd(lifetime, () => observer.disconnect());
}
