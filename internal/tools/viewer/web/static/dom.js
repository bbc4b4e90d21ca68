// Small helpers for the document. Strings only ever become text nodes, never markup.

/**
 * Returns the element with an id, which must be of the given type.
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 */
export function typed(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page has no ${type.name} #${id}`);
  return found;
}

/** @param {string} id */
export const element = (id) => typed(id, HTMLElement);
/** @param {string} id */
export const input = (id) => typed(id, HTMLInputElement);
/** @param {string} id */
export const select = (id) => typed(id, HTMLSelectElement);

/**
 * Makes an element.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
export function make(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/**
 * Replaces an element's children, unless they would be the same. That spares a
 * repaint, and keeps a selection or a half-made click. The focus goes to the new child with the same data-key.
 * @param {string} id
 * @param {...(Node | string)} children
 */
export function fill(id, ...children) {
  const target = element(id);
  const next = /** @type {HTMLElement} */ (target.cloneNode());
  next.append(...children.filter((child) => child !== ""));
  if (next.isEqualNode(target)) return;
  const key = target.contains(document.activeElement) ? document.activeElement?.getAttribute("data-key") : null;
  target.replaceChildren(...next.childNodes);
  const heir = key ? target.querySelector(`[data-key="${CSS.escape(key)}"]`) : null;
  if (heir instanceof HTMLElement) heir.focus({ preventScroll: true });
}

/**
 * Reports whether two values that went, or could go, through JSON are equal.
 * @param {unknown} a
 * @param {unknown} b
 */
export const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

/**
 * Writes a count with its noun.
 * @param {number} n
 * @param {string} noun
 */
export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

/**
 * Gives a menu new choices, and keeps the one chosen if it is among them, or else takes the first.
 * @param {string} id
 * @param {[value: string, label: string][]} choices
 */
export function offer(id, choices) {
  const menu = select(id);
  const chosen = menu.selectedOptions[0]?.value;
  fill(id, ...choices.map(([value, label]) => new Option(label, value)));
  const index = Math.max(
    choices.findIndex(([value]) => value === chosen),
    0,
  );
  if (menu.selectedIndex !== index) menu.selectedIndex = index;
}

/**
 * @param {string} color
 * @param {"" | "line"} [kind]
 */
export function swatch(color, kind = "") {
  const made = make("i", `swatch ${kind}`);
  made.style.background = color;
  return made;
}

/**
 * Makes a row of a table.
 * @param {"td" | "th"} tag
 * @param {...(Node | string)} cells
 */
export function row(tag, ...cells) {
  return make("tr", "", ...cells.map((cell) => make(tag, "", cell)));
}

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

/**
 * Writes a number to three figures, or whole if it is larger.
 * @param {number} value
 */
export function number(value) {
  const size = Math.abs(value);
  if (size >= 1e9 || (size < 1e-4 && size > 0)) return value.toExponential(2);
  return size >= 1000 ? whole.format(value) : String(Number(value.toPrecision(3)));
}
