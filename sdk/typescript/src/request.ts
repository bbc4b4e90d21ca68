import type { PermissionViolationError } from "@nats-io/transport-node";
import { forbidden, type Listener } from "./connection.js";
import { KehaiError, messageOf, refused, TooLarge } from "./errors.js";
import type { Refusal } from "./generated/messages.js";
import type { Scope } from "./scope.js";
import type { World } from "./world.js";

/** After a refusal, a request is sent again with a pause that doubles between these. */
export const FIRST_BACKOFF_MS = 10;
export const LAST_BACKOFF_MS = 250;
/** An `absentMs` that gives up at the first "no responders". */
export const AT_ONCE = Number.MIN_VALUE;
/** By how much the silence before a repeat grows, where replies are prompt. */
export const HEDGE_GROWTH = 1.25;
export const MIN_HEDGE_MS = 50;
/** The longest that a service keeps a request. */
const MAX_TIMEOUT_MS = 60_000;
/** A leader that has not spoken of a repeat for this long may no longer hold the change. */
const HELD_SILENCE_MS = 1000;

/** One message, which is sent as often as it takes to get it answered. */
export interface Request<R> {
  /** Who should answer, for errors. */
  service: string;
  /** Taken in turn. */
  subjects: string[];
  /** Returns what to send, given the time left. */
  encode(leftMs: number): Uint8Array;
  decode(data: Uint8Array): R;
  /** Returns the refusal in a reply for which to try again, if it has one. */
  retry?(reply: R): Refusal | undefined;
  /** How long to wait in silence before sending again. It then grows by `growth`. */
  resendMs: number;
  growth: number;
  /** For how long NATS may say that nobody listens. Zero means for ever. */
  absentMs: number;
  /** It changes the world, so its errors must say what may have come of it. */
  changes?: boolean;
}

export interface Response<R> {
  reply: R;
  /** The attempts that may have reached the service, and were not refused. */
  copies: number;
  /** The time that the answered attempt took. */
  tookMs: number;
}

/** Returns a coordinator's refusal if it is worth trying again. */
export function passing({ error }: { error?: Refusal | undefined }): Refusal | undefined {
  return error && ["overloaded", "not_ready", "unavailable"].includes(error.code) ? error : undefined;
}

/** Returns the timeout to tell a service, which must give up in time to say so. */
export function timeoutOf(leftMs: number): number {
  return Math.max(1, Math.min(Math.floor(0.9 * leftMs), MAX_TIMEOUT_MS));
}

export function roundTrip<R>(world: World, scope: Scope, request: Request<R>): Promise<Response<R>> {
  return new Promise((resolve, reject) => new Exchange(world, scope, request, resolve, reject).start());
}

class Exchange<R> implements Listener {
  readonly #sentAt: number[] = [];
  #id = 0;
  #inDoubt = 0;
  #bytes = 0;
  #resendMs: number;
  #backoffMs = FIRST_BACKOFF_MS;
  #absentSince: number | undefined;
  #trouble: Refusal | undefined;
  /** A leader has stepped down with it, and could not say whether it was committed. */
  #dropped = false;
  /** The leader's last word, if that was that it holds the change. */
  #held: Refusal | undefined;
  /** How many of the attempts came before the last reply. */
  #heard = 0;
  #timer: NodeJS.Timeout | undefined;
  #unhook: (() => void) | undefined;

  constructor(
    readonly world: World,
    readonly scope: Scope,
    readonly request: Request<R>,
    readonly resolve: (response: Response<R>) => void,
    readonly reject: (error: unknown) => void,
  ) {
    this.#resendMs = request.resendMs;
  }

  start(): void {
    this.scope.check();
    this.#id = this.world.connection.open(this);
    this.#unhook = this.scope.onEnd(() => this.#fail(this.#gaveUp()));
    this.#attempt();
  }

  #attempt(): void {
    try {
      if (this.#publish()) this.#after(this.#resendMs, () => this.#afterSilence());
      else this.#pause();
    } catch (error) {
      this.#fail(error);
    }
  }

  #afterSilence(): void {
    this.#resendMs *= this.request.growth;
    this.#absentSince = undefined;
    this.#attempt();
  }

  /** Reports false if NATS is away for now. */
  #publish(): boolean {
    const { connection } = this.world;
    connection.check();
    if (!connection.connected) {
      this.#trouble = { code: "unavailable", message: "NATS cannot be reached" };
      this.#held = undefined;
      return false;
    }
    const data = this.request.encode(this.scope.deadline - performance.now());
    if (data.length > connection.maxPayload) throw new TooLarge(this.#inDoubt);
    const { subjects } = this.request;
    const attempt = this.#sentAt.length;
    try {
      connection.publish(subjects[attempt % subjects.length], this.#id, attempt, data);
    } catch (error) {
      this.#trouble = { code: "unavailable", message: `cannot send to NATS: ${messageOf(error)}` };
      return false;
    }
    this.#sentAt.push(performance.now());
    this.#bytes = data.length;
    this.#inDoubt++;
    return true;
  }

  /** It waits longer after a large request, so that many of them don't flood NATS. */
  #pause(): void {
    this.#after(this.#backoffMs * ((1 + Math.random()) / 2 + (this.#bytes >> 19)), () => this.#attempt());
    this.#backoffMs = Math.min(2 * this.#backoffMs, LAST_BACKOFF_MS);
  }

  #after(ms: number, then: () => void): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(then, ms);
  }

  reply(attempt: number, data: Uint8Array | undefined): void {
    if (this.#sentAt[attempt] === undefined) return;
    this.#heard = Math.max(this.#heard, attempt + 1);
    try {
      if (data) {
        const reply = this.request.decode(data);
        this.#absentSince = undefined;
        const why = this.request.retry?.(reply);
        if (!why) {
          this.#finish();
          this.resolve({ reply, copies: this.#inDoubt, tookMs: performance.now() - this.#sentAt[attempt] });
          return;
        }
        if (why.held) {
          // The real reply is still to come.
          this.#held = why;
          this.#trouble = undefined;
          return;
        }
        this.#dropped ||= why.code === "unavailable";
        this.#noteRefusal(why);
      } else {
        this.#noteAbsence();
      }
      this.#pause();
    } catch (error) {
      this.#fail(error);
    }
  }

  /** Notes that an attempt came to nothing. A leader that is only overloaded still holds what it held. */
  #noteRefusal(why: Refusal): void {
    this.#inDoubt--;
    this.#trouble = why;
    if (why.code !== "overloaded") this.#held = undefined;
  }

  #noteAbsence(): void {
    const { service, absentMs } = this.request;
    const message = `no ${service} of ${this.world.title} is listening; check the world's name and that it is running`;
    this.#noteRefusal({ code: "unavailable", message });
    this.#absentSince ??= performance.now();
    if (absentMs > 0 && performance.now() >= this.#absentSince + absentMs) throw this.#failure(message);
  }

  refusal(violation: PermissionViolationError): void {
    if (violation.operation === "publish" && violation.subject === this.request.subjects.at(-1)) this.#fail(forbidden(violation));
  }

  #gaveUp(): KehaiError {
    const { cause } = this.scope;
    const unanswered = this.#sentAt[this.#heard] ?? Infinity;
    if (this.#held && performance.now() - unanswered < HELD_SILENCE_MS) return refused(this.#held, cause);
    if (!this.scope.timedOut) return this.#failure(this.scope.interrupted().message, cause);
    if (this.#trouble && this.#inDoubt <= 0 && !(this.request.changes && this.#dropped)) return refused(this.#trouble, cause);
    const last = this.#trouble ? `; the last trouble was: ${this.#trouble.message}` : "";
    return this.#failure(`no ${this.request.service} of ${this.world.title} answered in time${last}`, cause);
  }

  /** Returns the error of a request that ends unanswered. For a change that may have arrived, it says so. */
  #failure(message: string, cause?: unknown): KehaiError {
    const doubt = this.request.changes && (this.#inDoubt > 0 || this.#dropped) ? "; the change may have been applied, or may yet be" : "";
    return new KehaiError("unavailable", message + doubt, cause);
  }

  #fail(error: unknown): void {
    this.#finish();
    this.reject(error);
  }

  #finish(): void {
    clearTimeout(this.#timer);
    this.#unhook?.();
    this.world.connection.forget(this.#id);
  }
}

/** A moving average of how long something takes. It rises fast and falls slowly. */
export class Latency {
  constructor(public usualMs = 0) {}

  observe(ms: number): void {
    this.usualMs += (ms - this.usualMs) / (ms > this.usualMs ? 2 : 8);
  }
}
