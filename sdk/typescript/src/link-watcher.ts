import type { Client } from "./client.js";
import { hasCode } from "./errors.js";
import type { Link, LinksAnswer, LinksQuery, Tick } from "./generated/messages.js";
import type { CallOptions } from "./scope.js";

/** What a poll of a `LinkWatcher` found. */
export interface LinkChanges {
  tick: Tick;
  came: Link[];
  went: Link[];
  /** The level file has been replaced. Unless the query has `all`, `came` and `went` are then the differences from the new file. */
  newLevel: boolean;
}

/** Tells which links came and went between its polls. It compares states, so a lost message loses nothing. */
export class LinkWatcher {
  readonly #world: Pick<Client, "listLinks">;
  readonly #query: LinksQuery;
  #last: LinksAnswer | undefined;
  #tick = 0;

  constructor(world: Pick<Client, "listLinks">, query: LinksQuery = {}) {
    this.#world = world;
    this.#query = structuredClone(query);
  }

  /**
   * Returns the changes since the last poll that succeeded, as of `minTick` or later. The first compares with the
   * level file, or with no links if the query has `all`. Make one poll at a time.
   */
  async poll(minTick: Tick = 0, options?: CallOptions): Promise<LinkChanges> {
    const query = { ...this.#query, version: this.#last?.version, minTick: Math.max(minTick, this.#query.minTick ?? 0, this.#tick) };
    const now = await this.#world.listLinks(query, options).catch((error: unknown) => {
      if (hasCode(error, "not_ready")) this.#tick = 0; // a world that has lost its state may count from the start again
      throw error;
    });
    const newLevel = this.#last !== undefined && this.#last.levelHash !== now.levelHash;
    this.#tick = now.tick;
    if (now.unchanged) return { tick: now.tick, came: [], went: [], newLevel };
    const before = newLevel && !query.all ? undefined : this.#last;
    this.#last = now;
    return {
      tick: now.tick,
      came: [...without(now.came, before?.came), ...without(before?.went, now.went)],
      went: [...without(now.went, before?.went), ...without(before?.came, now.came)],
      newLevel,
    };
  }
}

function without(links: Link[] = [], others: Link[] = []): Link[] {
  const known = new Set(others.map((link) => JSON.stringify(link)));
  return links.filter((link) => !known.has(JSON.stringify(link)));
}
