// The picture: it holds what is drawn, and draws it only when something has changed.

import { Agents } from "./agents.js";
import { Rig } from "./camera.js";
import { colors } from "./colors.js";
import { finished, inSoftware } from "./gpu.js";
import { Ground } from "./ground.js";
import { Labels } from "./labels.js";
import { noCut, shared } from "./materials.js";
import { Movers } from "./movers.js";
import { Obstacles } from "./obstacles.js";
import { Scenery } from "./scenery.js";
import { discard } from "./shapes.js";
import { Strokes } from "./strokes.js";
import { Tiles } from "./tiles.js";
import { Box3, Group, Scene as ThreeScene, Vector2, Vector3, WebGLRenderer } from "./vendor/three.bundle.js";

/** @import { Frame, Rect } from "./protocol.js" */
/** @import { Space } from "./space.js" */
/** @import { Label } from "./labels.js" */

/** @typedef {{x: number, y: number}} Pixel  From the canvas's top left corner. */

/** How far from an obstacle a click may be, in pixels. */
const obstacleReach = 3;

export class Scene {
  agents = new Agents();
  scenery = new Scenery();
  obstacles = new Obstacles();
  movers = new Movers();
  tiles = new Tiles();
  /** The paths, rays and outlines of what the user has picked. */
  picks = new Strokes(4);
  /** @type {Ground | null} */
  ground = null;
  rig;

  #canvas;
  #labels;
  #renderer;
  #graph = new ThreeScene();
  /** Holds everything, so that it can be mirrored. */
  #root = new Group();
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
    this.#labels = new Labels(labelLayer);
    this.#renderer = new WebGLRenderer({ canvas, antialias: !inSoftware });
    this.#renderer.setClearColor(colors.void);
    const { solids, gates, patches } = this.scenery;
    const lines = [this.tiles.strokes, this.movers.strokes, this.picks].map((strokes) => strokes.mesh);
    this.#graph.add(this.#root.add(solids, gates, patches, this.obstacles.group, this.agents.group, ...lines));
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
    this.movers.clear();
    this.tiles.clear();
    this.#root.visible = true;
  }

  /** Shows nothing until the next level. */
  blank() {
    this.#root.visible = false;
    this.setLabels([]);
    this.draw();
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
    if (this.#labels.set(labels)) this.#labels.place(this.#projector());
  }

  /** Draws at the next chance, once however often it is called, and settles when that is done. */
  draw() {
    this.#nextPicture ??= this.#lastPicture
      .then(() => new Promise(requestAnimationFrame))
      .then(() => {
        this.#nextPicture = null;
        this.ground?.chooseDetail((box) => this.rig.pixelsPerMetre(box.clone().applyMatrix4(this.#root.matrixWorld)));
        this.#renderer.render(this.#graph, this.rig.camera());
        this.#labels.place(this.#projector());
        if (inSoftware) this.#lastPicture = finished(/** @type {WebGL2RenderingContext} */ (this.#renderer.getContext()));
        return this.#lastPicture;
      });
    return this.#nextPicture;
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
   * Brings a point of the scene into view, and reports whether it was not.
   * @param {Vector3} point
   */
  reveal(point) {
    const [{ x, y, z }, screen] = [this.#projector()(point.clone()), shared.screen.value];
    const unseen = Math.abs(z) > 1 || x < 0 || y < 0 || x > screen.x || y > screen.y;
    if (unseen) this.centre(point);
    return unseen;
  }

  /** @param {Vector3} point */
  centre(point) {
    this.rig.centre(point.clone().applyMatrix4(this.#root.matrixWorld));
  }

  /** @param {Pixel} pixel */
  #rayThrough({ x, y }) {
    const { x: width, y: height } = shared.screen.value;
    return this.rig.rayThrough(new Vector2((2 * x) / width - 1, 1 - (2 * y) / height));
  }

  /**
   * Returns the point of the ground at a pixel, or null.
   * @param {Pixel} pixel
   */
  groundAt(pixel) {
    return this.ground?.pick(this.#rayThrough(pixel)) ?? null;
  }

  /**
   * Returns the name of the obstacle at a pixel, or "".
   * @param {Pixel} pixel
   */
  obstacleAt(pixel) {
    const ground = this.groundAt(pixel);
    const ray = this.#rayThrough(pixel).ray.applyMatrix4(this.#root.matrixWorld);
    if (!ground) return this.obstacles.pick(ray, Infinity, 0);
    const scale = this.rig.pixelsPerMetre(new Box3(ground.clone(), ground.clone()).applyMatrix4(this.#root.matrixWorld));
    return this.obstacles.pick(ray, ground.distanceTo(ray.origin), obstacleReach / scale);
  }

  /**
   * Returns the id of the agent nearest to a pixel, or null if none is within reach.
   * @param {Pixel} pixel
   * @param {number} reach  In pixels.
   */
  agentAt(pixel, reach) {
    const toScreen = this.#projector();
    return this.agents.pick((point) => {
      const { x, y, z } = toScreen(point);
      return Math.abs(z) > 1 ? Infinity : Math.hypot(x - pixel.x, y - pixel.y);
    }, reach);
  }
}
