import { messageOf, refused, TooLarge } from "../errors.js";
import type { RowError, Tick } from "../generated/messages.js";
import type { Scope } from "../scope.js";
import type { Coordinator, Session } from "./coordinator.js";
import { join, type Outcome, outcomeOf, range, refuseAll } from "./outcome.js";
import type { OwnedAgents } from "./owned-agents.js";
import { idsOf, needsSession, type Part, select, subjectsOf } from "./part.js";
import type { Sequence } from "./sequence.js";

/** How often one update may come back as stale or from an ended session. */
const MAX_RESTAMPS = 8;

/** What a delivery needs of its client. */
export interface Sender {
  readonly coordinator: Coordinator;
  readonly sequence: Sequence;
  readonly agents: OwnedAgents;
}

/** One update, from when it takes its place in the order until it is acknowledged or refused for good. */
export class Delivery {
  /** It never changes, so the update cannot undo a later call. */
  readonly seq: number;
  readonly #needsSession: boolean;
  /** For orders: the end of the updates before them, unless those had ended. */
  readonly #earlier: Promise<void> | undefined;
  #tick: Tick;
  #session: Session | undefined;
  /** Each reply was to the only copy that the coordinator can have applied. */
  #certain = true;

  /** An update that is `restoring` is part of a restore, so it must not wait for one. */
  constructor(
    readonly sender: Sender,
    readonly part: Part,
    readonly restoring: boolean,
  ) {
    this.seq = sender.sequence.begin(part.body);
    this.#earlier = part.orders && !restoring ? sender.sequence.afterEarlier() : undefined;
    this.#needsSession = restoring || needsSession(part.body);
    this.#tick = sender.coordinator.world.tick;
    this.#session = sender.coordinator.session;
  }

  async run(scope: Scope): Promise<Outcome> {
    try {
      const outcome = await this.#send(scope);
      if (this.part.orders) return await this.#retryUnknown(scope, outcome);
      return this.part.body.op === "upsert" && this.#certain ? await this.#retryConflicts(scope, outcome) : outcome;
    } finally {
      this.sender.sequence.finish(this.seq);
    }
  }

  /** Sends some rows, or all if none are given. */
  async #send(scope: Scope, picked?: number[]): Promise<Outcome> {
    const { coordinator } = this.sender;
    for (let tries = 1, rows = picked; ; tries++, rows = this.#stillWanted(rows)) {
      const body = rows ? select(this.part, rows) : this.part.body;
      const update = { ...body, seq: this.seq, tick: this.#tick, session: this.#needsSession ? this.#session?.id : undefined };
      const response = await coordinator.send(scope, update, this.#session).catch((error: unknown) => {
        if (error instanceof TooLarge) return error;
        throw error;
      });
      if (response instanceof TooLarge) {
        this.#certain &&= response.copies === 0;
        return this.#sendHalves(scope, rows ?? range(this.part.rows), response);
      }
      const { reply, copies } = response;
      this.#certain &&= copies === 1;
      if (!reply.error) return outcomeOf(reply, rows?.length ?? this.part.rows, rows);
      if (tries === MAX_RESTAMPS) throw refused(reply.error);
      if (reply.error.code === "stale") {
        this.#tick = reply.tick;
      } else if (reply.error.code === "unknown_owner" && this.#needsSession && this.#session && !this.restoring) {
        this.#session = await coordinator.awaitRestore(scope, this.#session);
      } else {
        throw refused(reply.error);
      }
    }
  }

  /**
   * Sends rows that were packed before the server lowered its max_payload. The rows about one agent or name
   * stay together: sent apart under one sequence number, the later would pass for a repeat.
   */
  async #sendHalves(scope: Scope, rows: number[], tooLarge: TooLarge): Promise<Outcome> {
    if (rows.length === 1 && this.part.body.patches) {
      const { maxPayload } = this.sender.coordinator.world.connection;
      const message = `the patch is larger than one NATS message, ${maxPayload} bytes; split it, or raise max_payload`;
      return refuseAll(rows, { code: "limit", message });
    }
    const subjects = subjectsOf(this.part.body);
    const distinct = [...new Set(rows.map((row) => subjects[row]))];
    if (distinct.length < 2) throw tooLarge;
    const early = new Set(distinct.slice(0, distinct.length >> 1));
    const half = (isEarly: boolean) => rows.filter((row) => early.has(subjects[row]) === isEarly);
    return join(await this.#send(scope, half(true)), await this.#send(scope, this.#stillWanted(half(false))));
  }

  /**
   * Narrows rows (undefined: all) to those that no later call has removed. The coordinator forgets removals after
   * a while, and when it begins again, so an update with a new stamp or session could bring them back.
   */
  #stillWanted(rows: number[] | undefined): number[] | undefined {
    const removed = this.sender.sequence.removedAfter(this.seq);
    if (removed.size === 0) return rows;
    const subjects = subjectsOf(this.part.body);
    return (rows ?? range(this.part.rows)).filter((row) => !removed.has(subjects[row]));
  }

  /**
   * An upsert is stamped with whatever tick the client last heard of, which may be from before another client let go
   * of the agent. If no other copy of it can have been applied, its conflicts come from that alone, so they get one more
   * try. A row that a later call has touched stays refused: only its old stamp keeps it from undoing that call.
   */
  async #retryConflicts(scope: Scope, outcome: Outcome): Promise<Outcome> {
    const ids = idsOf(this.part.body);
    const [rows, rest] = split(
      outcome,
      ({ row, code }) => code === "conflict" && (this.sender.agents.seqOf(ids[row]) ?? Infinity) <= this.seq,
    );
    if (rows.length === 0) return outcome;
    this.#tick = outcome.tick;
    try {
      return join(rest, await this.#send(scope, rows));
    } catch {
      return outcome;
    }
  }

  /**
   * Orders can overtake the update that adds their agents, or find them gone with a session that is
   * about to be restored, so those refused as unknown get one more try.
   */
  async #retryUnknown(scope: Scope, outcome: Outcome): Promise<Outcome> {
    const [rows, rest] = split(outcome, ({ code }) => code === "unknown_agent");
    if (rows.length === 0 || this.restoring || !(this.#earlier || this.#session)) return outcome;
    try {
      await this.#awaitAgents(scope);
      const wanted = this.#stillWanted(rows);
      return wanted?.length ? join(rest, await this.#send(scope, wanted)) : rest;
    } catch (error) {
      return join(
        rest,
        refuseAll(rows, { code: "unavailable", message: `the order's agent was not in the world yet: ${messageOf(error)}` }),
      );
    }
  }

  /** Waits until the world has all the agents that the client had sent before this update. */
  async #awaitAgents(scope: Scope): Promise<void> {
    const { coordinator } = this.sender;
    const session = this.#session;
    if (this.#earlier) await scope.wait(this.#earlier);
    if (!session) return;
    await coordinator.ping(scope, session).catch((error: unknown) => {
      if (!session.alive.ended) throw error;
    });
    if (session.alive.ended) await coordinator.awaitRestore(scope, session);
    else if (session.follows) await scope.wait(session.follows.opened);
  }
}

/** Takes some refused rows out of an outcome, and returns them in order. */
function split(outcome: Outcome, taken: (error: RowError) => boolean): [rows: number[], rest: Outcome] {
  const rows = outcome.refused.filter(taken).map(({ row }) => row);
  return [rows.sort((a, b) => a - b), { ...outcome, refused: outcome.refused.filter((error) => !taken(error)) }];
}
