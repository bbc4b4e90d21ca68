// One square of the navmesh, coloured by heat, with the links that start in it.
//
// Heat is known at the nodes, which are the midpoints of the cells' edges. A
// corner takes the mean of the nodes round it, and triangles blend between them.

import { geometryOf } from "./shapes.js";
import {
  Box3,
  BufferAttribute,
  BufferGeometry,
  DynamicDrawUsage,
  Group,
  LineSegments,
  Mesh,
  Sphere,
  Vector3,
} from "./vendor/three.bundle.js";

/** @import { ShaderMaterial } from "./vendor/three.bundle.js" */
/** @import { Frame } from "./protocol.js" */

/** The segments in a link's arc. */
const arcSteps = 6;

export class Chunk {
  group = new Group();
  fine = new Group();
  coarse = new Group();
  links = new Group();
  box = new Box3();
  walls;
  linkKinds;

  #nodes;
  #positions;
  #heat;
  /** The same memory as #heat: a code is the upper half of a float. */
  #heatBits;
  #rings;
  #ringEnds;
  /** By edge, the shares that its node has in the corners at its start and its end. */
  #shares;
  /** By edge, the corner at its end. */
  #endCorners;

  /**
   * @param {Frame} frame
   * @param {number} id
   * @param {number} nodes
   * @param {{areas: ShaderMaterial[], wall: ShaderMaterial, links: ShaderMaterial[]}} materials
   */
  constructor(frame, id, nodes, materials) {
    this.#nodes = nodes;
    // Copies, so that a chunk does not keep its whole frame alive.
    this.#positions = new BufferAttribute(frame.array(`${id}.vertices`, Float32Array).slice(), 3);
    this.#rings = frame.array(`${id}.rings`, Uint32Array).slice();
    this.#ringEnds = frame.array(`${id}.ringEnds`, Uint32Array).slice();
    const heat = new Float32Array(this.#positions.count);
    this.#heat = new BufferAttribute(heat, 1).setUsage(DynamicDrawUsage);
    this.#heatBits = new Uint32Array(heat.buffer);
    this.#endCorners = this.#findEndCorners();
    this.#shares = this.#shareCorners();
    this.box.setFromBufferAttribute(this.#positions).expandByScalar(1);

    const areas = frame.array(`${id}.areas`, Uint8Array);
    for (const area of new Set(areas))
      this.#addCells(
        [...areas.keys()].filter((cell) => areas[cell] === area),
        materials.areas[area],
      );
    this.walls = new LineSegments(this.#geometry(this.#findWalls(this.#ringEnds[areas.length - 1])), materials.wall);
    this.group.add(this.fine, this.coarse, this.walls);

    const [ends, kinds] = [frame.array(`${id}.links`, Float32Array), frame.array(`${id}.linkKinds`, Uint8Array)];
    this.linkKinds = [...new Set(kinds)];
    for (const kind of this.linkKinds) {
      /** @type {number[]} */
      const points = [];
      kinds.forEach((its, i) => {
        if (its === kind) appendArc(points, new Vector3().fromArray(ends, 6 * i), new Vector3().fromArray(ends, 6 * i + 3));
      });
      this.links.add(new LineSegments(geometryOf(Float32Array.from(points)), materials.links[kind]));
    }
  }

  #findEndCorners() {
    const corners = new Uint32Array(this.#rings.length / 2);
    let first = 0;
    for (const end of this.#ringEnds) {
      for (let edge = first; edge < end; edge++) corners[edge] = this.#rings[2 * (edge + 1 < end ? edge + 1 : first)];
      first = end;
    }
    return corners;
  }

  /** Weighs each node by its nearness to the corner. */
  #shareCorners() {
    const rings = this.#rings;
    const shares = new Float32Array(rings.length);
    const totals = new Float32Array(this.#positions.count);
    const [a, b] = [new Vector3(), new Vector3()];
    this.#endCorners.forEach((end, edge) => {
      const length = a.fromBufferAttribute(this.#positions, rings[2 * edge]).distanceTo(b.fromBufferAttribute(this.#positions, end));
      shares[2 * edge] = 1 / (length + 0.01);
      totals[rings[2 * edge]] += shares[2 * edge];
      totals[end] += shares[2 * edge];
    });
    this.#endCorners.forEach((end, edge) => {
      shares[2 * edge + 1] = shares[2 * edge] / totals[end];
      shares[2 * edge] /= totals[rings[2 * edge]];
    });
    return shares;
  }

  /**
   * @param {number[]} cells
   * @param {ShaderMaterial} material
   */
  #addCells(cells, material) {
    const rings = this.#rings;
    /** @type {number[][]} */
    const [fine, coarse] = [[], []];
    for (const cell of cells) {
      const [first, end] = [this.#ringEnds[cell - 1] ?? 0, this.#ringEnds[cell]];
      for (let edge = first; edge < end; edge++) {
        const before = edge > first ? edge - 1 : end - 1;
        fine.push(rings[2 * before + 1], rings[2 * edge], rings[2 * edge + 1]);
        if (edge >= first + 2) {
          fine.push(rings[2 * first + 1], rings[2 * before + 1], rings[2 * edge + 1]);
          coarse.push(rings[2 * first], rings[2 * before], rings[2 * edge]);
        }
      }
    }
    this.fine.add(new Mesh(this.#geometry(fine), material));
    this.coarse.add(new Mesh(this.#geometry(coarse), material));
  }

  /**
   * Returns the ends of the edges whose node only one cell has.
   * @param {number} drawn  How many of the edges are of cells that are drawn.
   */
  #findWalls(drawn) {
    const uses = new Uint8Array(this.#nodes);
    for (let edge = 0; edge < this.#endCorners.length; edge++) uses[this.#rings[2 * edge + 1]]++;
    /** @type {number[]} */
    const ends = [];
    this.#endCorners.subarray(0, drawn).forEach((end, edge) => {
      if (uses[this.#rings[2 * edge + 1]] === 1) ends.push(this.#rings[2 * edge], end);
    });
    return ends;
  }

  /** @param {number[]} indices  Into the vertices that the whole chunk shares. */
  #geometry(indices) {
    const geometry = new BufferGeometry().setAttribute("position", this.#positions).setAttribute("heat", this.#heat);
    geometry.setIndex(new BufferAttribute(Uint32Array.from(indices), 1));
    geometry.boundingBox = this.box;
    geometry.boundingSphere = this.box.getBoundingSphere(new Sphere());
    return geometry;
  }

  /**
   * Takes its nodes' heat from the start of some codes, and returns how many that was.
   * @param {Uint16Array} codes
   */
  setHeat(codes) {
    const [bits, heat, nodes] = [this.#heatBits, this.#heat.array, this.#nodes];
    for (let node = 0; node < nodes; node++) bits[node] = codes[node] << 16;
    const [rings, shares, endCorners] = [this.#rings, this.#shares, this.#endCorners];
    heat.fill(0, nodes);
    for (let edge = 0; edge < endCorners.length; edge++) {
      const value = heat[rings[2 * edge + 1]];
      heat[rings[2 * edge]] += value * shares[2 * edge];
      heat[endCorners[edge]] += value * shares[2 * edge + 1];
    }
    this.#heat.needsUpdate = true;
    return nodes;
  }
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
