import { bytesOf } from "../columns.js";
import type { AgentId, Code, Refusal, Tick, Watch, WatchEvent, WatchId } from "../generated/messages.js";
import { MAX_TOTAL_WATCH_BYTES, MAX_WATCHES } from "../generated/messages.js";
import type { WatchState } from "../generated/wire.js";

/** How many unread events are kept as they came. */
const MAX_BACKLOG = 1 << 16;

interface Entry {
  watch: Watch;
  inside: Set<AgentId>;
  fault: Code | undefined;
  /** False until `changes` has listed it. Events of its id till then are those of a watch that was removed. */
  copied: boolean;
}

/**
 * Holds a client's watches, what it has been told of them, and the events that it has not read.
 * A pathfinder holds only a copy, which `restart` and `changes` make again.
 */
export class Ledger {
  readonly #entries = new Map<WatchId, Entry>();
  /** Since the copy was last told. */
  #changed = new Set<WatchId>();
  #bytes = 0;
  /** Of the latest events. */
  #tick = 0;
  #backlog: WatchEvent[] = [];
  /** The backlog's length when it was last coalesced. */
  #kept = 0;

  get size(): number {
    return this.#entries.size;
  }

  get changed(): boolean {
    return this.#changed.size > 0;
  }

  get unread(): boolean {
    return this.#backlog.length > 0;
  }

  /** Adds or replaces a watch, which is then the ledger's, or says why there is no room. */
  add(watch: Watch): Refusal | undefined {
    const old = this.#entries.get(watch.id);
    const growth = bytesOfWatch(watch) - (old ? bytesOfWatch(old.watch) : 0);
    if ((!old && this.size >= MAX_WATCHES) || this.#bytes + growth > MAX_TOTAL_WATCH_BYTES) {
      const limits = `${MAX_WATCHES} watches, of ${MAX_TOTAL_WATCH_BYTES >> 20} MiB in all`;
      return { code: "limit", message: `a client may have ${limits}; remove some, or share them among clients` };
    }
    if (old && !old.watch.formula === !watch.formula) {
      old.watch = watch;
      this.#bytes += growth;
    } else {
      this.remove(watch.id);
      this.#entries.set(watch.id, { watch, inside: new Set(), fault: undefined, copied: false });
      this.#bytes += bytesOfWatch(watch);
    }
    this.#changed.add(watch.id);
    return undefined;
  }

  /** Removes a watch, and has all who are in it leave. */
  remove(id: WatchId): void {
    const entry = this.#entries.get(id);
    if (!entry) return;
    for (const agent of ascending(entry.inside)) this.#backlog.push({ kind: "leave", watch: id, tick: this.#tick, agent, value: 0 });
    this.#entries.delete(id);
    this.#changed.add(id);
    this.#bytes -= bytesOfWatch(entry.watch);
    this.#coalesce();
  }

  /** Makes `changes` list every watch, for a copy that has none. */
  restart(): void {
    this.#changed = new Set(this.#entries.keys());
  }

  /** Returns the changes that the copy lacks, until they pass that many bytes. Every event from before the copy takes them must have been applied. */
  changes(maxBytes: number): { set: WatchState[]; drop: WatchId[]; more: boolean; minTick: Tick } {
    const set: WatchState[] = [];
    const drop: WatchId[] = [];
    let bytes = 0;
    for (const id of this.#changed) {
      if (bytes >= maxBytes) break;
      this.#changed.delete(id);
      const entry = this.#entries.get(id);
      if (entry) {
        entry.copied = true;
        set.push({ ...entry.watch, inside: bytesOf(ascending(entry.inside)), fault: entry.fault });
        bytes += bytesOfWatch(entry.watch) + 8 * entry.inside.size;
      } else {
        drop.push(id);
        bytes += 9;
      }
    }
    return { set, drop, more: this.changed, minTick: this.#tick };
  }

  /** Takes in the copy's events of one tick. */
  apply(tick: Tick, events: readonly WatchEvent[]): void {
    this.#tick = tick;
    for (const event of events) {
      const entry = this.#entries.get(event.watch);
      if (entry?.copied && isNews(entry, event)) this.#backlog.push(event);
    }
    this.#coalesce();
  }

  /** Returns the unread events, which are then the caller's. */
  take(): WatchEvent[] {
    this.#kept = 0;
    return this.#backlog.splice(0);
  }

  /** Cuts a long backlog down to its net effect, so that its length follows the number of agents in watches and not the time that the reader takes. */
  #coalesce(): void {
    if (this.#backlog.length <= Math.max(MAX_BACKLOG, 2 * this.#kept)) return;
    const net = new Map<string, WatchEvent>(); // in the order of the events that stand
    for (const event of this.#backlog) {
      const fault = event.kind === "fault" || event.kind === "clear";
      const subject = `${event.watch} ${fault ? "fault" : event.agent}`;
      const undoes = net.delete(subject); // enters and leaves take turns
      if (fault ? this.#entries.has(event.watch) : !undoes) net.set(subject, event);
    }
    this.#backlog = [...net.values()];
    this.#kept = net.size;
  }
}

/** Applies an event to its watch, and reports whether that changed anything. */
function isNews(entry: Entry, { kind, agent, error }: WatchEvent): boolean {
  if (kind === "leave") return entry.inside.delete(agent);
  if (kind === "enter") return entry.inside.size < entry.inside.add(agent).size;
  entry.fault = error?.code;
  return true;
}

function ascending(ids: Set<AgentId>): BigUint64Array {
  return BigUint64Array.from(ids).sort();
}

/** The size that a watch counts as, which is no less than it takes on the wire. */
function bytesOfWatch({ faction = "", who = "", formula = "", points = {}, agents = {}, facings = {} }: Watch): number {
  const names = [points, agents, facings].flatMap(Object.keys);
  return 256 + 64 * names.length + Buffer.byteLength(faction + who + formula + names.join(""));
}
