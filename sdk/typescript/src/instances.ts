import { copyAll, decode, encode } from "./codec.js";
import { randomName } from "./connection.js";
import { hasCode, unrefused } from "./errors.js";
import * as codecs from "./generated/codecs.js";
import { type Ack, type Instance, type InstanceChange, MAX_INSTANCE_ROWS, VERSION } from "./generated/messages.js";
import type { InstancesReply, InstancesRequest } from "./generated/wire.js";
import { HEDGE_GROWTH, passing, roundTrip, timeoutOf } from "./request.js";
import type { Scope } from "./scope.js";
import { ackOf, failure, outcomeOf, type Result } from "./updates/outcome.js";
import { ENVELOPE_BYTES, shortName } from "./updates/part.js";
import type { World } from "./world.js";

/** More than one encoded change. */
const CHANGE_BYTES = 128;
/** The silence after which a request is sent again, with a millisecond more for each change. */
const RESEND_MS = 1000;

async function ask(world: World, scope: Scope, request: Omit<InstancesRequest, "v">): Promise<InstancesReply> {
  const { reply } = await roundTrip<InstancesReply>(world, scope, {
    service: "coordinator",
    subjects: [`kehai.${world.settings.world}.instances`],
    absentMs: world.settings.absentTimeoutMs,
    resendMs: RESEND_MS + (request.changes?.length ?? 0),
    growth: HEDGE_GROWTH,
    encode: (leftMs) => encode(codecs.InstancesRequest.write({ ...request, v: VERSION, timeoutMs: timeoutOf(leftMs) })),
    decode: (data) => decode(codecs.InstancesReply.read, data),
    retry: passing,
  });
  return unrefused(reply);
}

/** Makes and removes instances, and calls `removed` with the id of each that is gone. */
export async function setInstances(
  world: World,
  scope: Scope,
  given: readonly InstanceChange[],
  removed: (id: string) => void,
): Promise<Ack> {
  const changes = copyAll(codecs.InstanceChange, given, "changes").map((change) => ({ ...change, id: shortName(change.id) }));
  const results: Result[] = [];
  while (changes.length > 0) {
    const some = changes.splice(0, rowsThatFit(changes, world.connection.maxPayload));
    try {
      const outcome = outcomeOf(await ask(world, scope, { key: randomName(), changes: some }), some.length);
      const refused = new Set(outcome.refused.map(({ row }) => row));
      for (const [row, { id, remove }] of some.entries()) if (remove && !refused.has(row)) removed(id);
      results.push({ rows: some.length, outcome });
    } catch (error) {
      // Some of a request that was not ready may have been done.
      results.push(failure(some.length + changes.length, error, hasCode(error, "not_ready")));
      break;
    }
  }
  return ackOf(results);
}

/** A request may name each instance only once, so a second change to one begins another. */
function rowsThatFit(changes: readonly InstanceChange[], maxBytes: number): number {
  const most = Math.min(changes.length, MAX_INSTANCE_ROWS, Math.max(1, (maxBytes - ENVELOPE_BYTES) / CHANGE_BYTES));
  const ids = new Set<string>();
  while (ids.size + 1 <= most && !ids.has(changes[ids.size].id)) ids.add(changes[ids.size].id);
  return ids.size;
}

export async function listInstances(world: World, scope: Scope, prefix: string): Promise<Instance[]> {
  for (let all: Instance[] = []; ; ) {
    const { instances, more } = await ask(world, scope, { list: true, prefix, after: all.at(-1)?.id });
    all = all.concat(instances);
    if (!more || instances.length === 0) return all.sort((a, b) => (a.id < b.id ? -1 : 1));
  }
}

/**
 * The clients of instances that share one client's connection. One that owns something is kept alive by its own
 * timers. Any other may be collected once the caller lets go of it, so those that are never closed do not pile up.
 */
export class Handles<T extends object> {
  readonly #byId = new Map<string, WeakRef<T>>();
  readonly #collected = new FinalizationRegistry<string>((id) => {
    if (!this.get(id)) this.#byId.delete(id);
  });

  get(id: string): T | undefined {
    return this.#byId.get(id)?.deref();
  }

  set(id: string, handle: T): void {
    this.#byId.set(id, new WeakRef(handle));
    this.#collected.register(handle, id);
  }

  all(): T[] {
    return [...this.#byId.values()].flatMap((handle) => handle.deref() ?? []);
  }
}
