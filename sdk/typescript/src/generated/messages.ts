// Code generated from pkg/msg by go test ./internal/tools/sdkgen -update. DO NOT EDIT.

/** a BestQuery's radius, and that of interest() */
export const MAX_RADIUS_METRES = 1000;

/** a BestQuery's clearance */
export const MAX_CLEAR_METRES = 10;

/** a BestQuery's count */
export const MAX_SPOTS = 256;

/** points and agents named in one Asker */
export const MAX_NAMED = 32;

/** agents listed for one term of an ExplainAnswer */
export const MAX_CONTRIBUTORS = 32;

/** a Hold's TTLMS */
export const MAX_HOLD_MS = 3600000;

/** bytes of a Hold's Key, Group or Follow */
export const MAX_HOLD_NAME = 64;

/** held in one group */
export const MAX_GROUP_CLAIMS = 512;

/** held in one world */
export const MAX_HELD_CLAIMS = 262144;

/** DEFAULT_HOLD_MS is how long a claim is held if its Hold does not say. */
export const DEFAULT_HOLD_MS = 5000;

/**
 * PARTITIONS is the number of groups that a world's instances fall into, by their ids. Each is led by
 * one coordinator, answered for by one pathfinder, and kept in one slot of Redis.
 */
export const PARTITIONS = 64;

/** instances in one partition, which allows about 60,000 in a world */
export const MAX_PARTITION_INSTANCES = 1024;

/** changes in one InstancesRequest */
export const MAX_INSTANCE_ROWS = 4096;

/** LEVEL_PART_BYTES is the most Data in one LevelAnswer. */
export const LEVEL_PART_BYTES = 262144;

/** an agent's strength */
export const MAX_STRENGTH = 1000;

/** the size of any coordinate, in the level's unit */
export const MAX_COORDINATE = 1000000000;

/** rows in one Update */
export const MAX_UPDATE_ROWS = 65536;

/** queries in one Request */
export const MAX_QUERIES = 4096;

/** the name of a world, faction, profile, gate, obstacle, patch or owner */
export const MAX_NAME_BYTES = 64;

/** a time to live */
export const MAX_TTL_MS = 4294967295;

/** gates in one world, and in one Update */
export const MAX_GATES = 1024;

/** obstacles in one world */
export const MAX_OBSTACLES = 131072;

/** and in one Update */
export const MAX_OBSTACLE_ROWS = 4096;

/** patches in one world */
export const MAX_PATCHES = 16384;

/** and in one Update */
export const MAX_PATCH_ROWS = 256;

/** corners of polygons and detail triangles, and ends of links, in one patch */
export const MAX_PATCH_POINTS = 65536;

/** the Bytes of a world's patches */
export const MAX_TOTAL_PATCH_BYTES = 134217728;

/** the cells that they are cut into */
export const MAX_TOTAL_PATCH_CELLS = 4194304;

/** the baker's tiles that one geometry patch touches */
export const MAX_PATCH_TILES = 64;

/** the Bytes of the geometry patches that touch one tile */
export const MAX_TILE_PATCH_BYTES = 8388608;

/** the tiles that a world's geometry patches touch */
export const MAX_BAKED_TILES = 4096;

/** the ground that is baked of them */
export const MAX_BAKED_BYTES = 134217728;

/** agents that one reply lists as inside its solids */
export const MAX_INSIDE = 16384;

/** LINKS_PER_PAGE is the most links in one LinksAnswer. */
export const LINKS_PER_PAGE = 512;

/** NO_LINK_ID is the ID of every link that is not in the level file: a patch's, or one generated since. */
export const NO_LINK_ID = -1;

/** VERSION is the version of the wire protocol. Every message carries it. */
export const VERSION = 1;

/** MAX_PATROL_POINTS is the most points in one patrol. */
export const MAX_PATROL_POINTS = 256;

/** To and Or together */
export const MAX_GOALS = 32;

/** in Along */
export const MAX_WAYPOINTS = 4096;

/** the default Budget too */
export const MAX_PATH_BUDGET = 4194304;

/** points in one RandomAnswer */
export const MAX_RANDOM_POINTS = 16384;

/** agents in one NearbyAnswer */
export const MAX_NEARBY = 10000;

/** of one client */
export const MAX_WATCHES = 65536;

/** the Bytes of one */
export const MAX_WATCH_BYTES = 16384;

/** and of a client's */
export const MAX_TOTAL_WATCH_BYTES = 33554432;

/** agents in one watch */
export const MAX_WATCH_COUNT = 1024;

/** agents in all of a client's watches */
export const MAX_WATCHED_AGENTS = 1048576;

export const MAX_LINGER_MS = 3600000;

export const DEFAULT_WATCH_COUNT = 256;

/** of the Radius, or of the size of Above */
export const DEFAULT_MARGIN_SHARE = 0.1;

export const DEFAULT_LINGER_MS = 500;

/** A Tick numbers one committed state of a world. Tick numbers never go back. */
export type Tick = number;

/** A Point is [x, y, z]. */
export type Point = readonly [number, number, number];

/** An AgentId names an agent within a world. */
export type AgentId = bigint;

/** A WatchId names a watch among those of one client, which chooses it. */
export type WatchId = bigint;

/**
 * A BestStatus says what a BestQuery found.
 * - "found": the first spot is somewhere else
 * - "stay": the first spot is the asker's own place
 * - "none": says that nothing scores: the highest was asked for and the formula is 0 at
 * every free place in reach. The one spot is then the nearest unclaimed, which is the asker's
 * own place if it can be. If all are claimed, or none has the MinScore, there is no spot.
 */
export type BestStatus = "found" | "stay" | "none";

/**
 * Held says how a holder came by its spot.
 * - "new": it had none, or has changed it
 * - "kept": it is the one that it had, moved with what it follows
 */
export type Held = "new" | "kept";

/**
 * A Code says why something was refused. Codes are stable; messages are for
 * people and may change.
 * - "invalid": malformed, or a value out of range
 * - "version": a protocol version that the service doesn't speak
 * - "limit": past a stated limit
 * - "unknown_name": no such faction, profile, route, gate or link kind
 * - "unknown_agent": no such agent in the tick
 * - "no_instance": the instance was never made, or has been removed
 * - "bad_formula": the message gives the column
 * - "off_mesh": too far from the mesh to snap
 * - "inside": a warning: an agent stands in an obstacle or a shut gate
 * - "not_ready": no tick yet, or min_tick was not reached in time
 * - "too_old": the newest tick is older than max_age_ms
 * - "overloaded": a queue is full; nothing was done
 * - "unavailable": nobody answered in time; an update's outcome is unknown
 * - "stale": the update's tick is past the horizon
 * - "unknown_owner": the session has ended; say hello and send the agents again
 * - "not_owner": another owner has the agent, gate, obstacle or patch; claim it
 * - "conflict": another writer changed it after the update's tick
 */
export type Code = "invalid" | "version" | "limit" | "unknown_name" | "unknown_agent" | "no_instance" | "bad_formula" | "off_mesh" | "inside" | "not_ready" | "too_old" | "overloaded" | "unavailable" | "stale" | "unknown_owner" | "not_owner" | "conflict";

/**
 * A MoverState says what a mover is doing.
 * - "stopped": it was told to stop, or its target is gone
 * - "waiting": it has no path yet
 * - "walking": it is on its way, or waits its turn
 * - "on_link": it is crossing a link
 * - "arrived": it is at its goal, or near enough to its target
 * - "blocked": it cannot get on, and keeps trying
 * - "released": it is a mover no more
 */
export type MoverState = "stopped" | "waiting" | "walking" | "on_link" | "arrived" | "blocked" | "released";

/** Each MoverState, at the index that stands for it in a column. */
export const MOVER_STATES: readonly MoverState[] = ["stopped", "waiting", "walking", "on_link", "arrived", "blocked", "released"];

/**
 * A MoveKind says what happened to a mover.
 * - "arrived": at its goal, near its target, or at a point of its patrol
 * - "blocked": it cannot get on, for the Cause; it keeps trying
 * - "link_begun": it took off At, and lands at To after Seconds
 * - "link_ended": it landed, or was moved by force in mid-flight
 * - "target_lost": the agent that it followed is gone, and it stops
 */
export type MoveKind = "arrived" | "blocked" | "link_begun" | "link_ended" | "target_lost";

/** Each MoveKind, at the index that stands for it in a column. */
export const MOVE_KINDS: readonly MoveKind[] = ["arrived", "blocked", "link_begun", "link_ended", "target_lost"];

/**
 * A MoveCause is the detail of a MoveEvent: why a mover is blocked, or the kind of its link.
 * - "no_path": the goal cannot be reached; the mover has gone as near as it can
 * - "crowd": other bodies are in the way
 * - "off_mesh": the mover or its goal does not snap
 * - "route": its route is no longer in the world file, or cannot be read for it
 */
export type MoveCause = "" | "no_path" | "crowd" | "off_mesh" | "route" | "drop" | "climb" | "leap" | "custom";

/** Each MoveCause, at the index that stands for it in a column. */
export const MOVE_CAUSES: readonly MoveCause[] = ["", "no_path", "crowd", "off_mesh", "route", "drop", "climb", "leap", "custom"];

/**
 * Blocks says what a gate or obstacle stops.
 * - "walk": a fence
 * - "sight": smoke
 */
export type Blocks = "" | "walk" | "sight";

/**
 * An OrderKind says what a mover is to do.
 * - "go": walk to To
 * - "follow": keep within Within of the agent Target
 * - "patrol": walk to each of Points in turn, and then begin again
 * - "stop": come to rest, and still make way for others
 * - "release": stop being a mover: only the game's updates move it
 */
export type OrderKind = "go" | "follow" | "patrol" | "stop" | "release";

/** Each OrderKind, at the index that stands for it in a column. */
export const ORDER_KINDS: readonly OrderKind[] = ["go", "follow", "patrol", "stop", "release"];

/**
 * A PathStatus says how far a path gets.
 * - "complete": it reaches the goal
 * - "partial": the goal is unreachable; it ends at the closest reachable point
 * - "over_budget": the search was stopped; the goal may be reachable
 * - "off_mesh": the start or the goal doesn't snap; there are no points
 */
export type PathStatus = "complete" | "partial" | "over_budget" | "off_mesh";

/** A Role is what a Member does. */
export type Role = "leader" | "standby" | "propagator" | "pathfinder";

/**
 * A ProblemCode names a kind of Problem. Codes are stable; messages may change.
 * - "updates_held": updates have waited for over a second
 * - "paths_held": movers have had no path from any pathfinder for three seconds
 * - "reloading": a new world file or level has been waiting for its maps
 * - "world_file_refused": a coordinator's file is bad, and the one before stays
 * - "world_file_differs": a standby's file or level is not the one in use
 * - "instances": some of a coordinator's instances cannot be read, or are held up
 * - "redis": a service cannot read or write the world in Redis
 * - "other_redis": a service's Redis is not the leader's
 * - "state_not_saved": a coordinator cannot write its state file
 * - "state_lost": acknowledged changes may have been lost, within the last hour
 * - "no_leader": no coordinator is heard to lead the world
 * - "no_propagator": none is heard, so changes that need new maps are held
 * - "no_pathfinder": none is heard, so there are no answers, frames or new paths
 */
export type ProblemCode = "updates_held" | "paths_held" | "reloading" | "world_file_refused" | "world_file_differs" | "instances" | "redis" | "other_redis" | "state_not_saved" | "state_lost" | "no_leader" | "no_propagator" | "no_pathfinder";

/** A QueryType is the last token of a query's subject. */
export type QueryType = "sample" | "path" | "best" | "release" | "explain" | "links" | "nearest" | "ray" | "slide" | "random" | "nearby" | "level" | "agents" | "obstacles" | "patches" | "watch" | "events" | "frame" | "status";

/**
 * An Op says what an Update does.
 * - "ping": is answered at once with the last committed tick. With a session
 * it also keeps the owner alive.
 * - "hello": starts the owner's session, or returns the one that it has.
 * - "bye": ends the session and removes all that the owner has.
 * - "upsert": adds or replaces agents, which then belong to the owner.
 * - "claim": is "upsert" that also takes agents from other owners.
 * - "put": adds or replaces agents that have no owner and stay. It needs no session.
 * - "remove": removes the sender's own or ownerless agents. It needs no session.
 * - "gates": changes gates. Like the next three, it needs a session only if a row is Owned.
 * - "shaped_gates": is "gates" for rows with a Yaw, Round, Blocks or Lease. A server from
 * before those keys refuses it, where it would ignore them in "gates".
 * - "obstacles": changes obstacles.
 * - "patches": changes patches.
 * - "orders": gives orders to the sender's own or ownerless agents. It needs no session.
 */
export type Op = "ping" | "hello" | "bye" | "upsert" | "claim" | "put" | "remove" | "gates" | "shaped_gates" | "obstacles" | "patches" | "orders";

/**
 * An EventKind says what happened to a watch.
 * - "fault": the watch cannot do all that it asks for now, as Error says; it goes on trying
 * - "clear": the fault is over
 */
export type EventKind = "enter" | "leave" | "fault" | "clear";

/** An Agent is a source of influence. */
export interface Agent {
  id: AgentId;
  /** `at` is kept to a thousandth of the level's unit. */
  at: Point;
  faction: string;
  profile: string;
  /** `strength` is 0 to 1,000, kept in steps of 1/256. Undefined means 1. */
  strength?: number | undefined;
  /**
   * `facing` is in degrees, kept to a hundredth: 0 is along +x and 90 along
   * the other ground axis.
   */
  facing?: number | undefined;
  /** `ttlMs` removes the agent that many milliseconds after this update. Zero means never. */
  ttlMs?: number | undefined;
}

/** A RowError is about one row of a batch. */
export interface RowError {
  /** the index in the batch, from 0 */
  row: number;
  code: Code;
  message: string;
}

/** An Ack is the outcome of a batch of changes. */
export interface Ack {
  /** `tick` is a committed tick that holds every accepted row, or a newer change to it. */
  tick: Tick;
  accepted: number;
  refused: number;
  /** `errors` has one entry for each refused row, in order. */
  errors: RowError[];
  /**
   * `warnings` are about accepted rows: "off_mesh", "inside", or "unknown_name" for a
   * removal that found nothing.
   */
  warnings: RowError[];
  /** `inside` lists, in order, the agents that stand in the batch's obstacles or shut gates. */
  inside: AgentId[];
}

/** A Restore tells how a client sent its agents again. */
export interface Restore {
  /** `instance` is the id of the instance that they are in, or "" for the world itself. */
  instance: string;
  /**
   * `worldLost` says that the world went on without its newest copy. Some or all ownerless
   * agents, obstacles and patches, and changes to gates, may be gone, and the client does not restore those.
   * If it is false, the cluster had only ended this client's session.
   */
  worldLost: boolean;
  /** `tick` is a committed tick that holds the restored agents. */
  tick: Tick;
  /** `restored` counts the agents that are back. */
  restored: number;
  /**
   * `dropped` lists those that were refused, most likely because another
   * client has them now. This client has forgotten them.
   */
  dropped: AgentId[];
  /**
   * `restoredOrders` counts the movers that have the last order that this client gave them again, and go on from
   * where its frames last had them. `droppedOrders` lists the agents whose orders were refused, as when a target is gone.
   */
  restoredOrders: number;
  droppedOrders: AgentId[];
  /**
   * `restoredGround` counts the owned gates, obstacles and patches that are back, and
   * `droppedGround` names those that were refused.
   */
  restoredGround: number;
  droppedGround: string[];
}

/** Fresh says how recent the tick that answers a query must be. */
export interface Fresh {
  /** `minTick` makes the query wait for that tick, or fail with "not_ready". */
  minTick?: Tick | undefined;
  /** `maxAgeMs` fails the query with "too_old" if the newest tick is older. */
  maxAgeMs?: number | undefined;
}

/**
 * An Asker says for whom a formula is read: an agent, which has a faction, a
 * place and maps of its own, or just a faction.
 */
export interface Asker {
  agent?: AgentId | undefined;
  faction?: string | undefined;
  /** `points` and `agents` give names that the formula can use. */
  points?: Readonly<Record<string, Point>> | undefined;
  agents?: Readonly<Record<string, AgentId>> | undefined;
  /**
   * `facings` turns a named point, or "me", for cone(). It is in degrees. Without
   * an entry an agent has its own facing, and a point has facing 0.
   */
  facings?: Readonly<Record<string, number>> | undefined;
}

/**
 * A Hold keeps a BestQuery's claim after the call. Asking again with the same key renews it.
 *
 * The leading coordinator keeps held claims in memory. A new leader starts with none, so a
 * spot can be given twice until its holder has asked again.
 */
export interface Hold {
  /** `key` names the holder within the group. A holder has one claim, which never blocks it. */
  key: string;
  /** `group` names the claims that keep apart from each other, such as those of one fight. */
  group?: string | undefined;
  /** `ttlMs` is how long the claim lasts unless it is renewed. Zero means DEFAULT_HOLD_MS. */
  ttlMs?: number | undefined;
  /**
   * `follow` is a name from the query's Agents or Points, with which the claim moves. Within a
   * group, a point's name must always stand for the same thing.
   */
  follow?: string | undefined;
  /**
   * `slack` is by how much the held spot may score worse than the best, and be kept.
   * Undefined means a fifth of the best score.
   */
  slack?: number | undefined;
}

/**
 * A BestQuery asks where to stand: the spots within walking distance `radius`
 * at which a formula is highest. The candidates are the asker's own place, the
 * nodes that it can reach, and places between them where the formula has finer
 * detail. Ties go to the nearest.
 */
export interface BestQuery extends Fresh, Asker {
  formula: string;
  /** `at` is where the asker is. Undefined means where the asking agent stands. */
  at?: Point | undefined;
  radius: number;
  lowest?: boolean | undefined;
  /**
   * `minScore` is the least score that a spot may have. Without it, a spot that
   * scores nothing never follows one that scores something.
   */
  minScore?: number | undefined;
  /** Up to `count` spots are returned (0 means 1), at least `apart` from each other. */
  count?: number | undefined;
  apart?: number | undefined;
  /**
   * `clearance` is how far a spot must be from the mesh's edge and shut gates.
   * Undefined means 0.3 m, less the margin that the navmesh was eroded by.
   */
  clearance?: number | undefined;
  /** `margin` is by how much a spot must beat the asker's own place. */
  margin?: number | undefined;
  /** `random` picks by `seed` among the spots that score within `within` of the best. */
  random?: boolean | undefined;
  within?: number | undefined;
  seed?: bigint | number | undefined;
  /**
   * `claim`, if above 0, takes the first spot: later queries of the batch that
   * also claim get no spot nearer to it than the larger of the two claims.
   */
  claim?: number | undefined;
  /**
   * `hold` makes the claim outlast the call. It then stands against the held claims
   * of its group, from any caller, and not against the batch's other claims.
   */
  hold?: Hold | undefined;
  /**
   * `route` names a route whose links, areas and radius limit where the asker can go.
   * Without one it can use every link and area.
   */
  route?: string | undefined;
  /** `path` asks for the way to the first spot too, priced by `route` or `avoid`. */
  path?: boolean | undefined;
  avoid?: string | undefined;
}

/** A Spot is a place to stand and the formula's value there. */
export interface Spot {
  at: Point;
  score: number;
  /** `distance` is the walking distance from the asker. */
  distance: number;
}

/** An Refusal is a refusal of one message, row or query. */
export interface Refusal {
  code: Code;
  message: string;
  /**
   * `held` goes with "unavailable", for a change that the leader has taken in and not yet applied.
   * It will apply it as soon as it can, unless it loses the lead first.
   */
  held?: boolean | undefined;
}

/** A Stamp is the part that all answers share. */
export interface Stamp {
  /** `tick` is the one committed tick that the whole answer comes from. */
  tick: Tick;
  /** `ageMs` is the time since that tick was made, or since the oldest update that it lacks was due. */
  ageMs: number;
  /** `snapped` says that a point of the query had to be moved onto the mesh. */
  snapped: boolean;
  /** `error` refuses this query alone. */
  error?: Refusal | undefined;
}

/**
 * A PathLink marks the segment from Points[`segment`] to the next point as a link.
 * Pass it on whole: its ends name the link even after the level is replaced.
 */
export interface PathLink {
  segment: number;
  kind: string;
  /** `id` is the link's place in the level file's list, or NO_LINK_ID. */
  id: number;
  /** `back` says that a two-way link is crossed from its end to its start. */
  back?: boolean | undefined;
  /** `from` and `to` are the take-off and the landing. In a query, both zero means not given. */
  from: Point;
  to: Point;
}

/** A PathAnswer answers a PathQuery. */
export interface PathAnswer extends Stamp {
  status: PathStatus;
  points: Point[];
  links: PathLink[];
  length: number;
  cost: number;
  exposure: number;
  /** `goal` is 0 if the path leads to or towards To, and i+1 for Or[i]. */
  goal: number;
  /** `costs` has each segment's cost, if the query asked for them. */
  costs: number[];
  /** `metre` is a metre in the level's unit. */
  metre: number;
  /** `micros` is one thread's time on this query, the route's weights being ready. */
  micros: number;
}

/** A BestAnswer answers a BestQuery, best spot first. */
export interface BestAnswer extends Stamp {
  status: BestStatus;
  spots: Spot[];
  /** `held` says what became of the query's Hold. It is empty if no spot is held. */
  held?: Held | undefined;
  /** `path` leads to the first spot, if the query asked for it. */
  path?: PathAnswer | undefined;
}

/** A SampleQuery asks for a formula's value at a point. */
export interface SampleQuery extends Fresh, Asker {
  formula: string;
  /** `at` is the point. Undefined means where the asking agent stands. */
  at?: Point | undefined;
}

/** An ExplainQuery asks why a formula has the value it has at a point. */
export interface ExplainQuery extends SampleQuery {
  /** `top` is the most agents to list for each term. Zero means 5. */
  top?: number | undefined;
}

/** A Contribution is what one agent adds to a Term. */
export interface Contribution {
  id: AgentId;
  value: number;
}

/** A Term is one leaf of a formula, such as threat(enemies), at one point. */
export interface Term {
  term: string;
  /** `in` is the named map whose formula has the term; empty for the query's own. */
  in: string;
  value: number;
  /**
   * `contributors` counts the agents that add to the value, and `agents` lists
   * those that add most, the largest first.
   */
  contributors: number;
  agents: Contribution[];
}

/** An ExplainAnswer answers an ExplainQuery. */
export interface ExplainAnswer extends Stamp {
  value: number;
  /** `terms` has the formula's own terms, then those of the named maps it reads. */
  terms: Term[];
}

/** A ReleaseQuery ends a held claim. */
export interface ReleaseQuery extends Fresh {
  key: string;
  group?: string | undefined;
}

/** A ReleaseAnswer answers a ReleaseQuery. It is no error if there was no such claim. */
export interface ReleaseAnswer extends Stamp {
}

/** A Mover is one row of a Frame. */
export interface Mover {
  id: AgentId;
  at: Point;
  /** `velocity` is in the level's unit a second, and `facing` in degrees, as an Agent's. */
  velocity: readonly [number, number, number];
  facing: number;
  state: MoverState;
}

/** A MoveEvent is something that happened to a mover. */
export interface MoveEvent {
  kind: MoveKind;
  cause: MoveCause;
  tick: Tick;
  agent: AgentId;
  /** `tag` is that of the mover's order. */
  tag: number;
  /** `at` is where the mover was. `to` and `seconds` belong to "link_begun". */
  at: Point;
  to: Point;
  seconds: number;
}

/**
 * A View says which movers a Frame is about. The zero View is the caller's own that have changed: those
 * whose agents it owns, and the ownerless that it ordered last.
 */
export interface View {
  /** `everyone` takes in other clients' movers too. */
  everyone?: boolean | undefined;
  /** `all` lists the movers that have not changed, too. */
  all?: boolean | undefined;
  /** `min` and `max` keep to the movers and events in a box. `all` are then listed, so one that is missing has left. */
  min?: Point | undefined;
  max?: Point | undefined;
}

/** A Bookmark says how far a reader of frames has got. The zero Bookmark is before the first. */
export interface Bookmark {
  lineage?: string | undefined;
  tick?: Tick | undefined;
  /** `event` is how many events the world had had by then. */
  event?: number | undefined;
}

/** A FrameQuery asks for a Frame. */
export interface FrameQuery extends Fresh, View {
}

/** A Lease says what ends a gate, obstacle or patch. With the zero Lease it stays until it is removed. */
export interface Lease {
  /** `ttlMs` removes it after that many milliseconds. In a listing it is the time that is left. */
  ttlMs?: number | undefined;
  /** `owned` makes it the sender's, to leave with the sender's session as its agents do. */
  owned?: boolean | undefined;
  /** `claim` lets the change replace or remove what another client owns. */
  claim?: boolean | undefined;
}

/** A Gate is an obstacle that opens and shuts. */
export interface Gate extends Lease {
  name: string;
  min: Point;
  max: Point;
  shut: boolean;
  yaw: number;
  round: boolean;
  blocks: Blocks;
}

/**
 * A GateChange opens or shuts a gate. With `min` and `max` it also adds it, or replaces its
 * shape and Lease, which are as in an ObstacleChange.
 */
export interface GateChange extends Lease {
  name: string;
  shut?: boolean | undefined;
  min?: Point | undefined;
  max?: Point | undefined;
  /** `remove` deletes a gate that was added at run time. */
  remove?: boolean | undefined;
  yaw?: number | undefined;
  round?: boolean | undefined;
  blocks?: Blocks | undefined;
}

/** An Obstacle is a solid that was placed at run time. */
export interface Obstacle extends Lease {
  name: string;
  min: Point;
  max: Point;
  yaw: number;
  round: boolean;
  blocks: Blocks;
}

/**
 * An ObstacleChange adds, replaces or removes an obstacle. Obstacles, gates and patches
 * each have names of their own.
 */
export interface ObstacleChange extends Lease {
  name: string;
  /** `min` and `max` are the corners of the box before it is turned. */
  min?: Point | undefined;
  max?: Point | undefined;
  /** `yaw` turns the box about its middle, in degrees, as an agent's facing turns. */
  yaw?: number | undefined;
  /** `round` makes it the upright cylinder inside the box. */
  round?: boolean | undefined;
  blocks?: Blocks | undefined;
  remove?: boolean | undefined;
}

/** A Patch describes a piece of navmesh or of geometry that was placed at run time. */
export interface Patch extends Lease {
  name: string;
  /** `min` and `max`, turned by `yaw` about their middle, bound the ground that it replaces, or its geometry. */
  min: Point;
  max: Point;
  yaw: number;
  /** `triangles` is their number in a geometry patch, and 0 in a navmesh patch. */
  triangles: number;
  /** `bytes` is what it counts towards MAX_TOTAL_PATCH_BYTES. */
  bytes: number;
}

/** A PatchLink is a link that comes and goes with its patch. */
export interface PatchLink {
  from: Point;
  to: Point;
  /** `kind` is drop, climb, leap or custom. Empty means custom. */
  kind?: string | undefined;
  twoWay?: boolean | undefined;
  /** `cost` is the whole cost of crossing. Zero means the link's length. */
  cost?: number | undefined;
}

/**
 * A PatchChange adds, replaces or removes a piece of navmesh, which takes the place of the
 * ground within its bounds, or of geometry, which is baked into the ground.
 * All its points are turned by `yaw` about the origin, and then moved by `at`.
 */
export interface PatchChange extends Lease {
  name: string;
  /** `vertices` has three numbers for each vertex, in the level's own axes and unit. */
  vertices?: ArrayLike<number> | undefined;
  /**
   * `polygons` has each polygon's corners, as indexes of vertices from 0, in either winding.
   * With none, the patch is a hole.
   */
  polygons?: ReadonlyArray<ArrayLike<number>> | undefined;
  /**
   * `triangles` makes it a geometry patch, which needs a baked level. It has three indexes of vertices
   * for each, in either winding. `polygons`, `detail`, `links`, `min` and `max` must then be unset.
   */
  triangles?: ArrayLike<number> | undefined;
  /**
   * `areas` names one of the level's areas for each polygon or triangle, or one for them all. With none,
   * they have the level's commonest.
   */
  areas?: ReadonlyArray<string> | undefined;
  /**
   * `detail`, if set, has for each polygon the triangles of its true ground: three indexes
   * of vertices for each, or none where the polygon is the ground.
   */
  detail?: ReadonlyArray<ArrayLike<number>> | undefined;
  links?: ReadonlyArray<PatchLink> | undefined;
  /** `min` and `max` are the bounds. Undefined means the box round the polygons. */
  min?: Point | undefined;
  max?: Point | undefined;
  yaw?: number | undefined;
  at?: Point | undefined;
  remove?: boolean | undefined;
}

/** A ListQuery asks for one page of a world's obstacles or patches. */
export interface ListQuery extends Fresh {
  /** `prefix` keeps only those whose names start with it. */
  prefix?: string | undefined;
  /** `cursor` is 0 for the first page, and then the previous answer's Next. */
  cursor?: number | undefined;
}

/**
 * A ListAnswer is one page of obstacles or patches, in no useful order. One that stays in
 * the world while the pages are read is on exactly one of them.
 */
export interface ObstacleListAnswer extends Stamp {
  items: Obstacle[];
  /** `next` is the cursor of the next page, or 0 after the last. */
  next: number;
}

/**
 * A ListAnswer is one page of obstacles or patches, in no useful order. One that stays in
 * the world while the pages are read is on exactly one of them.
 */
export interface PatchListAnswer extends Stamp {
  items: Patch[];
  /** `next` is the cursor of the next page, or 0 after the last. */
  next: number;
}

/**
 * An InstanceChange makes or removes an instance: a private copy of a world, with agents, ground and ticks
 * of its own. Making one that exists only sets its time to live, and removing one that does not is accepted.
 */
export interface InstanceChange {
  /** `id` is 1 to 64 letters, digits, '_' or '-'. */
  id: string;
  /** `ttlMs` has the instance removed once it has had no agents for that long. Zero means never. */
  ttlMs?: number | undefined;
  remove?: boolean | undefined;
}

/** An Instance describes one, as of its newest tick. */
export interface Instance {
  id: string;
  agents: number;
  tick: Tick;
  /** `leader` is the Member that runs it, and is empty in process. */
  leader: string;
  ttlMs: number;
}

/** A LevelQuery asks for a part of the world's level file. */
export interface LevelQuery extends Fresh {
  offset?: number | undefined;
}

/** A LevelAnswer answers a LevelQuery. */
export interface LevelAnswer extends Stamp {
  /** `levelHash` is the file's last 32 bytes in hex, which are the SHA-256 of the rest. */
  levelHash: string;
  /** of the whole file */
  size: number;
  /** `data` is the file from the offset on. It is empty at or past the end. */
  data: Uint8Array;
}

/** A Link is one of a world's links. Its ends name it. */
export interface Link {
  /** `from` and `to` are on the mesh. */
  from: Point;
  to: Point;
  /** `kind` is that of the way from `from` to `to`. */
  kind: string;
  twoWay?: boolean | undefined;
  cost: number;
  /** `id` is the link's place in the level file's list, or NO_LINK_ID. */
  id: number;
}

/** A LinksQuery asks how the world's links differ from its level file's. */
export interface LinksQuery extends Fresh {
  /** `min` and `max`, if given, keep to the links that have an end in that box. */
  min?: Point | undefined;
  max?: Point | undefined;
  /** `route` counts the links that need a gate which that route passes. */
  route?: string | undefined;
  /** `all` compares with no links at all, so that Came has every link and Went has none. */
  all?: boolean | undefined;
  /** `version` is that of an earlier answer to the same query. If it still holds, no links are sent. */
  version?: string | undefined;
  /** `after` is undefined for the first page, and then the previous answer's Next. */
  after?: Link | undefined;
}

/** A LinksAnswer is one page of the answer to a LinksQuery. */
export interface LinksAnswer extends Stamp {
  /** `levelHash` names the level file. */
  levelHash: string;
  /** `version` identifies the level file and the links of all the pages, whichever process answers. */
  version: string;
  /** `unchanged` says that `version` is the query's, and that the links are left out. */
  unchanged: boolean;
  /** `came` has the links that the world has and the file has not. `went` has the reverse. */
  came: Link[];
  went: Link[];
  /** `next` is the After of the next page, or undefined after the last. */
  next?: Link | undefined;
}

/**
 * An Order makes an agent a mover, which Kehai walks. It replaces the agent's last order, and stays
 * through updates, claims and changes of leader. Giving a mover the order that it has restarts nothing.
 */
export interface Order {
  id: AgentId;
  kind: OrderKind;
  /**
   * `to` is the goal of "go", `target` that of "follow", and `points` those of "patrol".
   * `points` are kept to a thousandth of the level's unit.
   */
  to?: Point | undefined;
  target?: AgentId | undefined;
  points?: ReadonlyArray<Point> | undefined;
  /** `within` is how near its goal the mover stops. Zero means as near as it can get. */
  within?: number | undefined;
  /** `route` names a route of the world file. Empty means the shortest way. */
  route?: string | undefined;
  /**
   * `speed`, in the level's unit a second, and `radius` replace those of the body of the agent's
   * profile, unless they are zero. Like `within`, they travel as float32.
   */
  speed?: number | undefined;
  radius?: number | undefined;
  /** `tag` is the game's own. Events carry it, so that those of an earlier order can be told apart. */
  tag?: number | undefined;
}

/** Waypoints are the points and links of a PathAnswer, or of its last part. */
export interface Waypoints {
  points: ReadonlyArray<Point>;
  links?: ReadonlyArray<PathLink> | undefined;
}

/**
 * A PathQuery asks for the cheapest way between two points. At most one of
 * `avoid` and `route` is set.
 */
export interface PathQuery extends Fresh, Asker {
  /** `from` is the start. Undefined means where the asking agent stands. */
  from?: Point | undefined;
  to: Point;
  /** `avoid` is a formula: the path pays max(0.1, 1 + `avoid`) for each unit of length. */
  avoid?: string | undefined;
  /** `route` names a route of the world file. */
  route?: string | undefined;
  /**
   * `budget` is the most nodes that a search may expand. Zero means the default.
   * A route's own paths take no search, and so no budget.
   */
  budget?: number | undefined;
  /** `or` lists other goals. The path leads to whichever is cheapest to reach. */
  or?: ReadonlyArray<Point> | undefined;
  /** `within` ends the path where it first comes this close to its goal, in a straight line. */
  within?: number | undefined;
  /**
   * `sight` makes a path with `within` go on until it also sees the goal, as visible() judges.
   * If it finds no such point, it is partial.
   */
  sight?: boolean | undefined;
  /** `ground` adds waypoints so that the path follows the ground's height. */
  ground?: boolean | undefined;
  /**
   * `links` limits the path to these kinds of link, or to "none". Empty means
   * all that its route allows.
   */
  links?: ReadonlyArray<string> | undefined;
  /**
   * `onLink` says that the asker is in mid-jump, on this link of an earlier
   * answer. The path then goes on from the landing. If the level has no such
   * link, the query is refused with "invalid".
   */
  onLink?: PathLink | undefined;
  /** `costs` asks for the cost of each segment. */
  costs?: boolean | undefined;
  /**
   * `along` asks what an earlier path costs now, instead of for a new one. `from`
   * and the goals are then not read. The answer has `costs`, and is partial if
   * the path can no longer be followed.
   */
  along?: Waypoints | undefined;
}

/** A SampleAnswer answers a SampleQuery. */
export interface SampleAnswer extends Stamp {
  value: number;
}

/** An AgentsQuery asks for one page of a world's agents. */
export interface AgentsQuery extends Fresh {
  /** `cursor` is 0 for the first page, and then the previous answer's Next. */
  cursor?: number | undefined;
}

/**
 * An AgentsAnswer is one page of agents. An agent that stays in the world
 * while the pages are read is on exactly one of them.
 */
export interface AgentsAnswer extends Stamp {
  agents: Agent[];
  /** `next` is the cursor of the next page, or 0 after the last. */
  next: number;
}

/** A NearestQuery asks for the nearest point of the open ground. */
export interface NearestQuery extends Fresh {
  at: Point;
  /** `within` is how far to look. Zero means any distance. */
  within?: number | undefined;
  /** `route` keeps to that route's areas and layers, passes its gates, and leaves room for its body. */
  route?: string | undefined;
}

/** A NearestAnswer answers a NearestQuery. */
export interface NearestAnswer extends Stamp {
  at: Point;
  distance: number;
  area: string;
}

/** A RayQuery asks whether a straight line is clear. */
export interface RayQuery extends Fresh {
  from: Point;
  to: Point;
  /** `sight` asks about the line through the air between the very points, and not about a walk along the ground. */
  sight?: boolean | undefined;
  /** `route` is as in a NearestQuery. A line of sight takes none. */
  route?: string | undefined;
}

/** A RayAnswer answers a RayQuery. */
export interface RayAnswer extends Stamp {
  clear: boolean;
  /** `at` is where the ray ends, clear or not. */
  at: Point;
  /** `normal` is that of what stopped the ray, of length 1 and on the caller's side. It is zero if the ray is clear. */
  normal: Point;
}

/** A SlideQuery asks where a body ends that is pushed from one point towards another, sliding along walls. */
export interface SlideQuery extends Fresh {
  from: Point;
  to: Point;
  /** `route` is as in a NearestQuery. */
  route?: string | undefined;
}

/** A SlideAnswer answers a SlideQuery. */
export interface SlideAnswer extends Stamp {
  at: Point;
}

/** A RandomQuery asks for points of the open ground, even by area. */
export interface RandomQuery extends Fresh {
  /** `at` and `radius`, if given, keep to the ground within that walking distance. */
  at?: Point | undefined;
  radius?: number | undefined;
  /** `seed` names an endless list of points, of which the answer has `count` (1 by default) after the first `skip`. */
  seed?: bigint | number | undefined;
  count?: number | undefined;
  skip?: number | undefined;
  /** `route` is as in a NearestQuery, and says which links a walk may take. With `at`, it must have no radius. */
  route?: string | undefined;
}

/** A RandomAnswer answers a RandomQuery. */
export interface RandomAnswer extends Stamp {
  points: Point[];
}

/** A NearbyQuery asks for the agents near a place, other than the asker. */
export interface NearbyQuery extends Fresh, Asker {
  /** `at` is the place. Undefined means where the asking agent stands. */
  at?: Point | undefined;
  radius: number;
  /** `who` is "all" (the default), "allies", "enemies" or a faction's name. */
  who?: string | undefined;
  /** `walk` measures distance on foot, and not in a straight line. */
  walk?: boolean | undefined;
  /** `visible` keeps to those whom an eye over the place sees, as visible() does in a formula. */
  visible?: boolean | undefined;
  /** `cone`, unless it is zero, keeps to that full angle in degrees about the facing of "me". */
  cone?: number | undefined;
  /** `count` is the most to list. Zero means MAX_NEARBY. */
  count?: number | undefined;
  /** `route` says where a `walk` may go. It must have no radius. */
  route?: string | undefined;
}

/** A Neighbour is an agent in a NearbyAnswer. */
export interface Neighbour {
  id: AgentId;
  at: Point;
  distance: number;
}

/** A NearbyAnswer answers a NearbyQuery. */
export interface NearbyAnswer extends Stamp {
  /** `agents` has the nearest first, and of equally near ones the lowest id. */
  agents: Neighbour[];
  /** `more` says that the count left some out. */
  more: boolean;
}

/** A StatusQuery asks for a world's Status. */
export interface StatusQuery extends Fresh {
}

/** A Problem is something that is wrong with a world, for as long as it lasts. */
export interface Problem {
  code: ProblemCode;
  /** `member` is the service that reports it, if one does. */
  member: string;
  message: string;
}

/**
 * A Member is one running service, as it last described itself. Totals count
 * from its start.
 */
export interface Member {
  id: string;
  role: Role;
  version: string;
  cores: number;
  /**
   * `process` is the same for members that share a process, and with it
   * `cpuSeconds` and `memoryBytes` (resident).
   */
  process: string;
  cpuSeconds: number;
  memoryBytes: number;
  /** `bytesIn` and `bytesOut` are its totals over NATS. */
  bytesIn: number;
  bytesOut: number;
  /** `tick` is the newest that a coordinator or pathfinder holds. */
  tick: Tick;
  /** `shards` and `maps` are a propagator's totals, and `queries` is a pathfinder's. */
  shards: number;
  maps: number;
  queries: number;
  /** `instances` counts those that a coordinator runs or a pathfinder follows, and `instanceTicks` is a coordinator's total for them. */
  instances: number;
  instanceTicks: number;
}

/** A Status describes one committed tick of a world, and who is running it. */
export interface Status extends Stamp {
  world: string;
  /** if the tick is one's */
  instance: string;
  tickRate: number;
  agents: number;
  /** of `agents`, those that don't snap */
  offMesh: number;
  /** and those that Kehai moves */
  movers: number;
  owners: number;
  gates: Gate[];
  obstacles: number;
  patches: number;
  /** `checksum` is a hash, in hex, of the layers' exact sums. */
  checksum: string;
  levelHash: string;
  configHash: string;
  /** `up` is the level's vertical axis, "y" or "z", `metre` its units in a metre, and `areas` its areas' names. */
  up: string;
  metre: number;
  areas: string[];
  /** `min` and `max` are the corners of a box round the mesh, patches included. */
  min: Point;
  max: Point;
  /** `agentRadius` is the margin that the mesh keeps from walls, or 0 if that is not known. */
  agentRadius: number;
  /** `lineage` changes when acknowledged changes may have been lost. */
  lineage: string;
  /** `problems` is empty while the world is healthy. */
  problems: Problem[];
  /** the Member that committed the tick */
  leader: string;
  /** rises with each change of leader */
  epoch: number;
  propagators: number;
  pathfinders: number;
  members: Member[];
}

/** A TickReport announces a committed tick and what it took. */
export interface TickReport {
  v: number;
  epoch: number;
  tick: Tick;
  /** `gatesTick` is the last tick in which a gate, obstacle or patch changed the ground. */
  gatesTick: Tick;
  agents: number;
  /** changes applied */
  rows: number;
  /** changes held over for maps */
  waiting: number;
  /** `moversWaiting` are those of `movers` that wait for a path, and `paths` counts the queries answered for them since the tick before. */
  movers: number;
  moversWaiting: number;
  paths: number;
  /**
   * `cacheHits` counts the agent maps that were at hand, and `cacheMisses`
   * those that a propagator had to be asked for.
   */
  cacheHits: number;
  cacheMisses: number;
  cacheBytes: number;
  redisBytes: number;
  /**
   * `totalMs` runs from when the tick was due to its commit. A tick is `late`
   * if that is longer than the tick period.
   */
  totalMs: number;
  late: boolean;
  /** moving, snapping, and looking up maps */
  snapMs: number;
  /** waiting for propagators */
  mapsMs: number;
  /** adding maps, composing, packing chunks */
  reduceMs: number;
  /** the Redis transaction */
  commitMs: number;
}

/**
 * A Watch asks to be told when agents come within `radius` and go, or else when a `formula` rises above
 * a value and falls back.
 */
export interface Watch extends Asker {
  id: WatchId;
  /** `at` is where to watch from. Undefined means wherever the Asker's agent stands. */
  at?: Point | undefined;
  /** `radius` is the straight distance within which an agent enters. The Asker's own never does. */
  radius?: number | undefined;
  /** `who` is "enemies", "allies", a faction's name or "all", which is the default. */
  who?: string | undefined;
  /** `visible` keeps to agents that are in sight. */
  visible?: boolean | undefined;
  /** `cone` keeps to agents within a cone that many degrees wide, round the facing of "me". Zero means all round. */
  cone?: number | undefined;
  /**
   * `count` is the most agents that are in the watch at once. They keep their places, and the nearest
   * takes one that is free. Zero means DEFAULT_WATCH_COUNT, and an "fault" while that is too few.
   */
  count?: number | undefined;
  /** `lingerMs` is how long an agent stays that is in range, but out of sight or of the cone. Undefined means DEFAULT_LINGER_MS. */
  lingerMs?: number | undefined;
  /** `formula` makes the watch enter when its value is more than `above`. */
  formula?: string | undefined;
  above?: number | undefined;
  /**
   * `margin` is how far past `radius` an agent may go, or below `above` the value may fall, before it
   * leaves. Undefined means DEFAULT_MARGIN_SHARE of that.
   */
  margin?: number | undefined;
}

/** An WatchEvent is one change to a watch. */
export interface WatchEvent {
  kind: EventKind;
  watch: WatchId;
  /** `tick` is that in which the change was seen. */
  tick: Tick;
  /** `agent` is who entered or left. It is 0 for a formula. */
  agent: AgentId;
  /** `value` is the distance of an agent that enters, or the formula's value if it could be read. Otherwise it is 0. */
  value: number;
  error?: Refusal | undefined;
}

/** WatchEvents is what has happened to a client's watches since it last asked. */
export interface WatchEvents {
  /** WatchEvents are in the order of their ticks. */
  events: WatchEvent[];
  /** `tick` is the last in which every watch was looked at, and `ageMs` is its age. */
  tick: Tick;
  ageMs: number;
  /** `stale` says why, for as long as the watches cannot be kept current. They catch up by themselves. */
  stale?: Refusal | undefined;
}

/** A WatchQuery asks whether the world can keep a watch. It registers nothing. */
export interface WatchQuery extends Fresh, Watch {
}

/** A WatchAnswer has an `error` if the world cannot. */
export interface WatchAnswer extends Stamp {
}
