// What stands on the ground: collision geometry, gates and paths.

import { colors } from "./colors.js";
import { plainMaterial, solidMaterial, strokeMaterial } from "./materials.js";
import { discard, geometryOf, prism, quad } from "./shapes.js";
import { Box3, EdgesGeometry, Group, InstancedBufferAttribute, LineSegments, Mesh, Vector3 } from "./vendor/three.bundle.js";
/** @import { Answers, Frame, Gate } from "./protocol.js" */
/** @import { Space } from "./space.js" */

export class Scenery {
  solids = new Group();
  gates = new Group();
  paths = new Group();

  #gateMaterials = {
    open: { fill: plainMaterial(colors.open, 0.12), outline: plainMaterial(colors.open, 0.9) },
    shut: { fill: plainMaterial(colors.shut, 0.6), outline: plainMaterial(colors.shut, 1) },
  };
  #strokes = {
    casing: strokeMaterial(colors.void, 6.5),
    direct: strokeMaterial(colors.direct, 2.5),
    careful: strokeMaterial(colors.careful, 3.5),
  };

  /**
   * @param {Frame} frame
   * @param {Space} space
   */
  setLevel(frame, space) {
    for (const group of [this.solids, this.gates, this.paths]) discard(group);
    const solids = frame.array("solids", Float32Array);
    if (solids.length > 0) this.solids.add(new Mesh(geometryOf(solids), solidMaterial(space.bounds.min.y, space.bounds.max.y)));
  }

  /**
   * @param {Gate[]} gates
   * @param {Space} space
   */
  setGates(gates, space) {
    discard(this.gates);
    for (const gate of gates) {
      const box = gateBox(gate, space);
      const half = box.getSize(new Vector3()).divideScalar(2);
      if (gate.round) half.x = half.z = Math.min(half.x, half.z);
      const geometry = prism(gate.round ?? false)
        .scale(...half.toArray())
        .rotateY((-(gate.yaw ?? 0) * Math.PI) / 180);
      geometry.translate(...box.getCenter(new Vector3()).toArray());
      const { fill, outline } = this.#gateMaterials[gate.shut ? "shut" : "open"];
      this.gates.add(new Mesh(geometry, fill), new LineSegments(new EdgesGeometry(geometry, 30), outline));
    }
  }

  /**
   * @param {Answers} answers
   * @param {Space} space
   */
  setPaths(answers, space) {
    discard(this.paths);
    for (const name of /** @type {const} */ (["careful", "direct"])) {
      const points = Float32Array.from((answers[name]?.points ?? []).flatMap((point) => space.toScene(point).toArray()));
      if (points.length < 6) continue;
      const geometry = quad();
      geometry.instanceCount = points.length / 3 - 1;
      geometry.setAttribute("start", new InstancedBufferAttribute(points.subarray(0, -3), 3));
      geometry.setAttribute("end", new InstancedBufferAttribute(points.subarray(3), 3));
      const [casing, line] = [new Mesh(geometry, this.#strokes.casing), new Mesh(geometry, this.#strokes[name])];
      casing.renderOrder = 2;
      line.renderOrder = name === "careful" ? 3 : 4;
      casing.frustumCulled = line.frustumCulled = false;
      this.paths.add(casing, line);
    }
  }
}

/**
 * Returns a gate's box in the scene, before it is turned.
 * @param {Gate} gate
 * @param {Space} space
 */
export function gateBox(gate, space) {
  return new Box3().setFromPoints([space.toScene(gate.min), space.toScene(gate.max)]);
}
