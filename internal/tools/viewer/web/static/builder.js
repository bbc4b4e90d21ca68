// The Obstacle tool: a click on the ground places one, and a click on one chooses it, to be turned or removed.

import { colors } from "./colors.js";
import { element, fill, input, number, select } from "./dom.js";
import { bringUp } from "./panels.js";
import { shapeOf } from "./shapes.js";
import { cased } from "./strokes.js";
import { Vector3 } from "./vendor/three.bundle.js";

/** @import { Controls } from "./controls.js" */
/** @import { Header, Obstacle, Point } from "./protocol.js" */
/** @import { Space } from "./space.js" */
/** @import { Stroke } from "./strokes.js" */

const turnDegrees = 15;

export class Builder {
  /** The name of the chosen obstacle, or "". */
  name = "";
  /** As it is now, whatever tick is shown. Undefined until the server has said, and null if there is none. @type {Obstacle | null | undefined} */
  #chosen;
  /** The field shows the chosen one's yaw only from this tick on. While it is Infinity, a turn is on its way. */
  #turnedAt = 0;
  #controls;
  #onChange;

  /**
   * @param {Controls} controls
   * @param {() => void} onChange
   */
  constructor(controls, onChange) {
    this.#controls = controls;
    this.#onChange = onChange;
    element("obstacle-clear").onclick = () => this.choose("");
    element("obstacle-left").onclick = () => this.#turnTo(this.#yaw - turnDegrees);
    element("obstacle-right").onclick = () => this.#turnTo(this.#yaw + turnDegrees);
    element("obstacle-yaw").onchange = () => this.#turnTo(this.#yaw);
    element("obstacle-remove").onclick = () => this.#remove();
    element("obstacle-shape").onchange = onChange;
  }

  get #yaw() {
    return input("obstacle-yaw").valueAsNumber || 0;
  }

  /** @param {string} name */
  choose(name) {
    [this.name, this.#chosen] = [name, undefined];
    if (name) bringUp("obstacle");
    this.#onChange();
  }

  clear() {
    [this.name, this.#turnedAt] = ["", 0];
  }

  /**
   * @param {Point} at
   * @param {Space} space
   */
  async place(at, space) {
    const round = select("obstacle-shape").value === "round";
    /** @param {string} id */
    const metres = (id) => input(id).valueAsNumber / space.info.metre;
    const size = new Vector3(metres("obstacle-length"), metres("obstacle-height"), metres(round ? "obstacle-length" : "obstacle-width"));
    if (!size.toArray().every((side) => side > 0)) {
      this.#controls.report("Give the obstacle a length, width and height above 0.", true);
      return;
    }
    const foot = space.toScene(at);
    const min = space.toLevel(new Vector3(-size.x / 2, 0, -size.z / 2).add(foot));
    const max = space.toLevel(new Vector3(size.x / 2, size.y, size.z / 2).add(foot));
    const name = `viewer_${Math.random().toString(36).slice(2, 8)}`;
    const place = { name, min, max, yaw: this.#yaw, round, blocks: select("obstacle-blocks").value };
    if ((await this.#controls.work({ place }, `Placing ${name}`)) !== null) this.choose(name);
  }

  /**
   * Turns go one at a time, so that they cannot overtake each other. Those made meanwhile are sent as one.
   * @param {number} yaw
   */
  async #turnTo(yaw) {
    input("obstacle-yaw").valueAsNumber = ((yaw % 360) + 360) % 360;
    const { name } = this;
    if (!name || this.#turnedAt === Infinity) return;
    this.#turnedAt = Infinity;
    let [sent, tick] = [NaN, /** @type {number | null} */ (0)];
    while (sent !== this.#yaw && tick !== null && name === this.name) {
      sent = this.#yaw;
      tick = await this.#controls.work({ turn: { name, yaw: sent } }, `Turning ${name} to ${number(sent)}°`);
    }
    this.#turnedAt = tick ?? 0;
  }

  async #remove() {
    const { name } = this;
    if (name && (await this.#controls.work({ remove: name }, `Removing ${name}`)) !== null && name === this.name) this.choose("");
  }

  /**
   * @param {Header} header
   * @param {string | undefined} answered  The name that the frame was asked for.
   */
  receive({ obstacle, newest }, answered) {
    this.#chosen = answered === this.name ? (obstacle ?? null) : undefined;
    const field = input("obstacle-yaw");
    if (this.#chosen && newest >= this.#turnedAt && document.activeElement !== field) field.valueAsNumber = this.#chosen.yaw ?? 0;
  }

  /**
   * Fills in the panel, and returns the chosen obstacle's outline.
   * @param {boolean} inHand  Whether this is the tool.
   * @param {Space} space
   * @returns {Stroke[]}
   */
  show(inHand, space) {
    const chosen = this.name ? this.#chosen : undefined;
    element("obstacle").hidden = !inHand && !this.name;
    element("obstacle-clear").hidden = !this.name;
    element("obstacle-remove").ariaDisabled = String(!chosen);
    input("obstacle-width").disabled = select("obstacle-shape").value === "round";
    fill("obstacle-name", `Obstacle ${this.name}`);
    fill("obstacle-facts", chosen ? describe(chosen, space) : chosen === null ? "It is not in the world now." : "");
    if (!chosen) return [];
    const { position } = shapeOf(chosen, space).attributes;
    const corners = Array.from({ length: position.count }, (_, i) => new Vector3().fromBufferAttribute(position, i));
    const top = corners.filter((_, i) => i % 2 === 1);
    return cased({ points: [...top, top[0]], color: colors.chosen, width: 1.5 });
  }
}

/**
 * @param {Obstacle} obstacle
 * @param {Space} space
 */
function describe(obstacle, space) {
  const { x, y, z } = space.boxOf(obstacle).getSize(new Vector3()).multiplyScalar(space.info.metre);
  const plan = obstacle.round ? `${space.formatLength(Math.min(x, z))} across` : `${number(x)} by ${space.formatLength(z)}`;
  return [
    `${plan}, ${space.formatLength(y)} high, yaw ${number(obstacle.yaw ?? 0)}°.`,
    `It stops ${{ walk: "walking", sight: "sight" }[obstacle.blocks ?? ""] ?? "walking and sight"}.`,
    obstacle.ttl_ms ? `It goes in ${Math.ceil(obstacle.ttl_ms / 1000)} s.` : "",
    obstacle.owned ? "A client owns it, and alone can change it." : "",
  ].join(" ");
}
