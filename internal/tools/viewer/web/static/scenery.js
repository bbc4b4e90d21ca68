// What stands on the ground and seldom changes: collision geometry, gates and patches.

import { colors } from "./colors.js";
import { plainMaterial, solidMaterial } from "./materials.js";
import { discard, geometryOf, shapeOf } from "./shapes.js";
import { EdgesGeometry, Group, LineSegments, Mesh, Vector3 } from "./vendor/three.bundle.js";

/** @import { Label } from "./labels.js" */
/** @import { Frame, Gate, Solid } from "./protocol.js" */
/** @import { Space } from "./space.js" */

/** More gates or patches than this go without their names. */
const maxLabels = 40;

export class Scenery {
  solids = new Group();
  gates = new Group();
  patches = new Group();

  /** @type {Gate[]} */
  #gates = [];
  /** By name. @type {Map<string, {solid: Solid, group: Group}>} */
  #patches = new Map();
  #solidMaterial = solidMaterial(0, 0);
  #patchMaterial = plainMaterial(colors.patch, 0.9);
  #gateMaterials = {
    open: { fill: plainMaterial(colors.open, 0.12), outline: plainMaterial(colors.open, 0.9) },
    shut: { fill: plainMaterial(colors.shut, 0.6), outline: plainMaterial(colors.shut, 1) },
  };

  /**
   * @param {Frame} frame
   * @param {Space} space
   */
  setLevel(frame, space) {
    for (const group of [this.solids, this.gates, this.patches]) discard(group);
    this.#patches.clear();
    this.#solidMaterial = solidMaterial(space.bounds.min.y, space.bounds.max.y);
    const solids = frame.array("solids", Float32Array);
    if (solids.length > 0) this.solids.add(new Mesh(geometryOf(solids), this.#solidMaterial));
  }

  /**
   * Takes in a frame's gates and patches, and reports whether it had any.
   * @param {Frame} frame
   * @param {Space} space
   */
  update(frame, space) {
    const { gates, gonePatches = [], patches = [] } = frame.header;
    if (gates) this.#setGates(gates, space);
    for (const name of gonePatches) {
      discard(this.#patches.get(name)?.group.removeFromParent() ?? new Group());
      this.#patches.delete(name);
    }
    for (const solid of patches) {
      const group = new Group().add(new LineSegments(new EdgesGeometry(shapeOf(solid, space)), this.#patchMaterial));
      const triangles = frame.array(`patch.${solid.name}`, Float32Array).slice();
      if (triangles.length > 0) group.add(new Mesh(geometryOf(triangles), this.#solidMaterial));
      this.#patches.set(solid.name, { solid, group });
      this.patches.add(group);
    }
    return Boolean(gates) || gonePatches.length + patches.length > 0;
  }

  /**
   * @param {Gate[]} gates
   * @param {Space} space
   */
  #setGates(gates, space) {
    this.#gates = gates;
    discard(this.gates);
    for (const gate of gates) {
      const geometry = shapeOf(gate, space);
      const { fill, outline } = this.#gateMaterials[gate.shut ? "shut" : "open"];
      this.gates.add(new Mesh(geometry, fill), new LineSegments(new EdgesGeometry(geometry, 30), outline));
    }
  }

  /**
   * @param {Space} space
   * @returns {Label[]}
   */
  labels(space) {
    /** @type {(solid: Solid, text: string, color: string) => Label} */
    const label = (solid, text, color) => {
      const box = space.boxOf(solid);
      return { at: box.getCenter(new Vector3()).setY(box.max.y), text, color };
    };
    const gates = this.gates.visible && this.#gates.length <= maxLabels ? this.#gates : [];
    const patches = this.patches.visible && this.#patches.size <= maxLabels ? [...this.#patches.values()] : [];
    return [
      ...gates.map((gate) => (gate.shut ? label(gate, `${gate.name}: shut`, colors.shut) : label(gate, gate.name, colors.open))),
      ...patches.map(({ solid }) => label(solid, `patch ${solid.name}`, colors.patch)),
    ];
  }
}
