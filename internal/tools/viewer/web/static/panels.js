// Keeps the panel of the newest pick where it can be seen: first in the list, and scrolled into view until it has its answer.
// A live answer never shrinks, so that what is below it stays under the pointer.

import { element } from "./dom.js";

/** The id of the panel that is being kept in view, or "". */
let followed = "";

/** @param {HTMLElement} parent */
const steadyIn = (parent) => /** @type {NodeListOf<HTMLElement>} */ (parent.querySelectorAll(".steady"));

/** @param {string} id */
export function bringUp(id) {
  const [list, panel] = [element("picks"), element(id)];
  // The others move and it stays, since moving an element takes the focus from it.
  const all = [...list.children];
  panel.after(...all.slice(0, all.indexOf(panel)));
  followed = id;
  for (const answer of steadyIn(panel)) answer.style.minHeight = "";
}

/** @param {boolean} answered  Whether the panels show the answers to all that has been asked. */
export function keepUp(answered) {
  for (const answer of steadyIn(element("picks"))) answer.style.minHeight = `${answer.offsetHeight}px`;
  if (!followed) return;
  const panel = element(followed);
  panel.scrollIntoView({ block: panel.offsetHeight > (panel.closest("aside")?.clientHeight ?? 0) ? "start" : "nearest" });
  if (answered) followed = "";
}
