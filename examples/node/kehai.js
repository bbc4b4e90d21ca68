// A small client of Kehai's wire protocol, which docs/protocol.md specifies.

import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { decode, encode } from "@msgpack/msgpack";
import { connect, RequestError, TimeoutError } from "@nats-io/transport-node";

/**
 * @typedef {[number, number, number]} Point
 * @typedef {{id: bigint, at: Point, faction: string, profile: string}} Agent
 * @typedef {{code: string, message: string}} Refusal
 * @typedef {{tick: number, refused: (Refusal & {row: number})[]}} Ack
 *
 * @typedef {{min_tick?: number, agent?: bigint, faction?: string}} Query
 * @typedef {{tick: number, age_ms: number, snapped: boolean, error?: Refusal}} Answer
 * @typedef {Query & {from?: Point, to: Point, avoid?: string, route?: string}} PathQuery
 * @typedef {Answer & {status: string, points: Point[] | null, length: number, cost: number, exposure: number}} PathAnswer
 * @typedef {Query & {formula: string, at?: Point, radius: number, lowest?: boolean, count?: number, apart?: number}} BestQuery
 * @typedef {Answer & {status: string, spots: {at: Point, score: number}[] | null}} BestAnswer
 *
 * @typedef {object} UpdateReply
 * @property {number} tick
 * @property {string} [lineage]
 * @property {number | bigint} [session]
 * @property {number} [owner_timeout_ms]
 * @property {Refusal} [error]
 * @property {(Refusal & {rows: Uint8Array})[]} [refused]
 */

const VERSION = 1;
const MAX_ROWS = 16384; // of 34 bytes each, so an update fits NATS's 1 MiB
const MAX_QUERIES = 1024;
const WAIT_MS = 2000; // for one attempt
const GIVE_UP_MS = 20000; // for all of them
const RETRY_CODES = ["unavailable", "not_ready", "overloaded"];
// A bigint travels as a 64-bit integer, so an agent's id is never rounded.
const CODEC = { useBigInt64: true, ignoreUndefined: true };

/** A refusal of a whole call. Its code is stable. */
export class KehaiError extends Error {
  /** @param {Refusal} refusal */
  constructor({ code, message }) {
    super(message);
    this.code = code;
  }
}

/**
 * One game server's connection to a world. When its session has ended it starts
 * another, but does not restore agents: send them all every frame.
 */
export class Kehai {
  #nats;
  #prefix;
  #owner = randomUUID();
  #seq = 0;
  #tick = 0;
  /** @type {number | bigint | undefined} */
  #session;
  /** @type {NodeJS.Timeout | undefined} */
  #pinger;

  /**
   * @param {string} world
   * @param {import("@nats-io/transport-node").NodeConnectionOptions} options
   */
  static async connect(world, options) {
    if (!/^[\w-]{1,64}$/.test(world)) {
      throw new KehaiError({ code: "invalid", message: "a world's name is 1 to 64 letters, digits, '_' or '-'" });
    }
    const nats = await connect({ ...options, inboxPrefix: `kehai.${world}.reply`, maxReconnectAttempts: -1 });
    return new Kehai(nats, world);
  }

  /**
   * @param {import("@nats-io/transport-node").NatsConnection} nats
   * @param {string} world
   */
  constructor(nats, world) {
    this.#nats = nats;
    this.#prefix = `kehai.${world}`;
  }

  /**
   * Adds or moves agents, and resolves once a committed tick holds them.
   * @param {Agent[]} agents
   * @returns {Promise<Ack>}
   */
  async upsert(agents) {
    const parts = [];
    for (let first = 0; first < agents.length; first += MAX_ROWS) {
      const update = { op: "upsert", seq: ++this.#seq, ...pack(agents.slice(first, first + MAX_ROWS)) };
      parts.push(this.#inSession(update));
    }
    /** @type {Ack} */
    const ack = { tick: 0, refused: [] };
    for (const [part, reply] of (await Promise.all(parts)).entries()) {
      ack.tick = Math.max(ack.tick, reply.tick);
      for (const { code, message, rows } of reply.refused ?? []) {
        const view = new DataView(rows.buffer, rows.byteOffset, rows.byteLength);
        for (let at = 0; at < rows.byteLength; at += 4) {
          ack.refused.push({ row: part * MAX_ROWS + view.getUint32(at, true), code, message });
        }
      }
    }
    return ack;
  }

  /**
   * @param {PathQuery[]} queries
   * @returns {Promise<PathAnswer[]>}
   */
  path(queries) {
    return this.#ask("path", queries);
  }

  /**
   * @param {BestQuery[]} queries
   * @returns {Promise<BestAnswer[]>}
   */
  best(queries) {
    return this.#ask("best", queries);
  }

  /** Removes this client's agents and disconnects. */
  async close() {
    clearInterval(this.#pinger);
    try {
      if (this.#session !== undefined) await this.#update({ op: "bye", session: this.#session });
    } finally {
      await this.#nats.close();
    }
  }

  async #hello() {
    const reply = await this.#update({ op: "hello" });
    if (reply.error) throw new KehaiError(reply.error);
    this.#session = reply.session;
    clearInterval(this.#pinger);
    // A failed ping needs no handling: the next update finds out what it would have.
    const ping = () => this.#update({ op: "ping", session: this.#session }).catch(() => {});
    this.#pinger = setInterval(ping, Math.min(1000, (reply.owner_timeout_ms ?? 5000) / 5));
  }

  /**
   * Sends an update, with a new session or tick if it comes back for want of one.
   * @param {object} update
   */
  async #inSession(update) {
    if (this.#session === undefined) await this.#hello();
    for (let tries = 1; ; tries++) {
      const reply = await this.#update({ ...update, session: this.#session, tick: this.#tick });
      if (!reply.error) return reply;
      if (tries === 3 || !["unknown_owner", "stale"].includes(reply.error.code)) throw new KehaiError(reply.error);
      if (reply.error.code === "unknown_owner") {
        await this.#hello();
        // The agents left with the old session, and only a new number brings them back.
        update = { ...update, seq: ++this.#seq };
      }
    }
  }

  /** @param {object} update */
  async #update(update) {
    /** @type {UpdateReply} */
    const reply = await this.#request("update", { owner: this.#owner, ...update });
    this.#tick = reply.error?.code === "stale" ? reply.tick : Math.max(this.#tick, reply.tick);
    return reply;
  }

  /**
   * @template {Answer} A
   * @param {string} type
   * @param {Query[]} queries
   * @returns {Promise<A[]>}
   */
  async #ask(type, queries) {
    /** @type {A[]} */
    const answers = [];
    // A response may answer only the first queries; the rest are asked again.
    while (answers.length < queries.length) {
      const rest = queries.slice(answers.length, answers.length + MAX_QUERIES);
      /** @type {{error?: Refusal, answers: A[]}} */
      const response = await this.#request(`query.${type}`, { timeout_ms: WAIT_MS, queries: rest });
      if (response.error) throw new KehaiError(response.error);
      answers.push(...response.answers);
    }
    return answers;
  }

  /**
   * Sends the same bytes until they are answered, which is always safe.
   * @template {{error?: Refusal}} Reply
   * @param {string} subject
   * @param {object} message
   * @returns {Promise<Reply>}
   */
  async #request(subject, message) {
    const data = encode({ v: VERSION, ...message }, CODEC);
    const deadline = Date.now() + GIVE_UP_MS;
    for (let pause = 10; ; pause = Math.min(2 * pause, 250)) {
      /** @type {Refusal} */
      let trouble;
      try {
        const answer = await this.#nats.request(`${this.#prefix}.${subject}`, data, { timeout: WAIT_MS });
        const reply = /** @type {Reply} */ (decode(answer.data, CODEC));
        if (!reply.error || !RETRY_CODES.includes(reply.error.code)) return reply;
        trouble = reply.error;
      } catch (error) {
        if (this.#nats.isClosed() || !(error instanceof TimeoutError || error instanceof RequestError)) throw error;
        trouble = { code: "unavailable", message: `nothing answers on ${this.#prefix}.${subject}: ${error.message}` };
      }
      if (Date.now() > deadline) throw new KehaiError(trouble);
      await sleep(pause);
    }
  }
}

/**
 * Packs agents into an update's little-endian columns.
 * @param {Agent[]} agents
 */
function pack(agents) {
  const ids = Buffer.alloc(8 * agents.length);
  const pos = Buffer.alloc(24 * agents.length);
  agents.forEach((agent, row) => {
    ids.writeBigUInt64LE(agent.id, 8 * row);
    agent.at.forEach((x, axis) => pos.writeDoubleLE(x, 24 * row + 8 * axis));
  });
  const factions = [...new Set(agents.map((agent) => agent.faction))];
  const profiles = [...new Set(agents.map((agent) => agent.profile))];
  const faction = Uint8Array.from(agents, (agent) => factions.indexOf(agent.faction));
  const profile = Uint8Array.from(agents, (agent) => profiles.indexOf(agent.profile));
  return { ids, pos, factions, faction, profiles, profile };
}
