// The outlines of the tiles that have just changed. They fade, unless the page is paused.

import { colors } from "./colors.js";
import { Strokes } from "./strokes.js";
import { Vector3 } from "./vendor/three.bundle.js";

/** @import { Frame } from "./protocol.js" */

const fadeMS = 2500;

export class Tiles {
  strokes = new Strokes(2);
  /** How many tiles the last change touched, and the tick in which the page saw it. @type {{count: number, tick: number} | null} */
  last = null;
  /** By their corners. @type {Map<string, {points: Vector3[], ageMS: number}>} */
  #outlines = new Map();
  #updated = 0;

  clear() {
    this.last = null;
    this.#outlines.clear();
    this.strokes.set([]);
  }

  /**
   * Takes in a frame's changed tiles, and reports whether the picture has changed.
   * @param {Frame} frame
   * @param {boolean} paused
   * @param {boolean} wanted
   */
  update(frame, paused, wanted) {
    const { changedTiles, tick } = frame.header;
    const [elapsedMS, had] = [paused ? 0 : performance.now() - this.#updated, this.#outlines.size > 0];
    this.#updated = performance.now();
    for (const [key, outline] of this.#outlines) {
      outline.ageMS += elapsedMS;
      if (outline.ageMS >= fadeMS || !wanted) this.#outlines.delete(key);
    }
    if (changedTiles) this.last = { count: changedTiles, tick };
    const corners = frame.array("tiles", Float32Array);
    for (let i = 0; wanted && i < corners.length; i += 6) {
      const [x0, y, z0, x1, , z1] = corners.subarray(i, i + 6);
      const points = [x0, x1, x1, x0, x0].map((x, corner) => new Vector3(x, y, [z0, z0, z1, z1, z0][corner]));
      this.#outlines.set(`${x0} ${z0}`, { points, ageMS: 0 });
    }
    if (corners.length === 0 && (!had || (paused && wanted))) return false;
    const outlines = [...this.#outlines.values()];
    this.strokes.set(outlines.map(({ points, ageMS }) => ({ points, color: colors.tile, width: 1.5, opacity: 1 - ageMS / fadeMS })));
    return true;
  }
}
