// Converts between the level's own coordinates, which are all that the user
// sees, and the scene's: Y up, in metres, from the middle of the level.

import { number } from "./dom.js";
import { Box3, Vector3 } from "./vendor/three.bundle.js";
/** @import { Point, SceneInfo, Solid } from "./protocol.js" */

export class Space {
  #origin;

  /** @param {SceneInfo} info */
  constructor(info) {
    this.info = info;
    this.#origin = new Vector3(...info.origin);
    const half = new Vector3(...info.half);
    this.bounds = new Box3(half.clone().negate(), half);
    this.unit = { 1: "m", 100: "cm" }[info.metre] ?? "units";
  }

  /**
   * Reports whether another level has these axes and this unit, and much the same bounds.
   * @param {SceneInfo} other
   */
  resembles(other) {
    const moved = new Vector3(...other.origin).distanceTo(this.#origin) / other.metre;
    const grown = new Vector3(...other.half).distanceTo(this.bounds.max);
    return other.up === this.info.up && other.metre === this.info.metre && moved + grown < 0.2 * this.bounds.max.length();
  }

  /** @param {Point} point */
  toScene([x, y, z]) {
    const mesh = this.info.up === "z" ? new Vector3(x, z, y) : new Vector3(x, y, z);
    return mesh.sub(this.#origin).divideScalar(this.info.metre);
  }

  /**
   * Returns a solid's box in the scene, before it is turned.
   * @param {Solid} solid
   */
  boxOf(solid) {
    return new Box3().setFromPoints([this.toScene(solid.min), this.toScene(solid.max)]);
  }

  /**
   * Rounds to the centimetre, so that the point shown is the point asked about.
   * @param {Vector3} scene
   * @returns {Point}
   */
  toLevel(scene) {
    const decimals = Math.max(0, 2 - Math.floor(Math.log10(this.info.metre)));
    const mesh = scene.clone().multiplyScalar(this.info.metre).add(this.#origin);
    const [x, y, z] = mesh.toArray().map((v) => Number(v.toFixed(decimals)));
    return this.info.up === "z" ? [x, z, y] : [x, y, z];
  }

  /**
   * Writes a point as the command line reads it.
   * @param {Point} point
   */
  formatPoint(point) {
    return this.toLevel(this.toScene(point)).join(",");
  }

  /** @param {number} length  In the level's unit. */
  formatLength(length) {
    return `${number(length)} ${this.unit}`;
  }

  /** @param {number} y  In the scene. */
  formatHeight(y) {
    const point = this.toLevel(new Vector3(0, y, 0));
    return `${this.info.up} = ${point[this.info.up === "z" ? 2 : 1]}`;
  }
}
