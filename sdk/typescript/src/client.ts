/// <reference lib="esnext.disposable" preserve="true" />

import { decode } from "./codec.js";
import { Connection, dial, forbidden } from "./connection.js";
import { hasCode, KehaiError } from "./errors.js";
import { type Frame, type NextFrameQuery, readFrame } from "./frame.js";
import * as codecs from "./generated/codecs.js";
import type * as m from "./generated/messages.js";
import { Handles, listInstances, setInstances } from "./instances.js";
import { checkName, type Options, settingsOf } from "./options.js";
import { byName, fetchLevel, listLinks, listPages, randomPoints } from "./paging.js";
import { type Kind, kinds, Queries } from "./queries.js";
import type { CallOptions } from "./scope.js";
import { type Agents, columnsOf, idColumn, packAgents, packRemovals, ttlFaults } from "./updates/pack-agents.js";
import { copyGround, packGround } from "./updates/pack-ground.js";
import { copyOrders, packOrders } from "./updates/pack-orders.js";
import type { GroundChange, GroundKind } from "./updates/part.js";
import { Updates } from "./updates/updates.js";
import { Watches } from "./watches/watches.js";
import { type Settings, World } from "./world.js";

/**
 * One game server's connection to one world, and the owner of the agents that it upserts.
 *
 * Every call takes a batch, which it splits to fit NATS's payload limit, and retries through restarts and changes
 * of leader until its time runs out. A call that fails as a whole rejects with a `KehaiError`. A bad row or query is
 * refused by itself, in the `Ack` or in its own answer.
 *
 * A batch is copied before its call returns. Changes take effect in the order of their calls, awaited or not.
 */
export class Client implements AsyncDisposable {
  readonly #world: World;
  readonly #updates: Updates;
  readonly #queries: Queries;
  readonly #watches: Watches;
  /** The client that made the connection, and all that share it. */
  readonly #root: Client;
  readonly #handles: Handles<Client>;
  #closing: Promise<void> | undefined;

  private constructor(connection: Connection, settings: Settings, instance: string, root?: Client) {
    const world = new World(connection, settings, instance, this);
    this.#world = world;
    this.#root = root ?? this;
    this.#handles = root ? root.#handles : new Handles();
    this.#handles.set(instance, this);
    this.#updates = new Updates(world);
    this.#queries = new Queries(world);
    this.#watches = new Watches(this.#queries, this.#updates);
  }

  /** Connects to NATS. The world need not be running yet. Once made, the connection is remade for as long as it takes. */
  static async connect(options: Options): Promise<Client> {
    const settings = settingsOf(options);
    if (options.connection?.isClosed()) throw new KehaiError("unavailable", "the connection to NATS is closed");
    const nats =
      options.connection ??
      (await dial(options.url || "nats://127.0.0.1:4222", { timeout: Math.min(settings.timeoutMs, 10_000), ...options.nats }));
    return new Client(new Connection(nats, settings.world, nats === options.connection), settings, options.instance ?? "");
  }

  /** Fails the calls under way, removes all that the client owns from the world, and ends its session. */
  close(): Promise<void> {
    this.#closing ??= this.#close();
    return this.#closing;
  }

  async #close(): Promise<void> {
    this.#world.life.end("the client is closed");
    if (this.#root !== this) return this.#updates.coordinator.bye();
    const others = this.#handles.all().filter((handle) => handle !== this);
    const byes = await Promise.allSettled([this.#updates.coordinator.bye(), ...others.map((handle) => handle.close())]);
    await this.#world.connection.close();
    for (const bye of byes) if (bye.status === "rejected") throw bye.reason;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  /**
   * Returns the client of one of the world's instances, on this one's connection. It makes no call, so the instance
   * need not exist yet: until it does, and once it is removed, calls fail with `no_instance`.
   *
   * One id gives one client until that is closed. Closing it removes what it owns and leaves the instance.
   * Closing the client that made the connection closes it too.
   */
  instance(id: string): Client {
    checkName("instance", id);
    const { connection, settings, life } = this.#root.#world;
    life.check();
    const known = this.#handles.get(id);
    return known && !known.#closing ? known : new Client(connection, settings, id, this.#root);
  }

  /** Makes and removes instances of the world. It resolves once that is committed, and a new instance answers. */
  setInstances(changes: readonly m.InstanceChange[], options?: CallOptions): Promise<m.Ack> {
    const removed = (id: string) => {
      const handle = this.#handles.get(id);
      if (handle) handle.#updates.coordinator.forgetInstance();
    };
    return this.#world.call(options, (scope) => setInstances(this.#world, scope, changes, removed));
  }

  /** Lists the world's instances whose ids start with `prefix`, in order of id. */
  instances(prefix = "", options?: CallOptions): Promise<m.Instance[]> {
    return this.#world.call(options, (scope) => listInstances(this.#world, scope, prefix));
  }

  /** Adds or replaces agents, which then belong to this client: they leave when it closes or falls silent. It resolves once a committed tick holds them. */
  upsert(agents: Agents, options?: CallOptions): Promise<m.Ack> {
    return this.#setAgents("upsert", agents, options);
  }

  /**
   * Is `upsert` that also takes agents over from other clients, with no tick in which they count twice or not at all.
   * The client that gave them up should then call `remove`: it is refused, but stops it from ever restoring them.
   */
  claim(agents: Agents, options?: CallOptions): Promise<m.Ack> {
    return this.#setAgents("claim", agents, options);
  }

  /** Adds or replaces agents that have no owner. They stay until somebody removes them. */
  put(agents: Agents, options?: CallOptions): Promise<m.Ack> {
    return this.#setAgents("put", agents, options);
  }

  #setAgents(op: m.Op, agents: Agents, options: CallOptions | undefined): Promise<m.Ack> {
    return this.#world.call(options, async (scope) => {
      const columns = columnsOf(agents);
      const faults = ttlFaults(columns);
      const ack = await this.#updates.apply(scope, [...packAgents(op, columns, this.#world.connection.maxPayload)], op !== "upsert");
      for (const error of ack.errors) error.message = faults.get(error.row) ?? error.message;
      return ack;
    });
  }

  /** Removes this client's own or ownerless agents. An unknown id is accepted. */
  remove(ids: readonly m.AgentId[] | BigUint64Array, options?: CallOptions): Promise<m.Ack> {
    return this.#world.call(options, (scope) =>
      this.#updates.apply(scope, [...packRemovals(idColumn(ids, "ids"), this.#world.connection.maxPayload)], true),
    );
  }

  /** Makes this client's own or ownerless agents movers, or gives movers new orders. The agents may be those of an `upsert` that is still under way. */
  order(orders: readonly m.Order[], options?: CallOptions): Promise<m.Ack> {
    return this.#world.call(options, (scope) => {
      const copies = copyOrders(orders);
      const foreign = copies.some(({ id }) => this.#updates.agents.seqOf(id) === undefined);
      return this.#updates.apply(scope, [...packOrders(copies, this.#world.connection.maxPayload)], foreign);
    });
  }

  /** Opens, shuts, adds or removes gates. */
  setGates(changes: readonly m.GateChange[], options?: CallOptions): Promise<m.Ack> {
    return this.#setGround("gates", changes, options);
  }

  /** Adds, replaces or removes obstacles. */
  setObstacles(changes: readonly m.ObstacleChange[], options?: CallOptions): Promise<m.Ack> {
    return this.#setGround("obstacles", changes, options);
  }

  /** Adds, replaces or removes patches. Each must fit one NATS message. */
  setPatches(changes: readonly m.PatchChange[], options?: CallOptions): Promise<m.Ack> {
    return this.#setGround("patches", changes, options);
  }

  #setGround(kind: GroundKind, changes: readonly GroundChange[], options: CallOptions | undefined): Promise<m.Ack> {
    return this.#world.call(options, (scope) =>
      this.#updates.apply(scope, [...packGround(kind, copyGround(kind, changes), this.#world.connection.maxPayload)], true),
    );
  }

  /** Returns the newest tick's frame: the movers that have changed since `query.since`, and what has happened to them. */
  pollFrame(query: NextFrameQuery = {}, options?: CallOptions): Promise<Frame> {
    return this.#readFrame(query, false, options);
  }

  /** Is `pollFrame` that waits for a later tick than that of `query.since`. */
  waitFrame(query: NextFrameQuery = {}, options?: CallOptions): Promise<Frame> {
    return this.#readFrame(query, true, options);
  }

  /**
   * Yields each frame after the one before, waiting for as long as there is no new tick. A slow loop
   * gets fewer frames, and loses no event. After an error, go on with the last frame as `since`.
   */
  async *frames(query: NextFrameQuery = {}, options?: CallOptions): AsyncGenerator<Frame, never> {
    for (let { since } = query; ; ) {
      const frame = await this.waitFrame({ ...query, since }, options).catch((error: unknown) => {
        if (!hasCode(error, "not_ready")) throw error;
      });
      if (!frame) continue;
      since = frame;
      yield frame;
    }
  }

  #readFrame(query: NextFrameQuery, wait: boolean, options: CallOptions | undefined): Promise<Frame> {
    return this.#world.call(options, async (scope) => {
      const { agents, sequence } = this.#updates;
      agents.expectFrame(sequence.settled, this.#world.tick);
      const frame = await readFrame(this.#queries, scope, query, wait);
      agents.follow(frame);
      return frame;
    });
  }

  #ask<Q extends m.Fresh, A extends m.Stamp>(kind: Kind<Q, A>, queries: readonly Q[], options: CallOptions | undefined): Promise<A[]> {
    return this.#world.call(options, (scope) => this.#queries.ask(scope, kind, queries));
  }

  /** Returns a formula's value at a point, for each query in order. A batch too large for one message may be answered from several ticks. */
  sample(queries: readonly m.SampleQuery[], options?: CallOptions): Promise<m.SampleAnswer[]> {
    return this.#ask(kinds.sample, queries, options);
  }

  /** Returns the cheapest way between two points, for each query in order. */
  path(queries: readonly m.PathQuery[], options?: CallOptions): Promise<m.PathAnswer[]> {
    return this.#ask(kinds.path, queries, options);
  }

  /** Returns where to stand, for each query in order. Claims without a `hold` stand among the queries that travel in one message. */
  best(queries: readonly m.BestQuery[], options?: CallOptions): Promise<m.BestAnswer[]> {
    return this.#ask(kinds.best, queries, options);
  }

  /** Ends claims that `best` was asked to hold. */
  release(queries: readonly m.ReleaseQuery[], options?: CallOptions): Promise<m.ReleaseAnswer[]> {
    return this.#ask(kinds.release, queries, options);
  }

  /** Returns a formula's terms at a point, for each query in order. */
  explain(queries: readonly m.ExplainQuery[], options?: CallOptions): Promise<m.ExplainAnswer[]> {
    return this.#ask(kinds.explain, queries, options);
  }

  /** Returns the nearest open ground to a point, for each query in order. */
  nearest(queries: readonly m.NearestQuery[], options?: CallOptions): Promise<m.NearestAnswer[]> {
    return this.#ask(kinds.nearest, queries, options);
  }

  /** Follows a straight line along the ground, or a line of sight, for each query in order. */
  ray(queries: readonly m.RayQuery[], options?: CallOptions): Promise<m.RayAnswer[]> {
    return this.#ask(kinds.ray, queries, options);
  }

  /** Returns where a pushed body ends, sliding along walls, for each query in order. */
  slide(queries: readonly m.SlideQuery[], options?: CallOptions): Promise<m.SlideAnswer[]> {
    return this.#ask(kinds.slide, queries, options);
  }

  /** Returns random points, even by area, for each query in order. */
  random(queries: readonly m.RandomQuery[], options?: CallOptions): Promise<m.RandomAnswer[]> {
    return this.#ask(kinds.random, queries, options);
  }

  /** Answers one query whose count may be past MAX_RANDOM_POINTS, up to 1,048,576, in parts. */
  randomPoints(query: m.RandomQuery, options?: CallOptions): Promise<m.RandomAnswer> {
    return randomPoints(this.#queries, query, options);
  }

  /** Returns the agents near a place, nearest first, for each query in order. */
  nearby(queries: readonly m.NearbyQuery[], options?: CallOptions): Promise<m.NearbyAnswer[]> {
    return this.#ask(kinds.nearby, queries, options);
  }

  /** Returns a page of the links that differ from the level file's, for each query in order. */
  links(queries: readonly m.LinksQuery[], options?: CallOptions): Promise<m.LinksAnswer[]> {
    return this.#ask(kinds.links, queries, options);
  }

  /** Returns all the pages of a query's answer as one. If links change while it reads, the answer has no `version`. */
  listLinks(query: m.LinksQuery = {}, options?: CallOptions): Promise<m.LinksAnswer> {
    return listLinks(this.#queries, query, options);
  }

  /** Returns a part of the level file, for each query in order. */
  level(queries: readonly m.LevelQuery[], options?: CallOptions): Promise<m.LevelAnswer[]> {
    return this.#ask(kinds.level, queries, options);
  }

  /** Returns the whole level file, once it has checked it against its hash. */
  fetchLevel(fresh: m.Fresh = {}, options?: CallOptions): Promise<Uint8Array> {
    return fetchLevel(this.#queries, fresh, options);
  }

  /** Describes the newest tick. It asks the leading coordinator, and if there is none, a pathfinder. The client's `maxAgeMs` does not apply. */
  status(fresh: m.Fresh = {}, options?: CallOptions): Promise<m.Status> {
    const to = { service: "coordinator or pathfinder", subjects: [this.#world.subject("status"), this.#world.subject("query.status")] };
    return this.#world.call(options, (scope) => this.#queries.askOne(scope, kinds.status, fresh, to));
  }

  /** Lists every agent, as of this client's last acknowledged change or later. An agent that stays throughout the call is listed once. */
  async agents(options?: CallOptions): Promise<m.Agent[]> {
    return (await listPages(this.#queries, kinds.agents, "", options)).flatMap((page) => page.agents);
  }

  /** Lists the obstacles whose names start with `prefix`, in order of name. It is as fresh as `agents`. */
  async obstacles(prefix = "", options?: CallOptions): Promise<m.Obstacle[]> {
    return byName(await listPages(this.#queries, kinds.obstacles, prefix, options));
  }

  /** Is `obstacles` for patches. */
  async patches(prefix = "", options?: CallOptions): Promise<m.Patch[]> {
    return byName(await listPages(this.#queries, kinds.patches, prefix, options));
  }

  /**
   * Adds or replaces watches. A bad one is refused in the `Ack`, and leaves any of its id as it was. It resolves once
   * their first events are ready. After an error they may have been added all the same: call it again, or `unwatch`.
   */
  watch(watches: readonly m.Watch[], options?: CallOptions): Promise<m.Ack> {
    return this.#world.call(options, (scope) => this.#watches.add(scope, watches));
  }

  /** Removes watches, and all who are in them leave. An unknown id is accepted. */
  unwatch(ids: readonly m.WatchId[] | BigUint64Array): void {
    this.#watches.remove(idColumn(ids, "ids"));
  }

  /** Returns the watches' events that have arrived since the last poll. A reader that falls far behind gets their net effect. */
  pollEvents(): m.WatchEvents {
    return this.#watches.poll();
  }

  /** Is `pollEvents` that waits until there are events, or the watches go stale or catch up. The client's `timeoutMs` does not apply. */
  waitEvents(options?: CallOptions): Promise<m.WatchEvents> {
    return this.#world.call({ ...options, timeoutMs: options?.timeoutMs ?? Infinity }, (scope) => this.#watches.wait(scope));
  }

  /** Calls a listener with the report of each committed tick, until the client closes or the function that it resolves to is called. */
  watchTicks(listener: (report: m.TickReport) => void, options?: CallOptions): Promise<() => void> {
    const { connection, life } = this.#world;
    return this.#world.call(options, async (scope) => {
      scope.check();
      connection.check();
      let violation: Error | undefined;
      const subscription = connection.nats.subscribe(this.#world.subject("ticks"), {
        callback(error, message) {
          violation = error ?? undefined;
          try {
            const report = decode(codecs.TickReport.read, message.data);
            queueMicrotask(() => listener(report)); // an exception must not reach the NATS client's reader
          } catch {
            // It is no report.
          }
        },
      });
      const unhook = life.onEnd(() => subscription.unsubscribe());
      // A refusal comes before the answer to a flush. If NATS is away, the subscription is made when it is back.
      await scope.wait(connection.nats.flush()).catch(() => {});
      if (violation) throw forbidden(violation);
      return () => {
        unhook();
        subscription.unsubscribe();
      };
    });
  }
}
