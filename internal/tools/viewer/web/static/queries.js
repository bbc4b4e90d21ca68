// What the user has picked to ask about: a point to explain, the ends of a path or a ray, an agent.

import { describeOrder, pending, showExplanation, showPaths, showRays, showSpots } from "./answers.js";
import { colors } from "./colors.js";
import { element, fill, input, number, offer, same, select } from "./dom.js";
import { bringUp } from "./panels.js";
import { cased } from "./strokes.js";

/** @import { Answers, Point, Queries, Selected, Subscription, WorldInfo } from "./protocol.js" */
/** @import { Space } from "./space.js" */
/** @import { Label } from "./labels.js" */
/** @import { Stroke } from "./strokes.js" */

/** @typedef {"paths" | "ray"} Line  The id of a panel whose query has two ends. */

export class QueryPanels {
  /** The id of the chosen agent. @type {string | null} */
  agent = null;
  /** The chosen agent as of the last frame. @type {Selected | null} */
  selected = null;
  /** @type {Answers} */
  #answers = {};
  /** What those answer. @type {Subscription | undefined} */
  #answered;
  #justChosen = false;
  /** @type {Point | null} */
  #point = null;
  /** Each has none, its start, or both. @type {Record<Line, Point[]>} */
  #ends = { paths: [], ray: [] };
  #onChange;

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.#onChange = onChange;
    element("agent-clear").onclick = () => this.chooseAgent(null);
    element("explain-clear").onclick = () => this.explain(null);
    element("paths-clear").onclick = () => this.#setEnds("paths", []);
    element("ray-clear").onclick = () => this.#setEnds("ray", []);
    // The list is redrawn too often for a whole click to land on one button. A key's click always does.
    element("explain-answer").onpointerdown = element("explain-answer").onclick = ({ target }) => {
      if (target instanceof HTMLElement && target.dataset.agent && target.dataset.agent !== this.agent)
        this.chooseAgent(target.dataset.agent);
    };
    for (const id of ["agent-map", "best-order", "best-radius", "route", "ray-eye"]) element(id).onchange = onChange;
  }

  /**
   * Reports whether a line has its start and lacks its end.
   * @param {Line} line
   */
  wantsEnd(line) {
    return this.#ends[line].length === 1;
  }

  /** The formula of the chosen agent's own map, or "" if the heat is not that. */
  get ownMap() {
    return this.selected ? select("agent-map").value : "";
  }

  /** Goes back from an agent's own map to the Heat panel's formula. */
  showFormula() {
    select("agent-map").value = "";
  }

  /** @param {Point | null} point */
  explain(point) {
    this.#point = point;
    if (point) bringUp("explain");
    this.#onChange();
  }

  /**
   * @param {Line} line
   * @param {Point} point
   */
  addEnd(line, point) {
    bringUp(line);
    this.#setEnds(line, this.wantsEnd(line) ? [...this.#ends[line], point] : [point]);
  }

  /**
   * @param {Line} line
   * @param {Point[]} ends
   */
  #setEnds(line, ends) {
    this.#ends[line] = ends;
    this.#onChange();
  }

  /** @param {string | null} id */
  chooseAgent(id) {
    [this.agent, this.selected, this.#justChosen] = [id, null, true];
    if (id) bringUp("agent");
    this.#onChange();
  }

  clear() {
    this.#point = this.agent = this.selected = null;
    this.#ends = { paths: [], ray: [] };
  }

  /** @param {WorldInfo} world */
  setWorld(world) {
    /** @type {[string, string][]} */
    const routes = world.routes.filter((route) => route.formula).map(({ name }) => [name, `what route ${name} avoids`]);
    offer("route", [...routes, ["", "the heat shown"]]);
  }

  /**
   * Takes in a frame's answers and the chosen agent's state, and reports whether that agent has only now been found. It then
   * shows its own map.
   * @param {Subscription | undefined} answered
   * @param {Answers | undefined} answers  Left out if the last still hold.
   * @param {Selected | undefined} selected
   */
  receive(answered, answers, selected) {
    [this.#answered, this.#answers] = [answered, answers ?? this.#answers];
    this.selected = selected?.id === this.agent ? selected : null;
    if (!this.selected) return false;
    const [{ kinds }, found] = [this.selected, this.#justChosen];
    /** @type {[string, string][]} */
    const maps = kinds.map((kind) => [`${kind}(me)`, `its own ${kind}`]);
    offer("agent-map", [...maps, ["", "the formula, as it reads it"]]);
    if (found) select("agent-map").selectedIndex = Math.max(kinds.length - 1, 0);
    this.#justChosen = false;
    return found;
  }

  /**
   * @param {string} formula  The Heat panel's.
   * @returns {Queries}
   */
  queries(formula) {
    const { paths, ray } = this.#ends;
    const best = { formula, radius: input("best-radius").valueAsNumber || 0, lowest: select("best-order").value === "lowest" };
    return {
      explain: this.#point,
      paths: paths[1] ? { from: paths[0], to: paths[1], route: select("route").value } : null,
      ray: ray[1] ? { from: ray[0], to: ray[1], eye: input("ray-eye").valueAsNumber || 0 } : null,
      best: this.agent && formula ? best : null,
    };
  }

  /**
   * Returns the answers to one of the queries, unless they are to another question than the one that is asked now.
   * @param {keyof Queries} query
   * @param {Subscription} asked
   * @returns {Answers | null}
   */
  #answersTo(query, asked) {
    /** @param {Subscription} s */
    const question = (s) => [s.queries[query], query === "ray" ? null : [s.formula, s.faction, s.agent]];
    return this.#answered && same(question(this.#answered), question(asked)) ? this.#answers : null;
  }

  /**
   * Fills in the panels, and returns what to draw in the scene.
   * @param {Space} space
   * @param {Subscription} asked
   */
  show(space, asked) {
    /** @type {Label[]} */
    const labels = [];
    /** @type {(point: Point, text: string, color?: string) => void} */
    const pin = (point, text, color = colors.pin) => labels.push({ at: space.toScene(point), text, color });
    const ends = this.#ends;
    element("explain").hidden = !this.#point;
    element("paths").hidden = ends.paths.length === 0;
    element("ray").hidden = ends.ray.length === 0;
    element("agent").hidden = !this.agent;

    if (this.#point) {
      const answers = this.#answersTo("explain", asked);
      fill("explain-at", `At ${space.formatPoint(this.#point)}`);
      showExplanation(answers?.explain, answers ? "Choose a formula to explain." : pending);
      pin(this.#point, answers?.explain && !answers.explain.error ? number(answers.explain.value) : "?");
    }

    const { direct, careful } = this.#answersTo("paths", asked) ?? {};
    for (const [i, end] of ends.paths.entries()) pin(end, ["start", "goal"][i]);
    showPaths(direct, careful, space, this.wantsEnd("paths") ? "Click the goal." : pending);

    const rays = this.#answersTo("ray", asked) ?? {};
    for (const [i, end] of ends.ray.entries()) pin(end, ["from", "to"][i], colors.walk);
    showRays(rays.walk, rays.sight, space, this.wantsEnd("ray") ? "Click where it is aimed." : pending);

    const [agent, best] = [this.selected, this.#answersTo("best", asked)?.best];
    fill("agent-name", `Agent ${this.agent ?? ""}`);
    fill("agent-facts", agent ? describeAgent(agent, space) : this.#answered?.agent === this.agent ? "It is not in this tick." : pending);
    fill("agent-order", agent?.order ? describeOrder(agent.order, space) : "");
    showSpots(agent ? best : undefined, space);
    if (agent) {
      for (const [i, spot] of (best?.spots ?? []).entries()) pin(spot.at, String(i + 1), colors.spot);
      pin(agent.at, agent.id.length > 8 ? `#…${agent.id.slice(-6)}` : `#${agent.id}`);
    }

    /** @type {(points: Point[] | null | undefined, color: string, width: number) => Stroke[]} */
    const line = (points, color, width) => (points ? cased({ points: points.map((point) => space.toScene(point)), color, width }) : []);
    const strokes = [...line(careful?.points, colors.careful, 3.5), ...line(direct?.points, colors.direct, 2.5)];
    return { labels, strokes: [...strokes, ...rayStrokes(asked.queries.ray, rays, space)] };
  }
}

/**
 * Draws each ray as far as it goes, faintly beyond that, and the normal of what stops it.
 * @param {Queries["ray"]} ray
 * @param {Answers} answers
 * @param {Space} space
 * @returns {Stroke[]}
 */
function rayStrokes(ray, answers, space) {
  return /** @type {const} */ (["walk", "sight"]).flatMap((name) => {
    const [answer, color] = [answers[name], colors[name]];
    if (!ray || !answer || answer.error) return [];
    const [from, at, to] = [ray.from, answer.at, ray.to].map((point) => space.toScene(point));
    for (const end of [from, to]) end.y += name === "sight" ? ray.eye / space.info.metre : 0;
    const gone = cased({ points: [from, at], color, width: name === "walk" ? 4 : 2 });
    if (answer.clear) return gone;
    const tip = space.toScene(/** @type {Point} */ (answer.at.map((x, axis) => x + 2 * space.info.metre * answer.normal[axis])));
    const stop = [
      ...cased({ points: [at, tip], color: colors.shut, width: 1.5 }),
      ...cased({ points: [at], color: colors.shut, width: 7 }),
    ];
    return [{ points: [at, to], color, width: 1, opacity: 0.5 }, ...gone, ...stop];
  });
}

/**
 * @param {Selected} agent
 * @param {Space} space
 */
function describeAgent(agent, space) {
  return `${agent.faction} ${agent.profile}, strength ${number(agent.strength ?? 1)}, at\u00a0${space.formatPoint(agent.at)}`;
}
