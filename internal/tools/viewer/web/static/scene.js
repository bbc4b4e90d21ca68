// The picture: it holds what is drawn, and draws it only when something has changed.

import { Agents } from "./agents.js";
import { Rig } from "./camera.js";
import { colors } from "./colors.js";
import { make } from "./dom.js";
import { finished, inSoftware } from "./gpu.js";
import { Ground } from "./ground.js";
import { noCut, shared } from "./materials.js";
import { Obstacles } from "./obstacles.js";
import { Scenery } from "./scenery.js";
import { discard } from "./shapes.js";
import { Group, Scene as ThreeScene, Vector2, Vector3, WebGLRenderer } from "./vendor/three.bundle.js";

/** @import { Frame, Rect } from "./protocol.js" */
/** @import { Space } from "./space.js" */

/** @typedef {{at: Vector3, text: string, color: string}} Label  Pinned to a point of the scene. */

/** How far from an agent a click may be, in pixels. */
const agentReach = 24;

export class Scene {
  agents = new Agents();
  scenery = new Scenery();
  obstacles = new Obstacles();
  /** @type {Ground | null} */
  ground = null;
  rig;

  #canvas;
  #labelLayer;
  #renderer;
  #graph = new ThreeScene();
  /** Holds everything, so that it can be mirrored. */
  #root = new Group();
  /** @type {Label[]} */
  #labels = [];
  /** @type {Promise<void> | null} */
  #nextPicture = null;
  #lastPicture = Promise.resolve();

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {HTMLElement} labelLayer
   * @param {() => void} onMove  Called when another part of the scene may be in view.
   */
  constructor(canvas, labelLayer, onMove) {
    this.#canvas = canvas;
    this.#labelLayer = labelLayer;
    this.#renderer = new WebGLRenderer({ canvas, antialias: !inSoftware });
    this.#renderer.setClearColor(colors.void);
    const { solids, gates, paths } = this.scenery;
    this.#graph.add(this.#root.add(solids, gates, paths, this.obstacles.group, this.agents.group));
    const moved = () => {
      this.draw();
      onMove();
    };
    this.rig = new Rig(canvas, moved);
    this.#resize();
    new ResizeObserver(() => {
      this.#resize();
      moved();
    }).observe(canvas);
    canvas.addEventListener("webglcontextrestored", () => this.draw());
  }

  #resize() {
    const [width, height] = [Math.max(this.#canvas.clientWidth, 1), Math.max(this.#canvas.clientHeight, 1)];
    shared.screen.value.set(width, height);
    shared.pixelRatio.value = Math.min(devicePixelRatio, 2);
    this.#renderer.setDrawingBufferSize(width, height, shared.pixelRatio.value);
    this.rig.resize(width, height);
  }

  /**
   * Replaces the level with the one in a frame.
   * @param {Frame} frame
   * @param {Space} space
   */
  setLevel(frame, space) {
    if (this.ground) discard(this.ground.group.removeFromParent());
    this.ground = new Ground(space.info);
    this.#root.add(this.ground.group).updateMatrixWorld();
    this.scenery.setLevel(frame, space);
    this.obstacles.clear();
    this.agents.clear();
  }

  /** @param {boolean} mirrored */
  setMirrored(mirrored) {
    this.#root.scale.z = mirrored ? -1 : 1;
    this.#root.updateMatrixWorld();
  }

  /** @param {number | null} height */
  setCut(height) {
    shared.cut.value = height ?? noCut;
  }

  /** @param {Label[]} labels */
  setLabels(labels) {
    if (JSON.stringify(labels) === JSON.stringify(this.#labels)) return;
    this.#labels = labels;
    this.#labelLayer.replaceChildren(
      ...labels.map(({ text, color }) => {
        const label = make("span", "", text);
        label.style.color = color;
        return label;
      }),
    );
    this.#placeLabels();
  }

  /** Draws at the next chance, once however often it is called, and settles when that is done. */
  draw() {
    this.#nextPicture ??= this.#lastPicture
      .then(() => new Promise(requestAnimationFrame))
      .then(() => {
        this.#nextPicture = null;
        this.ground?.chooseDetail((box) => this.rig.pixelsPerMetre(box.clone().applyMatrix4(this.#root.matrixWorld)));
        this.#renderer.render(this.#graph, this.rig.camera());
        this.#placeLabels();
        if (inSoftware) this.#lastPicture = finished(/** @type {WebGL2RenderingContext} */ (this.#renderer.getContext()));
        return this.#lastPicture;
      });
    return this.#nextPicture;
  }

  #placeLabels() {
    const toScreen = this.#projector();
    this.#labels.forEach((label, i) => {
      const node = /** @type {HTMLElement} */ (this.#labelLayer.children[i]);
      const at = toScreen(label.at.clone());
      node.hidden = Math.abs(at.z) > 1;
      node.style.transform = `translate(${Math.round(at.x)}px, ${Math.round(at.y) - 9}px) translate(-50%, -100%)`;
    });
  }

  /** Returns a function that turns a point of the scene, in place, into pixels and a depth that is in view from -1 to 1. */
  #projector() {
    const camera = this.rig.camera();
    const matrix = camera.projectionMatrix.clone().multiply(camera.matrixWorldInverse).multiply(this.#root.matrixWorld);
    const { x: width, y: height } = shared.screen.value;
    return (/** @type {Vector3} */ point) => {
      point.applyMatrix4(matrix);
      return point.set(((point.x + 1) * width) / 2, ((1 - point.y) * height) / 2, point.z);
    };
  }

  /**
   * Returns the part of the scene in view, with room round it. It is rounded, so
   * that a small move of the camera leaves it the same.
   * @returns {Rect}
   */
  view() {
    const box = this.rig.seen().applyMatrix4(this.#root.matrixWorld); // a mirror is its own inverse
    const size = box.getSize(new Vector3());
    const step = 2 ** Math.floor(Math.log2(Math.max(Math.min(size.x, size.z) / 8, 1)));
    const [low, high] = [box.min.divideScalar(step).floor().subScalar(1), box.max.divideScalar(step).ceil().addScalar(1)];
    return { minX: low.x * step, minZ: low.z * step, maxX: high.x * step, maxZ: high.z * step };
  }

  /**
   * Returns the point of the ground under the pointer, or null.
   * @param {MouseEvent} event
   */
  groundAt(event) {
    const { x: width, y: height } = shared.screen.value;
    const point = new Vector2((2 * event.offsetX) / width - 1, 1 - (2 * event.offsetY) / height);
    return this.ground?.pick(this.rig.rayThrough(point)) ?? null;
  }

  /**
   * Returns the id of the agent at the pointer, or null.
   * @param {MouseEvent} event
   */
  agentAt(event) {
    const toScreen = this.#projector();
    return this.agents.pick((point) => {
      const { x, y, z } = toScreen(point);
      return Math.abs(z) > 1 ? Infinity : Math.hypot(x - event.offsetX, y - event.offsetY);
    }, agentReach);
  }
}
