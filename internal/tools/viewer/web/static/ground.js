// The navmesh and its links, in chunks that the server replaces as the ground changes.

import { Chunk } from "./chunk.js";
import { colorArea, colors } from "./colors.js";
import { showDetail } from "./detail.js";
import { groundMaterial, plainMaterial, shared } from "./materials.js";
import { linkKinds } from "./protocol.js";
import { discard } from "./shapes.js";
import { Group } from "./vendor/three.bundle.js";

/** @import { Box3, Raycaster } from "./vendor/three.bundle.js" */
/** @import { Frame, SceneInfo } from "./protocol.js" */

/** Cells that are smaller than this on the screen are drawn from their corners alone. */
const fineCellPixels = 9;

/** How far towards the eye the detail is drawn, in metres, so that it covers the ground. */
const detailNearer = 0.08;

export class Ground {
  group = new Group();
  links = new Group();
  /** The kinds of link that the ground has. @type {number[]} */
  linkKinds = [];

  /** By id. @type {Map<number, Chunk>} */
  #chunks = new Map();
  #detail = new Group();
  #spacing;
  #materials;

  /** @param {SceneInfo} info */
  constructor(info) {
    this.#spacing = info.spacing;
    const tints = info.areas.map((name, area) => (area === info.plainArea ? colors.ground : colorArea(name, area)));
    this.#materials = {
      areas: tints.map((tint) => groundMaterial(tint)),
      detail: tints.map((tint) => groundMaterial(tint, detailNearer)),
      wall: plainMaterial(colors.wall, 0.55),
      links: colors.links.map((color) => plainMaterial(color, 0.6)),
    };
    this.group.add(this.links, this.#detail);
  }

  /**
   * Takes in a frame's chunks and heat, and reports whether it had any.
   * @param {Frame} frame
   */
  update(frame) {
    const { goneChunks = [], chunks = [] } = frame.header;
    for (const id of goneChunks) {
      const chunk = this.#chunk(id);
      for (const group of [chunk.group, chunk.links]) discard(group.removeFromParent());
      this.#chunks.delete(id);
    }
    for (const { id, nodes } of chunks) {
      const chunk = new Chunk(frame, id, nodes, this.#materials);
      this.#chunks.set(id, chunk);
      this.group.add(chunk.group);
      this.links.add(chunk.links);
    }
    const changed = goneChunks.length + chunks.length > 0;
    if (changed) {
      const all = [...this.#chunks.values()];
      this.linkKinds = [...linkKinds.keys()].filter((kind) => all.some((chunk) => chunk.linkKinds.includes(kind)));
      this.group.updateMatrixWorld();
    }
    let codes = frame.array("heat", Uint16Array);
    for (const id of frame.array("heatChunks", Uint32Array)) codes = codes.subarray(this.#chunk(id).setHeat(codes));
    if (frame.has("detail.points")) showDetail(this.#detail, frame, this.#materials.detail);
    return changed || frame.has("heat") || frame.has("detail.points");
  }

  /** @param {number} id */
  #chunk(id) {
    return /** @type {Chunk} */ (this.#chunks.get(id));
  }

  /**
   * Draws each chunk only as finely as can be seen.
   * @param {(box: Box3) => number} pixelsPerMetre  At the nearest point of a box.
   */
  chooseDetail(pixelsPerMetre) {
    let anyFine = false;
    for (const chunk of this.#chunks.values()) {
      chunk.fine.visible = pixelsPerMetre(chunk.box) * this.#spacing >= fineCellPixels;
      chunk.coarse.visible = !chunk.fine.visible;
      anyFine ||= chunk.fine.visible;
    }
    for (const chunk of this.#chunks.values()) chunk.walls.visible = anyFine;
  }

  /**
   * Returns the first ground under the height cut that a ray meets, in the scene.
   * @param {Raycaster} ray
   */
  pick(ray) {
    const hits = ray.intersectObjects([...this.#chunks.values()].map((chunk) => chunk.coarse));
    const hit = hits.find(({ point }) => point.y <= shared.cut.value);
    return hit ? this.group.worldToLocal(hit.point) : null;
  }
}
