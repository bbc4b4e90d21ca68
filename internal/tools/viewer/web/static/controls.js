// Sends the user's changes to the world and says what came of them, and has the switches of gates and propagators.

import { count, element, fill, make, same } from "./dom.js";

/** @import { Address, Control, GateSwitch, Outcome } from "./protocol.js" */

/** Longer than the server takes to give up on a change. */
const timeoutMS = 8000;
/** How long the report of a change that was made stays. */
const lingerMS = 6000;
const maxSwitches = 60;

export class Controls {
  editable = false;
  /** Counts the reports, so that a late success does not replace a later one. A failure does. */
  #report = 0;
  /** That of the last failure that was no refusal. */
  #mishap = -1;
  #host;

  /** @param {{address: () => Address, paused: () => boolean, refresh: () => void}} host */
  constructor(host) {
    this.#host = host;
  }

  /**
   * Makes a change, and returns the tick that has it, or null if none of it is known to have been made.
   * @param {Control} control
   * @param {string} what  Such as "Shutting door".
   */
  async work(control, what) {
    if (document.body.dataset.state === "lost") {
      this.#mishap = this.report(`${what}: not sent, since the server is not answering.`, true);
      return null;
    }
    const [mine, address] = [this.report(`${what}…`), this.#host.address()];
    const outcome = await send({ ...address, ...control });
    if (!same(address, this.#host.address())) return null;
    const made = !outcome.error && (outcome.accepted > 0 || outcome.refused === 0);
    const unseen = made && this.#host.paused() && !control.propagator ? " Resume to see it." : "";
    const text = `${what}: ${describe(outcome)}${unseen}`;
    if (outcome.error) this.#mishap = this.report(text, true);
    else if (outcome.refused > 0) this.report(text, true);
    else if (mine === this.#report) this.mention(text);
    this.#host.refresh();
    return made ? outcome.tick : null;
  }

  /**
   * @param {string} text
   * @param {boolean} [failed]
   */
  report(text, failed = false) {
    fill("outcome", text);
    element("outcome").className = failed ? "error" : "";
    return ++this.#report;
  }

  /**
   * Reports something for a while.
   * @param {string} text
   */
  mention(text) {
    const shown = this.report(text);
    setTimeout(() => shown === this.#report && this.report(""), lingerMS);
  }

  /** Takes away the report of a failure, whose cause may have passed. A change that was held has been made by now. */
  forgetFailure() {
    if (this.#report === this.#mishap) this.report("");
  }

  /**
   * @param {GateSwitch[]} gates  As they are now, whatever tick is shown.
   * @param {boolean[]} propagators  Which are running.
   */
  showSwitches(gates, propagators) {
    element("switches").hidden = !this.editable || gates.length + propagators.length === 0;
    const rest = gates.length - maxSwitches;
    fill(
      "gate-switches",
      ...gates.slice(0, maxSwitches).map(({ name, shut }) => {
        const help = shut ? "Shut. Click to open it." : "Open. Click to shut it.";
        const work = () => this.work({ gate: { name, shut: !shut } }, `${shut ? "Opening" : "Shutting"} ${name}`);
        return toggle(name, shut ? "shut" : "open", !shut, help, work);
      }),
      rest > 0 ? make("span", "muted", `and ${count(rest, "more gate")}; use kehai gate`) : "",
    );
    fill(
      "propagator-switches",
      ...propagators.map((running, index) => {
        const [name, help] = [`propagator ${index + 1}`, running ? "Running. Click to stop it." : "Stopped. Click to start it."];
        const work = () => this.work({ propagator: { index, running: !running } }, `${running ? "Stopping" : "Starting"} ${name}`);
        return toggle(name, running ? "on" : "off", running, help, work);
      }),
    );
  }
}

/**
 * @param {Control & Address} control
 * @returns {Promise<Outcome>}
 */
async function send(control) {
  const failure = { tick: 0, accepted: 0, refused: 0, errors: null };
  try {
    const response = await fetch("control", { method: "POST", body: JSON.stringify(control), signal: AbortSignal.timeout(timeoutMS) });
    return response.ok ? await response.json() : { ...failure, error: await response.text() };
  } catch {
    return { ...failure, error: "the server did not answer, so the change may or may not be made" };
  }
}

/** @param {Outcome} outcome */
function describe({ tick, accepted, refused, errors, warnings, inside, error }) {
  if (error) return error;
  // The world's own words advise a claim, which the page cannot make.
  const cause = errors?.[0]?.code === "not_owner" ? "only the client that owns it can change it" : errors?.[0]?.message;
  if (refused > 0) return `${accepted > 0 ? `done for ${accepted}, but refused for ${refused}` : "refused"}: ${cause}`;
  const warning = inside ? `it has ${count(inside.length, "agent")} inside` : warnings?.[0]?.message;
  return `done${tick > 0 ? ` in tick ${tick}` : ""}${warning ? `, but ${warning}` : ""}.`;
}

/**
 * @param {string} name
 * @param {string} state
 * @param {boolean} on
 * @param {string} help
 * @param {() => void} work
 */
function toggle(name, state, on, help, work) {
  const button = make("button", "", name, make("span", "muted", ` ${state}`));
  button.dataset.key = name;
  return Object.assign(button, { ariaPressed: String(on), title: help, onclick: work });
}
