import { randomBytes } from "node:crypto";
import * as nats from "@nats-io/transport-node";
import { KehaiError, messageOf } from "./errors.js";

/** NATS's default. More would gain nothing, and hold other messages up for longer. */
const USUAL_PAYLOAD_BYTES = 1 << 20;
/** How long a refused subscription stands before it is asked for again. */
const RESUBSCRIBE_MS = 3000;

/** A connection is remade for ever, and a server that leaves three pings unanswered is given up for another. */
const RECONNECTING: nats.NodeConnectionOptions = {
  name: "kehai client",
  maxReconnectAttempts: -1,
  ignoreAuthErrorAbort: true,
  reconnectTimeWait: 200,
  pingInterval: 1000,
  maxPingOut: 3,
};

export function randomName(): string {
  return randomBytes(16).toString("hex");
}

export function forbidden(violation: Error): KehaiError {
  return new KehaiError("unavailable", `this NATS user may not do that: ${violation.message}`, violation);
}

/** A request that waits for replies. */
export interface Listener {
  /** With no data, it is NATS saying that nobody listens. */
  reply(attempt: number, data: Uint8Array | undefined): void;
  /** NATS has refused a message or a subscription of this connection. */
  refusal(violation: nats.PermissionViolationError): void;
}

/**
 * A connection to NATS, which a client shares with its instances. A reply's subject is
 * PREFIX.REQUEST.ATTEMPT, so an answer to an earlier attempt still counts.
 */
export class Connection {
  connected = true;
  readonly #prefix: string;
  readonly #listeners = new Map<number, Listener>();
  readonly #statuses: nats.QueuedIterator<nats.Status>;
  #requests = 0;
  #payloadBytes = USUAL_PAYLOAD_BYTES;
  #replies: nats.Subscription | undefined;
  #refusal: { error: Error; at: number } | undefined;

  /** A borrowed connection stays its owner's to close. */
  constructor(
    readonly nats: nats.NatsConnection,
    world: string,
    readonly borrowed: boolean,
  ) {
    this.#prefix = `kehai.${world}.reply.${randomName()}.`;
    this.#listen();
    this.#statuses = nats.status() as nats.QueuedIterator<nats.Status>;
    void this.#follow();
  }

  #listen(): void {
    this.#refusal = undefined;
    this.#replies = this.nats.subscribe(`${this.#prefix}>`, {
      callback: (error, message) => {
        if (error) {
          this.#refusal = { error, at: performance.now() };
          return;
        }
        const [request, attempt] = message.subject.slice(this.#prefix.length).split(".").map(Number);
        const absent = message.data.length === 0 && message.headers?.code === 503;
        this.#listeners.get(request)?.reply(attempt, absent ? undefined : message.data);
      },
    });
  }

  async #follow(): Promise<void> {
    for await (const status of this.#statuses) {
      if (status.type === "disconnect" || status.type === "reconnect") this.connected = status.type === "reconnect";
      if (status.type === "error" && status.error instanceof nats.PermissionViolationError) {
        for (const listener of this.#listeners.values()) listener.refusal(status.error);
      }
    }
  }

  /** The most bytes that one request may have. */
  get maxPayload(): number {
    this.#payloadBytes = Math.min(this.nats.info?.max_payload || this.#payloadBytes, USUAL_PAYLOAD_BYTES);
    return this.#payloadBytes;
  }

  /** Throws if no reply could ever be heard. */
  check(): void {
    if (this.nats.isClosed()) throw new KehaiError("unavailable", "the connection to NATS is closed");
    if (this.#refusal && performance.now() - this.#refusal.at > RESUBSCRIBE_MS) this.#listen();
    if (this.#refusal) throw forbidden(this.#refusal.error);
  }

  /** Starts a request, which must be ended with `forget`. */
  open(listener: Listener): number {
    this.#listeners.set(++this.#requests, listener);
    return this.#requests;
  }

  forget(request: number): void {
    this.#listeners.delete(request);
  }

  publish(subject: string, request: number, attempt: number, data: Uint8Array): void {
    this.nats.publish(subject, data, { reply: `${this.#prefix}${request}.${attempt}` });
  }

  async close(): Promise<void> {
    this.#replies?.unsubscribe();
    this.#statuses.stop();
    if (!this.borrowed) await this.nats.close();
  }
}

/** Connects to one of a list of servers, with commas between. */
export async function dial(list: string, options: nats.NodeConnectionOptions): Promise<nats.NatsConnection> {
  const all = { ...RECONNECTING, ...optionsOf(list), ...options };
  try {
    return await nats.connect(all);
  } catch (error) {
    throw new KehaiError("unavailable", `cannot connect to NATS at ${all.servers}: ${messageOf(error) || "it refused"}`, error);
  }
}

/** Reads the credentials and the `tls://` in URLs, which the NATS client would ignore. No error quotes a secret. */
function optionsOf(list: string): nats.NodeConnectionOptions {
  const servers: string[] = [];
  const options: nats.NodeConnectionOptions = { servers };
  for (const text of list.split(",").map((one) => one.trim())) {
    const bare = !text.includes("://");
    try {
      const url = new URL(bare ? `nats://${text}` : text);
      // A comma in a password would make a host name of its first half.
      const splitSecret = bare && text.includes("@") && list.includes(",");
      if (splitSecret || !url.host || `${url.pathname}${url.search}${url.hash}`.includes("@")) throw new SyntaxError();
      servers.push(url.host);
      if (url.protocol === "tls:") options.tls = {};
      if (url.password) Object.assign(options, { user: decodeURIComponent(url.username), pass: decodeURIComponent(url.password) });
      else if (url.username) options.token = decodeURIComponent(url.username);
    } catch {
      const shown = JSON.stringify(list.slice(list.lastIndexOf("@") + 1));
      throw new KehaiError("invalid", `${shown} is not a NATS URL: want nats://HOST:PORT, with any password percent-encoded`);
    }
  }
  return options;
}
