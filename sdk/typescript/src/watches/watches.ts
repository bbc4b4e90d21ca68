import { copyAll } from "../codec.js";
import { KehaiError, messageOf } from "../errors.js";
import * as codecs from "../generated/codecs.js";
import type { Ack, Watch, WatchAnswer, WatchEvents, WatchId, WatchQuery } from "../generated/messages.js";
import { kinds, type Queries } from "../queries.js";
import type { Scope } from "../scope.js";
import type { Updates } from "../updates/updates.js";
import { Feed } from "./feed.js";
import { FeedState } from "./state.js";

/** How long a new watch waits for the client's earlier changes. One that is held must not make the call fail. */
const EARLIER_CHANGES_MS = 1000;

/** The calls about a client's watches. */
export class Watches {
  readonly #state: FeedState;
  readonly #feed: Feed;
  /** For each call whose watches are still being checked, oldest first: the ids that later calls have set or removed. */
  readonly #overtaken: Set<WatchId>[] = [];

  constructor(
    readonly queries: Queries,
    readonly updates: Updates,
  ) {
    this.#state = new FeedState(queries.world.settings.maxAgeMs);
    this.#feed = new Feed(queries.world, this.#state);
  }

  async add(scope: Scope, given: readonly Watch[]): Promise<Ack> {
    const state = this.#state;
    const watches = copyAll(codecs.Watch, given, "watches");
    const overtaken = new Set<WatchId>();
    this.#overtaken.push(overtaken);
    let ack: Ack;
    try {
      const earlier = this.updates.afterAll();
      const checks = await this.queries.ask<WatchQuery, WatchAnswer>(scope, kinds.watch, watches);
      const waitMs = Math.min(EARLIER_CHANGES_MS, (scope.deadline - performance.now()) / 2);
      // The watch of an agent that is late has a fault until it comes.
      await scope.within(waitMs, (brief) => brief.wait(earlier)).catch(() => {});
      ack = this.#enter(watches, checks, overtaken);
    } finally {
      this.#overtaken.splice(this.#overtaken.indexOf(overtaken), 1);
    }
    if (ack.accepted === 0) return ack;
    const mine = ++state.added;
    state.floor = { tick: this.queries.world.tick, lineage: this.queries.world.lineage };
    this.#feed.start();
    while (state.looked < mine && state.ledger.size > 0) {
      if (state.gone) throw state.trouble;
      if (scope.ended) {
        const why = messageOf(state.trouble ?? scope.cause);
        throw new KehaiError("unavailable", `the watches were added, but have not been looked at yet: ${why}`, scope.cause);
      }
      await state.news.wait(scope);
    }
    return { ...ack, tick: Math.max(ack.tick, state.tick) };
  }

  /** Puts the watches that passed their checks in the ledger, unless a later call has had its say. */
  #enter(watches: Watch[], checks: WatchAnswer[], overtaken: Set<WatchId>): Ack {
    const { ledger } = this.#state;
    const earlier = this.#overtaken.slice(0, this.#overtaken.indexOf(overtaken));
    const ack: Ack = { tick: 0, accepted: 0, refused: 0, errors: [], warnings: [], inside: [] };
    if (ledger.size === 0) this.#state.madeAt = performance.now();
    for (const [row, watch] of watches.entries()) {
      const refusal = checks[row].error ?? (overtaken.has(watch.id) ? undefined : ledger.add(watch));
      if (refusal) ack.errors.push({ row, ...refusal });
      else for (const ids of earlier) ids.add(watch.id);
      ack.tick = Math.max(ack.tick, checks[row].tick);
    }
    return { ...ack, accepted: watches.length - ack.errors.length, refused: ack.errors.length };
  }

  remove(ids: Iterable<WatchId>): void {
    this.queries.world.life.check();
    for (const id of ids) {
      this.#state.ledger.remove(id);
      for (const overtaken of this.#overtaken) overtaken.add(id);
    }
    this.#feed.start();
  }

  poll(): WatchEvents {
    this.queries.world.life.check();
    return this.#state.take();
  }

  async wait(scope: Scope): Promise<WatchEvents> {
    const state = this.#state;
    for (;;) {
      scope.check();
      if (state.ledger.unread || state.stale !== state.toldStale) return state.take();
      await state.news.wait(scope, state.toldStale || state.ledger.size === 0 ? Infinity : Math.max(0, state.staleMs - state.ageMs));
    }
  }
}
