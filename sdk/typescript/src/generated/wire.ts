// Code generated from pkg/msg by go test ./internal/tools/sdkgen -update. DO NOT EDIT.

import type * as m from "./messages.js";

/** A FrameCursor says where the next page of a frame begins. */
export interface FrameCursor {
  tick: m.Tick;
  slot: number;
  event: number;
}

/** A FramePageQuery asks for as much of a Frame as fits one message. */
export interface FramePageQuery extends m.FrameQuery {
  /** `owner` is the asker's name, as in its updates. */
  owner?: string | undefined;
  /** `since` is the Bookmark of the frame before, the same for each page. */
  since: m.Bookmark;
  /** `page` is undefined for the first page, and then the previous answer's Next. */
  page?: FrameCursor | undefined;
  /** `maxBytes` bounds the page's columns and events. Zero means no limit but that of a message. */
  maxBytes?: number | undefined;
}

/** A FramePage answers a FramePageQuery, in packed little-endian columns. */
export interface FramePage extends m.Stamp {
  /** `bookmark` is that of the whole frame. */
  bookmark: m.Bookmark;
  missed: boolean;
  /** uint64 */
  ids: Uint8Array;
  /** 3 float32 or 3 float64, told apart by the length */
  pos: Uint8Array;
  /** 3 float32 */
  velocity: Uint8Array;
  /** float32 degrees */
  facing: Uint8Array;
  /** uint8 */
  state: Uint8Array;
  events: Uint8Array;
  /** `next` is undefined on the last page. Only the pathfinder called `host` is sure to have that tick still. */
  next?: FrameCursor | undefined;
  host: string;
}

/** An InstancesRequest changes or lists a world's instances. */
export interface InstancesRequest {
  v: number;
  /** `key` is chosen at random for each request, and kept in its retries, so that a late copy undoes nothing. */
  key?: string | undefined;
  /** `timeoutMs` is how long the sender will wait. Zero means 5,000. */
  timeoutMs?: number | undefined;
  /** `changes` must name each instance at most once. */
  changes?: ReadonlyArray<m.InstanceChange> | undefined;
  /** `list` asks instead for a page of the instances whose ids start with `prefix`. `after` is the last id of the page before. */
  list?: boolean | undefined;
  prefix?: string | undefined;
  after?: string | undefined;
}

/** A RowGroup lists the rows of an Update that share one cause. */
export interface RowGroup {
  code: m.Code;
  message: string;
  /** uint32 row indexes */
  rows: Uint8Array;
}

/** An InstancesReply answers an InstancesRequest, once its changes are committed. */
export interface InstancesReply {
  v: number;
  /** `error` refuses the whole request. With "not_ready", some changes may have been made; send it again. */
  error?: m.Refusal | undefined;
  refused: RowGroup[];
  /** `tick` is the highest of the ticks of the instances that were made. */
  tick: m.Tick;
  /** `instances` are in order of partition, and then of id. `more` says that there may be another page. */
  instances: m.Instance[];
  more: boolean;
}

/**
 * An Update changes a world. Repeating one is harmless, and a late one never
 * undoes a newer one: one sender's changes are ordered by `seq`, and a change of
 * sender counts only if `tick` is no older than the previous change of sender.
 *
 * The rows travel as packed little-endian columns.
 */
export interface Update {
  v: number;
  op: m.Op;
  /** `owner` names the sender. It is chosen at random for each run of a client. */
  owner: string;
  /** `session` is what "hello" returned. */
  session?: bigint | undefined;
  /** `seq` starts at 1 and rises with each new Update. A retry keeps `seq` and `tick`. */
  seq?: number | undefined;
  /** `tick` is the newest tick that the sender knew of when it made the Update. */
  tick?: m.Tick | undefined;
  /** `tellHeld` asks for a reply whose Error is Held if the Update misses its tick. The real reply follows that one. */
  tellHeld?: boolean | undefined;
  /** uint64 */
  ids?: Uint8Array | undefined;
  /** 3 float32 or 3 float64, told apart by the length */
  pos?: Uint8Array | undefined;
  /**
   * `faction` and `profile` hold a uint8 index into `factions` and `profiles`. Left
   * out, every row has the first name.
   */
  factions?: ReadonlyArray<string> | undefined;
  faction?: Uint8Array | undefined;
  profiles?: ReadonlyArray<string> | undefined;
  profile?: Uint8Array | undefined;
  /** float32; left out, 1 */
  strength?: Uint8Array | undefined;
  /** float32 degrees; left out, 0 */
  facing?: Uint8Array | undefined;
  /** uint32 milliseconds; 0 or left out, none */
  ttl?: Uint8Array | undefined;
  /**
   * The columns of orders, whose `pos` is the goal of "go". Each may be left out, and is then all 0.
   * uint8 OrderKind
   */
  kind?: Uint8Array | undefined;
  /** uint64: the agent to follow, or an index into `patrols` */
  target?: Uint8Array | undefined;
  patrols?: ReadonlyArray<ReadonlyArray<m.Point>> | undefined;
  /** "" is no route */
  routes?: ReadonlyArray<string> | undefined;
  /** uint8 index into `routes` */
  route?: Uint8Array | undefined;
  /** float32 */
  within?: Uint8Array | undefined;
  /** float32 */
  speed?: Uint8Array | undefined;
  /** float32 */
  radius?: Uint8Array | undefined;
  /** uint32 */
  tag?: Uint8Array | undefined;
  gates?: ReadonlyArray<m.GateChange> | undefined;
  obstacles?: ReadonlyArray<m.ObstacleChange> | undefined;
  patches?: ReadonlyArray<m.PatchChange> | undefined;
}

/**
 * An UpdateReply answers an Update. Unless `error` is set or the operation is
 * "ping" or "hello", it is sent once `tick`, which holds the change, is committed.
 */
export interface UpdateReply {
  v: number;
  tick: m.Tick;
  /** `lineage` changes when acknowledged changes may have been lost. */
  lineage: string;
  /**
   * `session` and `ownerTimeoutMs` answer "hello". An owner that is silent for
   * that long loses its agents.
   */
  session: bigint;
  ownerTimeoutMs: number;
  /** `error` refuses the whole Update. */
  error?: m.Refusal | undefined;
  refused: RowGroup[];
  warnings: RowGroup[];
  /** `inside` has the uint64 ids of up to MAX_INSIDE agents that stand in the Update's solids. */
  inside: Uint8Array;
}

/** A WatchState is a watch, and what its client has been told of it. */
export interface WatchState extends m.Watch {
  /** `inside` has a little-endian uint64 for each agent that has entered, ascending, or one 0 for a formula that has. */
  inside?: Uint8Array | undefined;
  fault?: m.Code | undefined;
}

/**
 * An EventsRequest changes a group of watches on one pathfinder, and asks for its next events. One
 * with no `group` asks any pathfinder for its Host.
 */
export interface EventsRequest {
  v: number;
  /** `group` must pass ValidName. `seq` is 1 in the request that makes it, and then one more in each. */
  group?: string | undefined;
  seq?: number | undefined;
  /** `set` adds or replaces watches, and `drop` removes them. */
  set?: ReadonlyArray<WatchState> | undefined;
  drop?: ReadonlyArray<m.WatchId> | undefined;
  /** `more` says that changes follow, so the reply is to come at once and have no events. */
  more?: boolean | undefined;
  /** `minTick` is the last tick that the sender has had events of. Within `lineage`, no earlier one is looked at. */
  minTick?: m.Tick | undefined;
  lineage?: string | undefined;
}

/** An EventsReply answers an EventsRequest. */
export interface EventsReply {
  v: number;
  error?: m.Refusal | undefined;
  /** `host` names the pathfinder, for Subjects.`events`. */
  host: string;
  /** `tick` is that of the events, or 0 if no watch was looked at. `current` says that all of them now have been. */
  tick: m.Tick;
  current: boolean;
  lineage: string;
  ageMs: number;
  tickRate: number;
  /** `events` are packed, and `faults` has the `error` of each "fault" among them. */
  events: Uint8Array;
  faults: m.Refusal[];
}
