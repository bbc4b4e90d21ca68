// The navmesh, coloured by heat.
//
// Heat is known at the nodes, which are the midpoints of the cells' edges. A
// corner takes the mean of the nodes round it, and triangles blend between them.

import { Box3, BufferAttribute, BufferGeometry, DynamicDrawUsage, Group, LineSegments, Mesh, Sphere, Vector3 } from "./vendor/three.bundle.js";
import { colorArea, colors } from "./colors.js";
import { groundMaterial, plainMaterial, shared } from "./materials.js";
import { patchNodes } from "./protocol.js";
/** @import { Raycaster, ShaderMaterial } from "./vendor/three.bundle.js" */
/** @import { Frame, SceneInfo } from "./protocol.js" */

/** Cells are numbered along a curve, so a run of them is a patch of ground. */
const tileCells = 2048;
/** Cells that are smaller than this on the screen are drawn from their corners alone. */
const fineCellPixels = 9;

/** @typedef {{fine: Mesh, coarse: Mesh, box: Box3}} Tile */

export class Ground {
  group = new Group();
  /** @type {Tile[]} */
  #tiles = [];
  #info;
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
   * @param {SceneInfo} info
   */
  constructor(frame, info) {
    this.#info = info;
    this.#positions = new BufferAttribute(frame.array("vertices", Float32Array), 3);
    this.#rings = frame.array("rings", Uint32Array);
    this.#ringEnds = frame.array("ringEnds", Uint32Array);
    const heat = new Float32Array(this.#positions.count);
    this.#heat = new BufferAttribute(heat, 1).setUsage(DynamicDrawUsage);
    this.#heatBits = new Uint32Array(heat.buffer);
    this.#endCorners = this.#findEndCorners();
    this.#shares = this.#shareCorners();
    this.#addTiles(frame.array("areas", Uint8Array));
    this.#addWalls();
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

  /** @param {Uint8Array} areas  By cell. */
  #addTiles(areas) {
    const counts = new Uint32Array(256);
    for (const area of areas) counts[area]++;
    const commonest = counts.indexOf(Math.max(...counts));
    counts.forEach((count, area) => {
      if (count === 0) return;
      const material = groundMaterial(area === commonest ? colors.ground : colorArea(this.#info.areas[area] ?? "", area));
      for (let first = 0; first < areas.length; first += tileCells) {
        const cells = [];
        for (let cell = first; cell < Math.min(first + tileCells, areas.length); cell++) {
          if (areas[cell] === area) cells.push(cell);
        }
        if (cells.length > 0) this.#addTile(cells, material);
      }
    });
  }

  /**
   * @param {number[]} cells
   * @param {ShaderMaterial} material
   */
  #addTile(cells, material) {
    const rings = this.#rings;
    /** @type {number[][]} */
    const [fine, coarse] = [[], []];
    const box = new Box3();
    const point = new Vector3();
    for (const cell of cells) {
      const [first, end] = [this.#ringEnds[cell - 1] ?? 0, this.#ringEnds[cell]];
      for (let edge = first; edge < end; edge++) {
        const before = edge > first ? edge - 1 : end - 1;
        fine.push(rings[2 * before + 1], rings[2 * edge], rings[2 * edge + 1]);
        if (edge >= first + 2) {
          fine.push(rings[2 * first + 1], rings[2 * before + 1], rings[2 * edge + 1]);
          coarse.push(rings[2 * first], rings[2 * before], rings[2 * edge]);
        }
        box.expandByPoint(point.fromBufferAttribute(this.#positions, rings[2 * edge]));
      }
    }
    box.expandByScalar(1);
    const [fineMesh, coarseMesh] = [fine, coarse].map((triangles) => new Mesh(this.#geometry(triangles, box), material));
    this.#tiles.push({ fine: fineMesh, coarse: coarseMesh, box });
    this.group.add(fineMesh, coarseMesh);
  }

  /** Outlines the mesh. A node that only one cell has is on a wall. */
  #addWalls() {
    const uses = new Uint8Array(this.#info.nodes);
    this.#endCorners.forEach((_, edge) => uses[this.#rings[2 * edge + 1]]++);
    /** @type {number[]} */
    const ends = [];
    this.#endCorners.forEach((end, edge) => {
      if (uses[this.#rings[2 * edge + 1]] === 1) ends.push(this.#rings[2 * edge], end);
    });
    const box = this.#tiles.reduce((all, tile) => all.union(tile.box), new Box3());
    this.walls = new LineSegments(this.#geometry(ends, box), plainMaterial(colors.wall, 0.55));
    this.group.add(this.walls);
  }

  /**
   * @param {number[]} indices  Into the vertices that the whole ground shares.
   * @param {Box3} box
   */
  #geometry(indices, box) {
    const geometry = new BufferGeometry().setAttribute("position", this.#positions).setAttribute("heat", this.#heat);
    geometry.setIndex(new BufferAttribute(Uint32Array.from(indices), 1));
    geometry.boundingBox = box;
    geometry.boundingSphere = box.getBoundingSphere(new Sphere());
    return geometry;
  }

  /**
   * Takes in a frame's patches of heat.
   * @param {Frame} frame
   */
  updateHeat(frame) {
    const codes = frame.array("heat", Uint16Array);
    const [bits, heat, nodes] = [this.#heatBits, this.#heat.array, this.#info.nodes];
    let next = 0;
    for (const first of frame.array("heatPatches", Uint32Array)) {
      const end = Math.min(first + patchNodes, nodes);
      for (let node = first; node < end; node++) bits[node] = codes[next++] << 16;
    }
    const [rings, shares, endCorners] = [this.#rings, this.#shares, this.#endCorners];
    heat.fill(0, nodes);
    for (let edge = 0; edge < endCorners.length; edge++) {
      const value = heat[rings[2 * edge + 1]];
      heat[rings[2 * edge]] += value * shares[2 * edge];
      heat[endCorners[edge]] += value * shares[2 * edge + 1];
    }
    this.#heat.needsUpdate = true;
  }

  /**
   * Draws each tile only as finely as can be seen.
   * @param {(box: Box3) => number} pixelsPerMetre  At the nearest point of a box.
   */
  chooseDetail(pixelsPerMetre) {
    let anyFine = false;
    for (const tile of this.#tiles) {
      tile.fine.visible = pixelsPerMetre(tile.box) * this.#info.spacing >= fineCellPixels;
      tile.coarse.visible = !tile.fine.visible;
      anyFine ||= tile.fine.visible;
    }
    if (this.walls) this.walls.visible = anyFine;
  }

  /**
   * Returns the first ground under the height cut that a ray meets, in the scene.
   * @param {Raycaster} ray
   */
  pick(ray) {
    const hits = ray.intersectObjects(this.#tiles.map((tile) => tile.coarse));
    const hit = hits.find(({ point }) => point.y <= shared.cut.value);
    return hit ? this.group.worldToLocal(hit.point) : null;
  }
}
