import { positionsOf, viewOf } from "../columns.js";
import type { Frame } from "../frame.js";
import { type AgentId, MOVER_STATES, type Order, type RowError, type Tick } from "../generated/messages.js";
import type { AgentColumns } from "./pack-agents.js";
import { idsOf, type Part } from "./part.js";

// The numbers that are kept of each agent, by their place among its STRIDE.
const SEQ = 0; // of the update that wrote it; 0 in a free slot
const AT = 1;
const STRENGTH = 4;
const FACING = 5;
const EXPIRES = 6; // by performance.now(); 0 is never
const STRIDE = 7;

const ON_LINK = MOVER_STATES.indexOf("on_link");

/** The client's own copy of the agents that it owns, as it last sent them. Each has a slot, which it keeps. */
export class OwnedAgents {
  readonly #slots = new Map<AgentId, number>();
  readonly #free: number[] = [];
  #ids = new BigUint64Array();
  #numbers = new Float64Array();
  readonly #factions: string[] = [];
  readonly #profiles: string[] = [];
  /** The last order that the client gave each. */
  readonly #orders: (Order | undefined)[] = [];
  /** No later than the earliest expiry. */
  #firstExpiry = Infinity;
  // Frames from sure.tick on hold every update up to sure.seq. The same goes for next, which none has reached yet.
  #sure = { seq: 0, tick: 0 };
  #next = this.#sure;

  get size(): number {
    return this.#slots.size;
  }

  /** Returns the number of the update that last wrote an agent, or undefined if it is not the client's. */
  seqOf(id: AgentId): number | undefined {
    const slot = this.#slots.get(id);
    return slot === undefined ? undefined : this.#numbers[STRIDE * slot + SEQ];
  }

  /** Agents tend to come in the same order each time, so the slot after the last is tried before the map. */
  #find(ids: BigUint64Array, row: number, guess: number): number | undefined {
    const right = guess < this.#ids.length && this.#ids[guess] === ids[row] && this.#numbers[STRIDE * guess + SEQ] !== 0;
    return right ? guess : this.#slots.get(ids[row]);
  }

  #add(id: AgentId): number {
    const slot = this.#free.pop() ?? this.#factions.length;
    if (slot === this.#ids.length) {
      const [ids, numbers] = [this.#ids, this.#numbers];
      this.#ids = new BigUint64Array(2 * slot + 16);
      this.#numbers = new Float64Array(STRIDE * this.#ids.length);
      this.#ids.set(ids);
      this.#numbers.set(numbers);
    }
    this.#ids[slot] = id;
    this.#orders[slot] = undefined;
    this.#slots.set(id, slot);
    return slot;
  }

  /** Copies the rows of an upsert or claim. */
  record({ body, rows }: Part, seq: number): void {
    const [ids, at, now] = [idsOf(body), positionsOf(body.pos, rows), performance.now()];
    const [strengths, facings, ttls] = [
      viewOf(Float32Array, body.strength),
      viewOf(Float32Array, body.facing),
      viewOf(Uint32Array, body.ttl),
    ];
    const { factions = [], profiles = [], faction, profile } = body;
    for (let row = 0, slot = -1; row < rows; row++) {
      slot = this.#find(ids, row, slot + 1) ?? this.#add(ids[row]);
      const numbers = this.#numbers;
      const base = STRIDE * slot;
      const expires = body.ttl && ttls[row] > 0 ? now + ttls[row] : 0;
      numbers[base + SEQ] = seq;
      for (let axis = 0; axis < 3; axis++) numbers[base + AT + axis] = at[3 * row + axis];
      numbers[base + STRENGTH] = body.strength ? strengths[row] : 1;
      numbers[base + FACING] = body.facing ? facings[row] : 0;
      numbers[base + EXPIRES] = expires;
      if (expires > 0) this.#firstExpiry = Math.min(this.#firstExpiry, expires);
      this.#factions[slot] = factions[faction ? faction[row] : 0];
      this.#profiles[slot] = profiles[profile ? profile[row] : 0];
    }
  }

  /** Forgets an agent, unless an update after the one numbered `seq` wrote it. It reports whether it did. */
  forget(id: AgentId, seq = Infinity): boolean {
    const slot = this.#slots.get(id);
    if (slot === undefined || this.#numbers[STRIDE * slot + SEQ] > seq) return false;
    this.#slots.delete(id);
    this.#numbers.fill(0, STRIDE * slot, STRIDE * (slot + 1));
    this.#orders[slot] = undefined;
    this.#free.push(slot);
    return true;
  }

  /** Forgets the agents whose time to live is over. */
  expire(now: number): void {
    if (this.#firstExpiry > now) return;
    this.#firstExpiry = Infinity;
    for (let slot = 0; slot < this.#factions.length; slot++) {
      const expires = this.#numbers[STRIDE * slot + EXPIRES];
      if (expires > now) this.#firstExpiry = Math.min(this.#firstExpiry, expires);
      else if (expires > 0) this.forget(this.#ids[slot]);
    }
  }

  /** Notes those of an update's orders that are for owned agents, and returns what each row replaced. */
  recordOrders(orders: readonly Order[]): (Order | undefined)[] {
    return orders.map((order) => {
      const slot = this.#slots.get(order.id);
      if (slot === undefined) return undefined;
      const replaced = this.#orders[slot];
      this.#orders[slot] = order;
      return replaced;
    });
  }

  /** Puts back what refused orders replaced, unless later ones have replaced those. */
  undoOrders(orders: readonly Order[], refused: readonly RowError[], replaced: readonly (Order | undefined)[]): void {
    for (const { row, code } of refused.toSorted((a, b) => b.row - a.row)) {
      const slot = this.#slots.get(orders[row].id);
      // One whose outcome is unknown is still wanted.
      if (code !== "unavailable" && slot !== undefined && this.#orders[slot] === orders[row]) this.#orders[slot] = replaced[row];
    }
  }

  /** Returns up to `most` slots that are in use, from one on. */
  #slotsFrom(first: number, most: number, wanted: (slot: number) => boolean): number[] {
    const slots: number[] = [];
    for (let slot = first; slot < this.#factions.length && slots.length < most; slot++) {
      if (this.#numbers[STRIDE * slot + SEQ] !== 0 && wanted(slot)) slots.push(slot);
    }
    return slots;
  }

  /** Returns up to `most` agents from a slot on, each with the time that it has left to live. */
  agentsFrom(first: number, most: number): { slots: number[]; agents: AgentColumns } {
    const now = performance.now();
    this.expire(now);
    const slots = this.#slotsFrom(first, most, () => true);
    const column = (place: number) => Float64Array.from(slots, (slot) => this.#numbers[STRIDE * slot + place]);
    const agents = {
      ids: BigUint64Array.from(slots, (slot) => this.#ids[slot]),
      positions: new Float64Array(3 * slots.length).map((_, i) => this.#numbers[STRIDE * slots[Math.floor(i / 3)] + AT + (i % 3)]),
      factions: slots.map((slot) => this.#factions[slot]),
      profiles: slots.map((slot) => this.#profiles[slot]),
      strengths: column(STRENGTH),
      facings: column(FACING),
      ttlsMs: column(EXPIRES).map((expires) => expires && expires - now),
    };
    return { slots, agents };
  }

  /** Is `agentsFrom` for the agents' orders. */
  ordersFrom(first: number, most: number): { slots: number[]; orders: Order[] } {
    const slots = this.#slotsFrom(first, most, (slot) => (this.#orders[slot]?.kind ?? "release") !== "release");
    return { slots, orders: slots.flatMap((slot) => this.#orders[slot] ?? []) };
  }

  /** Notes, before a frame is asked for, that every update up to `seq` has ended by that tick. */
  expectFrame(seq: number, tick: Tick): void {
    if (this.#next === this.#sure || tick < this.#next.tick) this.#next = { seq, tick };
  }

  /** Keeps movers where a frame has them, so that a restore puts them back there. A frame must not undo an update that it is too early to hold. */
  follow({ tick, ids, positions, facings, states }: Frame): void {
    if (tick >= this.#next.tick) this.#sure = this.#next;
    if (tick < this.#sure.tick || this.size === 0) return;
    for (let row = 0, slot = -1; row < ids.length; row++) {
      const found = this.#find(ids, row, slot + 1);
      if (found === undefined) continue;
      slot = found;
      const base = STRIDE * slot;
      // One on a link is put back where it took off.
      if (this.#numbers[base + SEQ] > this.#sure.seq || states[row] === ON_LINK) continue;
      for (let axis = 0; axis < 3; axis++) this.#numbers[base + AT + axis] = positions[3 * row + axis];
      this.#numbers[base + FACING] = facings[row];
    }
  }
}
