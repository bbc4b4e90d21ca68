import { endianness } from "node:os";
import type { NatsConnection, NodeConnectionOptions } from "@nats-io/transport-node";
import { isValidName } from "./codec.js";
import { KehaiError } from "./errors.js";
import { MAX_NAME_BYTES, type Restore } from "./generated/messages.js";
import type { Settings } from "./world.js";

/** Configure a client. Only `world` is required. */
export interface Options {
  /** The name of the world. */
  world: string;
  /** Makes it the client of that instance of the world. See also `Client.instance`. */
  instance?: string | undefined;
  /** The NATS server, or several with commas between. The default is nats://127.0.0.1:4222. */
  url?: string | undefined;
  /** Further options for the connection, such as `authenticator` or `tls`. */
  nats?: NodeConnectionOptions | undefined;
  /** A connection of your own, in place of `url` and `nats`. Closing the client leaves it open. */
  connection?: NatsConnection | undefined;

  /** Bounds a call that has no `timeoutMs` of its own. The default is 10,000. */
  timeoutMs?: number | undefined;
  /** Ends a call early once NATS has said for that long that no service is listening. The default is never, which rides out restarts. */
  absentTimeoutMs?: number | undefined;
  /** The age of the oldest tick that may answer a query with no `maxAgeMs` of its own. The default is any. */
  maxAgeMs?: number | undefined;
  /**
   * Called after the cluster had dropped this client's agents, and the client has sent them again.
   * A client that owns none has it called at its first change after a loss.
   */
  onRestore?: ((restore: Restore) => void) | undefined;
}

export function checkName(what: string, name: string): void {
  if (!isValidName(name)) {
    throw new KehaiError("invalid", `${what} "${String(name).slice(0, 80)}" is not 1 to ${MAX_NAME_BYTES} letters, digits, '_' or '-'`);
  }
}

export function settingsOf({ world, instance, timeoutMs = 0, absentTimeoutMs = 0, maxAgeMs = 0, onRestore }: Options): Settings {
  checkName("world", world);
  if (instance) checkName("instance", instance);
  if (!(Math.min(timeoutMs, absentTimeoutMs, maxAgeMs) >= 0)) {
    throw new KehaiError("invalid", "timeoutMs, absentTimeoutMs and maxAgeMs must be numbers, and not negative");
  }
  if (endianness() !== "LE") throw new KehaiError("invalid", "this SDK runs only on little-endian processors");
  return { world, timeoutMs: timeoutMs || 10_000, absentTimeoutMs, maxAgeMs, onRestore };
}
