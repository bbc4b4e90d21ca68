import { isValidName } from "./codec.js";
import { positionsOf, thousandths, viewOf } from "./columns.js";
import { hasCode, KehaiError } from "./errors.js";
import type * as m from "./generated/messages.js";
import { MOVE_CAUSES, MOVE_KINDS, MOVER_STATES } from "./generated/messages.js";
import type { FramePage, FramePageQuery } from "./generated/wire.js";
import { HEDGE_FACTOR, kinds, type Queries } from "./queries.js";
import { AT_ONCE } from "./request.js";
import type { Scope } from "./scope.js";

const EVENT_BYTES = 74;
/** Bounds the wait for a later page, which only one pathfinder is sure to have. Past it, the frame is begun again. */
const PAGE_TIMEOUT_MS = 1000;

/** Asks for the frame that follows another. */
export interface NextFrameQuery extends m.FrameQuery {
  /** The frame before, of the same view. Without it, all movers are listed, with the events that are still kept. */
  since?: m.Bookmark | undefined;
}

/**
 * The movers of one whole tick that have moved, turned or changed state since the frame before, and what has
 * happened to them. Read many from the columns, or iterate for an object each.
 */
export class Frame implements Iterable<m.Mover> {
  readonly lineage: string;
  readonly tick: m.Tick;
  /** How many events the world had had by then. */
  readonly event: number;
  readonly ageMs: number;
  /** Events since the frame before are lost: the reader fell too far behind, or the lineage changed. All movers of the view are then listed. */
  readonly missed: boolean;
  /** In the order in which they happened. Each comes once. */
  readonly events: m.MoveEvent[] = [];

  readonly ids: BigUint64Array;
  /** x, y and z for each mover, exactly as the world keeps them. */
  readonly positions: Float64Array;
  /** x, y and z for each mover, in the level's unit a second. */
  readonly velocities: Float32Array;
  /** In degrees. */
  readonly facings: Float32Array;
  /** Indexes into MOVER_STATES. */
  readonly states: Uint8Array;

  /** @internal */
  constructor(pages: FramePage[]) {
    const [{ bookmark, ageMs, missed }] = pages;
    this.lineage = bookmark.lineage ?? "";
    this.tick = bookmark.tick ?? 0;
    this.event = bookmark.event ?? 0;
    this.ageMs = ageMs;
    this.missed = missed;
    const movers = pages.reduce((sum, page) => sum + page.state.length, 0);
    this.ids = new BigUint64Array(movers);
    this.positions = new Float64Array(3 * movers);
    this.velocities = new Float32Array(3 * movers);
    this.facings = new Float32Array(movers);
    this.states = new Uint8Array(movers);
    let first = 0;
    for (const page of pages) {
      this.#add(page, first);
      first += page.state.length;
    }
  }

  #add({ ids, pos, velocity, facing, state, events }: FramePage, first: number): void {
    const rows = state.length;
    const positions = positionsOf(pos, rows);
    const even = ids.length === 8 * rows && positions.length === 3 * rows && velocity.length === 12 * rows && facing.length === 4 * rows;
    if (!even || events.length % EVENT_BYTES !== 0) throw new KehaiError("invalid", "the columns of a frame's page are not of one length");
    this.ids.set(viewOf(BigUint64Array, ids), first);
    this.velocities.set(viewOf(Float32Array, velocity), 3 * first);
    this.facings.set(viewOf(Float32Array, facing), first);
    this.states.set(state, first);
    if (positions instanceof Float64Array) this.positions.set(positions, 3 * first);
    else for (let i = 0; i < positions.length; i++) this.positions[3 * first + i] = thousandths(positions[i]) / 1000;
    for (let at = 0; at < events.length; at += EVENT_BYTES) {
      const event = readEvent(new DataView(events.buffer, events.byteOffset + at, EVENT_BYTES));
      if (event.kind) this.events.push(event); // a newer server may have other kinds
    }
  }

  /** The number of movers. */
  get length(): number {
    return this.ids.length;
  }

  *[Symbol.iterator](): Iterator<m.Mover> {
    const { ids, positions: p, velocities: v, facings, states } = this;
    for (let i = 0; i < ids.length; i++) {
      const x = 3 * i;
      yield {
        id: ids[i],
        at: [p[x], p[x + 1], p[x + 2]],
        velocity: [v[x], v[x + 1], v[x + 2]],
        facing: facings[i],
        state: MOVER_STATES[states[i]],
      };
    }
  }
}

function readEvent(bytes: DataView): m.MoveEvent {
  const pointAt = (at: number): m.Point => [bytes.getFloat64(at, true), bytes.getFloat64(at + 8, true), bytes.getFloat64(at + 16, true)];
  return {
    kind: MOVE_KINDS[bytes.getUint8(72)],
    cause: MOVE_CAUSES[bytes.getUint8(73)] ?? "",
    tick: Number(bytes.getBigUint64(0, true)),
    agent: bytes.getBigUint64(8, true),
    tag: bytes.getUint32(68, true),
    at: pointAt(16),
    to: pointAt(40),
    seconds: bytes.getFloat32(64, true),
  };
}

/** Reads the newest frame, or with `wait` one of a later tick than the frame before. */
export async function readFrame(queries: Queries, scope: Scope, asked: NextFrameQuery, wait: boolean): Promise<Frame> {
  const { owner, settings } = queries.world;
  const since = asked.since ?? {};
  const minTick = Math.max(asked.minTick ?? 0, (since.tick ?? 0) + (wait ? 1 : 0));
  const query = { ...asked, owner, since, minTick, maxAgeMs: asked.maxAgeMs || settings.maxAgeMs };
  for (;;) {
    const first = await queries.askOne(scope, wait ? kinds.nextFrame : kinds.frame, query);
    try {
      return new Frame(await readPages(queries, scope, query, first));
    } catch (error) {
      if (scope.ended || !hasCode(error, "unavailable")) throw error;
    }
  }
}

async function readPages(queries: Queries, scope: Scope, query: FramePageQuery, first: FramePage): Promise<FramePage[]> {
  if (first.next && !isValidName(first.host)) throw new KehaiError("invalid", "a frame has more pages, and names no host for them");
  const host = { subjects: [queries.world.subject(`query.frame-${first.host}`)], absentMs: AT_ONCE };
  const pages = [first];
  for (let page = first.next; page; page = pages[pages.length - 1].next) {
    const timeoutMs = PAGE_TIMEOUT_MS + 2 * HEDGE_FACTOR * queries.latency(kinds.frame).usualMs;
    const later = { ...query, minTick: 0, maxAgeMs: 0, page };
    pages.push(await scope.within(timeoutMs, (short) => queries.askOne(short, kinds.frame, later, host)));
  }
  return pages;
}
