import { KehaiError, messageOf } from "./errors.js";

/** What can end a call early. */
export interface CallOptions {
  /** Ends the call with the code `unavailable`. The error's `cause` is the signal's reason. */
  signal?: AbortSignal | undefined;
  /** Replaces the client's `timeoutMs` for this call. */
  timeoutMs?: number | undefined;
}

/** The longest delay that `setTimeout` takes. */
const MAX_DELAY_MS = 2 ** 31 - 1;

// Many calls may share a signal, and Node warns of more than ten listeners.
const signalScopes = new WeakMap<AbortSignal, Scope>();

/** A stretch of work, which ends at its deadline, with any of its parents, or when it is told to. */
export class Scope {
  /** By `performance.now()`. */
  readonly deadline: number;
  ended = false;
  timedOut = false;
  cause: unknown;
  readonly #listeners = new Set<() => void>();

  constructor(parents: Scope[] = [], timeoutMs = Infinity) {
    this.deadline = Math.min(performance.now() + timeoutMs, ...parents.map((parent) => parent.deadline));
    if (timeoutMs <= MAX_DELAY_MS) {
      const timer = setTimeout(() => this.end(new DOMException("its time ran out", "TimeoutError"), true), timeoutMs);
      this.onEnd(() => clearTimeout(timer));
    }
    for (const parent of parents) this.onEnd(parent.onEnd(() => this.end(parent.cause, parent.timedOut)));
  }

  static of(signal: AbortSignal): Scope {
    const known = signalScopes.get(signal);
    if (known) return known;
    const scope = new Scope();
    signalScopes.set(signal, scope);
    if (signal.aborted) scope.end(signal.reason);
    else signal.addEventListener("abort", () => scope.end(signal.reason), { once: true });
    return scope;
  }

  end(cause?: unknown, timedOut = false): void {
    if (this.ended) return;
    this.ended = true;
    this.cause = cause;
    this.timedOut = timedOut;
    for (const listener of this.#listeners) listener();
    this.#listeners.clear();
  }

  /** Calls a listener at the end, which may be now. It returns what takes the listener away. */
  onEnd(listener: () => void): () => void {
    if (this.ended) listener();
    else this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** The error of a call that was under way when the scope ended. */
  interrupted(): KehaiError {
    return new KehaiError("unavailable", `the call ended early: ${messageOf(this.cause)}`, this.cause);
  }

  check(): void {
    if (this.ended) throw this.interrupted();
  }

  /** Does some work in a scope within this one. */
  async within<T>(timeoutMs: number, work: (scope: Scope) => Promise<T>, ...alsoWithin: Scope[]): Promise<T> {
    const scope = new Scope([this, ...alsoWithin], timeoutMs);
    try {
      return await work(scope);
    } finally {
      scope.end();
    }
  }

  /** Waits for a promise, and throws if the scope ends first. */
  wait<T>(promise: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      const unhook = this.onEnd(() => reject(this.interrupted()));
      promise.then(resolve, reject).finally(unhook);
    });
  }

  /** Waits for that long, or until the scope ends. */
  sleep(ms = Infinity): Promise<void> {
    return new Promise((resolve) => new Scope([this], ms).onEnd(resolve));
  }
}

/** Wakes those who wait for something to change. */
export class Condition {
  readonly #waiters = new Set<Scope>();

  /** Waits for the next `announce`, for that long, or until the scope ends. */
  async wait(scope: Scope, ms = Infinity): Promise<void> {
    const waiter = new Scope([scope], ms);
    this.#waiters.add(waiter);
    await new Promise<void>((resolve) => waiter.onEnd(resolve));
    this.#waiters.delete(waiter);
  }

  announce(): void {
    for (const waiter of this.#waiters) waiter.end();
  }
}

/** A promise that is settled from outside. */
export class Latch {
  open!: () => void;
  readonly opened = new Promise<void>((resolve) => {
    this.open = resolve;
  });
}

/** Runs the same loop several times at once. It waits for them all, and then throws the first error. */
export async function inParallel(workers: number, loop: () => Promise<void>): Promise<void> {
  for (const result of await Promise.allSettled(Array.from({ length: workers }, loop))) {
    if (result.status === "rejected") throw result.reason;
  }
}
