// Helpers for making and freeing the things in the scene.

import { BufferAttribute, BufferGeometry, InstancedBufferGeometry, LineSegments, Mesh, Points } from "./vendor/three.bundle.js";
/** @import { Group } from "./vendor/three.bundle.js" */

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
