import type { Client } from "./client.js";
import { FollowedPath, type FollowOptions, type FollowQuery, type Step } from "./followed-path.js";
import type { AgentId, PathAnswer, Point } from "./generated/messages.js";
import type { CallOptions } from "./scope.js";

/**
 * Keeps paths fresh for NPCs that the game moves itself, while they and their targets move. Call `step` for
 * each NPC every frame, which never waits for an answer, and `refresh` now and then, which asks in batches.
 */
export class Follower {
  readonly #world: Pick<Client, "path">;
  readonly #options: FollowOptions;
  readonly #paths = new Map<AgentId, FollowedPath>();

  constructor(world: Pick<Client, "path">, options: FollowOptions = {}) {
    this.#world = world;
    this.#options = { ...options };
  }

  /** Starts keeping a path for an NPC, in place of any that it had. The NPC need not be an agent of the world. */
  follow(npc: AgentId, query: FollowQuery = {}): void {
    this.#paths.set(npc, new FollowedPath(structuredClone(query), this.#options, this.#paths.get(npc)));
  }

  /** Stops keeping a path for an NPC. */
  forget(npc: AgentId): void {
    this.#paths.delete(npc);
  }

  /** Notes where an NPC and its target are, and returns what the NPC should do next. */
  step(npc: AgentId, at: Point, target: Point): Step {
    const followed = this.#paths.get(npc);
    if (followed) return followed.step(at, target);
    const message = `NPC ${npc} is not being followed; call follow first`;
    return { to: at, link: undefined, status: undefined, done: false, error: { code: "unknown_agent", message } };
  }

  /** Returns an NPC's whole path, if it has one, and the segment of it that the NPC is on. */
  path(npc: AgentId): { path: Readonly<PathAnswer>; segment: number } | undefined {
    const followed = this.#paths.get(npc);
    return followed?.path && { path: followed.path, segment: followed.segment };
  }

  /**
   * Checks the paths in use, replaces those that have gone stale, and returns how many it replaced.
   * That takes two batches at most. After an error, NPCs keep the paths they had.
   */
  async refresh(options?: CallOptions): Promise<number> {
    let replaced = 0;
    for (const firstRound of [true, false]) {
      const now = this.#options.now?.() ?? performance.now();
      const due = [...this.#paths].filter(([, followed]) => followed.isDue(now, firstRound));
      if (due.length === 0) break;
      const queries = due.map(([, followed]) => followed.ask(now));
      try {
        const answers = await this.#world.path(queries, options);
        for (const [i, [npc, followed]] of due.entries()) {
          if (this.#paths.get(npc) === followed && followed.accept(queries[i], answers[i])) replaced++;
        }
      } finally {
        for (const [, followed] of due) followed.asking = false;
      }
    }
    return replaced;
  }
}
