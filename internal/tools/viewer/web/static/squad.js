// The Order tool: the first click chooses some agents, and the second sends them there.

import { count, element, fill, input, offer, select } from "./dom.js";
import { bringUp } from "./panels.js";

/** @import { Controls } from "./controls.js" */
/** @import { MoversInfo, Point, WorldInfo } from "./protocol.js" */

/** The most that the server takes. */
const maxSquad = 256;
/** The menu's value for leaving each mover on its own route. It is no route's name. */
const ownRoute = "*";

export class Squad {
  /** @type {string[]} */
  agents = [];
  /** Whether the next click is their goal. */
  wantsGoal = false;
  #controls;
  #onChange;

  /**
   * @param {Controls} controls
   * @param {() => void} onChange
   */
  constructor(controls, onChange) {
    this.#controls = controls;
    this.#onChange = onChange;
    element("squad-clear").onclick = () => this.choose([]);
    element("squad-stop").onclick = () => this.send(null);
  }

  /** How far from a click agents are taken, in the level's unit. */
  get radius() {
    return input("squad-radius").valueAsNumber || 0;
  }

  /** @param {WorldInfo} world */
  setWorld(world) {
    /** @type {[string, string][]} */
    const routes = world.routes.map(({ name }) => [name, name]);
    offer("squad-route", [[ownRoute, "the one that each has"], ["", "the shortest way"], ...routes]);
  }

  /** @param {string[]} agents  Nearest first. */
  choose(agents) {
    [this.agents, this.wantsGoal] = [agents.slice(0, maxSquad), agents.length > 0];
    if (agents.length > 0) bringUp("squad");
    this.#onChange();
  }

  clear() {
    [this.agents, this.wantsGoal] = [[], false];
  }

  /** @param {Point | null} to  Null stops them. */
  send(to) {
    const [{ agents }, { value }] = [this, select("squad-route")];
    const what = to ? `Ordering ${count(agents.length, "agent")} to ${to}` : `Stopping ${count(agents.length, "agent")}`;
    this.#controls.work({ order: { agents, to, route: value === ownRoute ? null : value } }, what);
    this.wantsGoal = false;
    this.#onChange();
  }

  /**
   * @param {boolean} inHand  Whether this is the tool.
   * @param {MoversInfo | null} info  Null if it is about other agents.
   */
  show(inHand, info) {
    element("squad").hidden = !inHand && this.agents.length === 0;
    element("squad-chosen").hidden = element("squad-clear").hidden = this.agents.length === 0;
    const states = (info?.movers ?? [])
      .filter(({ chosen }) => chosen)
      .map(({ state }) => state.replace("on_link", "walking") || "with no order");
    while (info && states.length < this.agents.length) states.push("gone");
    const tallies = [...new Set(states)].sort().map((state) => `${states.filter((its) => its === state).length} ${state}`);
    fill("squad-states", count(this.agents.length, "agent"), info ? `: ${tallies.join(", ")}` : "");
  }
}
