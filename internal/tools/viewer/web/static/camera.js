// The two cameras, and what they see. Everything here is in world coordinates,
// which are the scene's unless it is mirrored.

import {
  Box3,
  MOUSE,
  OrbitControls,
  OrthographicCamera,
  PerspectiveCamera,
  Raycaster,
  TOUCH,
  Vector2,
  Vector3,
} from "./vendor/three.bundle.js";

const fieldOfView = 35;
/** Half the view's height, at a distance of 1. */
const spread = Math.tan((fieldOfView * Math.PI) / 360);
/** Where the orbiting camera starts, seen from the middle of the level. */
const overlook = new Vector3(0, 1.5, 1).normalize();
const screenCorners = [
  [-1, -1],
  [1, -1],
  [1, 1],
  [-1, 1],
].map(([x, y]) => new Vector2(x, y));

export class Rig {
  topDown = false;
  #perspective = new PerspectiveCamera(fieldOfView);
  /** At a zoom of 1 it sees 1 metre up and down the screen. */
  #overhead = new OrthographicCamera(-1, 1, 1, -1);
  #orbit;
  #pan;
  #bounds = new Box3(new Vector3(-1, -1, -1), new Vector3(1, 1, 1));
  #radius = 1;
  #height = 1;
  #onMove;

  /**
   * @param {HTMLElement} surface
   * @param {() => void} onMove
   */
  constructor(surface, onMove) {
    this.#onMove = onMove;
    this.#orbit = new OrbitControls(this.#perspective, surface);
    this.#orbit.maxPolarAngle = 0.49 * Math.PI;
    this.#pan = new OrbitControls(this.#overhead, surface);
    this.#pan.enableRotate = this.#pan.enabled = false;
    this.#pan.mouseButtons.LEFT = MOUSE.PAN;
    this.#pan.touches.ONE = TOUCH.PAN;
    for (const controls of [this.#orbit, this.#pan]) {
      controls.zoomToCursor = true;
      controls.zoomSpeed = 2;
      controls.screenSpacePanning = false;
      controls.addEventListener("change", onMove);
    }
  }

  /** Returns the camera in use, ready to draw with. */
  camera() {
    const camera = this.topDown ? this.#overhead : this.#perspective;
    const distance = this.topDown ? 0 : camera.position.distanceTo(this.#orbit.target);
    camera.near = distance / 50;
    camera.far = camera.position.length() + 2 * this.#radius + 100;
    camera.updateProjectionMatrix();
    camera.updateMatrixWorld();
    return camera;
  }

  /**
   * @param {number} width
   * @param {number} height
   */
  resize(width, height) {
    this.#height = height;
    this.#perspective.aspect = this.#overhead.right = width / height;
    this.#overhead.left = -width / height;
  }

  /**
   * Shows the whole of a level.
   * @param {Box3} bounds
   */
  fit(bounds = this.#bounds) {
    this.#bounds = bounds;
    this.#radius = Math.max(bounds.max.length(), 2);
    const { x, y, z } = bounds.max;
    const aspect = this.#perspective.aspect;
    Object.assign(this.#orbit, { minDistance: 2, maxDistance: 12 * this.#radius });
    Object.assign(this.#pan, { minZoom: 0.25 / this.#radius, maxZoom: 1 });
    if (this.topDown) {
      this.#lookDown(new Vector3(), 1.12 * Math.max(z, x / aspect, 1));
      return;
    }
    // The near top edge of the bounds is the last to come into view.
    const nearer = y * overlook.y + z * overlook.z;
    const reach = Math.max(x / aspect, z * overlook.y + y * overlook.z, 1);
    this.#lookAcross(new Vector3(0, 0, 0.12 * z), (1.05 * reach) / spread + nearer);
  }

  /**
   * Changes camera, and keeps the place and the scale.
   * @param {boolean} topDown
   */
  setTopDown(topDown) {
    if (topDown === this.topDown) return;
    this.topDown = this.#pan.enabled = topDown;
    this.#orbit.enabled = !topDown;
    if (topDown) this.#lookDown(this.#orbit.target, this.#orbit.getDistance() * spread);
    else this.#lookAcross(this.#pan.target, 1 / this.#overhead.zoom / spread);
  }

  get #controls() {
    return this.topDown ? this.#pan : this.#orbit;
  }

  /**
   * Puts a point in the middle of the view.
   * @param {Vector3} point
   */
  centre(point) {
    const { target } = this.#controls;
    const shift = point.clone().sub(target);
    this.camera().position.add(this.topDown ? shift.setY(0) : shift);
    target.add(shift);
    this.#controls.update();
  }

  /**
   * Moves the view over the ground.
   * @param {number} right  In pixels.
   * @param {number} down
   */
  pan(right, down) {
    const { target } = this.#controls;
    const across = new Vector3().setFromMatrixColumn(this.camera().matrixWorld, 0);
    const shift = new Vector3(-across.z, 0, across.x).multiplyScalar(down).addScaledVector(across, right);
    this.centre(shift.divideScalar(this.pixelsPerMetre(new Box3(target, target))).add(target));
  }

  /** @param {number} factor  Above 1 is nearer. */
  zoom(factor) {
    if (this.topDown) this.#overhead.zoom = Math.min(Math.max(this.#overhead.zoom * factor, this.#pan.minZoom), this.#pan.maxZoom);
    else this.#perspective.position.lerp(this.#orbit.target, 1 - 1 / factor);
    this.#controls.update();
    this.#onMove();
  }

  /**
   * @param {Vector3} target
   * @param {number} reach  Metres from the middle of the screen to its top.
   */
  #lookDown(target, reach) {
    this.#pan.target.copy(target);
    this.#overhead.position.set(target.x, 2 * this.#radius + 50, target.z);
    this.#overhead.zoom = 1 / reach;
    this.#pan.update();
  }

  /**
   * @param {Vector3} target
   * @param {number} distance
   */
  #lookAcross(target, distance) {
    this.#orbit.target.copy(target);
    this.#perspective.position.copy(target).addScaledVector(overlook, distance);
    this.#orbit.update();
  }

  /**
   * Returns the ray through a point of the screen, which runs from -1 to 1 each way.
   * @param {Vector2} point
   */
  rayThrough(point) {
    const caster = new Raycaster();
    caster.setFromCamera(point, this.camera());
    return caster;
  }

  /**
   * Returns the scale at the nearest point of a box.
   * @param {Box3} box
   */
  pixelsPerMetre(box) {
    const reach = this.topDown ? 1 / this.#overhead.zoom : box.distanceToPoint(this.#perspective.position) * spread;
    return this.#height / 2 / reach;
  }

  /** Returns a box that holds, in plan, all that is in view between the level's lowest and highest ground. */
  seen() {
    const box = new Box3();
    const far = this.camera().far;
    for (const corner of screenCorners) {
      const { ray } = this.rayThrough(corner);
      // A ray that never comes down to a height runs on out of the level.
      const descent = Math.max(-ray.direction.y, 1e-6);
      for (const y of [this.#bounds.min.y, this.#bounds.max.y]) {
        const distance = ray.origin.y <= y ? (y === this.#bounds.min.y ? 2 * far : 0) : (ray.origin.y - y) / descent;
        box.expandByPoint(ray.at(Math.min(distance, 2 * far), new Vector3()));
      }
    }
    return box;
  }
}
