// The obstacles, at their own size. Each is an instance in a slot that the server chooses.

import { obstacleMaterial, shared } from "./materials.js";
import { prism } from "./shapes.js";
import { DynamicDrawUsage, Group, InstancedBufferAttribute, InstancedBufferGeometry, Mesh, Vector3 } from "./vendor/three.bundle.js";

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
    for (const [name, pool] of changed) {
      pool.write(frame.array(`${name}.slots`, Uint32Array), frame.array(name, Float32Array), frame.header.obstacleNames?.[name] ?? []);
    }
    return changed.length > 0;
  }

  /**
   * Returns the name of the first obstacle under the height cut that a ray of the scene meets, or "".
   * @param {{origin: Vector3, direction: Vector3}} ray
   * @param {number} reach  How far the ray goes.
   * @param {number} slack  How much wider than it is each obstacle counts, so that a thin one can be hit.
   */
  pick(ray, reach, slack) {
    const hits = this.group.visible ? Object.values(this.#pools).flatMap((pool) => pool.hits(ray, slack)) : [];
    return hits.filter((hit) => hit.distance <= reach).sort((a, b) => a.distance - b.distance)[0]?.name ?? "";
  }
}

/** The obstacles of one shape. An empty slot is all zeros. */
class Pool {
  mesh = new Mesh(new InstancedBufferGeometry(), obstacleMaterial());
  #shape;
  #round;
  /** By slot. @type {string[]} */
  #names = [];
  #arrays = parts.map(() => new Float32Array());

  /** @param {boolean} round */
  constructor(round) {
    this.#shape = prism(round);
    this.#round = round;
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
    this.#names.length = slots;
  }

  /**
   * @param {Uint32Array} slots
   * @param {Float32Array} values  Eight for each slot.
   * @param {string[]} names
   */
  write(slots, values, names) {
    const used = slots.reduce((most, slot) => Math.max(most, slot + 1), this.mesh.geometry.instanceCount);
    if (4 * used > this.#arrays[0].length) this.resize(2 * used);
    this.mesh.geometry.instanceCount = used;
    this.#arrays.forEach((array, part) => {
      for (const [i, slot] of slots.entries()) array.set(values.subarray(8 * i + 4 * part, 8 * i + 4 * part + 4), 4 * slot);
      this.mesh.geometry.attributes[parts[part]].needsUpdate = true;
    });
    for (const [i, slot] of slots.entries()) this.#names[slot] = names[i];
  }

  /**
   * @param {{origin: Vector3, direction: Vector3}} ray
   * @param {number} slack
   */
  hits(ray, slack) {
    const [middles, extents] = this.#arrays;
    const [from, way, half, up] = [new Vector3(), new Vector3(), new Vector3(), new Vector3(0, 1, 0)];
    return this.#names.flatMap((name, slot) => {
      const yaw = middles[4 * slot + 3];
      half.fromArray(extents, 4 * slot);
      if (!name || middles[4 * slot + 1] - half.y > shared.cut.value) return [];
      half.addScalar(slack);
      from
        .subVectors(ray.origin, from.fromArray(middles, 4 * slot))
        .applyAxisAngle(up, yaw)
        .divide(half);
      const distance = enter(from, way.copy(ray.direction).applyAxisAngle(up, yaw).divide(half), this.#round);
      return distance < Infinity ? [{ name, distance }] : [];
    });
  }
}

/**
 * Returns how far along a ray it is in the box or cylinder from -1 to 1, or Infinity if it never is.
 * @param {Vector3} from
 * @param {Vector3} way
 * @param {boolean} round
 */
function enter(from, way, round) {
  let [first, last] = [0, Infinity];
  /** @type {(a: number, b: number) => void} */
  const keep = (a, b) => {
    [first, last] = [Math.max(first, Math.min(a, b)), Math.min(last, Math.max(a, b))];
  };
  for (const axis of /** @type {const} */ (["x", "y", "z"])) keep((-1 - from[axis]) / way[axis], (1 - from[axis]) / way[axis]);
  if (round) {
    const [a, b, c] = [way.x ** 2 + way.z ** 2 + 1e-18, from.x * way.x + from.z * way.z, from.x ** 2 + from.z ** 2 - 1];
    const root = Math.sqrt(b * b - a * c);
    keep((-b - root) / a, (-b + root) / a);
  }
  return first <= last ? first : Infinity;
}
