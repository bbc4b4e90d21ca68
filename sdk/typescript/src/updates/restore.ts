import { MAX_OBSTACLE_ROWS, type Restore } from "../generated/messages.js";
import { LAST_BACKOFF_MS } from "../request.js";
import { inParallel } from "../scope.js";
import { emptyRestore, type Session } from "./coordinator.js";
import { Delivery, type Sender } from "./delivery.js";
import type { Outcome } from "./outcome.js";
import type { OwnedGround } from "./owned-ground.js";
import { packAgents } from "./pack-agents.js";
import { packGround } from "./pack-ground.js";
import { packOrders } from "./pack-orders.js";
import { type GroundKind, groundOf, idsOf, type Part } from "./part.js";

/** One try at one update of a restore may take that long, and that many are in flight at once. */
const TIMEOUT_MS = 60_000;
const IN_FLIGHT = 4;
/** The most agents in one of them. */
const MAX_ROWS = 1 << 14;

type Owner = Sender & { readonly ground: OwnedGround };

/** Sends all that the client owns again whenever its session has ended, until the stay ends. */
export async function restoreWhenLost(owner: Owner, first: Session): Promise<void> {
  const { world } = owner.coordinator;
  for (let session = first; ; ) {
    await session.alive.sleep();
    const lost: Session[] = []; // more than one if a session ends during the restore
    const report = emptyRestore(world, false, 0);
    for (;;) {
      if (first.stay.ended) return;
      try {
        if (session.alive.ended) {
          const next = await first.stay.within(world.settings.timeoutMs, (scope) => owner.coordinator.hello(scope, session));
          report.worldLost ||= next.lineage !== session.lineage;
          lost.push(session);
          session = next;
        }
        await new Attempt(owner, session, report).run();
        break;
      } catch {
        await first.stay.sleep(LAST_BACKOFF_MS);
      }
    }
    for (const ended of lost) ended.replaced.open();
    world.report(report);
  }
}

/**
 * One try at a restore. Each update is read from the copy and numbered with no wait between, so
 * what it holds is what the calls before it said, and later calls win.
 */
class Attempt {
  constructor(
    readonly owner: Owner,
    readonly session: Session,
    readonly report: Restore,
  ) {}

  get #maxBytes(): number {
    return this.owner.coordinator.world.connection.maxPayload;
  }

  async run(): Promise<void> {
    Object.assign(this.report, {
      tick: this.owner.coordinator.world.tick,
      restored: 0,
      restoredGround: 0,
      restoredOrders: 0,
      droppedOrders: [],
    });
    // The ground goes first, so that the agents' maps are computed only once.
    for (const kind of ["patches", "gates", "obstacles"] as const) await this.#ground(kind);
    await this.#agents();
    await this.#orders();
    this.session.alive.check();
  }

  async #send(part: Part): Promise<Outcome & { seq: number }> {
    this.session.alive.check();
    const delivery = new Delivery(this.owner, part, true);
    const outcome = await this.session.alive.within(TIMEOUT_MS, (scope) => delivery.run(scope));
    this.report.tick = Math.max(this.report.tick, outcome.tick);
    return { ...outcome, seq: delivery.seq };
  }

  async #ground(kind: GroundKind): Promise<void> {
    const { ground } = this.owner;
    for (const names = ground.names(kind); names.length > 0; ) {
      const changes = names.splice(0, MAX_OBSTACLE_ROWS).flatMap((name) => ground.restoring(kind, name) ?? []);
      const [part] = packGround(kind, changes, this.#maxBytes);
      if (!part) continue;
      names.unshift(...changes.slice(part.rows).map(({ name }) => name));
      const { refused, seq } = await this.#send(part);
      this.report.restoredGround += part.rows - refused.length;
      for (const { row } of refused) {
        const { name } = groundOf(part.body)[row];
        if (ground.forget(kind, name, seq)) this.report.droppedGround.push(name);
      }
    }
  }

  /** A refused agent is forgotten, unless a call that was under way wrote it: that call's own reply decides. */
  #agents(): Promise<void> {
    let first = 0;
    return inParallel(IN_FLIGHT, async () => {
      for (;;) {
        const { slots, agents } = this.owner.agents.agentsFrom(first, MAX_ROWS);
        const [part] = packAgents("upsert", agents, this.#maxBytes);
        if (!part) return;
        first = slots[part.rows - 1] + 1;
        const { settled } = this.owner.sequence;
        const { refused } = await this.#send(part);
        this.report.restored += part.rows - refused.length;
        for (const { row } of refused) {
          if (this.owner.agents.forget(agents.ids[row], settled)) this.report.dropped.push(agents.ids[row]);
        }
      }
    });
  }

  #orders(): Promise<void> {
    let first = 0;
    return inParallel(IN_FLIGHT, async () => {
      for (;;) {
        const { slots, orders } = this.owner.agents.ordersFrom(first, MAX_ROWS);
        const [part] = packOrders(orders, this.#maxBytes);
        if (!part) return;
        first = slots[part.rows - 1] + 1;
        const { refused } = await this.#send(part);
        this.report.restoredOrders += part.rows - refused.length;
        const ids = idsOf(part.body);
        for (const { row } of refused) this.report.droppedOrders.push(ids[row]);
      }
    });
  }
}
