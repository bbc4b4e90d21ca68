// Short ranges, which are finer than the nodes: a mesh of small triangles that lies over the ground.

import { discard } from "./shapes.js";
import { BufferAttribute, BufferGeometry, Mesh } from "./vendor/three.bundle.js";
/** @import { Group, ShaderMaterial } from "./vendor/three.bundle.js" */
/** @import { Frame } from "./protocol.js" */

/**
 * Replaces what a group holds with a frame's detail.
 * @param {Group} group
 * @param {Frame} frame
 * @param {ShaderMaterial[]} materials  By area.
 */
export function showDetail(group, frame, materials) {
  discard(group);
  const points = frame.array("detail.points", Float32Array);
  const [triangles, areas] = [frame.array("detail.triangles", Uint32Array), frame.array("detail.areas", Uint8Array)];
  const position = new BufferAttribute(
    points.filter((_, i) => i % 4 < 3),
    3,
  );
  const heat = new BufferAttribute(
    points.filter((_, i) => i % 4 === 3),
    1,
  );
  for (const area of new Set(areas)) {
    const geometry = new BufferGeometry().setAttribute("position", position).setAttribute("heat", heat);
    geometry.setIndex(
      new BufferAttribute(
        triangles.filter((_, i) => areas[Math.floor(i / 3)] === area),
        1,
      ),
    );
    group.add(new Mesh(geometry, materials[area]));
  }
  group.updateMatrixWorld();
}
