// What the user has picked in the scene: a point to explain, the ends of a path, an agent.

import { showExplanation, showPaths, showSpots } from "./answers.js";
import { colors } from "./colors.js";
import { element, fill, input, number, offer, select } from "./dom.js";

/** @import { Answers, Point, Queries, Selected, WorldInfo } from "./protocol.js" */
/** @import { Space } from "./space.js" */
/** @import { Label } from "./scene.js" */

const defaultRadiusMetres = 30;

export class QueryPanels {
  /** The id of the chosen agent. @type {string | null} */
  agent = null;
  /** @type {Answers} */
  answers = {};
  /** The chosen agent as of the last frame. @type {Selected | null} */
  #selected = null;
  #justChosen = false;
  /** @type {Point | null} */
  #point = null;
  /** None, the start, or the start and the goal. @type {Point[]} */
  #ends = [];
  #onChange;

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.#onChange = onChange;
    element("agent-clear").onclick = () => this.chooseAgent(null);
    element("explain-clear").onclick = () => this.explain(null);
    element("paths-clear").onclick = () => this.#setEnds([]);
    // The list is redrawn too often for a whole click to land on one button.
    element("explain-answer").onpointerdown = ({ target }) => {
      if (target instanceof HTMLElement && target.dataset.agent) this.chooseAgent(target.dataset.agent);
    };
    for (const id of ["agent-map", "best-order", "best-radius", "route"]) element(id).onchange = onChange;
  }

  /** Whether a path has its start and lacks its goal. */
  get wantsGoal() {
    return this.#ends.length === 1;
  }

  /** The formula of the chosen agent's own map, or "" if the heat is not that. */
  get ownMap() {
    return this.#selected ? select("agent-map").value : "";
  }

  /** Goes back from an agent's own map to the Heat panel's formula. */
  showFormula() {
    select("agent-map").value = "";
  }

  /** @param {Point | null} point */
  explain(point) {
    this.#point = point;
    this.#onChange();
  }

  /** @param {Point} point */
  addEnd(point) {
    this.#setEnds(this.wantsGoal ? [...this.#ends, point] : [point]);
  }

  /** @param {Point[]} ends */
  #setEnds(ends) {
    this.#ends = ends;
    this.#onChange();
  }

  /** @param {string | null} id */
  chooseAgent(id) {
    this.agent = id;
    this.#selected = null;
    this.#justChosen = true;
    this.#onChange();
  }

  clear() {
    this.#point = this.agent = this.#selected = null;
    this.#setEnds([]);
  }

  /** @param {Space} space */
  setSpace(space) {
    input("best-radius").valueAsNumber = defaultRadiusMetres * space.info.metre;
    for (const unit of document.querySelectorAll(".unit")) unit.textContent = space.unit;
  }

  /** @param {WorldInfo} world */
  setWorld(world) {
    /** @type {[string, string][]} */
    const routes = world.routes.filter((route) => route.formula).map(({ name }) => [name, `what route ${name} avoids`]);
    offer("route", [...routes, ["", "the heat shown"]]);
  }

  /**
   * Takes in the chosen agent's state. One that is newly chosen shows its own map.
   * @param {Selected | undefined} selected
   */
  setSelected(selected) {
    this.#selected = selected?.id === this.agent ? selected : null;
    if (!this.#selected) return;
    const { kinds } = this.#selected;
    /** @type {[string, string][]} */
    const maps = kinds.map((kind) => [`${kind}(me)`, `its own ${kind}`]);
    offer("agent-map", [...maps, ["", "the formula, as it reads it"]]);
    if (this.#justChosen) select("agent-map").selectedIndex = Math.max(kinds.length - 1, 0);
    this.#justChosen = false;
  }

  /**
   * @param {string} formula  The Heat panel's.
   * @returns {Queries}
   */
  queries(formula) {
    const [from, to] = this.#ends;
    const best = { formula, radius: input("best-radius").valueAsNumber || 0, lowest: select("best-order").value === "lowest" };
    return {
      explain: this.#point,
      paths: to ? { from, to, route: select("route").value } : null,
      best: this.agent && formula ? best : null,
    };
  }

  /**
   * Fills in the panels, and returns the labels for the scene.
   * @param {Space} space
   * @returns {Label[]}
   */
  show(space) {
    /** @type {Label[]} */
    const labels = [];
    /** @type {(point: Point, text: string, color?: string) => void} */
    const pin = (point, text, color = colors.pin) => labels.push({ at: space.toScene(point), text, color });
    const { explain, direct, careful, best } = this.answers;
    element("explain").hidden = !this.#point;
    element("paths").hidden = this.#ends.length === 0;
    element("agent").hidden = !this.agent;

    if (this.#point) {
      fill("explain-at", `At ${space.formatPoint(this.#point)}`);
      showExplanation(explain);
      pin(this.#point, explain && !explain.error ? number(explain.value) : "?");
    }
    for (const [i, end] of this.#ends.entries()) pin(end, ["start", "goal"][i]);
    showPaths(direct, careful, space);

    const agent = this.#selected;
    fill("agent-name", `Agent ${this.agent ?? ""}`);
    fill("agent-facts", agent ? describeAgent(agent, space) : "It is not in this tick.");
    showSpots(agent ? best : undefined, space);
    if (agent) {
      for (const [i, spot] of (best?.spots ?? []).entries()) pin(spot.at, String(i + 1), colors.spot);
      pin(agent.at, agent.id.length > 8 ? `#…${agent.id.slice(-6)}` : `#${agent.id}`);
    }
    return labels;
  }
}

/**
 * @param {Selected} agent
 * @param {Space} space
 */
function describeAgent(agent, space) {
  return `${agent.faction} ${agent.profile}, strength ${number(agent.strength ?? 1)}, at\u00a0${space.formatPoint(agent.at)}`;
}
