// What stands on the ground: collision geometry, links, gates and paths.

import { Box3, BoxGeometry, EdgesGeometry, Group, InstancedBufferAttribute, LineSegments, Mesh, Vector3 } from "./vendor/three.bundle.js";
import { colors } from "./colors.js";
import { plainMaterial, solidMaterial, strokeMaterial } from "./materials.js";
import { linkKinds } from "./protocol.js";
import { discard, geometryOf, quad } from "./shapes.js";
/** @import { Answers, Frame, Gate } from "./protocol.js" */
/** @import { Space } from "./space.js" */

/** The segments in a link's arc. */
const arcSteps = 6;

export class Scenery {
  solids = new Group();
  links = new Group();
  gates = new Group();
  paths = new Group();
  /** The kinds of link that the level has. @type {number[]} */
  linkKinds = [];

  #linkMaterials = colors.links.map((color) => plainMaterial(color, 0.6));
  #gateMaterials = {
    open: { fill: plainMaterial(colors.open, 0.12), outline: plainMaterial(colors.open, 0.9) },
    shut: { fill: plainMaterial(colors.shut, 0.6), outline: plainMaterial(colors.shut, 1) },
  };
  #strokes = { casing: strokeMaterial(colors.void, 6.5), direct: strokeMaterial(colors.direct, 2.5), careful: strokeMaterial(colors.careful, 3.5) };

  /**
   * @param {Frame} frame
   * @param {Space} space
   */
  setLevel(frame, space) {
    for (const group of [this.solids, this.links, this.gates, this.paths]) discard(group);
    const solids = frame.array("solids", Float32Array);
    if (solids.length > 0) this.solids.add(new Mesh(geometryOf(solids), solidMaterial(space.bounds.min.y, space.bounds.max.y)));

    const [ends, kinds] = [frame.array("links", Float32Array), frame.array("linkKinds", Uint8Array)];
    this.linkKinds = [...linkKinds.keys()].filter((kind) => kinds.includes(kind));
    for (const kind of this.linkKinds) {
      /** @type {number[]} */
      const points = [];
      kinds.forEach((its, i) => {
        if (its === kind) appendArc(points, new Vector3().fromArray(ends, 6 * i), new Vector3().fromArray(ends, 6 * i + 3));
      });
      this.links.add(new LineSegments(geometryOf(Float32Array.from(points)), this.#linkMaterials[kind]));
    }
  }

  /**
   * @param {Gate[]} gates
   * @param {Space} space
   */
  setGates(gates, space) {
    discard(this.gates);
    for (const gate of gates) {
      const box = gateBox(gate, space);
      const geometry = new BoxGeometry(...box.getSize(new Vector3()).toArray()).translate(...box.getCenter(new Vector3()).toArray());
      const { fill, outline } = this.#gateMaterials[gate.shut ? "shut" : "open"];
      this.gates.add(new Mesh(geometry, fill), new LineSegments(new EdgesGeometry(geometry), outline));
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
 * Returns a gate's box in the scene.
 * @param {Gate} gate
 * @param {Space} space
 */
export function gateBox(gate, space) {
  return new Box3().setFromPoints([space.toScene(gate.min), space.toScene(gate.max)]);
}

/**
 * Appends the ends of the segments of a jump.
 * @param {number[]} points
 * @param {Vector3} from
 * @param {Vector3} to
 */
function appendArc(points, from, to) {
  const rise = 0.15 * from.distanceTo(to) + 0.25 * Math.abs(from.y - to.y);
  const at = new Vector3();
  for (let step = 0; step < arcSteps; step++) {
    for (const t of [step / arcSteps, (step + 1) / arcSteps]) {
      at.lerpVectors(from, to, t);
      points.push(at.x, at.y + 4 * rise * t * (1 - t), at.z);
    }
  }
}
