import { decode, encode } from "../codec.js";
import { hasCode, KehaiError, messageOf, unrefused } from "../errors.js";
import * as codecs from "../generated/codecs.js";
import { type Restore, type Tick, VERSION } from "../generated/messages.js";
import type { Update, UpdateReply } from "../generated/wire.js";
import { HEDGE_GROWTH, LAST_BACKOFF_MS, Latency, passing, type Response, roundTrip } from "../request.js";
import { Latch, Scope } from "../scope.js";
import type { World } from "../world.js";

// An update is acknowledged only at a commit, which on a cold start can take seconds.
// It is sent again after a second plus twice the usual time, up to MAX_ACK_WAIT_MS.
const MIN_ACK_WAIT_MS = 1000;
const MAX_ACK_WAIT_MS = 6000;
/** The same for the operations that are answered at once. */
const PROMPT_WAIT_MS = 250;
// An owner pings that many times in the coordinator's owner timeout, within these bounds.
const PINGS_PER_TIMEOUT = 5;
const MIN_PING_MS = 10;
const MAX_PING_MS = 1000;
/** If the goodbye is not heard by then, the agents leave when the coordinator notices the silence. */
const BYE_TIMEOUT_MS = 3000;

/** The time from a hello until the coordinator forgets this owner. */
export interface Session {
  id: bigint;
  lineage: string;
  /** The time that a run of sessions lasts: until close, or until their instance is found to be gone. */
  stay: Scope;
  /** Ends when the session is found to have ended, or with its stay. */
  alive: Scope;
  /** Opens once a later session holds this one's agents. */
  replaced: Latch;
  /** The `replaced` of the session before. */
  follows: Latch | undefined;
  pingEveryMs: number;
  /** An update of the session has been answered since the last ping was due, and stands for the next. */
  heard: boolean;
}

export function emptyRestore({ instance }: World, worldLost: boolean, tick: Tick): Restore {
  return {
    instance,
    worldLost,
    tick,
    restored: 0,
    dropped: [],
    restoredOrders: 0,
    droppedOrders: [],
    restoredGround: 0,
    droppedGround: [],
  };
}

/** The client's copy of what it owns. */
interface Owned {
  /** Forgets what has come to the end of its time to live. */
  expire(): void;
  /** Forgets it all. */
  forget(): void;
}

/** Speaks to a world's leading coordinator, and keeps the client's session alive. */
export class Coordinator {
  /** Undefined until the client first owns something. */
  session: Session | undefined;
  readonly #ackLatency = new Latency();

  constructor(
    readonly world: World,
    readonly owned: Owned,
  ) {}

  /** Sends one update, unchanged, until it is answered. It learns from the reply: its tick, and whether a session has ended. */
  async send(
    scope: Scope,
    update: Omit<Update, "v" | "owner">,
    session: Session | undefined,
    absentMs = this.world.settings.absentTimeoutMs,
  ): Promise<Response<UpdateReply>> {
    const prompt = update.op === "ping" || update.op === "hello";
    const changes = !prompt && update.op !== "bye";
    const during = this.session;
    const response = await roundTrip<UpdateReply>(this.world, scope, {
      service: "coordinator",
      subjects: [this.world.subject("update")],
      absentMs,
      changes,
      resendMs: prompt ? PROMPT_WAIT_MS : Math.min(MIN_ACK_WAIT_MS + 2 * this.#ackLatency.usualMs, MAX_ACK_WAIT_MS),
      growth: prompt ? HEDGE_GROWTH : 1.5,
      encode: () => encode(codecs.Update.write({ v: VERSION, owner: this.world.owner, tellHeld: changes, ...update })),
      decode: (data) => decode(codecs.UpdateReply.read, data),
      retry: passing,
    });
    this.#note(response.reply, session);
    if (response.reply.error?.code === "no_instance" && this.session === during) this.forgetInstance();
    if (prompt || response.reply.error) return response;
    this.#ackLatency.observe(response.tookMs);
    if (session && update.session === session.id && response.tookMs < session.pingEveryMs) session.heard = true;
    return response;
  }

  #note({ tick, lineage, error }: UpdateReply, session: Session | undefined): void {
    const { world } = this;
    if (world.instance && lineage && world.lineage && incarnation(lineage) !== incarnation(world.lineage)) this.forgetInstance();
    const newLineage = lineage !== "" && lineage !== world.lineage;
    // A client with a session reports a loss once it has sent its agents again.
    if (newLineage && world.lineage !== "" && !this.session) world.report(emptyRestore(world, true, tick));
    if (newLineage) world.lineage = lineage;
    world.tick = newLineage || error?.code === "stale" ? tick : Math.max(world.tick, tick);
    if (session && (error?.code === "unknown_owner" || (lineage !== "" && lineage !== session.lineage)))
      session.alive.end("the session has ended");
  }

  /** Drops the session and all that the client owns, so that none of it is restored into another instance of the same id. */
  forgetInstance(): void {
    this.session?.stay.end("the instance has been removed");
    this.session = undefined;
    this.world.tick = 0;
    this.world.lineage = "";
    this.owned.forget();
  }

  removed(): KehaiError {
    return new KehaiError("no_instance", `${this.world.title} has been removed, with all that this client had in it`);
  }

  /** Brings the client's tick up to date. With a session it also keeps that alive. */
  async ping(scope: Scope, session?: Session): Promise<void> {
    unrefused((await this.send(scope, { op: "ping", session: session?.id }, session)).reply);
  }

  /** Starts a session, or the one that follows `last`, makes it the client's, and keeps it alive. */
  async hello(scope: Scope, last?: Session): Promise<Session> {
    const reply = unrefused((await this.send(scope, { op: "hello" }, undefined)).reply);
    if (this.session !== last) throw this.removed();
    const stay = last?.stay ?? new Scope([this.world.life]);
    this.session = {
      id: reply.session,
      lineage: reply.lineage,
      stay,
      alive: new Scope([stay]),
      replaced: new Latch(),
      follows: last?.replaced,
      pingEveryMs: Math.max(MIN_PING_MS, Math.min(reply.ownerTimeoutMs / PINGS_PER_TIMEOUT || Infinity, MAX_PING_MS)),
      heard: false,
    };
    void this.#keepAlive(this.session);
    return this.session;
  }

  async #keepAlive(session: Session): Promise<void> {
    const everyMs = session.pingEveryMs;
    for (let last = performance.now(); ; ) {
      await session.alive.sleep(Math.max(0, last + everyMs - performance.now()));
      if (session.alive.ended) return;
      last = performance.now();
      this.owned.expire();
      if (session.heard) {
        session.heard = false;
        continue;
      }
      // The timeout keeps a lost ping from delaying the next for long. All that can be learnt from a failure, send has noted.
      await session.alive.within(Math.max(2 * everyMs, PROMPT_WAIT_MS), (scope) => this.ping(scope, session)).catch(() => {});
    }
  }

  /** Waits until the agents of a session that has ended are in a new one, and returns that. */
  async awaitRestore(scope: Scope, lost: Session): Promise<Session> {
    await lost.stay
      .within(Infinity, (both) => both.wait(lost.replaced.opened), scope)
      .catch(() => {
        this.world.life.check();
        if (!lost.stay.ended)
          throw new KehaiError("unavailable", "the session had ended, and the agents were not restored in time", scope.cause);
      });
    if (lost.stay.ended || !this.session) throw this.removed();
    return this.session;
  }

  /** Ends the session, if there is one. */
  async bye(): Promise<void> {
    if (!this.session) return;
    const update = { op: "bye", session: this.session.id } as const;
    try {
      const timeoutMs = Math.min(BYE_TIMEOUT_MS, this.world.settings.timeoutMs);
      unrefused((await new Scope().within(timeoutMs, (scope) => this.send(scope, update, undefined, LAST_BACKOFF_MS))).reply);
    } catch (error) {
      if (hasCode(error, "unknown_owner", "no_instance")) return;
      throw new KehaiError("unavailable", `the agents will stay until the owner timeout: ${messageOf(error)}`, error);
    }
  }
}

/** Returns the part of an instance's lineage that changes only when it is removed and made again. */
function incarnation(lineage: string): string {
  return lineage.split(".")[0];
}
