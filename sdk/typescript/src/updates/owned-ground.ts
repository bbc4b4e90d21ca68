import { type GateChange, MAX_TTL_MS, type RowError } from "../generated/messages.js";
import { type Body, type GroundChange, type GroundKind, groundOf, kindOf } from "./part.js";

/** One row of an update. */
interface Entry {
  change: GroundChange;
  /** It adds, replaces or removes, and does not only open or shut. */
  places: boolean;
  seq: number;
  settled: boolean;
  /** By `performance.now()`. */
  expires: number;
}

/**
 * The client's own copy of the gates, obstacles and patches that it owns. For each it has the last change that was
 * accepted, and then those that are under way. A refused change leaves the world as it was, so it must leave the copy so too.
 */
export class OwnedGround {
  readonly #entries: Record<GroundKind, Map<string, Entry[]>> = { gates: new Map(), obstacles: new Map(), patches: new Map() };
  #firstExpiry = Infinity;

  /** Notes those of an update's rows that are about something which the client owns, or will. */
  record(body: Body, seq: number): void {
    const kind = kindOf(body);
    for (const change of groundOf(body)) {
      const places = kind !== "gates" || Boolean(change.remove || change.min || change.max);
      const expires = change.ttlMs ? performance.now() + Math.min(change.ttlMs, MAX_TTL_MS) : Infinity;
      const entry = { change, places, seq, settled: false, expires };
      const before = this.#entries[kind].get(change.name);
      if (before) before.push(entry);
      else if (owns(entry)) this.#entries[kind].set(change.name, [entry]);
      this.#firstExpiry = Math.min(this.#firstExpiry, expires);
    }
  }

  /** Takes the outcome of an update that was recorded. A row whose outcome is unknown counts as accepted. */
  settle(body: Body, refused: readonly RowError[]): void {
    const all = this.#entries[kindOf(body)];
    if (all.size === 0) return;
    const codes = new Map(refused.map(({ row, code }) => [row, code]));
    for (const [row, change] of groundOf(body).entries()) {
      const entries = all.get(change.name) ?? [];
      const i = entries.findIndex((entry) => entry.change === change);
      if (i < 0) continue;
      const code = codes.get(row);
      if (code === "not_owner") entries.splice(0, i + 1);
      else if (code) entries.splice(i, 1);
      else entries[i].settled = true;
      compact(entries);
      if (entries.length === 0) all.delete(change.name);
    }
  }

  /** Forgets what has come to the end of its time to live. */
  expire(now: number): void {
    if (this.#firstExpiry > now) return;
    this.#firstExpiry = Infinity;
    for (const all of Object.values(this.#entries)) {
      for (const [name, entries] of all) {
        if (entries.length === 1 && entries[0].expires <= now) all.delete(name);
        else for (const { expires } of entries) this.#firstExpiry = Math.min(this.#firstExpiry, expires);
      }
    }
  }

  names(kind: GroundKind): string[] {
    return [...this.#entries[kind].keys()];
  }

  /** Returns the change that restores something, with the time that it has left to live, if it is still the client's. */
  restoring(kind: GroundKind, name: string): GroundChange | undefined {
    const net = netOf(this.#entries[kind].get(name) ?? []);
    const leftMs = (net?.expires ?? 0) - performance.now();
    if (!net || leftMs <= 0) return undefined;
    return { ...net.change, claim: false, ttlMs: leftMs === Infinity ? 0 : Math.ceil(leftMs) };
  }

  /** Forgets what a restore was refused, unless a change to it is under way: that change's own reply decides. It reports whether it did. */
  forget(kind: GroundKind, name: string, restoreSeq: number): boolean {
    const entries = this.#entries[kind].get(name);
    return entries?.length === 1 && entries[0].settled && entries[0].seq < restoreSeq && this.#entries[kind].delete(name);
  }
}

function owns({ change, places }: Entry): boolean {
  return places && change.owned === true && !change.remove;
}

/** Returns the one change that some come to, if the client then owns the thing. */
function netOf(entries: readonly Entry[]): Entry | undefined {
  let net: Entry | undefined;
  for (const entry of entries) {
    if (entry.places) net = entry;
    else if (net) net = { ...net, change: { ...net.change, shut: (entry.change as GateChange).shut } };
  }
  return net && owns(net) ? net : undefined;
}

/** Makes one entry of the leading ones that are settled, or none if they leave nothing owned. */
function compact(entries: Entry[]): void {
  const unsettled = entries.findIndex((entry) => !entry.settled);
  const net = netOf(entries.splice(0, unsettled < 0 ? entries.length : unsettled));
  if (net) entries.unshift(net);
}
