// The demo's controls, which are all that the page can change in a world.

import { sendControl } from "./connection.js";
import { element, fill, make } from "./dom.js";
/** @import { Control } from "./connection.js" */
/** @import { Gate } from "./protocol.js" */

/** @param {Control} control */
export async function work(control) {
  fill("demo-error", await sendControl(control));
}

/**
 * Shows the controls if the world has them.
 * @param {boolean} enabled
 * @param {Gate[]} gates
 * @param {boolean[]} propagators  Which are running.
 */
export function showDemo(enabled, gates, propagators) {
  element("demo").hidden = element("tool-threat").hidden = !enabled;
  if (!enabled) return;
  fill(
    "demo-gates",
    ...gates.map(({ name, shut }) => {
      return toggle(name, !shut, shut ? "Shut. Click to open it." : "Open. Click to shut it.", { gate: name, shut: !shut });
    }),
  );
  fill(
    "demo-propagators",
    ...propagators.map((running, i) => {
      const help = running ? "Running. Click to stop it." : "Stopped. Click to start it.";
      return toggle(`propagator ${i + 1}`, running, help, { propagator: i, running: !running });
    }),
  );
}

/**
 * @param {string} label
 * @param {boolean} on
 * @param {string} help
 * @param {Control} control
 */
function toggle(label, on, help, control) {
  const button = make("button", "", label);
  button.ariaPressed = String(on);
  button.title = help;
  button.onclick = () => work(control);
  return button;
}
