// A change passes through the pack files, which split its batch into updates; this file, which gives each its place in
// the order; delivery.ts, which sends it until it is settled; coordinator.ts; and request.ts.

import { hasCode, KehaiError } from "../errors.js";
import type { Ack } from "../generated/messages.js";
import { Condition, Latch, type Scope } from "../scope.js";
import type { World } from "../world.js";
import { Coordinator } from "./coordinator.js";
import { Delivery } from "./delivery.js";
import { ackOf, failure, type Result } from "./outcome.js";
import { OwnedAgents } from "./owned-agents.js";
import { OwnedGround } from "./owned-ground.js";
import { idsOf, needsSession, ownsAgents, type Part } from "./part.js";
import { restoreWhenLost } from "./restore.js";
import { Sequence } from "./sequence.js";

/** Bounds the updates that are sent and not yet acknowledged: about three million rows. Past it, calls queue. */
const WINDOW_BYTES = 64 << 20;
/** What an update counts for beside its rows, which bounds their number. */
const UPDATE_BYTES = 16 << 10;
/** The same for the calls that queue. Past it, a call fails at once. */
const QUEUE_BYTES = 64 << 20;
const CALL_BYTES = 1 << 10;
const MAX_OWNED = 1 << 23;

/** Sends a client's changes. They take effect in the order of their calls, whether or not those are awaited. */
export class Updates {
  readonly sequence = new Sequence();
  agents = new OwnedAgents();
  ground = new OwnedGround();
  readonly coordinator: Coordinator;
  readonly #room = new Condition();
  #sentBytes = 0;
  #queuedBytes = 0;
  /** Opens once every call so far has its place in the order. */
  #turn = Promise.resolve();

  constructor(readonly world: World) {
    this.coordinator = new Coordinator(world, this);
  }

  expire(): void {
    this.agents.expire(performance.now());
    this.ground.expire(performance.now());
  }

  forget(): void {
    this.agents = new OwnedAgents();
    this.ground = new OwnedGround();
  }

  /**
   * Sends the updates of one batch. A change to what another client wrote takes a tick no
   * older than that, so with `ping` it first asks for the present one.
   */
  async apply(scope: Scope, parts: Part[], ping: boolean): Promise<Ack> {
    scope.check();
    if (parts.length === 0) return { ...ackOf([]), tick: this.world.tick };
    const sent: Promise<Result>[] = [];
    try {
      await this.#inTurn(scope, parts, ping, (part) => sent.push(this.#launch(scope, part)));
    } catch (error) {
      for (const part of parts.slice(sent.length)) sent.push(Promise.resolve(failure(part.rows, error)));
    }
    return ackOf(await Promise.all(sent));
  }

  /** Returns a promise of the end of every change that has been asked for so far. */
  async afterAll(): Promise<void> {
    await this.#turn;
    await this.sequence.afterAll();
  }

  /** Calls `launch` for each part, once the calls before have had their turn and it has a session and room. */
  async #inTurn(scope: Scope, parts: Part[], ping: boolean, launch: (part: Part) => void): Promise<void> {
    if (this.#queuedBytes >= QUEUE_BYTES) {
      throw new KehaiError(
        "overloaded",
        `over ${QUEUE_BYTES >> 20} MiB of changes wait to be sent; await earlier calls before making more`,
      );
    }
    const bytes = parts.reduce((sum, part) => sum + part.bytes, CALL_BYTES);
    const [before, mine] = [this.#turn, new Latch()];
    this.#turn = before.then(() => mine.opened);
    this.#queuedBytes += bytes;
    try {
      await scope.wait(Promise.all([before, ping && this.coordinator.ping(scope)]));
      for (const part of parts) {
        if (!this.coordinator.session && needsSession(part.body)) void restoreWhenLost(this, await this.coordinator.hello(scope));
        while (this.#sentBytes >= WINDOW_BYTES && !scope.ended) await this.#room.wait(scope);
        scope.check();
        if (!this.coordinator.session && needsSession(part.body)) throw this.coordinator.removed();
        if (ownsAgents(part.body) && this.agents.size + part.rows > MAX_OWNED) {
          throw new KehaiError("limit", `one client can own at most ${MAX_OWNED} agents`);
        }
        launch(part);
      }
    } finally {
      this.#queuedBytes -= bytes;
      mine.open();
    }
  }

  /** Numbers an update, notes it in the client's copy, and sends it. */
  async #launch(scope: Scope, part: Part): Promise<Result> {
    const { body, orders } = part;
    const delivery = new Delivery(this, part, false);
    const replaced = orders && this.agents.recordOrders(orders);
    if (ownsAgents(body)) this.agents.record(part, delivery.seq);
    else if (!orders) for (const id of idsOf(body)) this.agents.forget(id);
    this.ground.record(body, delivery.seq);

    this.#sentBytes += UPDATE_BYTES + part.bytes;
    const result = await delivery.run(scope).then(
      (outcome): Result => ({ rows: part.rows, outcome }),
      (error: unknown) => failure(part.rows, error),
    );
    this.#sentBytes -= UPDATE_BYTES + part.bytes;
    this.#room.announce();

    // An update that failed may have been applied all the same, unless it was malformed.
    const refused = !result.error || hasCode(result.error, "invalid", "limit") ? result.outcome.refused : [];
    const ids = idsOf(body);
    if (ownsAgents(body)) for (const { row } of refused) this.agents.forget(ids[row], delivery.seq);
    if (orders && replaced) this.agents.undoOrders(orders, refused, replaced);
    this.ground.settle(body, refused);
    return result;
  }
}
