// What only this SDK has, and so the conformance suite cannot ask for. sdk_test.go runs it against the demo's town.

import assert from "node:assert/strict";
import { test } from "node:test";
import { connect } from "@nats-io/transport-node";
import { Client, KehaiError, LinkWatcher } from "kehai";

const [url] = process.argv.slice(2);
const world = "town";
const BIG = 2n ** 64n - 1n;

/**
 * @param {import("node:test").TestContext} t
 * @param {Partial<import("kehai").Options>} [options]
 */
async function open(t, options) {
  const client = await Client.connect({ url, world, timeoutMs: 60_000, ...options });
  t.after(() => client.close());
  return client;
}

/**
 * @param {bigint} id
 * @param {number} x
 * @returns {import("kehai").Agent}
 */
const soldier = (id, x) => ({ id, at: [x, 0, 120], faction: "red", profile: "soldier" });

test("columns are copied, and give what objects give", async (t) => {
  const client = await open(t);
  const columns = {
    ids: BigUint64Array.of(BIG, 7n),
    positions: Float32Array.of(90.1, 0, 120, 92, 0, 120),
    factions: ["red", "blue"],
    profiles: "soldier",
    strengths: Float32Array.of(2, 1),
    facings: Float32Array.of(0, -90),
  };
  const sent = client.upsert(columns);
  columns.positions.fill(0);
  columns.ids.fill(0n);
  await sent;
  const listed = await client.agents();
  await client.upsert([
    { ...soldier(BIG, 90.1), strength: 2 },
    { ...soldier(7n, 92), faction: "blue", facing: 270 },
  ]);
  assert.deepEqual(await client.agents(), listed);

  const { tick } = await client.order([{ id: BIG, kind: "stop" }]);
  const frame = await client.pollFrame({ minTick: tick });
  assert.deepEqual([[...frame.ids], [...frame.positions]], [[BIG], [90.1, 0, 120]]);
  await assert.rejects(client.upsert({ ...columns, facings: new Float32Array(3) }), { code: "invalid", message: /facings has 3 values/ });
});

test("calls that are not awaited take effect in order", async (t) => {
  const client = await open(t);
  const calls = [
    client.put([soldier(11n, 90)]),
    client.remove([11n]),
    client.upsert([soldier(11n, 91)]),
    client.watch([{ id: 1n, at: [91, 0, 120], radius: 1 }]),
  ];
  client.unwatch([1n]);
  for (const ack of await Promise.all(calls)) assert.equal(ack.accepted, 1);
  assert.deepEqual((await client.agents()).find(({ id }) => id === 11n)?.at, [91, 0, 120]);
  assert.deepEqual(client.pollEvents().events, []);
});

test("a value that cannot be sent is named", async (t) => {
  const client = await open(t);
  /** @type {[call: () => Promise<unknown>, message: RegExp][]} */
  const mistakes = [
    [() => client.upsert([soldier(1n, 1), soldier(BIG + 1n, 1)]), /agents\[1\]: want a bigint/],
    [() => client.remove([-1n]), /ids\[0\]/],
    // @ts-expect-error: a number this large has lost bits
    [() => client.sample([{ formula: "1", agents: { foe: 2 ** 53 } }]), /queries\[0\]\.agents\.foe/],
    // @ts-expect-error: no goal
    [() => client.path([{ from: [1, 2, 3] }]), /queries\[0\]\.to: want an array of 3/],
    // @ts-expect-error: not a batch
    [() => client.nearest({ at: [1, 2, 3] }), /queries: want an array/],
    [() => client.order([{ id: 1n, kind: "stop", tag: 2 ** 32 }]), /orders\[0\]\.tag/],
    [() => client.status({}, { timeoutMs: Number.NaN }), /timeoutMs/],
  ];
  for (const [call, message] of mistakes) await assert.rejects(call, { name: "KehaiError", code: "invalid", message });

  // @ts-expect-error: no faction
  const ack = await client.upsert([{ ...soldier(22n, 90), faction: undefined }, soldier(21n, 90)]);
  assert.deepEqual([ack.accepted, ack.errors[0].code], [1, "unknown_name"]);
  const { errors } = await client.order([{ id: 21n, kind: "go" }]);
  assert.equal(errors[0].code, "invalid");
});

test("a signal, a timeout and close each end a call", async () => {
  const client = await Client.connect({ url, world: "nowhere" });
  const controller = new AbortController();
  const calls = Array.from({ length: 20 }, () => client.status({}, { signal: controller.signal }));
  controller.abort("enough");
  await Promise.all(calls.map((call) => assert.rejects(call, { code: "unavailable", cause: "enough" })));
  await assert.rejects(client.status({}, { signal: controller.signal }), { cause: "enough" });

  const failed = await client.upsert([soldier(1n, 1)], { timeoutMs: 50 }).catch((error) => error);
  assert.ok(failed instanceof KehaiError);
  assert.deepEqual([failed.code, failed.ack?.errors[0].code], ["unavailable", "unavailable"]);

  const waiting = assert.rejects(client.waitEvents(), { message: /closed/ });
  await client[Symbol.asyncDispose]();
  await waiting;
  assert.throws(() => client.pollEvents(), { code: "unavailable" });
});

test("changes that cannot be sent do not pile up", async () => {
  const client = await Client.connect({ url, world: "nowhere" });
  const patch = { name: "big", areas: ["x".repeat(8 << 20)] };
  const calls = Array.from({ length: 9 }, () => client.setPatches([patch]).catch((error) => error));
  assert.equal((await calls[8]).code, "overloaded");
  await client.close();
});

test("an update is split again when the payload limit falls", async (t) => {
  const connection = await connect({ servers: url });
  const client = await open(t, { connection });
  const sent = client.upsert(
    Array.from({ length: 300 }, (_, i) => ({
      ...soldier(BigInt(100 + (i % 150)), 80 + (i >= 150 ? 1 : 0)),
      faction: i === 7 ? "green" : "red",
    })),
  );
  Object.assign(connection.info ?? {}, { max_payload: 2000 });
  assert.deepEqual(
    (await sent).errors.map(({ row }) => row),
    [7],
  );
  assert.equal((await client.agents()).filter(({ at }) => at[0] === 81).length, 150);
  await client.close();
  assert.ok(!connection.isClosed());
  await connection.close();
});

test("what NATS forbids fails at once, and no error has a password", async (t) => {
  const reader = await open(t, { url: url.replace("//", "//reader:s3cret%2F@") });
  assert.equal((await reader.status()).world, world);
  await assert.rejects(reader.remove([1n]), { code: "unavailable", message: /may not do that.*kehai\.town\.update/ });
  await assert.rejects(
    reader.watchTicks(() => {}),
    { message: /may not do that.*kehai\.town\.ticks/ },
  );
  const deaf = await open(t, { url: url.replace("//", "//deaf:s3cret%2F@") });
  await assert.rejects(deaf.status(), { message: /may not do that.*kehai\.town\.reply/ });
  for (const bad of [url.replace("//", "//reader:s3cret@"), url.replace("//", "//reader:s3cret/@")]) {
    await assert.rejects(Client.connect({ url: bad, world }), (error) => error instanceof KehaiError && !error.message.includes("s3cret"));
  }
});

test("answers in pages come whole", async (t) => {
  const client = await open(t);
  const level = await client.fetchLevel();
  assert.equal(Buffer.from(level.subarray(-32)).toString("hex"), (await client.status()).levelHash);

  const { points } = await client.randomPoints({ count: 16_390, seed: BIG });
  assert.deepEqual(points.slice(16_380), (await client.random([{ count: 10, skip: 16_380, seed: BIG }]))[0].points);

  const watcher = new LinkWatcher(client);
  await watcher.poll();
  /** @type {import("kehai").PatchLink[]} */
  const links = Array.from({ length: 600 }, (_, i) => ({ from: [i / 200, 0, 1], to: [1, 0, 3] }));
  const vertices = Float32Array.of(0, 0, 0, 4, 0, 0, 4, 0, 4, 0, 0, 4);
  const placed = await client.setPatches([{ name: "mat", vertices, polygons: [[0, 1, 2, 3]], links, at: [90, 0, 118] }]);
  assert.equal((await watcher.poll(placed.tick)).came.length, 600);
  assert.equal((await watcher.poll()).came.length, 0);
  const removed = await client.setPatches([{ name: "mat", remove: true }]);
  assert.equal((await watcher.poll(removed.tick)).went.length, 600);
});

test("ticks and events can be waited for", async (t) => {
  const client = await open(t);
  /** @type {import("kehai").TickReport} */
  const report = await new Promise((resolve) => client.watchTicks(resolve));
  assert.ok(report.tick > 0);

  await client.watch([{ id: BIG, at: [120, 0, 120], radius: 1 }]);
  await client.upsert([soldier(31n, 120)]);
  let news = await client.waitEvents();
  while (news.events.length === 0) news = await client.waitEvents();
  assert.deepEqual(
    news.events.map(({ kind, watch, agent }) => [kind, watch, agent]),
    [["enter", BIG, 31n]],
  );
});

test("frames go on in a world that has begun again", async (t) => {
  const client = await open(t);
  const { value } = await client.frames({ since: { lineage: "lost", tick: 2 ** 40 } }, { timeoutMs: 2000 }).next();
  assert.ok(value.missed);
});

test("a reader that falls far behind gets the net effect", async () => {
  /** @type {typeof import("../src/watches/ledger.js")} */
  const { Ledger } = await import(new URL("node_modules/kehai/dist/watches/ledger.js", import.meta.url).href);
  const ledger = new Ledger();
  ledger.add({ id: 1n, radius: 1 });
  ledger.changes(Infinity);
  for (let tick = 1; tick <= 65_537; tick++)
    ledger.apply(tick, [{ kind: tick % 2 ? "enter" : "leave", watch: 1n, agent: BIG, tick, value: 0 }]);
  assert.deepEqual(ledger.take(), [{ kind: "enter", watch: 1n, agent: BIG, tick: 65_537, value: 0 }]);
});
