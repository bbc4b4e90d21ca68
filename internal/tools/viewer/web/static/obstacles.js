// The obstacles, at their own size. Each is an instance in a slot that the server chooses.

import { obstacleMaterial } from "./materials.js";
import { prism } from "./shapes.js";
import { DynamicDrawUsage, Group, InstancedBufferAttribute, InstancedBufferGeometry, Mesh } from "./vendor/three.bundle.js";

/** @import { Frame } from "./protocol.js" */

/** The numbers that describe an obstacle: its middle and yaw, and its half size and what it blocks. */
const parts = ["middle", "extent"];

export class Obstacles {
  group = new Group();
  #pools = { boxes: new Pool(false), cylinders: new Pool(true) };

  constructor() {
    this.group.add(...Object.values(this.#pools).map((pool) => pool.mesh));
  }

  clear() {
    for (const pool of Object.values(this.#pools)) pool.resize(0);
  }

  /**
   * Takes in a frame's changes, and reports whether it had any.
   * @param {Frame} frame
   */
  update(frame) {
    const changed = Object.entries(this.#pools).filter(([name]) => frame.has(name));
    for (const [name, pool] of changed) pool.write(frame.array(`${name}.slots`, Uint32Array), frame.array(name, Float32Array));
    return changed.length > 0;
  }
}

/** The obstacles of one shape. An empty slot is all zeros. */
class Pool {
  mesh = new Mesh(new InstancedBufferGeometry(), obstacleMaterial());
  #shape;
  #arrays = parts.map(() => new Float32Array());

  /** @param {boolean} round */
  constructor(round) {
    this.#shape = prism(round);
    this.mesh.frustumCulled = false;
    this.resize(0);
  }

  /** @param {number} slots */
  resize(slots) {
    const geometry = new InstancedBufferGeometry().setIndex(this.#shape.index).setAttribute("position", this.#shape.attributes.position);
    this.#arrays = this.#arrays.map((old, part) => {
      const array = new Float32Array(4 * slots);
      array.set(old.subarray(0, array.length));
      geometry.setAttribute(parts[part], new InstancedBufferAttribute(array, 4).setUsage(DynamicDrawUsage));
      return array;
    });
    geometry.instanceCount = Math.min(slots, this.mesh.geometry.instanceCount);
    this.mesh.geometry.dispose();
    this.mesh.geometry = geometry;
    this.mesh.visible = slots > 0;
  }

  /**
   * @param {Uint32Array} slots
   * @param {Float32Array} values  Eight for each slot.
   */
  write(slots, values) {
    const used = slots.reduce((most, slot) => Math.max(most, slot + 1), this.mesh.geometry.instanceCount);
    if (4 * used > this.#arrays[0].length) this.resize(2 * used);
    this.mesh.geometry.instanceCount = used;
    this.#arrays.forEach((array, part) => {
      for (const [i, slot] of slots.entries()) array.set(values.subarray(8 * i + 4 * part, 8 * i + 4 * part + 4), 4 * slot);
      this.mesh.geometry.attributes[parts[part]].needsUpdate = true;
    });
  }
}
