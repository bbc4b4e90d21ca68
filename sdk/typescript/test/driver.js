// The conformance suite's driver; see internal/testing/conformance/README.md.

import { createInterface } from "node:readline";
import { Client, Follower, KehaiError } from "kehai";

/**
 * @typedef {object} Handle
 * @property {Client} client
 * @property {Follower} follower
 * @property {import("kehai").Restore[]} restores
 * @property {Promise<unknown>[]} started
 * @property {import("kehai").Frame} [frame]
 */

/** @type {Map<string, Handle>} */
const handles = new Map();

/**
 * @param {string} name
 * @param {Client} client
 * @param {import("kehai").Restore[]} restores
 */
function open(name, client, restores) {
  handles.set(name, { client, restores, follower: new Follower(client), started: [] });
}

/**
 * @param {Handle} handle
 * @param {import("kehai").Frame} frame
 */
function keep(handle, frame) {
  handle.frame = frame;
  const { lineage, tick, event, ageMs, events, missed } = frame;
  return { lineage, tick, event, ageMs, events, missed, movers: [...frame] };
}

/** @type {Record<string, (handle: Handle, args: any, name: string) => unknown>} */
const calls = {
  async connect(_, options, name) {
    /** @type {import("kehai").Restore[]} */
    const restores = [];
    open(name, await Client.connect({ ...options, onRestore: (restore) => restores.push(restore) }), restores);
  },
  instance: ({ client, restores }, { id, as }) => open(as, client.instance(id), restores),
  set_instances: ({ client }, changes) => client.setInstances(changes),
  instances: ({ client }, prefix) => client.instances(prefix),
  close: ({ client }) => client.close(),
  restores: ({ restores }) => restores.splice(0),
  finish: ({ started }) => started.shift(),

  upsert: ({ client }, agents) => client.upsert(agents),
  claim: ({ client }, agents) => client.claim(agents),
  put: ({ client }, agents) => client.put(agents),
  remove: ({ client }, ids) => client.remove(ids.map(BigInt)),
  order: ({ client }, orders) => client.order(orders),
  set_gates: ({ client }, changes) => client.setGates(changes),
  set_obstacles: ({ client }, changes) => client.setObstacles(changes),
  set_patches: ({ client }, changes) => client.setPatches(changes),

  sample: ({ client }, queries) => client.sample(queries),
  path: ({ client }, queries) => client.path(queries),
  best: ({ client }, queries) => client.best(queries),
  release: ({ client }, queries) => client.release(queries),
  explain: ({ client }, queries) => client.explain(queries),
  links: ({ client }, queries) => client.links(queries),
  nearest: ({ client }, queries) => client.nearest(queries),
  ray: ({ client }, queries) => client.ray(queries),
  slide: ({ client }, queries) => client.slide(queries),
  random: ({ client }, queries) => client.random(queries),
  nearby: ({ client }, queries) => client.nearby(queries),
  level: ({ client }, queries) => client.level(queries),
  status: ({ client }) => client.status(),
  agents: ({ client }) => client.agents(),
  obstacles: ({ client }, prefix) => client.obstacles(prefix),
  patches: ({ client }, prefix) => client.patches(prefix),

  poll_frame: async (handle, query) => keep(handle, await handle.client.pollFrame({ ...query, since: handle.frame })),
  wait_frame: async (handle, query) => keep(handle, await handle.client.waitFrame({ ...query, since: handle.frame })),

  watch: ({ client }, watches) => client.watch(watches),
  unwatch: ({ client }, ids) => client.unwatch(ids.map(BigInt)),
  poll_events: ({ client }) => client.pollEvents(),

  follow: ({ follower }, { npc, query }) => follower.follow(npc, query),
  step: ({ follower }, { npc, at, target }) => follower.step(npc, at, target),
  refresh: ({ follower }) => follower.refresh(),
  forget: ({ follower }, { npc }) => follower.forget(npc),
};

/**
 * Turns the suite's JSON into the SDK's values.
 * @param {unknown} value
 * @param {string} key what it is the value of
 * @returns {unknown}
 */
function fromJson(value, key) {
  if (typeof value === "string") return ["id", "agent", "target", "npc"].includes(key) && /^\d+$/.test(value) ? BigInt(value) : value;
  if (Array.isArray(value)) return value.map((element) => fromJson(element, ""));
  if (typeof value !== "object" || value === null) return value;
  const camel = (/** @type {string} */ name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
  const named = ["points", "agents", "facings"].includes(key);
  const entries = Object.entries(value).map(([k, v]) =>
    named ? [k, fromJson(v, key === "agents" ? "id" : "")] : [camel(k), fromJson(v, k)],
  );
  return Object.fromEntries(entries);
}

/**
 * @param {unknown} value
 * @returns {unknown}
 */
function toJson(value) {
  if (typeof value === "bigint") return String(value);
  if (value instanceof Uint8Array) return Buffer.from(value).toString("base64");
  if (Array.isArray(value)) return value.map(toJson);
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([k, v]) => [k.replace(/[A-Z]/g, "_$&").toLowerCase(), toJson(v)]));
}

for await (const line of createInterface({ input: process.stdin })) {
  const { call, on, args, start } = JSON.parse(line);
  const handle = /** @type {Handle} */ (handles.get(on));
  try {
    const result = Promise.resolve(calls[call](handle, fromJson(args, ""), on));
    if (start) handle.started.push(result);
    if (start) result.catch(() => {}); // finish reports it
    console.log(JSON.stringify(start ? {} : { result: toJson(await result) }));
  } catch (error) {
    if (!(error instanceof KehaiError)) throw error;
    console.log(JSON.stringify({ error: { code: error.code, message: error.message, held: error.held } }));
  }
}
await Promise.allSettled([...handles.values()].map(({ client }) => client.close()));
