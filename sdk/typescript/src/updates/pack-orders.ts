import * as c from "../codec.js";
import { areNarrow, bytesOf, packPositions } from "../columns.js";
import { KehaiError } from "../errors.js";
import { MAX_PATROL_POINTS, MAX_UPDATE_ROWS, ORDER_KINDS, type Order, type Point } from "../generated/messages.js";
import { ENVELOPE_BYTES, NameColumn, type Part } from "./part.js";

/** A row with every column at its widest. */
const ROW_BYTES = 8 + 1 + 24 + 8 + 3 * 4 + 1 + 4;
/** A point of a patrol, as msgpack. */
const POINT_BYTES = 1 + 3 * 9;
/** Stands in the target column for a patrol that is not sent, and is past the end of any list. */
const NO_PATROL = 2n ** 64n - 1n;
const NOWHERE: Point = [Number.NaN, Number.NaN, Number.NaN];

const point = c.array(c.number, 3);
/** Orders travel in columns, so this only checks and copies them. */
const order = c.struct<Order>([
  ["id", "id", c.uint64, "required"],
  ["kind", "kind", c.string, "required"],
  ["to", "to", point, "optional"],
  ["target", "target", c.uint64, "optional"],
  ["points", "points", c.list(point), "optional"],
  ["within", "within", c.number, "optional"],
  ["route", "route", c.string, "optional"],
  ["speed", "speed", c.number, "optional"],
  ["radius", "radius", c.number, "optional"],
  ["tag", "tag", c.integer, "optional"],
]);

export function copyOrders(orders: readonly Order[]): Order[] {
  const copies = c.write(c.list(order), orders, "orders") as Order[];
  for (const [row, { kind, target, tag = 0 }] of copies.entries()) {
    if (tag !== tag >>> 0) throw new KehaiError("invalid", `orders[${row}].tag: want a number from 0 to 2^32-1, got ${tag}`);
    if (kind === "follow" && target === undefined) throw new KehaiError("invalid", `orders[${row}]: an order to follow needs a target`);
  }
  return copies;
}

/** Packs orders that `copyOrders` has made into updates that each fit `maxBytes`. */
export function* packOrders(orders: Order[], maxBytes: number): Generator<Part> {
  for (let first = 0, rows = 0; first < orders.length; first += rows) {
    const most = Math.min(orders.length - first, MAX_UPDATE_ROWS, Math.ceil(maxBytes / ROW_BYTES));
    const routes = new NameColumn(most);
    const targets = new BigUint64Array(most);
    const patrols: (readonly Point[])[] = [];
    let bytes = ENVELOPE_BYTES;
    for (rows = 0; rows < most; rows++) {
      const { kind, route = "", points = [], target = 0n } = orders[first + rows];
      const sendPatrol = kind === "patrol" && points.length <= MAX_PATROL_POINTS;
      const newPatrol = sendPatrol && !samePoints(patrols.at(-1), points);
      bytes += ROW_BYTES + (newPatrol ? 3 + POINT_BYTES * points.length : 0);
      if (!routes.set(rows, route) || (rows > 0 && bytes + routes.bytes > maxBytes)) break;
      if (newPatrol) patrols.push(points);
      if (kind === "follow") targets[rows] = target;
      if (kind === "patrol") targets[rows] = sendPatrol ? BigInt(patrols.length - 1) : NO_PATROL;
    }
    const some = orders.slice(first, first + rows);
    const body = {
      ...packColumns(some),
      target: unlessZero(targets.subarray(0, rows)),
      patrols,
      routes: routes.names,
      route: routes.indexes(rows),
    };
    yield { body, rows, bytes, orders: some };
  }
}

function packColumns(orders: Order[]) {
  const rows = orders.length;
  const [ids, kinds, goals, tags] = [new BigUint64Array(rows), new Uint8Array(rows), new Float64Array(3 * rows), new Uint32Array(rows)];
  const [within, speed, radius] = [new Float32Array(rows), new Float32Array(rows), new Float32Array(rows)];
  for (const [i, order] of orders.entries()) {
    ids[i] = order.id;
    kinds[i] = ORDER_KINDS.indexOf(order.kind); // an unknown one wraps to 255, for which the world refuses the row
    if (order.kind === "go") goals.set(order.to ?? NOWHERE, 3 * i);
    within[i] = order.within ?? 0;
    speed[i] = order.speed ?? 0;
    radius[i] = order.radius ?? 0;
    tags[i] = order.tag ?? 0;
  }
  return {
    op: "orders" as const,
    ids: bytesOf(ids),
    kind: unlessZero(kinds),
    pos: kinds.includes(ORDER_KINDS.indexOf("go")) ? packPositions(goals, areNarrow(goals)) : undefined,
    within: unlessZero(within),
    speed: unlessZero(speed),
    radius: unlessZero(radius),
    tag: unlessZero(tags),
  };
}

function unlessZero(column: ArrayBufferView): Uint8Array | undefined {
  const bytes = bytesOf(column);
  return bytes.some(Boolean) ? bytes : undefined;
}

function samePoints(a: readonly Point[] | undefined, b: readonly Point[]): boolean {
  return a?.length === b.length && a.every((p, i) => p.every((x, axis) => x === b[i][axis]));
}
