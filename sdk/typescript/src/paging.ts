// Answers that come in pages. Each later page is from the tick of the one before, or a newer one.

import { createHash } from "node:crypto";
import { KehaiError, unrefused } from "./errors.js";
import type * as m from "./generated/messages.js";
import { MAX_RANDOM_POINTS } from "./generated/messages.js";
import { type Kind, kinds, type Queries } from "./queries.js";
import type { CallOptions } from "./scope.js";

/** The most that `randomPoints` returns. */
const MAX_ALL_RANDOM_POINTS = 1 << 20;
const HASH_BYTES = 32;

/** Asks for one page, in a call of its own, so that the timeout does not bound the number of pages. */
async function askPage<Q extends m.Fresh, A extends m.Stamp>(
  queries: Queries,
  kind: Kind<Q, A>,
  query: Q,
  options?: CallOptions,
): Promise<A> {
  const [page] = await queries.world.call(options, (scope) => queries.ask(scope, kind, [query]));
  return unrefused(page);
}

/** Reads the pages of a list, as of the client's last acknowledged update or later. */
export async function listPages<A extends m.Stamp & { next: number }>(
  queries: Queries,
  kind: Kind<m.ListQuery, A>,
  prefix: string,
  options?: CallOptions,
): Promise<A[]> {
  const pages: A[] = [];
  for (let cursor = 0, minTick = queries.world.tick; ; ) {
    const page = await askPage(queries, kind, { prefix, cursor, minTick }, options);
    pages.push(page);
    if (page.next <= cursor) return pages;
    cursor = page.next;
    minTick = page.tick;
  }
}

export function byName<T extends { name: string }>(pages: { items: T[] }[]): T[] {
  return pages.flatMap((page) => page.items).sort((a, b) => (a.name < b.name ? -1 : 1));
}

export async function listLinks(queries: Queries, first: m.LinksQuery, options?: CallOptions): Promise<m.LinksAnswer> {
  let whole = await askPage(queries, kinds.links, { ...first, after: undefined }, options);
  while (whole.next) {
    const page = await askPage(queries, kinds.links, { ...first, after: whole.next, minTick: whole.tick, version: "" }, options);
    if (page.levelHash !== whole.levelHash) return listLinks(queries, { ...first, minTick: page.tick }, options);
    const version = page.version === whole.version ? page.version : "";
    whole = { ...page, version, came: whole.came.concat(page.came), went: whole.went.concat(page.went) };
  }
  return whole;
}

export async function fetchLevel(queries: Queries, fresh: m.Fresh, options?: CallOptions): Promise<Uint8Array> {
  const first = await askPage(queries, kinds.level, fresh, options);
  const parts = [first.data];
  for (let part = first, offset = first.data.length; part.data.length > 0 && offset < part.size; offset += part.data.length) {
    part = await askPage(queries, kinds.level, { ...fresh, offset, minTick: part.tick }, options);
    if (part.levelHash !== first.levelHash) return fetchLevel(queries, { ...fresh, minTick: part.tick }, options);
    parts.push(part.data);
  }
  const file = Buffer.concat(parts);
  const sum = createHash("sha256").update(file.subarray(0, -HASH_BYTES)).digest();
  if (!sum.equals(file.subarray(-HASH_BYTES)) || sum.toString("hex") !== first.levelHash) {
    throw new KehaiError("invalid", `the ${file.length} bytes that were fetched are not the level ${first.levelHash}; fetch it again`);
  }
  return file;
}

export async function randomPoints(queries: Queries, query: m.RandomQuery, options?: CallOptions): Promise<m.RandomAnswer> {
  const { count = 0, skip = 0 } = query;
  if (count > MAX_ALL_RANDOM_POINTS) throw new KehaiError("limit", `count is ${count}; the limit is ${MAX_ALL_RANDOM_POINTS}`);
  let whole = await askPage(queries, kinds.random, { ...query, count: Math.min(count, MAX_RANDOM_POINTS) }, options);
  for (let done = MAX_RANDOM_POINTS; done < count; done += MAX_RANDOM_POINTS) {
    const rest = { ...query, skip: skip + done, count: Math.min(count - done, MAX_RANDOM_POINTS), minTick: whole.tick };
    const part = await askPage(queries, kinds.random, rest, options);
    whole = { ...part, points: whole.points.concat(part.points) };
  }
  return whole;
}
