// The toolbar and its keys, and what a click does with each tool.

import { Aim } from "./aim.js";
import { element, fill, input } from "./dom.js";
import { bringUp } from "./panels.js";

/** @import { Click } from "./aim.js" */
/** @import { Builder } from "./builder.js" */
/** @import { Controls } from "./controls.js" */
/** @import { WorldInfo } from "./protocol.js" */
/** @import { QueryPanels } from "./queries.js" */
/** @import { Scene } from "./scene.js" */
/** @import { Squad } from "./squad.js" */

const hints = {
  explain: "Click the ground to see why it has its value",
  path: "Click the start of a path",
  ray: "Click the start of a ray",
  agent: "Click an agent",
  order: "Click among the agents to order",
  obstacle: "Click the ground to place an obstacle, or one to change it",
  threat: "Click the ground to drop a threat",
};
/** @typedef {keyof typeof hints} Tool */
const tools = /** @type {Tool[]} */ (Object.keys(hints));

/** The button that each key presses. @type {Record<string, string>} */
const shortcuts = {
  ...Object.fromEntries(tools.map((tool, i) => [String(i + 1), `tool-${tool}`])),
  " ": "pause",
  f: "camera-fit",
  q: "obstacle-left",
  e: "obstacle-right",
  delete: "obstacle-remove",
};

export class Tools {
  paused = false;
  /** @type {Tool} */
  tool = "explain";
  aim;
  /** One that waits for the agents of a new view. @type {Click | null} */
  #unfinished = null;
  #parts;
  #onChange;

  /**
   * @param {{scene: Scene, controls: Controls, queries: QueryPanels, squad: Squad, builder: Builder}} parts
   * @param {() => void} onChange
   */
  constructor(parts, onChange) {
    this.#parts = parts;
    this.#onChange = onChange;
    const { scene, queries, squad } = parts;
    this.aim = new Aim(
      scene,
      (click) => this.#click(click),
      (id) => (this.tool === "order" ? squad.choose([id]) : queries.chooseAgent(id)),
    );
    /** @type {Record<string, () => void>} */
    const buttons = {
      ...Object.fromEntries(tools.map((tool) => [`tool-${tool}`, () => this.#take(tool)])),
      "camera-orbit": () => scene.rig.setTopDown(false),
      "camera-top": () => scene.rig.setTopDown(true),
      "camera-fit": () => scene.rig.fit(),
      pause: () => (this.paused = !this.paused),
      "agent-command": () => this.#take("order") && squad.choose(queries.agent ? [queries.agent] : []),
    };
    for (const [id, act] of Object.entries(buttons)) {
      element(id).onclick = (event) => {
        act();
        // A button that kept the focus from the pointer would take Space for itself.
        if (event.detail > 0) element("scene").focus();
        onChange();
      };
    }
    document.onkeydown = (event) => this.#press(event);
  }

  /**
   * Reports whether the tool can be used.
   * @param {Tool} tool
   */
  #take(tool) {
    if (element(`tool-${tool}`).ariaDisabled === "true") {
      this.#parts.controls.report("This viewer is read-only. Start it with --edit to change a world.", true);
      return false;
    }
    [this.tool, this.#unfinished] = [tool, null];
    if (tool === "order" || tool === "obstacle") bringUp(tool === "order" ? "squad" : "obstacle");
    return true;
  }

  /** @param {WorldInfo} world */
  setWorld({ editable, demo }) {
    element("tool-threat").hidden = !demo || !editable;
    element("agent-command").hidden = !editable;
    for (const id of ["tool-order", "tool-obstacle"]) element(id).ariaDisabled = String(!editable);
    const { hidden, ariaDisabled } = element(`tool-${this.tool}`);
    if (hidden || ariaDisabled === "true") this.tool = "explain";
  }

  /** Lets go of every pick. */
  clear() {
    const { queries, squad, builder, controls } = this.#parts;
    for (const part of [queries, squad, builder]) part.clear();
    controls.report("");
    this.#unfinished = null;
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const target = event.target instanceof HTMLElement ? event.target : document.body;
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    if (target.matches('textarea, select, input[type="text"], input[type="number"]')) {
      if (event.key === "Escape") element("scene").focus();
    } else if (event.key === "Escape") {
      this.clear();
      this.#onChange();
    } else if (event.key !== " " || !target.matches('button, summary, input[type="checkbox"]')) {
      const id = shortcuts[event.key.toLowerCase()];
      if (!id || element(id).closest("[hidden]")) return;
      event.preventDefault();
      element(id).click();
    }
  }

  /** Is called when the page has the agents that are in view. */
  finishClick() {
    if (this.#unfinished) this.#click({ ...this.#unfinished, unseen: false });
  }

  /** @param {Click} click */
  #click(click) {
    const { point, agent, obstacle, unseen } = click;
    const [{ queries, builder, controls }, { tool }, { space }] = [this.#parts, this, this.aim];
    const name = tool === "obstacle" ? obstacle() : "";
    const forAgents = tool === "agent" || (tool === "order" && !this.#parts.squad.wantsGoal);
    this.#unfinished = null;
    if (forAgents && !input("show-agents").checked) controls.mention("Agents are hidden. Show them, or type an id.");
    else if (forAgents && unseen) this.#unfinished = click;
    else if (tool === "agent") queries.chooseAgent(agent());
    else if (name) builder.choose(name);
    else if (!point || !space) controls.mention("There is no open ground there.");
    else if (tool === "explain") queries.explain(point);
    else if (tool === "path" || tool === "ray") queries.addEnd(tool === "path" ? "paths" : "ray", point);
    else if (tool === "obstacle") builder.place(point, space);
    else if (tool === "threat") controls.work({ threat: point }, `Dropping a threat at ${point}`);
    else if (this.#parts.squad.wantsGoal) this.#parts.squad.send(point);
    else {
      const { scene, squad } = this.#parts;
      const [near, nearest] = [scene.agents.around(space.toScene(point), squad.radius / space.info.metre), agent()];
      squad.choose(near.length > 0 ? near : nearest ? [nearest] : []);
      if (!squad.wantsGoal) controls.mention(`No agent is within ${space.formatLength(squad.radius)} of there.`);
    }
  }

  /** Brings the toolbar up to date. */
  show() {
    const { scene, queries, squad } = this.#parts;
    for (const tool of tools) element(`tool-${tool}`).ariaPressed = String(tool === this.tool);
    element("camera-orbit").ariaPressed = String(!scene.rig.topDown);
    element("camera-top").ariaPressed = String(scene.rig.topDown);
    element("pause").ariaPressed = String(this.paused);
    /** @type {Partial<Record<Tool, string | false>>} */
    const next = {
      path: queries.wantsEnd("paths") && "Click the goal",
      ray: queries.wantsEnd("ray") && "Click where the ray is aimed",
      order: squad.wantsGoal && "Click where they should go",
    };
    fill("hint", next[this.tool] || hints[this.tool]);
  }
}
