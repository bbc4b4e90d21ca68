// Helpers for making and freeing the things in the scene.

import { BufferAttribute, BufferGeometry, InstancedBufferGeometry, LineSegments, Mesh, Points, Vector3 } from "./vendor/three.bundle.js";
/** @import { Group } from "./vendor/three.bundle.js" */
/** @import { Solid } from "./protocol.js" */
/** @import { Space } from "./space.js" */

/** @param {Float32Array} positions  Three numbers a vertex. */
export function geometryOf(positions) {
  return new BufferGeometry().setAttribute("position", new BufferAttribute(positions, 3));
}

/** Returns a square from -1 to 1, to be drawn once for each instance. */
export function quad() {
  const geometry = new InstancedBufferGeometry();
  geometry.setAttribute("position", new BufferAttribute(new Float32Array([-1, -1, 0, 1, -1, 0, 1, 1, 0, -1, 1, 0]), 3));
  geometry.setIndex([0, 1, 2, 0, 2, 3]);
  return geometry;
}

/** The sides that stand for a cylinder. */
const roundSides = 48;

/**
 * Returns an upright box or cylinder from -1 to 1.
 * @param {boolean} round
 */
export function prism(round) {
  const [sides, radius] = round ? [roundSides, 1] : [4, Math.SQRT2];
  const [positions, indices] = /** @type {number[][]} */ ([[], []]);
  for (let side = 0; side < sides; side++) {
    const angle = (2 * Math.PI * (side + 0.5)) / sides;
    for (const y of [-1, 1]) positions.push(radius * Math.cos(angle), y, radius * Math.sin(angle));
    const [a, b] = [2 * side, 2 * ((side + 1) % sides)];
    indices.push(a, a + 1, b, b, a + 1, b + 1);
    if (side > 0 && side < sides - 1) indices.push(0, a, b, 1, b + 1, a + 1);
  }
  return geometryOf(Float32Array.from(positions)).setIndex(indices);
}

/**
 * Returns a gate's, obstacle's or patch's shape, where it stands in the scene.
 * @param {Solid} solid
 * @param {Space} space
 */
export function shapeOf(solid, space) {
  const box = space.boxOf(solid);
  const half = box.getSize(new Vector3()).divideScalar(2).clampScalar(0.005, Infinity); // a flat one's outline would have a diagonal
  if (solid.round) half.x = half.z = Math.min(half.x, half.z);
  return prism(solid.round ?? false)
    .scale(...half.toArray())
    .rotateY((-(solid.yaw ?? 0) * Math.PI) / 180)
    .translate(...box.getCenter(new Vector3()).toArray());
}

/**
 * Empties a group, and frees the geometries in it on the GPU.
 * @param {Group} group
 */
export function discard(group) {
  group.traverse((object) => {
    if (object instanceof Mesh || object instanceof LineSegments || object instanceof Points) object.geometry.dispose();
  });
  group.clear();
}
