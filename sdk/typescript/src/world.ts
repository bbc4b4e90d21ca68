import type { Connection } from "./connection.js";
import { randomName } from "./connection.js";
import { KehaiError } from "./errors.js";
import { PARTITIONS, type Restore } from "./generated/messages.js";
import { type CallOptions, Scope } from "./scope.js";

/** The client's options, with their defaults filled in. */
export interface Settings {
  world: string;
  timeoutMs: number;
  absentTimeoutMs: number;
  maxAgeMs: number;
  onRestore: ((restore: Restore) => void) | undefined;
}

/** What the parts of one client share: a world or an instance, how to reach it, and what has been heard of it. */
export class World {
  readonly owner = randomName();
  /** Ends at close. */
  readonly life = new Scope();
  /** The newest tick heard of, and the lineage that it belongs to. */
  tick = 0;
  lineage = "";
  readonly #prefix: string;

  constructor(
    readonly connection: Connection,
    readonly settings: Settings,
    /** Empty for the world itself. */
    readonly instance: string,
    /** Held so that the client lives for as long as any of its work goes on. */
    readonly client: object,
  ) {
    this.#prefix = `kehai.${settings.world}.${instance ? `in.${partitionOf(instance)}.${instance}.` : ""}`;
  }

  /** For errors. */
  get title(): string {
    return `${this.instance ? `instance "${this.instance}" of ` : ""}world "${this.settings.world}"`;
  }

  subject(rest: string): string {
    return this.#prefix + rest;
  }

  /** Does the work of one call. It starts at once, so the work can copy the caller's arguments. */
  async call<T>(options: CallOptions | undefined, work: (scope: Scope) => Promise<T>): Promise<T> {
    const timeoutMs = options?.timeoutMs ?? this.settings.timeoutMs;
    if (!(timeoutMs > 0)) throw new KehaiError("invalid", `timeoutMs is ${timeoutMs}; it must be above 0`);
    return this.life.within(timeoutMs, work, ...(options?.signal ? [Scope.of(options.signal)] : []));
  }

  /** Tells the game of a restore, apart from the SDK's own work, which an exception must not stop. */
  report(restore: Restore): void {
    const { onRestore } = this.settings;
    if (onRestore) queueMicrotask(() => onRestore(restore));
  }
}

/** Hashes an id, which is ASCII, by 32-bit FNV-1a. */
function partitionOf(id: string): number {
  let hash = 0x811c9dc5;
  for (let i = 0; i < id.length; i++) hash = Math.imul(hash ^ id.charCodeAt(i), 0x01000193);
  return (hash >>> 0) % PARTITIONS;
}
