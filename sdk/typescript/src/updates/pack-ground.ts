import { type Codec, copyAll } from "../codec.js";
import * as codecs from "../generated/codecs.js";
import { type GateChange, MAX_GATES, MAX_OBSTACLE_ROWS, MAX_PATCH_ROWS, type PatchChange } from "../generated/messages.js";
import { ENVELOPE_BYTES, type GroundChange, type GroundKind, type Part, shortName } from "./part.js";

/** More than one encoded gate or obstacle. */
const SOLID_BYTES = 256;

const KINDS: Record<GroundKind, { codec: Codec<GroundChange>; maxRows: number }> = {
  gates: { codec: codecs.GateChange, maxRows: MAX_GATES },
  obstacles: { codec: codecs.ObstacleChange, maxRows: MAX_OBSTACLE_ROWS },
  patches: { codec: codecs.PatchChange, maxRows: MAX_PATCH_ROWS },
};

export function copyGround(kind: GroundKind, changes: readonly GroundChange[]): GroundChange[] {
  const copies = copyAll(KINDS[kind].codec, changes, "changes");
  for (const change of copies) change.name = shortName(change.name);
  return copies;
}

/** Packs changes that `copyGround` has made into updates that each fit `maxBytes`. A patch that is too large goes alone. */
export function* packGround(kind: GroundKind, changes: GroundChange[], maxBytes: number): Generator<Part> {
  for (let first = 0, rows = 0; first < changes.length; first += rows) {
    let bytes = ENVELOPE_BYTES;
    for (rows = 0; first + rows < changes.length && rows < KINDS[kind].maxRows; rows++) {
      const more = kind === "patches" ? patchBytes(changes[first + rows]) : SOLID_BYTES;
      if (rows > 0 && bytes + more > maxBytes) break;
      bytes += more;
    }
    const some = changes.slice(first, first + rows);
    yield { body: { op: kind === "gates" && some.some(isShaped) ? "shaped_gates" : kind, [kind]: some }, rows, bytes };
  }
}

/** Reports whether a gate has keys that an older server would ignore. */
function isShaped(gate: GateChange): boolean {
  return Boolean(gate.yaw || gate.round || gate.blocks || gate.ttlMs || gate.owned || gate.claim);
}

/** Is no less than the size of an encoded patch. */
function patchBytes({ vertices = [], triangles = [], polygons = [], detail = [], areas = [], links = [] }: PatchChange): number {
  let bytes = 2 * SOLID_BYTES + 9 * vertices.length + 5 * triangles.length;
  for (const list of [...polygons, ...detail]) bytes += 5 + 5 * list.length;
  for (const area of areas) bytes += 5 + Buffer.byteLength(area);
  for (const link of links) bytes += 100 + (link.kind?.length ?? 0);
  return bytes;
}
