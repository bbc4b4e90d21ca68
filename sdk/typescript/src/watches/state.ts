import { hasCode, messageOf } from "../errors.js";
import type { WatchEvents } from "../generated/messages.js";
import type { EventsReply } from "../generated/wire.js";
import { Condition } from "../scope.js";
import { Ledger } from "./ledger.js";

// Unless the client's maxAgeMs says otherwise, watches are stale once their tick is older than both of these.
const STALE_AFTER_MS = 2000;
const STALE_AFTER_TICKS = 3;

/** A client's watches, and how current the feed has been able to keep them. */
export class FeedState {
  readonly ledger = new Ledger();
  readonly news = new Condition();
  /** `added` counts the calls that added watches, and `looked` those whose watches have been looked at. */
  added = 0;
  looked = 0;
  /** The newest tick that the client had heard of at the last of those calls. */
  floor = { tick: 0, lineage: "" };
  /** The last tick in which all were looked at. */
  tick = 0;
  /** When that was made, or else when the first watch was added. */
  madeAt = 0;
  /** Why the feed last failed, until it works again. */
  trouble: unknown;
  toldStale = false;
  #periodMs = 0;

  constructor(readonly maxAgeMs: number) {}

  /** The age from which a tick is too old for watches. */
  get staleMs(): number {
    return this.maxAgeMs || Math.max(STALE_AFTER_MS, STALE_AFTER_TICKS * this.#periodMs);
  }

  get ageMs(): number {
    return this.ledger.size > 0 ? performance.now() - this.madeAt : 0;
  }

  /** The feed has stopped because the instance was removed. */
  get gone(): boolean {
    return hasCode(this.trouble, "no_instance");
  }

  get stale(): boolean {
    return this.ledger.size > 0 && (this.gone || this.ageMs > this.staleMs);
  }

  caughtUp({ tick, ageMs, tickRate }: EventsReply, added: number): void {
    this.tick = tick;
    this.madeAt = performance.now() - ageMs;
    this.looked = added;
    this.#periodMs = 1000 / tickRate;
  }

  take(): WatchEvents {
    const news = { events: this.ledger.take(), tick: this.tick, ageMs: this.ageMs };
    this.toldStale = this.stale;
    if (!this.toldStale) return news;
    if (this.gone) return { ...news, stale: { code: "no_instance", message: messageOf(this.trouble) } };
    const why = this.trouble ? messageOf(this.trouble) : "the world has no newer tick, or its pathfinder cannot keep up";
    return {
      ...news,
      stale: { code: this.trouble ? "unavailable" : "too_old", message: `the watches are ${Math.round(news.ageMs)} ms behind: ${why}` },
    };
  }
}
