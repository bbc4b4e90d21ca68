// The three ways to click the scene: with the pointer, with the arrow keys and Enter, and by typing a point or an id.

import { element, fill, input } from "./dom.js";
import { Vector3 } from "./vendor/three.bundle.js";

/** @import { Point } from "./protocol.js" */
/** @import { Pixel, Scene } from "./scene.js" */
/** @import { Space } from "./space.js" */

/**
 * @typedef {object} Click  What is at a click.
 * @property {Point | null} point  Of the ground.
 * @property {() => string | null} agent
 * @property {() => string} obstacle
 * @property {boolean} [unseen]  It was out of view, so the page has yet to get the agents there.
 */

/** A press that moves further than this many pixels is a drag, not a click. */
const clickSlack = 4;
/** How far from an agent the pointer may be, in pixels. From the keys' cursor any distance will do. */
const agentReach = 24;
const hoverEveryMS = 80;
/** How far an arrow key moves the cursor, in pixels, without Shift and with it. */
const [shortStep, longStep] = [6, 48];
const zoomStep = 1.4;
/** @type {Record<string, [number, number]>} */
const arrows = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export class Aim {
  /** @type {Space | null} */
  space = null;
  /** Null while the keys are not in use. @type {Pixel | null} */
  #cursor = null;
  #scene;
  #onClick;

  /**
   * @param {Scene} scene
   * @param {(click: Click) => void} onClick
   * @param {(id: string) => void} onAgent  Called with an id that is typed.
   */
  constructor(scene, onClick, onAgent) {
    this.#scene = scene;
    this.#onClick = onClick;
    const canvas = element("scene");
    this.#followPointer(canvas);
    canvas.onkeydown = (event) => this.#press(event, canvas);
    canvas.onblur = () => this.#moveCursor(null);
    element("typed").onkeydown = (event) => {
      if (event.key === "Enter" && !event.repeat) this.#read(input("typed").value.trim(), onAgent);
    };
  }

  /** @param {HTMLElement} canvas */
  #followPointer(canvas) {
    let [pressX, pressY, hovered] = [0, 0, 0];
    canvas.onpointerdown = (event) => {
      [pressX, pressY] = [event.offsetX, event.offsetY];
      this.#moveCursor(null);
    };
    canvas.onpointerup = ({ button, offsetX: x, offsetY: y }) => {
      if (button === 0 && Math.hypot(x - pressX, y - pressY) <= clickSlack) this.#click({ x, y }, agentReach);
    };
    canvas.onpointermove = ({ buttons, timeStamp, offsetX: x, offsetY: y }) => {
      if (buttons !== 0 || timeStamp - hovered < hoverEveryMS) return;
      hovered = timeStamp;
      fill("pointer", this.#pointAt({ x, y })?.join(",") ?? "");
    };
    canvas.onpointerleave = () => fill("pointer");
  }

  /**
   * @param {KeyboardEvent} event
   * @param {HTMLElement} canvas
   */
  #press(event, canvas) {
    const [arrow, zoom] = [arrows[event.key], { "+": zoomStep, "=": zoomStep, "-": 1 / zoomStep }[event.key]];
    if (event.ctrlKey || event.metaKey || event.altKey || !(arrow || zoom || event.key === "Enter")) return;
    event.preventDefault();
    const [width, height] = [canvas.clientWidth, canvas.clientHeight];
    let { x, y } = this.#cursor ?? { x: width / 2, y: height / 2 };
    if (arrow) {
      const step = event.shiftKey ? longStep : shortStep;
      const [wantX, wantY] = [x + step * arrow[0], y + step * arrow[1]];
      // Near an edge the view moves, and the cursor stays.
      [x, y] = [Math.min(Math.max(wantX, width / 8), (7 * width) / 8), Math.min(Math.max(wantY, height / 8), (7 * height) / 8)];
      this.#scene.rig.pan(wantX - x, wantY - y);
    } else if (zoom) {
      const ground = this.#scene.groundAt({ x, y });
      if (ground) {
        this.#scene.centre(ground);
        [x, y] = [width / 2, height / 2];
      }
      this.#scene.rig.zoom(zoom);
    }
    this.#moveCursor({ x, y });
    if (event.key === "Enter" && !event.repeat) this.#click({ x, y }, Infinity);
  }

  /** @param {Pixel | null} pixel */
  #moveCursor(pixel) {
    this.#cursor = pixel;
    element("cursor").hidden = !pixel;
    if (pixel) Object.assign(element("cursor").style, { left: `${pixel.x}px`, top: `${pixel.y}px` });
    fill("pointer", (pixel && this.#pointAt(pixel)?.join(",")) ?? "");
  }

  /** @param {Pixel} pixel */
  #pointAt(pixel) {
    const ground = this.#scene.groundAt(pixel);
    return ground && this.space ? this.space.toLevel(ground) : null;
  }

  /**
   * @param {Pixel} pixel
   * @param {number} reach
   */
  #click(pixel, reach) {
    this.#onClick({
      point: this.#pointAt(pixel),
      agent: () => this.#scene.agentAt(pixel, reach),
      obstacle: () => this.#scene.obstacleAt(pixel),
    });
  }

  /**
   * @param {string} text
   * @param {(id: string) => void} onAgent
   */
  #read(text, onAgent) {
    const id = /^#?(\d{1,20})$/.exec(text)?.[1];
    const numbers = text.split(/\s*,\s*|\s+/).map((part) => (part === "" ? NaN : Number(part)));
    const [isID, isPoint] = [id && BigInt(id) < 2n ** 64n, numbers.length === 3 && numbers.every(Number.isFinite)];
    element("typed").ariaInvalid = String(!isID && !isPoint);
    fill("typed-error", isID || isPoint ? "" : "Type three numbers, such as 12,0,40, or an agent's id.");
    if (id && isID) onAgent(String(BigInt(id)));
    if (!isPoint || !this.space) return;
    const [point, { agents, obstacles }] = [/** @type {Point} */ (numbers), this.#scene];
    const at = this.space.toScene(point);
    this.#onClick({
      point,
      unseen: this.space.bounds.distanceToPoint(at) < this.space.bounds.max.length() && this.#scene.reveal(at),
      agent: () => agents.pick((other) => other.distanceTo(at), Infinity),
      obstacle: () => obstacles.pick({ origin: at, direction: new Vector3(0, 1, 0) }, 0.5, 0),
    });
  }
}
