// Code generated from pkg/msg by go test ./internal/tools/sdkgen -update. DO NOT EDIT.
// Include kehai.hpp, which explains these.
#pragma once

#include "core.hpp"

namespace kehai {

namespace limits {
inline constexpr auto max_radius_metres = KEHAI_MAX_RADIUS_METRES;
inline constexpr auto max_clear_metres = KEHAI_MAX_CLEAR_METRES;
inline constexpr auto max_spots = KEHAI_MAX_SPOTS;
inline constexpr auto max_named = KEHAI_MAX_NAMED;
inline constexpr auto max_contributors = KEHAI_MAX_CONTRIBUTORS;
inline constexpr auto max_hold_ms = KEHAI_MAX_HOLD_MS;
inline constexpr auto max_hold_name = KEHAI_MAX_HOLD_NAME;
inline constexpr auto max_group_claims = KEHAI_MAX_GROUP_CLAIMS;
inline constexpr auto max_held_claims = KEHAI_MAX_HELD_CLAIMS;
inline constexpr auto default_hold_ms = KEHAI_DEFAULT_HOLD_MS;
inline constexpr auto partitions = KEHAI_PARTITIONS;
inline constexpr auto max_partition_instances = KEHAI_MAX_PARTITION_INSTANCES;
inline constexpr auto max_instance_rows = KEHAI_MAX_INSTANCE_ROWS;
inline constexpr auto level_part_bytes = KEHAI_LEVEL_PART_BYTES;
inline constexpr auto max_strength = KEHAI_MAX_STRENGTH;
inline constexpr auto max_coordinate = KEHAI_MAX_COORDINATE;
inline constexpr auto max_update_rows = KEHAI_MAX_UPDATE_ROWS;
inline constexpr auto max_queries = KEHAI_MAX_QUERIES;
inline constexpr auto max_name_bytes = KEHAI_MAX_NAME_BYTES;
inline constexpr auto max_ttl_ms = KEHAI_MAX_TTL_MS;
inline constexpr auto max_gates = KEHAI_MAX_GATES;
inline constexpr auto max_obstacles = KEHAI_MAX_OBSTACLES;
inline constexpr auto max_obstacle_rows = KEHAI_MAX_OBSTACLE_ROWS;
inline constexpr auto max_patches = KEHAI_MAX_PATCHES;
inline constexpr auto max_patch_rows = KEHAI_MAX_PATCH_ROWS;
inline constexpr auto max_patch_points = KEHAI_MAX_PATCH_POINTS;
inline constexpr auto max_total_patch_bytes = KEHAI_MAX_TOTAL_PATCH_BYTES;
inline constexpr auto max_total_patch_cells = KEHAI_MAX_TOTAL_PATCH_CELLS;
inline constexpr auto max_patch_tiles = KEHAI_MAX_PATCH_TILES;
inline constexpr auto max_tile_patch_bytes = KEHAI_MAX_TILE_PATCH_BYTES;
inline constexpr auto max_baked_tiles = KEHAI_MAX_BAKED_TILES;
inline constexpr auto max_baked_bytes = KEHAI_MAX_BAKED_BYTES;
inline constexpr auto max_inside = KEHAI_MAX_INSIDE;
inline constexpr auto links_per_page = KEHAI_LINKS_PER_PAGE;
inline constexpr auto no_link_id = KEHAI_NO_LINK_ID;
inline constexpr auto max_patrol_points = KEHAI_MAX_PATROL_POINTS;
inline constexpr auto max_goals = KEHAI_MAX_GOALS;
inline constexpr auto max_waypoints = KEHAI_MAX_WAYPOINTS;
inline constexpr auto max_path_budget = KEHAI_MAX_PATH_BUDGET;
inline constexpr auto max_random_points = KEHAI_MAX_RANDOM_POINTS;
inline constexpr auto max_nearby = KEHAI_MAX_NEARBY;
inline constexpr auto max_watches = KEHAI_MAX_WATCHES;
inline constexpr auto max_watch_bytes = KEHAI_MAX_WATCH_BYTES;
inline constexpr auto max_total_watch_bytes = KEHAI_MAX_TOTAL_WATCH_BYTES;
inline constexpr auto max_watch_count = KEHAI_MAX_WATCH_COUNT;
inline constexpr auto max_watched_agents = KEHAI_MAX_WATCHED_AGENTS;
inline constexpr auto max_linger_ms = KEHAI_MAX_LINGER_MS;
inline constexpr auto default_watch_count = KEHAI_DEFAULT_WATCH_COUNT;
inline constexpr auto default_margin_share = KEHAI_DEFAULT_MARGIN_SHARE;
inline constexpr auto default_linger_ms = KEHAI_DEFAULT_LINGER_MS;
}

using AgentId = kehai_agent_id;
using Tick = kehai_tick;
using WatchId = kehai_watch_id;

/// A Code says why something was refused. Codes are stable; messages are for people and may change.
enum class Code : kehai_code {
  Ok = 0,
  Invalid = 1, ///< malformed, or a value out of range
  Version = 2, ///< a protocol version that the service doesn't speak
  Limit = 3, ///< past a stated limit
  UnknownName = 4, ///< no such faction, profile, route, gate or link kind
  UnknownAgent = 5, ///< no such agent in the tick
  NoInstance = 6, ///< the instance was never made, or has been removed
  BadFormula = 7, ///< the message gives the column
  OffMesh = 8, ///< too far from the mesh to snap
  Inside = 9, ///< a warning: an agent stands in an obstacle or a shut gate
  NotReady = 10, ///< no tick yet, or min_tick was not reached in time
  TooOld = 11, ///< the newest tick is older than max_age_ms
  Overloaded = 12, ///< a queue is full; nothing was done
  Unavailable = 13, ///< nobody answered in time; an update's outcome is unknown
  Stale = 14, ///< the update's tick is past the horizon
  UnknownOwner = 15, ///< the session has ended; say hello and send the agents again
  NotOwner = 16, ///< another owner has the agent, gate, obstacle or patch; claim it
  Conflict = 17, ///< another writer changed it after the update's tick
  Other = -1, ///< one that this release does not know
};
inline const char* to_string(Code value) { return kehai_code_name(static_cast<kehai_code>(value)); }

/// An OrderKind says what a mover is to do.
enum class OrderKind : kehai_order_kind {
  Go = 0, ///< walk to To
  Follow = 1, ///< keep within Within of the agent Target
  Patrol = 2, ///< walk to each of Points in turn, and then begin again
  Stop = 3, ///< come to rest, and still make way for others
  Release = 4, ///< stop being a mover: only the game's updates move it
};
inline const char* to_string(OrderKind value) { return kehai_order_kind_name(static_cast<kehai_order_kind>(value)); }

/// Blocks says what a gate or obstacle stops.
enum class Blocks : kehai_blocks {
  All = 0,
  Walk = 1, ///< a fence
  Sight = 2, ///< smoke
  Other = -1, ///< one that this release does not know
};
inline const char* to_string(Blocks value) { return kehai_blocks_name(static_cast<kehai_blocks>(value)); }

/// A MoverState says what a mover is doing.
enum class MoverState : kehai_mover_state {
  Stopped = 0, ///< it was told to stop, or its target is gone
  Waiting = 1, ///< it has no path yet
  Walking = 2, ///< it is on its way, or waits its turn
  OnLink = 3, ///< it is crossing a link
  Arrived = 4, ///< it is at its goal, or near enough to its target
  Blocked = 5, ///< it cannot get on, and keeps trying
  Released = 6, ///< it is a mover no more
};
inline const char* to_string(MoverState value) { return kehai_mover_state_name(static_cast<kehai_mover_state>(value)); }

/// A MoveKind says what happened to a mover.
enum class MoveKind : kehai_move_kind {
  Arrived = 0, ///< at its goal, near its target, or at a point of its patrol
  Blocked = 1, ///< it cannot get on, for the Cause; it keeps trying
  LinkBegun = 2, ///< it took off At, and lands at To after Seconds
  LinkEnded = 3, ///< it landed, or was moved by force in mid-flight
  TargetLost = 4, ///< the agent that it followed is gone, and it stops
};
inline const char* to_string(MoveKind value) { return kehai_move_kind_name(static_cast<kehai_move_kind>(value)); }

/// A MoveCause is the detail of a MoveEvent: why a mover is blocked, or the kind of its link.
enum class MoveCause : kehai_move_cause {
  None = 0,
  NoPath = 1, ///< the goal cannot be reached; the mover has gone as near as it can
  Crowd = 2, ///< other bodies are in the way
  OffMesh = 3, ///< the mover or its goal does not snap
  Route = 4, ///< its route is no longer in the world file, or cannot be read for it
  Drop = 5,
  Climb = 6,
  Leap = 7,
  Custom = 8,
};
inline const char* to_string(MoveCause value) { return kehai_move_cause_name(static_cast<kehai_move_cause>(value)); }

/// A PathStatus says how far a path gets.
enum class PathStatus : kehai_path_status {
  Unset = 0,
  Complete = 1, ///< it reaches the goal
  Partial = 2, ///< the goal is unreachable; it ends at the closest reachable point
  OverBudget = 3, ///< the search was stopped; the goal may be reachable
  OffMesh = 4, ///< the start or the goal doesn't snap; there are no points
  Other = -1, ///< one that this release does not know
};
inline const char* to_string(PathStatus value) { return kehai_path_status_name(static_cast<kehai_path_status>(value)); }

/// A BestStatus says what a BestQuery found.
enum class BestStatus : kehai_best_status {
  Unset = 0,
  Found = 1, ///< the first spot is somewhere else
  Stay = 2, ///< the first spot is the asker's own place
  None = 3, ///< BestStatus::None says that nothing scores: the highest was asked for and the formula is 0 at every free place in reach. The one spot is then the nearest unclaimed, which is the asker's own place if it can be. If all are claimed, or none has the MinScore, there is no spot.
  Other = -1, ///< one that this release does not know
};
inline const char* to_string(BestStatus value) { return kehai_best_status_name(static_cast<kehai_best_status>(value)); }

/// Held says how a holder came by its spot.
enum class Held : kehai_held {
  Unset = 0,
  New = 1, ///< it had none, or has changed it
  Kept = 2, ///< it is the one that it had, moved with what it follows
  Other = -1, ///< one that this release does not know
};
inline const char* to_string(Held value) { return kehai_held_name(static_cast<kehai_held>(value)); }

/// A ProblemCode names a kind of Problem. Codes are stable; messages may change.
enum class ProblemCode : kehai_problem_code {
  Unset = 0,
  UpdatesHeld = 1, ///< updates have waited for over a second
  PathsHeld = 2, ///< movers have had no path from any pathfinder for three seconds
  Reloading = 3, ///< a new world file or level has been waiting for its maps
  WorldFileRefused = 4, ///< a coordinator's file is bad, and the one before stays
  WorldFileDiffers = 5, ///< a standby's file or level is not the one in use
  Instances = 6, ///< some of a coordinator's instances cannot be read, or are held up
  Redis = 7, ///< a service cannot read or write the world in Redis
  OtherRedis = 8, ///< a service's Redis is not the leader's
  StateNotSaved = 9, ///< a coordinator cannot write its state file
  StateLost = 10, ///< acknowledged changes may have been lost, within the last hour
  NoLeader = 11, ///< no coordinator is heard to lead the world
  NoPropagator = 12, ///< none is heard, so changes that need new maps are held
  NoPathfinder = 13, ///< none is heard, so there are no answers, frames or new paths
  Other = -1, ///< one that this release does not know
};
inline const char* to_string(ProblemCode value) { return kehai_problem_code_name(static_cast<kehai_problem_code>(value)); }

/// A Role is what a Member does.
enum class Role : kehai_role {
  Unset = 0,
  Leader = 1,
  Standby = 2,
  Propagator = 3,
  Pathfinder = 4,
  Other = -1, ///< one that this release does not know
};
inline const char* to_string(Role value) { return kehai_role_name(static_cast<kehai_role>(value)); }

/// An EventKind says what happened to a watch.
enum class EventKind : kehai_event_kind {
  Unset = 0,
  Enter = 1,
  Leave = 2,
  Fault = 3, ///< the watch cannot do all that it asks for now, as Error says; it goes on trying
  Clear = 4, ///< the fault is over
  Other = -1, ///< one that this release does not know
};
inline const char* to_string(EventKind value) { return kehai_event_kind_name(static_cast<kehai_event_kind>(value)); }

/// An Error is a refusal of one message, row or query.
struct Error {
  Code code{};
  std::string message{};
  /// `held` goes with Code::Unavailable, for a change that the leader has taken in and not yet applied. It will apply
  /// it as soon as it can, unless it loses the lead first.
  bool held{};
};
KEHAI_FIELDS(Error, kehai_error, KEHAI_FIELD(code) KEHAI_FIELD(message) KEHAI_FIELD(held))

/// ConnectOptions say how to reach a world of a cluster. Only `world` is required.
struct ConnectOptions {
  /// `url` is the NATS server, or several with commas between. Empty means nats://127.0.0.1:4222.
  std::string url{};
  std::string world{};
  /// `instance`, if set, connects straight to that instance of the world.
  std::string instance{};
  /// `timeout_ms` bounds each call, retries included. Zero means 10 s.
  int64_t timeout_ms{};
  /// `absent_timeout_ms` ends a call early once NATS has said for that long that no service is listening. Zero means
  /// never, which rides out restarts.
  int64_t absent_timeout_ms{};
  /// `max_age_ms` is the oldest tick that may answer a query that sets no limit of its own. Zero means any.
  double max_age_ms{};
  /// `user` and `password`, `token`, or `creds_file`, which holds a JWT and a seed, let the client into NATS.
  std::string user{};
  std::string password{};
  std::string token{};
  std::string creds_file{};
  /// `ca_file` has the authorities to trust, and `cert_file` and `key_file` the client's own certificate. Each turns
  /// TLS on.
  std::string ca_file{};
  std::string cert_file{};
  std::string key_file{};
};
KEHAI_FIELDS(ConnectOptions, kehai_connect_options, KEHAI_FIELD(url) KEHAI_FIELD(world) KEHAI_FIELD(instance) KEHAI_FIELD(timeout_ms) KEHAI_FIELD(absent_timeout_ms) KEHAI_FIELD(max_age_ms) KEHAI_FIELD(user) KEHAI_FIELD(password) KEHAI_FIELD(token) KEHAI_FIELD(creds_file) KEHAI_FIELD(ca_file) KEHAI_FIELD(cert_file) KEHAI_FIELD(key_file))

/// EngineOptions say what world to run in this process. With a level alone, it has paths and no influence.
struct EngineOptions {
  /// `world_file` is the path of a world file.
  std::string world_file{};
  /// `level_file` is the path of a level, in place of any that the world file names.
  std::string level_file{};
  /// `world_text` and `level_bytes` are the contents of those files, for a game that keeps them in its own archives.
  std::string world_text{};
  std::vector<uint8_t> level_bytes{};
  /// `cache_m_b` bounds the world's agent maps, and again those that its instances share. Zero means 512 MiB.
  int32_t cache_m_b{};
  /// `manual_clock` stops the world's time until the game advances it. The same calls then give the same positions.
  bool manual_clock{};
  /// `blocking` runs each call on the caller's thread, but for those that wait or reload. That saves two switches of
  /// thread.
  bool blocking{};
};
KEHAI_FIELDS(EngineOptions, kehai_engine_options, KEHAI_FIELD(world_file) KEHAI_FIELD(level_file) KEHAI_FIELD(world_text) KEHAI_FIELD(level_bytes) KEHAI_FIELD(cache_m_b) KEHAI_FIELD(manual_clock) KEHAI_FIELD(blocking))

/// An Agent is a source of influence.
struct Agent {
  AgentId id{};
  /// `at` is kept to a thousandth of the level's unit.
  Point at{};
  Name faction{};
  Name profile{};
  /// `strength` is 0 to 1,000, kept in steps of 1/256. Unset means 1.
  Maybe<double> strength{};
  /// `facing` is in degrees, kept to a hundredth: 0 is along +x and 90 along the other ground axis.
  double facing{};
  /// `ttl_ms` removes the agent that many milliseconds after this update. Zero means never.
  int64_t ttl_ms{};
};
KEHAI_FIELDS(Agent, kehai_agent, KEHAI_FIELD(id) KEHAI_FIELD(at) KEHAI_FIELD(faction) KEHAI_FIELD(profile) KEHAI_FIELD(strength) KEHAI_FIELD(facing) KEHAI_FIELD(ttl_ms))

/// A RowError is about one row of a batch.
struct RowError {
  /// the index in the batch, from 0
  int32_t row{};
  Code code{};
  std::string message{};
};
KEHAI_FIELDS(RowError, kehai_row_error, KEHAI_FIELD(row) KEHAI_FIELD(code) KEHAI_FIELD(message))

/// An Ack is the outcome of a batch of changes.
struct Ack {
  /// `tick` is a committed tick that holds every accepted row, or a newer change to it.
  Tick tick{};
  int32_t accepted{};
  int32_t refused{};
  /// `errors` has one entry for each refused row, in order.
  std::vector<RowError> errors{};
  /// `warnings` are about accepted rows: Code::OffMesh, Code::Inside, or Code::UnknownName for a removal that found
  /// nothing.
  std::vector<RowError> warnings{};
  /// `inside` lists, in order, the agents that stand in the batch's obstacles or shut gates.
  std::vector<AgentId> inside{};
};
KEHAI_FIELDS(Ack, kehai_ack, KEHAI_FIELD(tick) KEHAI_FIELD(accepted) KEHAI_FIELD(refused) KEHAI_FIELD(errors) KEHAI_FIELD(warnings) KEHAI_FIELD(inside))

/// An Order makes an agent a mover, which Kehai walks. It replaces the agent's last order, and stays through updates,
/// claims and changes of leader. Giving a mover the order that it has restarts nothing.
struct Order {
  AgentId id{};
  OrderKind kind{};
  /// `to` is the goal of OrderKind::Go, `target` that of OrderKind::Follow, and `points` those of OrderKind::Patrol.
  /// `points` are kept to a thousandth of the level's unit.
  Point to{};
  AgentId target{};
  std::vector<Point> points{};
  /// `within` is how near its goal the mover stops. Zero means as near as it can get.
  double within{};
  /// `route` names a route of the world file. Empty means the shortest way.
  std::string route{};
  /// `speed`, in the level's unit a second, and `radius` replace those of the body of the agent's profile, unless they
  /// are zero. Like `within`, they travel as float32.
  double speed{};
  double radius{};
  /// `tag` is the game's own. Events carry it, so that those of an earlier order can be told apart.
  uint32_t tag{};
};
KEHAI_FIELDS(Order, kehai_order, KEHAI_FIELD(id) KEHAI_FIELD(kind) KEHAI_FIELD(to) KEHAI_FIELD(target) KEHAI_FIELD(points) KEHAI_FIELD(within) KEHAI_FIELD(route) KEHAI_FIELD(speed) KEHAI_FIELD(radius) KEHAI_FIELD(tag))

/// A GateChange opens or shuts a gate. With `min` and `max` it also adds it, or replaces its shape and Lease, which are
/// as in an ObstacleChange.
struct GateChange {
  std::string name{};
  bool shut{};
  std::optional<Point> min{};
  std::optional<Point> max{};
  /// `remove` deletes a gate that was added at run time.
  bool remove{};
  double yaw{};
  bool round{};
  Blocks blocks{};
  /// `ttl_ms` removes it after that many milliseconds. In a listing it is the time that is left.
  int64_t ttl_ms{};
  /// `owned` makes it the sender's, to leave with the sender's session as its agents do.
  bool owned{};
  /// `claim` lets the change replace or remove what another client owns.
  bool claim{};
};
KEHAI_FIELDS(GateChange, kehai_gate_change, KEHAI_FIELD(name) KEHAI_FIELD(shut) KEHAI_FIELD(min) KEHAI_FIELD(max) KEHAI_FIELD(remove) KEHAI_FIELD(yaw) KEHAI_FIELD(round) KEHAI_FIELD(blocks) KEHAI_FIELD(ttl_ms) KEHAI_FIELD(owned) KEHAI_FIELD(claim))

/// An ObstacleChange adds, replaces or removes an obstacle. Obstacles, gates and patches each have names of their own.
struct ObstacleChange {
  std::string name{};
  /// `min` and `max` are the corners of the box before it is turned.
  std::optional<Point> min{};
  std::optional<Point> max{};
  /// `yaw` turns the box about its middle, in degrees, as an agent's facing turns.
  double yaw{};
  /// `round` makes it the upright cylinder inside the box.
  bool round{};
  Blocks blocks{};
  /// `ttl_ms` removes it after that many milliseconds. In a listing it is the time that is left.
  int64_t ttl_ms{};
  /// `owned` makes it the sender's, to leave with the sender's session as its agents do.
  bool owned{};
  /// `claim` lets the change replace or remove what another client owns.
  bool claim{};
  bool remove{};
};
KEHAI_FIELDS(ObstacleChange, kehai_obstacle_change, KEHAI_FIELD(name) KEHAI_FIELD(min) KEHAI_FIELD(max) KEHAI_FIELD(yaw) KEHAI_FIELD(round) KEHAI_FIELD(blocks) KEHAI_FIELD(ttl_ms) KEHAI_FIELD(owned) KEHAI_FIELD(claim) KEHAI_FIELD(remove))

/// A PatchLink is a link that comes and goes with its patch.
struct PatchLink {
  Point from{};
  Point to{};
  /// `kind` is drop, climb, leap or custom. Empty means custom.
  std::string kind{};
  bool two_way{};
  /// `cost` is the whole cost of crossing. Zero means the link's length.
  double cost{};
};
KEHAI_FIELDS(PatchLink, kehai_patch_link, KEHAI_FIELD(from) KEHAI_FIELD(to) KEHAI_FIELD(kind) KEHAI_FIELD(two_way) KEHAI_FIELD(cost))

/// A PatchChange adds, replaces or removes a piece of navmesh, which takes the place of the ground within its bounds,
/// or of geometry, which is baked into the ground. All its points are turned by `yaw` about the origin, and then moved
/// by `at`.
struct PatchChange {
  std::string name{};
  /// `vertices` has three numbers for each vertex, in the level's own axes and unit.
  std::vector<double> vertices{};
  /// `polygons` has each polygon's corners, as indexes of vertices from 0, in either winding. With none, the patch is a
  /// hole.
  std::vector<std::vector<uint32_t>> polygons{};
  /// `triangles` makes it a geometry patch, which needs a baked level. It has three indexes of vertices for each, in
  /// either winding. `polygons`, `detail`, `links`, `min` and `max` must then be unset.
  std::vector<uint32_t> triangles{};
  /// `areas` names one of the level's areas for each polygon or triangle, or one for them all. With none, they have the
  /// level's commonest.
  std::vector<std::string> areas{};
  /// `detail`, if set, has for each polygon the triangles of its true ground: three indexes of vertices for each, or
  /// none where the polygon is the ground.
  std::vector<std::vector<uint32_t>> detail{};
  std::vector<PatchLink> links{};
  /// `min` and `max` are the bounds. Unset means the box round the polygons.
  std::optional<Point> min{};
  std::optional<Point> max{};
  double yaw{};
  Point at{};
  /// `ttl_ms` removes it after that many milliseconds. In a listing it is the time that is left.
  int64_t ttl_ms{};
  /// `owned` makes it the sender's, to leave with the sender's session as its agents do.
  bool owned{};
  /// `claim` lets the change replace or remove what another client owns.
  bool claim{};
  bool remove{};
};
KEHAI_FIELDS(PatchChange, kehai_patch_change, KEHAI_FIELD(name) KEHAI_FIELD(vertices) KEHAI_FIELD(polygons) KEHAI_FIELD(triangles) KEHAI_FIELD(areas) KEHAI_FIELD(detail) KEHAI_FIELD(links) KEHAI_FIELD(min) KEHAI_FIELD(max) KEHAI_FIELD(yaw) KEHAI_FIELD(at) KEHAI_FIELD(ttl_ms) KEHAI_FIELD(owned) KEHAI_FIELD(claim) KEHAI_FIELD(remove))

/// A Bookmark says how far a reader of frames has got. The zero Bookmark is before the first.
struct Bookmark {
  std::string lineage{};
  Tick tick{};
  /// `event` is how many events the world had had by then.
  uint64_t event{};
};
KEHAI_FIELDS(Bookmark, kehai_bookmark, KEHAI_FIELD(lineage) KEHAI_FIELD(tick) KEHAI_FIELD(event))

/// A FrameQuery asks for a Frame.
struct FrameQuery {
  /// `min_tick` makes the query wait for that tick, or fail with Code::NotReady.
  Tick min_tick{};
  /// `max_age_ms` fails the query with Code::TooOld if the newest tick is older.
  double max_age_ms{};
  /// `everyone` takes in other clients' movers too.
  bool everyone{};
  /// `all` lists the movers that have not changed, too.
  bool all{};
  /// `min` and `max` keep to the movers and events in a box. `all` are then listed, so one that is missing has left.
  std::optional<Point> min{};
  std::optional<Point> max{};
};
KEHAI_FIELDS(FrameQuery, kehai_frame_query, KEHAI_FIELD(min_tick) KEHAI_FIELD(max_age_ms) KEHAI_FIELD(everyone) KEHAI_FIELD(all) KEHAI_FIELD(min) KEHAI_FIELD(max))

/// A FrameRequest asks for the frame that follows a Bookmark.
struct FrameRequest {
  Bookmark since{};
  FrameQuery query{};
};
KEHAI_FIELDS(FrameRequest, kehai_frame_request, KEHAI_FIELD(since) KEHAI_FIELD(query))

/// A Mover is one row of a Frame.
struct Mover {
  AgentId id{};
  Point at{};
  /// `velocity` is in the level's unit a second, and `facing` in degrees, as an Agent's.
  Vector velocity{};
  float facing{};
  MoverState state{};
};
KEHAI_FIELDS(Mover, kehai_mover, KEHAI_FIELD(id) KEHAI_FIELD(at) KEHAI_FIELD(velocity) KEHAI_FIELD(facing) KEHAI_FIELD(state))

/// A MoveEvent is something that happened to a mover.
struct MoveEvent {
  MoveKind kind{};
  MoveCause cause{};
  Tick tick{};
  AgentId agent{};
  /// `tag` is that of the mover's order.
  uint32_t tag{};
  /// `at` is where the mover was. `to` and `seconds` belong to MoveKind::LinkBegun.
  Point at{};
  Point to{};
  float seconds{};
};
KEHAI_FIELDS(MoveEvent, kehai_move_event, KEHAI_FIELD(kind) KEHAI_FIELD(cause) KEHAI_FIELD(tick) KEHAI_FIELD(agent) KEHAI_FIELD(tag) KEHAI_FIELD(at) KEHAI_FIELD(to) KEHAI_FIELD(seconds))

/// A Frame is the movers of one whole tick, and what has happened to them since the frame before. Pass the same Frame
/// to each call: it keeps the reader's place, and its memory is used again.
struct Frame {
  std::string lineage{};
  Tick tick{};
  /// `event` is how many events the world had had by then.
  uint64_t event{};
  double age_ms{};
  /// `movers` has those that have moved, turned or changed state since the frame before.
  std::vector<Mover> movers{};
  /// `events` are in the order in which they happened. Each comes once.
  std::vector<MoveEvent> events{};
  /// `missed` says that events since the frame before are lost: the reader fell too far behind, or the lineage changed.
  /// `movers` then has all of the View, with their states.
  bool missed{};
};
KEHAI_FIELDS(Frame, kehai_frame, KEHAI_FIELD(lineage) KEHAI_FIELD(tick) KEHAI_FIELD(event) KEHAI_FIELD(age_ms) KEHAI_FIELD(movers) KEHAI_FIELD(events) KEHAI_FIELD(missed))

/// A SampleQuery asks for a formula's value at a point.
struct SampleQuery {
  /// `min_tick` makes the query wait for that tick, or fail with Code::NotReady.
  Tick min_tick{};
  /// `max_age_ms` fails the query with Code::TooOld if the newest tick is older.
  double max_age_ms{};
  std::optional<AgentId> agent{};
  std::string faction{};
  /// `points` and `agents` give names that the formula can use.
  std::map<std::string, Point> points{};
  std::map<std::string, AgentId> agents{};
  /// `facings` turns a named point, or "me", for cone(). It is in degrees. Without an entry an agent has its own
  /// facing, and a point has facing 0.
  std::map<std::string, double> facings{};
  std::string formula{};
  /// `at` is the point. Unset means where the asking agent stands.
  std::optional<Point> at{};
};
KEHAI_FIELDS(SampleQuery, kehai_sample_query, KEHAI_FIELD(min_tick) KEHAI_FIELD(max_age_ms) KEHAI_FIELD(agent) KEHAI_FIELD(faction) KEHAI_FIELD(points) KEHAI_FIELD(agents) KEHAI_FIELD(facings) KEHAI_FIELD(formula) KEHAI_FIELD(at))

/// A SampleAnswer answers a SampleQuery.
struct SampleAnswer {
  /// `tick` is the one committed tick that the whole answer comes from.
  Tick tick{};
  /// `age_ms` is the time since that tick was made, or since the oldest update that it lacks was due.
  double age_ms{};
  /// `snapped` says that a point of the query had to be moved onto the mesh.
  bool snapped{};
  /// `error` refuses this query alone.
  std::optional<Error> error{};
  double value{};
};
KEHAI_FIELDS(SampleAnswer, kehai_sample_answer, KEHAI_FIELD(tick) KEHAI_FIELD(age_ms) KEHAI_FIELD(snapped) KEHAI_FIELD(error) KEHAI_FIELD(value))

/// A PathLink marks the segment from Points[`segment`] to the next point as a link. Pass it on whole: its ends name the
/// link even after the level is replaced.
struct PathLink {
  int32_t segment{};
  std::string kind{};
  /// `id` is the link's place in the level file's list, or limits::no_link_id.
  int32_t id{};
  /// `back` says that a two-way link is crossed from its end to its start.
  bool back{};
  /// `from` and `to` are the take-off and the landing. In a query, both zero means not given.
  Point from{};
  Point to{};
};
KEHAI_FIELDS(PathLink, kehai_path_link, KEHAI_FIELD(segment) KEHAI_FIELD(kind) KEHAI_FIELD(id) KEHAI_FIELD(back) KEHAI_FIELD(from) KEHAI_FIELD(to))

/// Waypoints are the points and links of a PathAnswer, or of its last part.
struct Waypoints {
  std::vector<Point> points{};
  std::vector<PathLink> links{};
};
KEHAI_FIELDS(Waypoints, kehai_waypoints, KEHAI_FIELD(points) KEHAI_FIELD(links))

/// A PathQuery asks for the cheapest way between two points. At most one of `avoid` and `route` is set.
struct PathQuery {
  /// `min_tick` makes the query wait for that tick, or fail with Code::NotReady.
  Tick min_tick{};
  /// `max_age_ms` fails the query with Code::TooOld if the newest tick is older.
  double max_age_ms{};
  std::optional<AgentId> agent{};
  std::string faction{};
  /// `points` and `agents` give names that the formula can use.
  std::map<std::string, Point> points{};
  std::map<std::string, AgentId> agents{};
  /// `facings` turns a named point, or "me", for cone(). It is in degrees. Without an entry an agent has its own
  /// facing, and a point has facing 0.
  std::map<std::string, double> facings{};
  /// `from` is the start. Unset means where the asking agent stands.
  std::optional<Point> from{};
  Point to{};
  /// `avoid` is a formula: the path pays max(0.1, 1 + `avoid`) for each unit of length.
  std::string avoid{};
  /// `route` names a route of the world file.
  std::string route{};
  /// `budget` is the most nodes that a search may expand. Zero means the default. A route's own paths take no search,
  /// and so no budget.
  int32_t budget{};
  /// `or_` lists other goals. The path leads to whichever is cheapest to reach.
  std::vector<Point> or_{};
  /// `within` ends the path where it first comes this close to its goal, in a straight line.
  double within{};
  /// `sight` makes a path with `within` go on until it also sees the goal, as visible() judges. If it finds no such
  /// point, it is partial.
  bool sight{};
  /// `ground` adds waypoints so that the path follows the ground's height.
  bool ground{};
  /// `links` limits the path to these kinds of link, or to "none". Empty means all that its route allows.
  std::vector<std::string> links{};
  /// `on_link` says that the asker is in mid-jump, on this link of an earlier answer. The path then goes on from the
  /// landing. If the level has no such link, the query is refused with Code::Invalid.
  std::optional<PathLink> on_link{};
  /// `costs` asks for the cost of each segment.
  bool costs{};
  /// `along` asks what an earlier path costs now, instead of for a new one. `from` and the goals are then not read. The
  /// answer has `costs`, and is partial if the path can no longer be followed.
  std::optional<Waypoints> along{};
};
KEHAI_FIELDS(PathQuery, kehai_path_query, KEHAI_FIELD(min_tick) KEHAI_FIELD(max_age_ms) KEHAI_FIELD(agent) KEHAI_FIELD(faction) KEHAI_FIELD(points) KEHAI_FIELD(agents) KEHAI_FIELD(facings) KEHAI_FIELD(from) KEHAI_FIELD(to) KEHAI_FIELD(avoid) KEHAI_FIELD(route) KEHAI_FIELD(budget) KEHAI_FIELD(or_) KEHAI_FIELD(within) KEHAI_FIELD(sight) KEHAI_FIELD(ground) KEHAI_FIELD(links) KEHAI_FIELD(on_link) KEHAI_FIELD(costs) KEHAI_FIELD(along))

/// A PathAnswer answers a PathQuery.
struct PathAnswer {
  /// `tick` is the one committed tick that the whole answer comes from.
  Tick tick{};
  /// `age_ms` is the time since that tick was made, or since the oldest update that it lacks was due.
  double age_ms{};
  /// `snapped` says that a point of the query had to be moved onto the mesh.
  bool snapped{};
  /// `error` refuses this query alone.
  std::optional<Error> error{};
  PathStatus status{};
  std::vector<Point> points{};
  std::vector<PathLink> links{};
  double length{};
  double cost{};
  double exposure{};
  /// `goal` is 0 if the path leads to or towards To, and i+1 for Or[i].
  int32_t goal{};
  /// `costs` has each segment's cost, if the query asked for them.
  std::vector<double> costs{};
  /// `metre` is a metre in the level's unit.
  double metre{};
  /// `micros` is one thread's time on this query, the route's weights being ready.
  double micros{};
};
KEHAI_FIELDS(PathAnswer, kehai_path_answer, KEHAI_FIELD(tick) KEHAI_FIELD(age_ms) KEHAI_FIELD(snapped) KEHAI_FIELD(error) KEHAI_FIELD(status) KEHAI_FIELD(points) KEHAI_FIELD(links) KEHAI_FIELD(length) KEHAI_FIELD(cost) KEHAI_FIELD(exposure) KEHAI_FIELD(goal) KEHAI_FIELD(costs) KEHAI_FIELD(metre) KEHAI_FIELD(micros))

/// A Hold keeps a BestQuery's claim after the call. Asking again with the same key renews it. The leading coordinator
/// keeps held claims in memory. A new leader starts with none, so a spot can be given twice until its holder has asked
/// again.
struct Hold {
  /// `key` names the holder within the group. A holder has one claim, which never blocks it.
  std::string key{};
  /// `group` names the claims that keep apart from each other, such as those of one fight.
  std::string group{};
  /// `ttl_ms` is how long the claim lasts unless it is renewed. Zero means limits::default_hold_ms.
  int64_t ttl_ms{};
  /// `follow` is a name from the query's Agents or Points, with which the claim moves. Within a group, a point's name
  /// must always stand for the same thing.
  std::string follow{};
  /// `slack` is by how much the held spot may score worse than the best, and be kept. Unset means a fifth of the best
  /// score.
  std::optional<double> slack{};
};
KEHAI_FIELDS(Hold, kehai_hold, KEHAI_FIELD(key) KEHAI_FIELD(group) KEHAI_FIELD(ttl_ms) KEHAI_FIELD(follow) KEHAI_FIELD(slack))

/// A BestQuery asks where to stand: the spots within walking distance `radius` at which a formula is highest. The
/// candidates are the asker's own place, the nodes that it can reach, and places between them where the formula has
/// finer detail. Ties go to the nearest.
struct BestQuery {
  /// `min_tick` makes the query wait for that tick, or fail with Code::NotReady.
  Tick min_tick{};
  /// `max_age_ms` fails the query with Code::TooOld if the newest tick is older.
  double max_age_ms{};
  std::optional<AgentId> agent{};
  std::string faction{};
  /// `points` and `agents` give names that the formula can use.
  std::map<std::string, Point> points{};
  std::map<std::string, AgentId> agents{};
  /// `facings` turns a named point, or "me", for cone(). It is in degrees. Without an entry an agent has its own
  /// facing, and a point has facing 0.
  std::map<std::string, double> facings{};
  std::string formula{};
  /// `at` is where the asker is. Unset means where the asking agent stands.
  std::optional<Point> at{};
  double radius{};
  bool lowest{};
  /// `min_score` is the least score that a spot may have. Without it, a spot that scores nothing never follows one that
  /// scores something.
  std::optional<double> min_score{};
  /// Up to `count` spots are returned (0 means 1), at least `apart` from each other.
  int32_t count{};
  double apart{};
  /// `clearance` is how far a spot must be from the mesh's edge and shut gates. Unset means 0.3 m, less the margin that
  /// the navmesh was eroded by.
  std::optional<double> clearance{};
  /// `margin` is by how much a spot must beat the asker's own place.
  double margin{};
  /// `random` picks by `seed` among the spots that score within `within` of the best.
  bool random{};
  double within{};
  uint64_t seed{};
  /// `claim`, if above 0, takes the first spot: later queries of the batch that also claim get no spot nearer to it
  /// than the larger of the two claims.
  double claim{};
  /// `hold` makes the claim outlast the call. It then stands against the held claims of its group, from any caller, and
  /// not against the batch's other claims.
  std::optional<Hold> hold{};
  /// `route` names a route whose links, areas and radius limit where the asker can go. Without one it can use every
  /// link and area.
  std::string route{};
  /// `path` asks for the way to the first spot too, priced by `route` or `avoid`.
  bool path{};
  std::string avoid{};
};
KEHAI_FIELDS(BestQuery, kehai_best_query, KEHAI_FIELD(min_tick) KEHAI_FIELD(max_age_ms) KEHAI_FIELD(agent) KEHAI_FIELD(faction) KEHAI_FIELD(points) KEHAI_FIELD(agents) KEHAI_FIELD(facings) KEHAI_FIELD(formula) KEHAI_FIELD(at) KEHAI_FIELD(radius) KEHAI_FIELD(lowest) KEHAI_FIELD(min_score) KEHAI_FIELD(count) KEHAI_FIELD(apart) KEHAI_FIELD(clearance) KEHAI_FIELD(margin) KEHAI_FIELD(random) KEHAI_FIELD(within) KEHAI_FIELD(seed) KEHAI_FIELD(claim) KEHAI_FIELD(hold) KEHAI_FIELD(route) KEHAI_FIELD(path) KEHAI_FIELD(avoid))

/// A Spot is a place to stand and the formula's value there.
struct Spot {
  Point at{};
  double score{};
  /// `distance` is the walking distance from the asker.
  double distance{};
};
KEHAI_FIELDS(Spot, kehai_spot, KEHAI_FIELD(at) KEHAI_FIELD(score) KEHAI_FIELD(distance))

/// A BestAnswer answers a BestQuery, best spot first.
struct BestAnswer {
  /// `tick` is the one committed tick that the whole answer comes from.
  Tick tick{};
  /// `age_ms` is the time since that tick was made, or since the oldest update that it lacks was due.
  double age_ms{};
  /// `snapped` says that a point of the query had to be moved onto the mesh.
  bool snapped{};
  /// `error` refuses this query alone.
  std::optional<Error> error{};
  BestStatus status{};
  std::vector<Spot> spots{};
  /// `held` says what became of the query's Hold. It is empty if no spot is held.
  Held held{};
  /// `path` leads to the first spot, if the query asked for it.
  std::optional<PathAnswer> path{};
};
KEHAI_FIELDS(BestAnswer, kehai_best_answer, KEHAI_FIELD(tick) KEHAI_FIELD(age_ms) KEHAI_FIELD(snapped) KEHAI_FIELD(error) KEHAI_FIELD(status) KEHAI_FIELD(spots) KEHAI_FIELD(held) KEHAI_FIELD(path))

/// A ReleaseQuery ends a held claim.
struct ReleaseQuery {
  /// `min_tick` makes the query wait for that tick, or fail with Code::NotReady.
  Tick min_tick{};
  /// `max_age_ms` fails the query with Code::TooOld if the newest tick is older.
  double max_age_ms{};
  std::string key{};
  std::string group{};
};
KEHAI_FIELDS(ReleaseQuery, kehai_release_query, KEHAI_FIELD(min_tick) KEHAI_FIELD(max_age_ms) KEHAI_FIELD(key) KEHAI_FIELD(group))

/// A ReleaseAnswer answers a ReleaseQuery. It is no error if there was no such claim.
struct ReleaseAnswer {
  /// `tick` is the one committed tick that the whole answer comes from.
  Tick tick{};
  /// `age_ms` is the time since that tick was made, or since the oldest update that it lacks was due.
  double age_ms{};
  /// `snapped` says that a point of the query had to be moved onto the mesh.
  bool snapped{};
  /// `error` refuses this query alone.
  std::optional<Error> error{};
};
KEHAI_FIELDS(ReleaseAnswer, kehai_release_answer, KEHAI_FIELD(tick) KEHAI_FIELD(age_ms) KEHAI_FIELD(snapped) KEHAI_FIELD(error))

/// An ExplainQuery asks why a formula has the value it has at a point.
struct ExplainQuery {
  /// `min_tick` makes the query wait for that tick, or fail with Code::NotReady.
  Tick min_tick{};
  /// `max_age_ms` fails the query with Code::TooOld if the newest tick is older.
  double max_age_ms{};
  std::optional<AgentId> agent{};
  std::string faction{};
  /// `points` and `agents` give names that the formula can use.
  std::map<std::string, Point> points{};
  std::map<std::string, AgentId> agents{};
  /// `facings` turns a named point, or "me", for cone(). It is in degrees. Without an entry an agent has its own
  /// facing, and a point has facing 0.
  std::map<std::string, double> facings{};
  std::string formula{};
  /// `at` is the point. Unset means where the asking agent stands.
  std::optional<Point> at{};
  /// `top` is the most agents to list for each term. Zero means 5.
  int32_t top{};
};
KEHAI_FIELDS(ExplainQuery, kehai_explain_query, KEHAI_FIELD(min_tick) KEHAI_FIELD(max_age_ms) KEHAI_FIELD(agent) KEHAI_FIELD(faction) KEHAI_FIELD(points) KEHAI_FIELD(agents) KEHAI_FIELD(facings) KEHAI_FIELD(formula) KEHAI_FIELD(at) KEHAI_FIELD(top))

/// A Contribution is what one agent adds to a Term.
struct Contribution {
  AgentId id{};
  double value{};
};
KEHAI_FIELDS(Contribution, kehai_contribution, KEHAI_FIELD(id) KEHAI_FIELD(value))

/// A Term is one leaf of a formula, such as threat(enemies), at one point.
struct Term {
  std::string term{};
  /// `in` is the named map whose formula has the term; empty for the query's own.
  std::string in{};
  double value{};
  /// `contributors` counts the agents that add to the value, and `agents` lists those that add most, the largest first.
  int32_t contributors{};
  std::vector<Contribution> agents{};
};
KEHAI_FIELDS(Term, kehai_term, KEHAI_FIELD(term) KEHAI_FIELD(in) KEHAI_FIELD(value) KEHAI_FIELD(contributors) KEHAI_FIELD(agents))

/// An ExplainAnswer answers an ExplainQuery.
struct ExplainAnswer {
  /// `tick` is the one committed tick that the whole answer comes from.
  Tick tick{};
  /// `age_ms` is the time since that tick was made, or since the oldest update that it lacks was due.
  double age_ms{};
  /// `snapped` says that a point of the query had to be moved onto the mesh.
  bool snapped{};
  /// `error` refuses this query alone.
  std::optional<Error> error{};
  double value{};
  /// `terms` has the formula's own terms, then those of the named maps it reads.
  std::vector<Term> terms{};
};
KEHAI_FIELDS(ExplainAnswer, kehai_explain_answer, KEHAI_FIELD(tick) KEHAI_FIELD(age_ms) KEHAI_FIELD(snapped) KEHAI_FIELD(error) KEHAI_FIELD(value) KEHAI_FIELD(terms))

/// A NearestQuery asks for the nearest point of the open ground.
struct NearestQuery {
  /// `min_tick` makes the query wait for that tick, or fail with Code::NotReady.
  Tick min_tick{};
  /// `max_age_ms` fails the query with Code::TooOld if the newest tick is older.
  double max_age_ms{};
  Point at{};
  /// `within` is how far to look. Zero means any distance.
  double within{};
  /// `route` keeps to that route's areas and layers, passes its gates, and leaves room for its body.
  std::string route{};
};
KEHAI_FIELDS(NearestQuery, kehai_nearest_query, KEHAI_FIELD(min_tick) KEHAI_FIELD(max_age_ms) KEHAI_FIELD(at) KEHAI_FIELD(within) KEHAI_FIELD(route))

/// A NearestAnswer answers a NearestQuery.
struct NearestAnswer {
  /// `tick` is the one committed tick that the whole answer comes from.
  Tick tick{};
  /// `age_ms` is the time since that tick was made, or since the oldest update that it lacks was due.
  double age_ms{};
  /// `snapped` says that a point of the query had to be moved onto the mesh.
  bool snapped{};
  /// `error` refuses this query alone.
  std::optional<Error> error{};
  Point at{};
  double distance{};
  std::string area{};
};
KEHAI_FIELDS(NearestAnswer, kehai_nearest_answer, KEHAI_FIELD(tick) KEHAI_FIELD(age_ms) KEHAI_FIELD(snapped) KEHAI_FIELD(error) KEHAI_FIELD(at) KEHAI_FIELD(distance) KEHAI_FIELD(area))

/// A RayQuery asks whether a straight line is clear.
struct RayQuery {
  /// `min_tick` makes the query wait for that tick, or fail with Code::NotReady.
  Tick min_tick{};
  /// `max_age_ms` fails the query with Code::TooOld if the newest tick is older.
  double max_age_ms{};
  Point from{};
  Point to{};
  /// `sight` asks about the line through the air between the very points, and not about a walk along the ground.
  bool sight{};
  /// `route` is as in a NearestQuery. A line of sight takes none.
  std::string route{};
};
KEHAI_FIELDS(RayQuery, kehai_ray_query, KEHAI_FIELD(min_tick) KEHAI_FIELD(max_age_ms) KEHAI_FIELD(from) KEHAI_FIELD(to) KEHAI_FIELD(sight) KEHAI_FIELD(route))

/// A RayAnswer answers a RayQuery.
struct RayAnswer {
  /// `tick` is the one committed tick that the whole answer comes from.
  Tick tick{};
  /// `age_ms` is the time since that tick was made, or since the oldest update that it lacks was due.
  double age_ms{};
  /// `snapped` says that a point of the query had to be moved onto the mesh.
  bool snapped{};
  /// `error` refuses this query alone.
  std::optional<Error> error{};
  bool clear{};
  /// `at` is where the ray ends, clear or not.
  Point at{};
  /// `normal` is that of what stopped the ray, of length 1 and on the caller's side. It is zero if the ray is clear.
  Point normal{};
};
KEHAI_FIELDS(RayAnswer, kehai_ray_answer, KEHAI_FIELD(tick) KEHAI_FIELD(age_ms) KEHAI_FIELD(snapped) KEHAI_FIELD(error) KEHAI_FIELD(clear) KEHAI_FIELD(at) KEHAI_FIELD(normal))

/// A SlideQuery asks where a body ends that is pushed from one point towards another, sliding along walls.
struct SlideQuery {
  /// `min_tick` makes the query wait for that tick, or fail with Code::NotReady.
  Tick min_tick{};
  /// `max_age_ms` fails the query with Code::TooOld if the newest tick is older.
  double max_age_ms{};
  Point from{};
  Point to{};
  /// `route` is as in a NearestQuery.
  std::string route{};
};
KEHAI_FIELDS(SlideQuery, kehai_slide_query, KEHAI_FIELD(min_tick) KEHAI_FIELD(max_age_ms) KEHAI_FIELD(from) KEHAI_FIELD(to) KEHAI_FIELD(route))

/// A SlideAnswer answers a SlideQuery.
struct SlideAnswer {
  /// `tick` is the one committed tick that the whole answer comes from.
  Tick tick{};
  /// `age_ms` is the time since that tick was made, or since the oldest update that it lacks was due.
  double age_ms{};
  /// `snapped` says that a point of the query had to be moved onto the mesh.
  bool snapped{};
  /// `error` refuses this query alone.
  std::optional<Error> error{};
  Point at{};
};
KEHAI_FIELDS(SlideAnswer, kehai_slide_answer, KEHAI_FIELD(tick) KEHAI_FIELD(age_ms) KEHAI_FIELD(snapped) KEHAI_FIELD(error) KEHAI_FIELD(at))

/// A RandomQuery asks for points of the open ground, even by area.
struct RandomQuery {
  /// `min_tick` makes the query wait for that tick, or fail with Code::NotReady.
  Tick min_tick{};
  /// `max_age_ms` fails the query with Code::TooOld if the newest tick is older.
  double max_age_ms{};
  /// `at` and `radius`, if given, keep to the ground within that walking distance.
  std::optional<Point> at{};
  double radius{};
  /// `seed` names an endless list of points, of which the answer has `count` (1 by default) after the first `skip`.
  uint64_t seed{};
  int32_t count{};
  int32_t skip{};
  /// `route` is as in a NearestQuery, and says which links a walk may take. With `at`, it must have no radius.
  std::string route{};
};
KEHAI_FIELDS(RandomQuery, kehai_random_query, KEHAI_FIELD(min_tick) KEHAI_FIELD(max_age_ms) KEHAI_FIELD(at) KEHAI_FIELD(radius) KEHAI_FIELD(seed) KEHAI_FIELD(count) KEHAI_FIELD(skip) KEHAI_FIELD(route))

/// A RandomAnswer answers a RandomQuery.
struct RandomAnswer {
  /// `tick` is the one committed tick that the whole answer comes from.
  Tick tick{};
  /// `age_ms` is the time since that tick was made, or since the oldest update that it lacks was due.
  double age_ms{};
  /// `snapped` says that a point of the query had to be moved onto the mesh.
  bool snapped{};
  /// `error` refuses this query alone.
  std::optional<Error> error{};
  std::vector<Point> points{};
};
KEHAI_FIELDS(RandomAnswer, kehai_random_answer, KEHAI_FIELD(tick) KEHAI_FIELD(age_ms) KEHAI_FIELD(snapped) KEHAI_FIELD(error) KEHAI_FIELD(points))

/// A NearbyQuery asks for the agents near a place, other than the asker.
struct NearbyQuery {
  /// `min_tick` makes the query wait for that tick, or fail with Code::NotReady.
  Tick min_tick{};
  /// `max_age_ms` fails the query with Code::TooOld if the newest tick is older.
  double max_age_ms{};
  std::optional<AgentId> agent{};
  std::string faction{};
  /// `points` and `agents` give names that the formula can use.
  std::map<std::string, Point> points{};
  std::map<std::string, AgentId> agents{};
  /// `facings` turns a named point, or "me", for cone(). It is in degrees. Without an entry an agent has its own
  /// facing, and a point has facing 0.
  std::map<std::string, double> facings{};
  /// `at` is the place. Unset means where the asking agent stands.
  std::optional<Point> at{};
  double radius{};
  /// `who` is "all" (the default), "allies", "enemies" or a faction's name.
  std::string who{};
  /// `walk` measures distance on foot, and not in a straight line.
  bool walk{};
  /// `visible` keeps to those whom an eye over the place sees, as visible() does in a formula.
  bool visible{};
  /// `cone`, unless it is zero, keeps to that full angle in degrees about the facing of "me".
  double cone{};
  /// `count` is the most to list. Zero means limits::max_nearby.
  int32_t count{};
  /// `route` says where a `walk` may go. It must have no radius.
  std::string route{};
};
KEHAI_FIELDS(NearbyQuery, kehai_nearby_query, KEHAI_FIELD(min_tick) KEHAI_FIELD(max_age_ms) KEHAI_FIELD(agent) KEHAI_FIELD(faction) KEHAI_FIELD(points) KEHAI_FIELD(agents) KEHAI_FIELD(facings) KEHAI_FIELD(at) KEHAI_FIELD(radius) KEHAI_FIELD(who) KEHAI_FIELD(walk) KEHAI_FIELD(visible) KEHAI_FIELD(cone) KEHAI_FIELD(count) KEHAI_FIELD(route))

/// A Neighbour is an agent in a NearbyAnswer.
struct Neighbour {
  AgentId id{};
  Point at{};
  double distance{};
};
KEHAI_FIELDS(Neighbour, kehai_neighbour, KEHAI_FIELD(id) KEHAI_FIELD(at) KEHAI_FIELD(distance))

/// A NearbyAnswer answers a NearbyQuery.
struct NearbyAnswer {
  /// `tick` is the one committed tick that the whole answer comes from.
  Tick tick{};
  /// `age_ms` is the time since that tick was made, or since the oldest update that it lacks was due.
  double age_ms{};
  /// `snapped` says that a point of the query had to be moved onto the mesh.
  bool snapped{};
  /// `error` refuses this query alone.
  std::optional<Error> error{};
  /// `agents` has the nearest first, and of equally near ones the lowest id.
  std::vector<Neighbour> agents{};
  /// `more` says that the count left some out.
  bool more{};
};
KEHAI_FIELDS(NearbyAnswer, kehai_nearby_answer, KEHAI_FIELD(tick) KEHAI_FIELD(age_ms) KEHAI_FIELD(snapped) KEHAI_FIELD(error) KEHAI_FIELD(agents) KEHAI_FIELD(more))

/// A Link is one of a world's links. Its ends name it.
struct Link {
  /// `from` and `to` are on the mesh.
  Point from{};
  Point to{};
  /// `kind` is that of the way from `from` to `to`.
  std::string kind{};
  bool two_way{};
  double cost{};
  /// `id` is the link's place in the level file's list, or limits::no_link_id.
  int32_t id{};
};
KEHAI_FIELDS(Link, kehai_link, KEHAI_FIELD(from) KEHAI_FIELD(to) KEHAI_FIELD(kind) KEHAI_FIELD(two_way) KEHAI_FIELD(cost) KEHAI_FIELD(id))

/// A LinksQuery asks how the world's links differ from its level file's.
struct LinksQuery {
  /// `min_tick` makes the query wait for that tick, or fail with Code::NotReady.
  Tick min_tick{};
  /// `max_age_ms` fails the query with Code::TooOld if the newest tick is older.
  double max_age_ms{};
  /// `min` and `max`, if given, keep to the links that have an end in that box.
  std::optional<Point> min{};
  std::optional<Point> max{};
  /// `route` counts the links that need a gate which that route passes.
  std::string route{};
  /// `all` compares with no links at all, so that Came has every link and Went has none.
  bool all{};
  /// `version` is that of an earlier answer to the same query. If it still holds, no links are sent.
  std::string version{};
  /// `after` is unset for the first page, and then the previous answer's Next.
  std::optional<Link> after{};
};
KEHAI_FIELDS(LinksQuery, kehai_links_query, KEHAI_FIELD(min_tick) KEHAI_FIELD(max_age_ms) KEHAI_FIELD(min) KEHAI_FIELD(max) KEHAI_FIELD(route) KEHAI_FIELD(all) KEHAI_FIELD(version) KEHAI_FIELD(after))

/// A LinksAnswer is one page of the answer to a LinksQuery.
struct LinksAnswer {
  /// `tick` is the one committed tick that the whole answer comes from.
  Tick tick{};
  /// `age_ms` is the time since that tick was made, or since the oldest update that it lacks was due.
  double age_ms{};
  /// `snapped` says that a point of the query had to be moved onto the mesh.
  bool snapped{};
  /// `error` refuses this query alone.
  std::optional<Error> error{};
  /// `level_hash` names the level file.
  std::string level_hash{};
  /// `version` identifies the level file and the links of all the pages, whichever process answers.
  std::string version{};
  /// `unchanged` says that `version` is the query's, and that the links are left out.
  bool unchanged{};
  /// `came` has the links that the world has and the file has not. `went` has the reverse.
  std::vector<Link> came{};
  std::vector<Link> went{};
  /// `next` is the After of the next page, or unset after the last.
  std::optional<Link> next{};
};
KEHAI_FIELDS(LinksAnswer, kehai_links_answer, KEHAI_FIELD(tick) KEHAI_FIELD(age_ms) KEHAI_FIELD(snapped) KEHAI_FIELD(error) KEHAI_FIELD(level_hash) KEHAI_FIELD(version) KEHAI_FIELD(unchanged) KEHAI_FIELD(came) KEHAI_FIELD(went) KEHAI_FIELD(next))

/// A LevelQuery asks for a part of the world's level file.
struct LevelQuery {
  /// `min_tick` makes the query wait for that tick, or fail with Code::NotReady.
  Tick min_tick{};
  /// `max_age_ms` fails the query with Code::TooOld if the newest tick is older.
  double max_age_ms{};
  int64_t offset{};
};
KEHAI_FIELDS(LevelQuery, kehai_level_query, KEHAI_FIELD(min_tick) KEHAI_FIELD(max_age_ms) KEHAI_FIELD(offset))

/// A LevelAnswer answers a LevelQuery.
struct LevelAnswer {
  /// `tick` is the one committed tick that the whole answer comes from.
  Tick tick{};
  /// `age_ms` is the time since that tick was made, or since the oldest update that it lacks was due.
  double age_ms{};
  /// `snapped` says that a point of the query had to be moved onto the mesh.
  bool snapped{};
  /// `error` refuses this query alone.
  std::optional<Error> error{};
  /// `level_hash` is the file's last 32 bytes in hex, which are the SHA-256 of the rest.
  std::string level_hash{};
  /// of the whole file
  int64_t size{};
  /// `data` is the file from the offset on. It is empty at or past the end.
  std::vector<uint8_t> data{};
};
KEHAI_FIELDS(LevelAnswer, kehai_level_answer, KEHAI_FIELD(tick) KEHAI_FIELD(age_ms) KEHAI_FIELD(snapped) KEHAI_FIELD(error) KEHAI_FIELD(level_hash) KEHAI_FIELD(size) KEHAI_FIELD(data))

/// Fresh says how recent the tick that answers a query must be.
struct Fresh {
  /// `min_tick` makes the query wait for that tick, or fail with Code::NotReady.
  Tick min_tick{};
  /// `max_age_ms` fails the query with Code::TooOld if the newest tick is older.
  double max_age_ms{};
};
KEHAI_FIELDS(Fresh, kehai_fresh, KEHAI_FIELD(min_tick) KEHAI_FIELD(max_age_ms))

/// A Gate is an obstacle that opens and shuts.
struct Gate {
  std::string name{};
  Point min{};
  Point max{};
  bool shut{};
  double yaw{};
  bool round{};
  Blocks blocks{};
  /// `ttl_ms` removes it after that many milliseconds. In a listing it is the time that is left.
  int64_t ttl_ms{};
  /// `owned` makes it the sender's, to leave with the sender's session as its agents do.
  bool owned{};
  /// `claim` lets the change replace or remove what another client owns.
  bool claim{};
};
KEHAI_FIELDS(Gate, kehai_gate, KEHAI_FIELD(name) KEHAI_FIELD(min) KEHAI_FIELD(max) KEHAI_FIELD(shut) KEHAI_FIELD(yaw) KEHAI_FIELD(round) KEHAI_FIELD(blocks) KEHAI_FIELD(ttl_ms) KEHAI_FIELD(owned) KEHAI_FIELD(claim))

/// A Problem is something that is wrong with a world, for as long as it lasts.
struct Problem {
  ProblemCode code{};
  /// `member` is the service that reports it, if one does.
  std::string member{};
  std::string message{};
};
KEHAI_FIELDS(Problem, kehai_problem, KEHAI_FIELD(code) KEHAI_FIELD(member) KEHAI_FIELD(message))

/// A Member is one running service, as it last described itself. Totals count from its start.
struct Member {
  std::string id{};
  Role role{};
  std::string version{};
  int32_t cores{};
  /// `process` is the same for members that share a process, and with it `cpu_seconds` and `memory_bytes` (resident).
  std::string process{};
  double cpu_seconds{};
  int64_t memory_bytes{};
  /// `bytes_in` and `bytes_out` are its totals over NATS.
  int64_t bytes_in{};
  int64_t bytes_out{};
  /// `tick` is the newest that a coordinator or pathfinder holds.
  Tick tick{};
  /// `shards` and `maps` are a propagator's totals, and `queries` is a pathfinder's.
  int64_t shards{};
  int64_t maps{};
  int64_t queries{};
  /// `instances` counts those that a coordinator runs or a pathfinder follows, and `instance_ticks` is a coordinator's
  /// total for them.
  int32_t instances{};
  int64_t instance_ticks{};
};
KEHAI_FIELDS(Member, kehai_member, KEHAI_FIELD(id) KEHAI_FIELD(role) KEHAI_FIELD(version) KEHAI_FIELD(cores) KEHAI_FIELD(process) KEHAI_FIELD(cpu_seconds) KEHAI_FIELD(memory_bytes) KEHAI_FIELD(bytes_in) KEHAI_FIELD(bytes_out) KEHAI_FIELD(tick) KEHAI_FIELD(shards) KEHAI_FIELD(maps) KEHAI_FIELD(queries) KEHAI_FIELD(instances) KEHAI_FIELD(instance_ticks))

/// A Status describes one committed tick of a world, and who is running it.
struct Status {
  /// `tick` is the one committed tick that the whole answer comes from.
  Tick tick{};
  /// `age_ms` is the time since that tick was made, or since the oldest update that it lacks was due.
  double age_ms{};
  /// `snapped` says that a point of the query had to be moved onto the mesh.
  bool snapped{};
  /// `error` refuses this query alone.
  std::optional<Error> error{};
  std::string world{};
  /// if the tick is one's
  std::string instance{};
  double tick_rate{};
  int32_t agents{};
  /// of `agents`, those that don't snap
  int32_t off_mesh{};
  /// and those that Kehai moves
  int32_t movers{};
  int32_t owners{};
  std::vector<Gate> gates{};
  int32_t obstacles{};
  int32_t patches{};
  /// `checksum` is a hash, in hex, of the layers' exact sums.
  std::string checksum{};
  std::string level_hash{};
  std::string config_hash{};
  /// `up` is the level's vertical axis, "y" or "z", `metre` its units in a metre, and `areas` its areas' names.
  std::string up{};
  double metre{};
  std::vector<std::string> areas{};
  /// `min` and `max` are the corners of a box round the mesh, patches included.
  Point min{};
  Point max{};
  /// `agent_radius` is the margin that the mesh keeps from walls, or 0 if that is not known.
  double agent_radius{};
  /// `lineage` changes when acknowledged changes may have been lost.
  std::string lineage{};
  /// `problems` is empty while the world is healthy.
  std::vector<Problem> problems{};
  /// the Member that committed the tick
  std::string leader{};
  /// rises with each change of leader
  uint64_t epoch{};
  int32_t propagators{};
  int32_t pathfinders{};
  std::vector<Member> members{};
};
KEHAI_FIELDS(Status, kehai_status, KEHAI_FIELD(tick) KEHAI_FIELD(age_ms) KEHAI_FIELD(snapped) KEHAI_FIELD(error) KEHAI_FIELD(world) KEHAI_FIELD(instance) KEHAI_FIELD(tick_rate) KEHAI_FIELD(agents) KEHAI_FIELD(off_mesh) KEHAI_FIELD(movers) KEHAI_FIELD(owners) KEHAI_FIELD(gates) KEHAI_FIELD(obstacles) KEHAI_FIELD(patches) KEHAI_FIELD(checksum) KEHAI_FIELD(level_hash) KEHAI_FIELD(config_hash) KEHAI_FIELD(up) KEHAI_FIELD(metre) KEHAI_FIELD(areas) KEHAI_FIELD(min) KEHAI_FIELD(max) KEHAI_FIELD(agent_radius) KEHAI_FIELD(lineage) KEHAI_FIELD(problems) KEHAI_FIELD(leader) KEHAI_FIELD(epoch) KEHAI_FIELD(propagators) KEHAI_FIELD(pathfinders) KEHAI_FIELD(members))

/// An Obstacle is a solid that was placed at run time.
struct Obstacle {
  std::string name{};
  Point min{};
  Point max{};
  double yaw{};
  bool round{};
  Blocks blocks{};
  /// `ttl_ms` removes it after that many milliseconds. In a listing it is the time that is left.
  int64_t ttl_ms{};
  /// `owned` makes it the sender's, to leave with the sender's session as its agents do.
  bool owned{};
  /// `claim` lets the change replace or remove what another client owns.
  bool claim{};
};
KEHAI_FIELDS(Obstacle, kehai_obstacle, KEHAI_FIELD(name) KEHAI_FIELD(min) KEHAI_FIELD(max) KEHAI_FIELD(yaw) KEHAI_FIELD(round) KEHAI_FIELD(blocks) KEHAI_FIELD(ttl_ms) KEHAI_FIELD(owned) KEHAI_FIELD(claim))

/// A Patch describes a piece of navmesh or of geometry that was placed at run time.
struct Patch {
  std::string name{};
  /// `min` and `max`, turned by `yaw` about their middle, bound the ground that it replaces, or its geometry.
  Point min{};
  Point max{};
  double yaw{};
  /// `triangles` is their number in a geometry patch, and 0 in a navmesh patch.
  int32_t triangles{};
  /// `bytes` is what it counts towards limits::max_total_patch_bytes.
  int32_t bytes{};
  /// `ttl_ms` removes it after that many milliseconds. In a listing it is the time that is left.
  int64_t ttl_ms{};
  /// `owned` makes it the sender's, to leave with the sender's session as its agents do.
  bool owned{};
  /// `claim` lets the change replace or remove what another client owns.
  bool claim{};
};
KEHAI_FIELDS(Patch, kehai_patch, KEHAI_FIELD(name) KEHAI_FIELD(min) KEHAI_FIELD(max) KEHAI_FIELD(yaw) KEHAI_FIELD(triangles) KEHAI_FIELD(bytes) KEHAI_FIELD(ttl_ms) KEHAI_FIELD(owned) KEHAI_FIELD(claim))

/// A Watch asks to be told when agents come within `radius` and go, or else when a `formula` rises above a value and
/// falls back.
struct Watch {
  WatchId id{};
  std::optional<AgentId> agent{};
  std::string faction{};
  /// `points` and `agents` give names that the formula can use.
  std::map<std::string, Point> points{};
  std::map<std::string, AgentId> agents{};
  /// `facings` turns a named point, or "me", for cone(). It is in degrees. Without an entry an agent has its own
  /// facing, and a point has facing 0.
  std::map<std::string, double> facings{};
  /// `at` is where to watch from. Unset means wherever the Asker's agent stands.
  std::optional<Point> at{};
  /// `radius` is the straight distance within which an agent enters. The Asker's own never does.
  double radius{};
  /// `who` is "enemies", "allies", a faction's name or "all", which is the default.
  std::string who{};
  /// `visible` keeps to agents that are in sight.
  bool visible{};
  /// `cone` keeps to agents within a cone that many degrees wide, round the facing of "me". Zero means all round.
  double cone{};
  /// `count` is the most agents that are in the watch at once. They keep their places, and the nearest takes one that
  /// is free. Zero means limits::default_watch_count, and an EventKind::Fault while that is too few.
  int32_t count{};
  /// `linger_ms` is how long an agent stays that is in range, but out of sight or of the cone. Unset means
  /// limits::default_linger_ms.
  std::optional<double> linger_ms{};
  /// `formula` makes the watch enter when its value is more than `above`.
  std::string formula{};
  double above{};
  /// `margin` is how far past `radius` an agent may go, or below `above` the value may fall, before it leaves. Unset
  /// means limits::default_margin_share of that.
  std::optional<double> margin{};
};
KEHAI_FIELDS(Watch, kehai_watch, KEHAI_FIELD(id) KEHAI_FIELD(agent) KEHAI_FIELD(faction) KEHAI_FIELD(points) KEHAI_FIELD(agents) KEHAI_FIELD(facings) KEHAI_FIELD(at) KEHAI_FIELD(radius) KEHAI_FIELD(who) KEHAI_FIELD(visible) KEHAI_FIELD(cone) KEHAI_FIELD(count) KEHAI_FIELD(linger_ms) KEHAI_FIELD(formula) KEHAI_FIELD(above) KEHAI_FIELD(margin))

/// An Event is one change to a watch.
struct Event {
  EventKind kind{};
  WatchId watch{};
  /// `tick` is that in which the change was seen.
  Tick tick{};
  /// `agent` is who entered or left. It is 0 for a formula.
  AgentId agent{};
  /// `value` is the distance of an agent that enters, or the formula's value if it could be read. Otherwise it is 0.
  double value{};
  std::optional<Error> error{};
};
KEHAI_FIELDS(Event, kehai_event, KEHAI_FIELD(kind) KEHAI_FIELD(watch) KEHAI_FIELD(tick) KEHAI_FIELD(agent) KEHAI_FIELD(value) KEHAI_FIELD(error))

/// Events is what has happened to a client's watches since it last asked.
struct Events {
  /// Events are in the order of their ticks.
  std::vector<Event> events{};
  /// `tick` is the last in which every watch was looked at, and `age_ms` is its age.
  Tick tick{};
  double age_ms{};
  /// `stale` says why, for as long as the watches cannot be kept current. They catch up by themselves.
  std::optional<Error> stale{};
};
KEHAI_FIELDS(Events, kehai_events, KEHAI_FIELD(events) KEHAI_FIELD(tick) KEHAI_FIELD(age_ms) KEHAI_FIELD(stale))

/// An InstanceChange makes or removes an instance: a private copy of a world, with agents, ground and ticks of its own.
/// Making one that exists only sets its time to live, and removing one that does not is accepted.
struct InstanceChange {
  /// `id` is 1 to 64 letters, digits, '_' or '-'.
  std::string id{};
  /// `ttl_ms` has the instance removed once it has had no agents for that long. Zero means never.
  int64_t ttl_ms{};
  bool remove{};
};
KEHAI_FIELDS(InstanceChange, kehai_instance_change, KEHAI_FIELD(id) KEHAI_FIELD(ttl_ms) KEHAI_FIELD(remove))

/// An Instance describes one, as of its newest tick.
struct Instance {
  std::string id{};
  int32_t agents{};
  Tick tick{};
  /// `leader` is the Member that runs it, and is empty in process.
  std::string leader{};
  int64_t ttl_ms{};
};
KEHAI_FIELDS(Instance, kehai_instance, KEHAI_FIELD(id) KEHAI_FIELD(agents) KEHAI_FIELD(tick) KEHAI_FIELD(leader) KEHAI_FIELD(ttl_ms))

/// A Restore tells how a client sent its agents again.
struct Restore {
  /// `instance` is the id of the instance that they are in, or "" for the world itself.
  std::string instance{};
  /// `world_lost` says that the world went on without its newest copy. Some or all ownerless agents, obstacles and
  /// patches, and changes to gates, may be gone, and the client does not restore those. If it is false, the cluster had
  /// only ended this client's session.
  bool world_lost{};
  /// `tick` is a committed tick that holds the restored agents.
  Tick tick{};
  /// `restored` counts the agents that are back.
  int32_t restored{};
  /// `dropped` lists those that were refused, most likely because another client has them now. This client has
  /// forgotten them.
  std::vector<AgentId> dropped{};
  /// `restored_orders` counts the movers that have the last order that this client gave them again, and go on from
  /// where its frames last had them. `dropped_orders` lists the agents whose orders were refused, as when a target is
  /// gone.
  int32_t restored_orders{};
  std::vector<AgentId> dropped_orders{};
  /// `restored_ground` counts the owned gates, obstacles and patches that are back, and `dropped_ground` names those
  /// that were refused.
  int32_t restored_ground{};
  std::vector<std::string> dropped_ground{};
};
KEHAI_FIELDS(Restore, kehai_restore, KEHAI_FIELD(instance) KEHAI_FIELD(world_lost) KEHAI_FIELD(tick) KEHAI_FIELD(restored) KEHAI_FIELD(dropped) KEHAI_FIELD(restored_orders) KEHAI_FIELD(dropped_orders) KEHAI_FIELD(restored_ground) KEHAI_FIELD(dropped_ground))

/// A TickReport announces a committed tick and what it took.
struct TickReport {
  int32_t v{};
  uint64_t epoch{};
  Tick tick{};
  /// `gates_tick` is the last tick in which a gate, obstacle or patch changed the ground.
  Tick gates_tick{};
  int32_t agents{};
  /// changes applied
  int32_t rows{};
  /// changes held over for maps
  int32_t waiting{};
  /// `movers_waiting` are those of `movers` that wait for a path, and `paths` counts the queries answered for them
  /// since the tick before.
  int32_t movers{};
  int32_t movers_waiting{};
  int32_t paths{};
  /// `cache_hits` counts the agent maps that were at hand, and `cache_misses` those that a propagator had to be asked
  /// for.
  int32_t cache_hits{};
  int32_t cache_misses{};
  int64_t cache_bytes{};
  int64_t redis_bytes{};
  /// `total_ms` runs from when the tick was due to its commit. A tick is `late` if that is longer than the tick period.
  double total_ms{};
  bool late{};
  /// moving, snapping, and looking up maps
  double snap_ms{};
  /// waiting for propagators
  double maps_ms{};
  /// adding maps, composing, packing chunks
  double reduce_ms{};
  /// the Redis transaction
  double commit_ms{};
};
KEHAI_FIELDS(TickReport, kehai_tick_report, KEHAI_FIELD(v) KEHAI_FIELD(epoch) KEHAI_FIELD(tick) KEHAI_FIELD(gates_tick) KEHAI_FIELD(agents) KEHAI_FIELD(rows) KEHAI_FIELD(waiting) KEHAI_FIELD(movers) KEHAI_FIELD(movers_waiting) KEHAI_FIELD(paths) KEHAI_FIELD(cache_hits) KEHAI_FIELD(cache_misses) KEHAI_FIELD(cache_bytes) KEHAI_FIELD(redis_bytes) KEHAI_FIELD(total_ms) KEHAI_FIELD(late) KEHAI_FIELD(snap_ms) KEHAI_FIELD(maps_ms) KEHAI_FIELD(reduce_ms) KEHAI_FIELD(commit_ms))

/// A Replacement is a world file and a level, in memory.
struct Replacement {
  std::string world_text{};
  std::vector<uint8_t> level_bytes{};
};
KEHAI_FIELDS(Replacement, kehai_replacement, KEHAI_FIELD(world_text) KEHAI_FIELD(level_bytes))

/// FollowOptions say when a follower asks again. A field that is not above zero takes its default.
struct FollowOptions {
  /// `moved` is how far the target may move, or the NPC stray from its path, before the path is replaced. The default
  /// is 1 m.
  double moved{};
  /// `risen` is the share by which the cost of the rest of a path may rise. The default is 0.2.
  double risen{};
  /// `recheck_ms` is the least time between checks of a path for its cost and for shut gates. By default every refresh
  /// checks.
  int64_t recheck_ms{};
  /// `arrive` is how close to a waypoint counts as being there. The default is 0.25 m.
  double arrive{};
};
KEHAI_FIELDS(FollowOptions, kehai_follow_options, KEHAI_FIELD(moved) KEHAI_FIELD(risen) KEHAI_FIELD(recheck_ms) KEHAI_FIELD(arrive))

/// A FollowQuery says how an `npc`'s paths are priced. Its steps supply their ends.
struct FollowQuery {
  AgentId npc{};
  PathQuery query{};
};
KEHAI_FIELDS(FollowQuery, kehai_follow_query, KEHAI_FIELD(npc) KEHAI_FIELD(query))

/// A StepQuery says where an `npc` and its target are.
struct StepQuery {
  AgentId npc{};
  Point at{};
  Point target{};
};
KEHAI_FIELDS(StepQuery, kehai_step_query, KEHAI_FIELD(npc) KEHAI_FIELD(at) KEHAI_FIELD(target))

/// A Step is what an NPC should do next.
struct Step {
  /// `to` is the waypoint to head for. With no path to follow, it is where the NPC is.
  Point to{};
  /// `link` is the link to cross to get there. A walk has none.
  std::optional<PathLink> link{};
  /// `status` is that of the path, and is unset while there is none.
  PathStatus status{};
  /// `done` says that the NPC is at the end of a path to where its target is now.
  bool done{};
  /// `error` is why the latest query for this NPC was refused, if it was.
  std::optional<Error> error{};
};
KEHAI_FIELDS(Step, kehai_step, KEHAI_FIELD(to) KEHAI_FIELD(link) KEHAI_FIELD(status) KEHAI_FIELD(done) KEHAI_FIELD(error))

/// A FollowedPath is an NPC's whole path, and the segment of it that the NPC is on.
struct FollowedPath {
  PathAnswer path{};
  int32_t segment{};
};
KEHAI_FIELDS(FollowedPath, kehai_followed_path, KEHAI_FIELD(path) KEHAI_FIELD(segment))

/// LinkChanges are the links that came and went between two polls.
struct LinkChanges {
  Tick tick{};
  std::vector<Link> came{};
  std::vector<Link> went{};
  /// `new_level` says that the level file has been replaced. Unless the query asks for all links, `came` and `went` are
  /// then the differences from the new file.
  bool new_level{};
};
KEHAI_FIELDS(LinkChanges, kehai_link_changes, KEHAI_FIELD(tick) KEHAI_FIELD(came) KEHAI_FIELD(went) KEHAI_FIELD(new_level))

} // namespace kehai

#include "call.hpp"

namespace kehai {

/// Keeps NPCs' paths fresh while they and their targets move. Step it in every frame, and refresh it now and then.
class Follower : public detail::Handle<kehai_follower, 2> {
public:
  using Handle::Handle;

  /// Starts keeping paths for NPCs, in place of any that they had. It ends at once.
  Call<Done> follow(Span<FollowQuery> queries) const { return Call<Done>(detail::start(native().id, 45, queries)); }

  /// Stops keeping paths for NPCs. It ends at once.
  Call<Done> forget(Span<AgentId> npcs) const { return Call<Done>(detail::start(native().id, 46, npcs)); }

  /// Notes where NPCs and their targets are, and says what each should do next. It ends at once.
  Call<std::vector<Step>> step(Span<StepQuery> queries) const { return Call<std::vector<Step>>(detail::start(native().id, 47, queries)); }
  Call<Step> step(const StepQuery& query) const { return Call<Step>(detail::start(native().id, 47, detail::one(query))); }

  /// Checks the paths in use, replaces those that have gone stale, and gives their number.
  Call<int32_t> refresh() const { return Call<int32_t>(detail::start(native().id, 48)); }

  /// Gives NPCs' whole paths. It ends at once.
  Call<std::vector<FollowedPath>> path(Span<AgentId> npcs) const { return Call<std::vector<FollowedPath>>(detail::start(native().id, 49, npcs)); }
};

/// Tells which links came and went between its polls.
class LinkWatcher : public detail::Handle<kehai_link_watcher, 2> {
public:
  using Handle::Handle;

  /// Gives the links that came and went since the last poll that succeeded. The first compares with the level file.
  Call<LinkChanges> poll(const Fresh& fresh = {}) const { return Call<LinkChanges>(detail::start(native().id, 51, detail::one(fresh))); }
};

/// A world or an instance, on a cluster or in this process. Any thread may call it, and changes take effect in the
/// order of their calls.
class World : public detail::Handle<kehai_world, 2> {
public:
  using Handle::Handle;

  /// Connects to a world of a cluster, which need not be running yet. The connection is remade for as long as it takes.
  static Call<World> connect(const ConnectOptions& options) { return Call<World>(detail::start(0, 0, detail::one(options))); }

  /// Runs a world in this process, with the same calls and answers as a cluster's.
  static Call<World> open(const EngineOptions& options) { return Call<World>(detail::start(0, 1, detail::one(options))); }

  /// Adds or replaces agents, which then belong to this world handle and leave with it.
  Call<Ack> upsert(Span<Agent> agents) const { return Call<Ack>(detail::start(native().id, 3, agents)); }

  /// Upserts agents, and takes them over from other owners.
  Call<Ack> claim(Span<Agent> agents) const { return Call<Ack>(detail::start(native().id, 4, agents)); }

  /// Adds or replaces agents that have no owner, and stay until they are removed.
  Call<Ack> put(Span<Agent> agents) const { return Call<Ack>(detail::start(native().id, 5, agents)); }

  /// Removes the caller's own or ownerless agents. An unknown id is accepted.
  Call<Ack> remove(Span<AgentId> ids) const { return Call<Ack>(detail::start(native().id, 6, ids)); }

  /// Makes agents movers, which Kehai walks, or gives movers new orders.
  Call<Ack> order(Span<Order> orders) const { return Call<Ack>(detail::start(native().id, 7, orders)); }

  /// Opens, shuts, adds or removes gates.
  Call<Ack> set_gates(Span<GateChange> changes) const { return Call<Ack>(detail::start(native().id, 8, changes)); }

  /// Adds, replaces or removes obstacles.
  Call<Ack> set_obstacles(Span<ObstacleChange> changes) const { return Call<Ack>(detail::start(native().id, 9, changes)); }

  /// Adds, replaces or removes patches.
  Call<Ack> set_patches(Span<PatchChange> changes) const { return Call<Ack>(detail::start(native().id, 10, changes)); }

  /// Gives the movers that have changed since the last frame, and what has happened to them. After an error, ask again
  /// with the same frame: nothing is lost.
  Call<Frame> poll_frame(const Frame& last, const FrameQuery& query = {}) const { return Call<Frame>(detail::start(native().id, 11, detail::one(FrameRequest{{last.lineage, last.tick, last.event}, query}))); }

  /// Polls for a frame once there is a later tick than the last frame's.
  Call<Frame> wait_frame(const Frame& last, const FrameQuery& query = {}) const { return Call<Frame>(detail::start(native().id, 12, detail::one(FrameRequest{{last.lineage, last.tick, last.event}, query}))); }

  /// Gives a formula's value at a point.
  Call<std::vector<SampleAnswer>> sample(Span<SampleQuery> queries) const { return Call<std::vector<SampleAnswer>>(detail::start(native().id, 13, queries)); }
  Call<SampleAnswer> sample(const SampleQuery& query) const { return Call<SampleAnswer>(detail::start(native().id, 13, detail::one(query))); }

  /// Gives the cheapest way between two points.
  Call<std::vector<PathAnswer>> path(Span<PathQuery> queries) const { return Call<std::vector<PathAnswer>>(detail::start(native().id, 14, queries)); }
  Call<PathAnswer> path(const PathQuery& query) const { return Call<PathAnswer>(detail::start(native().id, 14, detail::one(query))); }

  /// Says where to stand.
  Call<std::vector<BestAnswer>> best(Span<BestQuery> queries) const { return Call<std::vector<BestAnswer>>(detail::start(native().id, 15, queries)); }
  Call<BestAnswer> best(const BestQuery& query) const { return Call<BestAnswer>(detail::start(native().id, 15, detail::one(query))); }

  /// Ends held claims.
  Call<std::vector<ReleaseAnswer>> release(Span<ReleaseQuery> queries) const { return Call<std::vector<ReleaseAnswer>>(detail::start(native().id, 16, queries)); }
  Call<ReleaseAnswer> release(const ReleaseQuery& query) const { return Call<ReleaseAnswer>(detail::start(native().id, 16, detail::one(query))); }

  /// Gives a formula's terms at a point, and the agents behind them.
  Call<std::vector<ExplainAnswer>> explain(Span<ExplainQuery> queries) const { return Call<std::vector<ExplainAnswer>>(detail::start(native().id, 17, queries)); }
  Call<ExplainAnswer> explain(const ExplainQuery& query) const { return Call<ExplainAnswer>(detail::start(native().id, 17, detail::one(query))); }

  /// Gives the nearest open ground to a point.
  Call<std::vector<NearestAnswer>> nearest(Span<NearestQuery> queries) const { return Call<std::vector<NearestAnswer>>(detail::start(native().id, 18, queries)); }
  Call<NearestAnswer> nearest(const NearestQuery& query) const { return Call<NearestAnswer>(detail::start(native().id, 18, detail::one(query))); }

  /// Follows a straight line along the ground, or a line of sight.
  Call<std::vector<RayAnswer>> ray(Span<RayQuery> queries) const { return Call<std::vector<RayAnswer>>(detail::start(native().id, 19, queries)); }
  Call<RayAnswer> ray(const RayQuery& query) const { return Call<RayAnswer>(detail::start(native().id, 19, detail::one(query))); }

  /// Says where a pushed body ends, sliding along walls.
  Call<std::vector<SlideAnswer>> slide(Span<SlideQuery> queries) const { return Call<std::vector<SlideAnswer>>(detail::start(native().id, 20, queries)); }
  Call<SlideAnswer> slide(const SlideQuery& query) const { return Call<SlideAnswer>(detail::start(native().id, 20, detail::one(query))); }

  /// Gives random points, even by area.
  Call<std::vector<RandomAnswer>> random(Span<RandomQuery> queries) const { return Call<std::vector<RandomAnswer>>(detail::start(native().id, 21, queries)); }
  Call<RandomAnswer> random(const RandomQuery& query) const { return Call<RandomAnswer>(detail::start(native().id, 21, detail::one(query))); }

  /// Gives the agents near a place, nearest first.
  Call<std::vector<NearbyAnswer>> nearby(Span<NearbyQuery> queries) const { return Call<std::vector<NearbyAnswer>>(detail::start(native().id, 22, queries)); }
  Call<NearbyAnswer> nearby(const NearbyQuery& query) const { return Call<NearbyAnswer>(detail::start(native().id, 22, detail::one(query))); }

  /// Gives a page of the links that differ from the level file's.
  Call<std::vector<LinksAnswer>> links(Span<LinksQuery> queries) const { return Call<std::vector<LinksAnswer>>(detail::start(native().id, 23, queries)); }
  Call<LinksAnswer> links(const LinksQuery& query) const { return Call<LinksAnswer>(detail::start(native().id, 23, detail::one(query))); }

  /// Gives a part of the level file.
  Call<std::vector<LevelAnswer>> level(Span<LevelQuery> queries) const { return Call<std::vector<LevelAnswer>>(detail::start(native().id, 24, queries)); }
  Call<LevelAnswer> level(const LevelQuery& query) const { return Call<LevelAnswer>(detail::start(native().id, 24, detail::one(query))); }

  /// Gives all the pages of links as one.
  Call<LinksAnswer> list_links(const LinksQuery& query = {}) const { return Call<LinksAnswer>(detail::start(native().id, 25, detail::one(query))); }

  /// Gives up to 1,048,576 random points, which it asks for in parts.
  Call<RandomAnswer> random_points(const RandomQuery& query) const { return Call<RandomAnswer>(detail::start(native().id, 26, detail::one(query))); }

  /// Gives the whole level file, checked against its hash.
  Call<std::vector<uint8_t>> fetch_level(const Fresh& fresh = {}) const { return Call<std::vector<uint8_t>>(detail::start(native().id, 27, detail::one(fresh))); }

  /// Describes the newest tick.
  Call<Status> status(const Fresh& fresh = {}) const { return Call<Status>(detail::start(native().id, 28, detail::one(fresh))); }

  /// Lists every agent in the world.
  Call<std::vector<Agent>> agents() const { return Call<std::vector<Agent>>(detail::start(native().id, 29)); }

  /// Lists the obstacles whose names start with a prefix, in order of name.
  Call<std::vector<Obstacle>> obstacles(const std::string& prefix = {}) const { return Call<std::vector<Obstacle>>(detail::start(native().id, 30, detail::one(prefix))); }

  /// Lists the patches whose names start with a prefix, in order of name.
  Call<std::vector<Patch>> patches(const std::string& prefix = {}) const { return Call<std::vector<Patch>>(detail::start(native().id, 31, detail::one(prefix))); }

  /// Adds or replaces watches. It ends once their first events are ready.
  Call<Ack> watch(Span<Watch> watches) const { return Call<Ack>(detail::start(native().id, 32, watches)); }

  /// Removes watches, and all who are in them leave. An unknown id is accepted.
  Call<Done> unwatch(Span<WatchId> ids) const { return Call<Done>(detail::start(native().id, 33, ids)); }

  /// Gives what has happened to the watches since the last poll. On a cluster it ends at once.
  Call<Events> poll_events() const { return Call<Events>(detail::start(native().id, 34)); }

  /// Polls once there are events, or the watches go stale or catch up. It has no timeout.
  Call<Events> wait_events() const { return Call<Events>(detail::start(native().id, 35)); }

  /// Makes and removes instances of the world. Once it has ended, a new instance answers.
  Call<Ack> set_instances(Span<InstanceChange> changes) const { return Call<Ack>(detail::start(native().id, 36, changes)); }

  /// Lists the instances whose ids start with a prefix, in order of id.
  Call<std::vector<Instance>> instances(const std::string& prefix = {}) const { return Call<std::vector<Instance>>(detail::start(native().id, 37, detail::one(prefix))); }

  /// Gives a handle of an instance, which need not exist yet. Handles of one id share what they own, which leaves with
  /// the last of them or with the world's own handle. It ends at once, unless the last one is still closing.
  Call<World> instance(const std::string& id) const { return Call<World>(detail::start(native().id, 38, detail::one(id))); }

  /// Lists the times since the last poll that the cluster dropped this handle's agents and they were sent again. It
  /// ends at once.
  Call<std::vector<Restore>> poll_restores() const { return Call<std::vector<Restore>>(detail::start(native().id, 39)); }

  /// Gives a cluster's reports of its ticks since the last poll, up to the newest 1,024. The first poll begins to
  /// listen.
  Call<std::vector<TickReport>> poll_ticks() const { return Call<std::vector<TickReport>>(detail::start(native().id, 40)); }

  /// Moves the manual clock of an engine on. The next call takes the steps that are then due, up to a second's worth.
  Call<Done> advance(double seconds) const { return Call<Done>(detail::start(native().id, 41, detail::one(seconds))); }

  /// Has an engine read its files again, and gives the first tick under them. Agents, gates, obstacles and patches
  /// stay.
  Call<Tick> reload() const { return Call<Tick>(detail::start(native().id, 42)); }

  /// Reloads an engine from memory.
  Call<Tick> replace(const Replacement& files) const { return Call<Tick>(detail::start(native().id, 43, detail::one(files))); }

  /// Makes a follower, which keeps paths fresh for NPCs that the game moves itself. It ends at once.
  Call<Follower> follower(const FollowOptions& options = {}) const { return Call<Follower>(detail::start(native().id, 44, detail::one(options))); }

  /// Makes a watcher of the links that a query lists. It ends at once.
  Call<LinkWatcher> link_watcher(const LinksQuery& query = {}) const { return Call<LinkWatcher>(detail::start(native().id, 50, detail::one(query))); }
};

} // namespace kehai
