// Lines, dots and rings that keep their size on the screen.

import { colors, rgb } from "./colors.js";
import { strokeMaterial } from "./materials.js";
import { quad } from "./shapes.js";
import { InstancedBufferAttribute, Mesh } from "./vendor/three.bundle.js";

/** @import { Vector3 } from "./vendor/three.bundle.js" */

/**
 * @typedef {object} Stroke  A line through some points of the scene, or a dot at one.
 * @property {Vector3[]} points
 * @property {string} color
 * @property {number} width  In CSS pixels.
 * @property {number} [opacity]
 * @property {boolean} [hollow]
 */

/**
 * Returns a stroke with a dark edge, which stands out on any heat.
 * @param {Stroke} stroke
 * @returns {Stroke[]}
 */
export const cased = (stroke) => [{ ...stroke, color: colors.void, width: stroke.width + 3, hollow: false }, stroke];

export class Strokes {
  mesh = new Mesh(quad(), strokeMaterial());

  /** @param {number} order  Higher is drawn later. */
  constructor(order) {
    Object.assign(this.mesh, { renderOrder: order, frustumCulled: false, visible: false });
  }

  /** @param {Stroke[]} strokes  Later ones cover earlier ones. */
  set(strokes) {
    const [starts, ends, paints, radii] = /** @type {number[][]} */ ([[], [], [], []]);
    for (const { points, color, width, opacity = 1, hollow } of strokes) {
      const paint = [...rgb(color).toArray(), opacity];
      for (let i = points.length > 1 ? 1 : 0; i < points.length; i++) {
        starts.push(...points[Math.max(i - 1, 0)].toArray());
        ends.push(...points[i].toArray());
        paints.push(...paint);
        radii.push(((hollow ? -1 : 1) * width) / 2);
      }
    }
    const geometry = quad();
    geometry.instanceCount = radii.length;
    for (const [name, values] of Object.entries({ start: starts, end: ends, paint: paints, radius: radii })) {
      geometry.setAttribute(name, new InstancedBufferAttribute(Float32Array.from(values), values.length / radii.length || 1));
    }
    this.mesh.geometry.dispose();
    Object.assign(this.mesh, { geometry, visible: radii.length > 0 });
  }
}
