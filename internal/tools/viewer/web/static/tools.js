// The pointer, the toolbar and the keys.

import { work } from "./demo.js";
import { element, fill } from "./dom.js";

/** @import { QueryPanels } from "./queries.js" */
/** @import { Space } from "./space.js" */
/** @import { Scene } from "./scene.js" */

const hints = {
  explain: "Click the ground to see why it has its value",
  path: "Click the start of a path",
  agent: "Click an agent",
  threat: "Click the ground to drop a threat",
};
/** @typedef {keyof typeof hints} Tool */
const tools = /** @type {Tool[]} */ (Object.keys(hints));

/** A press that moves further than this many pixels is a drag, not a click. */
const clickSlack = 4;
const hoverEveryMS = 80;

export class Tools {
  paused = false;
  /** @type {Space | null} */
  space = null;
  /** @type {Tool} */
  #tool = "explain";
  #scene;
  #queries;

  /**
   * @param {Scene} scene
   * @param {QueryPanels} queries
   * @param {() => void} onChange
   */
  constructor(scene, queries, onChange) {
    this.#scene = scene;
    this.#queries = queries;
    /** @type {Record<string, () => void>} */
    const buttons = {
      ...Object.fromEntries(tools.map((tool) => [`tool-${tool}`, () => (this.#tool = tool)])),
      "camera-orbit": () => scene.rig.setTopDown(false),
      "camera-top": () => scene.rig.setTopDown(true),
      "camera-fit": () => scene.rig.fit(),
      pause: () => (this.paused = !this.paused),
    };
    for (const [id, act] of Object.entries(buttons)) {
      element(id).onclick = () => {
        act();
        onChange();
      };
    }
    document.onkeydown = (event) => this.#press(event);
    this.#followPointer(element("scene"));
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    if (event.key === "Escape") this.#queries.clear();
    if (event.target !== document.body || event.ctrlKey || event.metaKey || event.altKey) return;
    const button = { " ": "pause", f: "camera-fit" }[event.key];
    if (button) element(button).click();
  }

  /** @param {HTMLElement} canvas */
  #followPointer(canvas) {
    let [pressX, pressY, hovered] = [0, 0, 0];
    canvas.onpointerdown = (event) => ([pressX, pressY] = [event.offsetX, event.offsetY]);
    canvas.onpointerup = (event) => {
      if (event.button === 0 && Math.hypot(event.offsetX - pressX, event.offsetY - pressY) <= clickSlack) this.#click(event);
    };
    canvas.onpointermove = (event) => {
      if (event.buttons !== 0 || event.timeStamp - hovered < hoverEveryMS) return;
      hovered = event.timeStamp;
      fill("pointer", this.#pointAt(event)?.join(",") ?? "");
    };
    canvas.onpointerleave = () => fill("pointer");
  }

  /** @param {MouseEvent} event */
  #pointAt(event) {
    const ground = this.#scene.groundAt(event);
    return ground && this.space?.toLevel(ground);
  }

  /** @param {MouseEvent} event */
  #click(event) {
    if (this.#tool === "agent") {
      this.#queries.chooseAgent(this.#scene.agentAt(event));
      return;
    }
    const point = this.#pointAt(event);
    if (!point) return;
    if (this.#tool === "explain") this.#queries.explain(point);
    if (this.#tool === "path") this.#queries.addEnd(point);
    if (this.#tool === "threat") work({ threat: point });
  }

  /** Brings the toolbar up to date. */
  show() {
    for (const tool of tools) element(`tool-${tool}`).ariaPressed = String(tool === this.#tool);
    element("camera-orbit").ariaPressed = String(!this.#scene.rig.topDown);
    element("camera-top").ariaPressed = String(this.#scene.rig.topDown);
    element("pause").ariaPressed = String(this.paused);
    fill("hint", this.#tool === "path" && this.#queries.wantsGoal ? "Click the goal" : hints[this.#tool]);
  }
}
