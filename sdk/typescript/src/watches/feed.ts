import { decode, encode, isValidName } from "../codec.js";
import { randomName } from "../connection.js";
import { KehaiError, unrefused } from "../errors.js";
import * as codecs from "../generated/codecs.js";
import { type EventKind, VERSION, type WatchEvent } from "../generated/messages.js";
import type { EventsReply, EventsRequest } from "../generated/wire.js";
import { AT_ONCE, FIRST_BACKOFF_MS, HEDGE_GROWTH, LAST_BACKOFF_MS, MIN_HEDGE_MS, roundTrip } from "../request.js";
import type { World } from "../world.js";
import type { FeedState } from "./state.js";

// A pathfinder holds a request for events for up to half a second. It is sent again
// after RESEND_MS, and after TIMEOUT_MS the watches move to another.
const RESEND_MS = 750;
const TIMEOUT_MS = 3000;
/** How often stale watches look for a pathfinder that has a fresher tick. */
const SHOP_EVERY_MS = 500;

const EVENT_BYTES = 25;
const EVENT_KINDS: EventKind[] = ["enter", "leave", "fault", "clear"];

/**
 * Keeps a copy of a client's watches on one pathfinder, and asks it for events, one request
 * at a time. Whatever goes wrong, the cure is a new copy made of the ledger.
 */
export class Feed {
  #copy: { host: string; group: string; seq: number } | undefined;
  #running = false;
  #lineage = "";
  #shoppedAt = -Infinity;

  constructor(
    readonly world: World,
    readonly state: FeedState,
  ) {}

  /** Has a change to the ledger sent. */
  start(): void {
    this.state.news.announce();
    if (this.#running) return;
    this.state.trouble = undefined;
    void this.#run();
  }

  /** Runs while there is anything to ask. */
  async #run(): Promise<void> {
    const { state, world } = this;
    this.#running = true;
    for (let backoffMs = 0; !world.life.ended && !state.gone && (state.ledger.size > 0 || state.ledger.changed); ) {
      try {
        await this.#exchange();
      } catch (error) {
        backoffMs = state.trouble ? Math.min(Math.max(2 * backoffMs, FIRST_BACKOFF_MS), LAST_BACKOFF_MS) : 0;
        state.trouble = error;
        this.#copy = undefined;
        state.ledger.restart();
        if (!state.gone) await world.life.sleep(backoffMs);
      }
    }
    this.#running = false;
    state.news.announce();
  }

  /** Sends the pathfinder one request, and takes in its reply. */
  async #exchange(): Promise<void> {
    const { state, world } = this;
    const copy = this.#copy ?? this.#moveTo((await this.#findHost()).host);
    const { added } = state;
    const changes = state.ledger.changes(world.connection.maxPayload / 2);
    const reply = await this.#ask(
      `events-${copy.host}`,
      { ...changes, group: copy.group, seq: ++copy.seq, ...this.#earliest(changes.minTick ?? 0) },
      RESEND_MS,
    );
    if (changes.more) return;
    if (reply.tick !== 0) {
      state.ledger.apply(reply.tick, readEvents(reply));
      this.#lineage = reply.lineage;
    }
    state.trouble = undefined;
    if (reply.current && reply.tickRate > 0) state.caughtUp(reply, added);
    state.news.announce();

    // A pass that is under way is left to finish: another pathfinder would only begin it again.
    if (state.stale && (reply.current || reply.tick === 0) && performance.now() - this.#shoppedAt > SHOP_EVERY_MS) {
      this.#shoppedAt = performance.now();
      const offer = await this.#findHost().catch(() => undefined);
      if (offer && offer.host !== copy.host && offer.ageMs < state.staleMs / 2) this.#moveTo(offer.host);
    }
  }

  /** Returns the earliest tick to look at, which for new watches is one that has the client's own changes. */
  #earliest(minTick: number): { minTick: number; lineage: string } {
    const { floor, looked, added } = this.state;
    const lineage = this.#lineage;
    if (looked === added || floor.lineage === "") return { minTick, lineage };
    if (lineage === "") return { minTick: floor.tick, lineage: floor.lineage };
    return { minTick: lineage === floor.lineage ? Math.max(minTick, floor.tick) : minTick, lineage };
  }

  async #findHost(): Promise<EventsReply> {
    const offer = await this.#ask("events", {}, MIN_HEDGE_MS);
    if (!isValidName(offer.host))
      throw new KehaiError("invalid", `a pathfinder gave its name as ${JSON.stringify(offer.host.slice(0, 80))}`);
    return offer;
  }

  /** Starts a new copy. The old one costs no time once it is not asked, and is soon forgotten. */
  #moveTo(host: string) {
    this.state.ledger.restart();
    this.#copy = { host, group: randomName(), seq: 0 };
    return this.#copy;
  }

  async #ask(subject: string, request: Omit<EventsRequest, "v">, resendMs: number): Promise<EventsReply> {
    const data = encode(codecs.EventsRequest.write({ v: VERSION, ...request }));
    const { reply } = await this.world.life.within(TIMEOUT_MS, (scope) =>
      roundTrip(this.world, scope, {
        service: "pathfinder",
        subjects: [this.world.subject(`query.${subject}`)],
        absentMs: AT_ONCE,
        resendMs,
        growth: HEDGE_GROWTH,
        encode: () => data,
        decode: (bytes) => decode(codecs.EventsReply.read, bytes),
      }),
    );
    return unrefused(reply);
  }
}

/** Returns a reply's events, but for those of kinds that it does not know. */
function readEvents({ events: packed, faults, tick }: EventsReply): WatchEvent[] {
  if (packed.length % EVENT_BYTES !== 0) {
    throw new KehaiError("invalid", `the reply has ${packed.length} bytes of events, which take ${EVENT_BYTES} each`);
  }
  const bytes = new DataView(packed.buffer, packed.byteOffset, packed.length);
  const events: WatchEvent[] = [];
  for (let at = 0, fault = 0; at < packed.length; at += EVENT_BYTES) {
    const kind = EVENT_KINDS[bytes.getUint8(at + 24)];
    if (!kind) continue;
    const event: WatchEvent = {
      kind,
      watch: bytes.getBigUint64(at, true),
      tick,
      agent: bytes.getBigUint64(at + 8, true),
      value: bytes.getFloat64(at + 16, true),
    };
    if (kind === "fault") {
      event.error = faults[fault++];
      if (!event.error) throw new KehaiError("invalid", "the reply has a fault with no error");
    }
    events.push(event);
  }
  return events;
}
