// Code generated from pkg/msg by go test ./internal/tools/sdkgen -update. DO NOT EDIT.
// Include kehai.h, which explains these.

// Keeps NPCs' paths fresh while they and their targets move. Step it in every frame, and refresh it now and then.
typedef struct kehai_follower { uint64_t id; } kehai_follower;

// Tells which links came and went between its polls.
typedef struct kehai_link_watcher { uint64_t id; } kehai_link_watcher;

// A world or an instance, on a cluster or in this process. Any thread may call it, and changes take effect in the order
// of their calls.
typedef struct kehai_world { uint64_t id; } kehai_world;

// Collects calls as they end.
typedef struct kehai_queue { uint64_t id; } kehai_queue;

// A kehai_code says why something was refused. Codes are stable; messages are for people and may change.
typedef int32_t kehai_code;
enum {
  KEHAI_CODE_OK = 0,
  // malformed, or a value out of range
  KEHAI_CODE_INVALID = 1,
  // a protocol version that the service doesn't speak
  KEHAI_CODE_VERSION = 2,
  // past a stated limit
  KEHAI_CODE_LIMIT = 3,
  // no such faction, profile, route, gate or link kind
  KEHAI_CODE_UNKNOWN_NAME = 4,
  // no such agent in the tick
  KEHAI_CODE_UNKNOWN_AGENT = 5,
  // the instance was never made, or has been removed
  KEHAI_CODE_NO_INSTANCE = 6,
  // the message gives the column
  KEHAI_CODE_BAD_FORMULA = 7,
  // too far from the mesh to snap
  KEHAI_CODE_OFF_MESH = 8,
  // a warning: an agent stands in an obstacle or a shut gate
  KEHAI_CODE_INSIDE = 9,
  // no tick yet, or min_tick was not reached in time
  KEHAI_CODE_NOT_READY = 10,
  // the newest tick is older than max_age_ms
  KEHAI_CODE_TOO_OLD = 11,
  // a queue is full; nothing was done
  KEHAI_CODE_OVERLOADED = 12,
  // nobody answered in time; an update's outcome is unknown
  KEHAI_CODE_UNAVAILABLE = 13,
  // the update's tick is past the horizon
  KEHAI_CODE_STALE = 14,
  // the session has ended; say hello and send the agents again
  KEHAI_CODE_UNKNOWN_OWNER = 15,
  // another owner has the agent, gate, obstacle or patch; claim it
  KEHAI_CODE_NOT_OWNER = 16,
  // another writer changed it after the update's tick
  KEHAI_CODE_CONFLICT = 17,
  // one that this release does not know
  KEHAI_CODE_OTHER = -1,
};
static inline const char *kehai_code_name(kehai_code value) {
  static const char *const names[] = {"", "invalid", "version", "limit", "unknown_name", "unknown_agent", "no_instance", "bad_formula", "off_mesh", "inside", "not_ready", "too_old", "overloaded", "unavailable", "stale", "unknown_owner", "not_owner", "conflict"};
  return (size_t)value < sizeof names / sizeof *names ? names[value] : "other";
}

// A kehai_error is a refusal of one message, row or query.
typedef struct kehai_error {
  kehai_code code;
  const char *message;
  // `held` goes with KEHAI_CODE_UNAVAILABLE, for a change that the leader has taken in and not yet applied. It will
  // apply it as soon as it can, unless it loses the lead first.
  bool held;
} kehai_error;

// kehai_connect_options say how to reach a world of a cluster. Only `world` is required.
typedef struct kehai_connect_options {
  // `url` is the NATS server, or several with commas between. Empty means nats://127.0.0.1:4222.
  const char *url;
  const char *world;
  // `instance`, if set, connects straight to that instance of the world.
  const char *instance;
  // `timeout_ms` bounds each call, retries included. Zero means 10 s.
  int64_t timeout_ms;
  // `absent_timeout_ms` ends a call early once NATS has said for that long that no service is listening. Zero means
  // never, which rides out restarts.
  int64_t absent_timeout_ms;
  // `max_age_ms` is the oldest tick that may answer a query that sets no limit of its own. Zero means any.
  double max_age_ms;
  // `user` and `password`, `token`, or `creds_file`, which holds a JWT and a seed, let the client into NATS.
  const char *user;
  const char *password;
  const char *token;
  const char *creds_file;
  // `ca_file` has the authorities to trust, and `cert_file` and `key_file` the client's own certificate. Each turns TLS
  // on.
  const char *ca_file;
  const char *cert_file;
  const char *key_file;
} kehai_connect_options;
typedef struct kehai_byte_list { const uint8_t *items; size_t count; } kehai_byte_list;

// kehai_engine_options say what world to run in this process. With a level alone, it has paths and no influence.
typedef struct kehai_engine_options {
  // `world_file` is the path of a world file.
  const char *world_file;
  // `level_file` is the path of a level, in place of any that the world file names.
  const char *level_file;
  // `world_text` and `level_bytes` are the contents of those files, for a game that keeps them in its own archives.
  const char *world_text;
  kehai_byte_list level_bytes;
  // `cache_m_b` bounds the world's agent maps, and again those that its instances share. Zero means 512 MiB.
  int32_t cache_m_b;
  // `manual_clock` stops the world's time until the game advances it. The same calls then give the same positions.
  bool manual_clock;
  // `blocking` runs each call on the caller's thread, but for those that wait or reload. That saves two switches of
  // thread.
  bool blocking;
} kehai_engine_options;
typedef uint64_t kehai_agent_id;
typedef struct kehai_point { double x, y, z; } kehai_point;
typedef struct kehai_optional_double { bool set; double value; } kehai_optional_double;

// A kehai_agent is a source of influence.
typedef struct kehai_agent {
  kehai_agent_id id;
  // `at` is kept to a thousandth of the level's unit.
  kehai_point at;
  const char *faction;
  const char *profile;
  // `strength` is 0 to 1,000, kept in steps of 1/256. Unset means 1.
  kehai_optional_double strength;
  // `facing` is in degrees, kept to a hundredth: 0 is along +x and 90 along the other ground axis.
  double facing;
  // `ttl_ms` removes the agent that many milliseconds after this update. Zero means never.
  int64_t ttl_ms;
} kehai_agent;
typedef struct kehai_agent_list { const kehai_agent *items; size_t count; } kehai_agent_list;
typedef uint64_t kehai_tick;

// A kehai_row_error is about one row of a batch.
typedef struct kehai_row_error {
  // the index in the batch, from 0
  int32_t row;
  kehai_code code;
  const char *message;
} kehai_row_error;
typedef struct kehai_row_error_list { const kehai_row_error *items; size_t count; } kehai_row_error_list;
typedef struct kehai_agent_id_list { const kehai_agent_id *items; size_t count; } kehai_agent_id_list;

// A kehai_ack is the outcome of a batch of changes.
typedef struct kehai_ack {
  // `tick` is a committed tick that holds every accepted row, or a newer change to it.
  kehai_tick tick;
  int32_t accepted;
  int32_t refused;
  // `errors` has one entry for each refused row, in order.
  kehai_row_error_list errors;
  // `warnings` are about accepted rows: KEHAI_CODE_OFF_MESH, KEHAI_CODE_INSIDE, or KEHAI_CODE_UNKNOWN_NAME for a
  // removal that found nothing.
  kehai_row_error_list warnings;
  // `inside` lists, in order, the agents that stand in the batch's obstacles or shut gates.
  kehai_agent_id_list inside;
} kehai_ack;

// A kehai_order_kind says what a mover is to do.
typedef uint8_t kehai_order_kind;
enum {
  // walk to To
  KEHAI_ORDER_GO = 0,
  // keep within Within of the agent Target
  KEHAI_ORDER_FOLLOW = 1,
  // walk to each of Points in turn, and then begin again
  KEHAI_ORDER_PATROL = 2,
  // come to rest, and still make way for others
  KEHAI_ORDER_STOP = 3,
  // stop being a mover: only the game's updates move it
  KEHAI_ORDER_RELEASE = 4,
};
static inline const char *kehai_order_kind_name(kehai_order_kind value) {
  static const char *const names[] = {"go", "follow", "patrol", "stop", "release"};
  return (size_t)value < sizeof names / sizeof *names ? names[value] : "other";
}
typedef struct kehai_point_list { const kehai_point *items; size_t count; } kehai_point_list;

// A kehai_order makes an agent a mover, which Kehai walks. It replaces the agent's last order, and stays through
// updates, claims and changes of leader. Giving a mover the order that it has restarts nothing.
typedef struct kehai_order {
  kehai_agent_id id;
  kehai_order_kind kind;
  // `to` is the goal of KEHAI_ORDER_GO, `target` that of KEHAI_ORDER_FOLLOW, and `points` those of KEHAI_ORDER_PATROL.
  // `points` are kept to a thousandth of the level's unit.
  kehai_point to;
  kehai_agent_id target;
  kehai_point_list points;
  // `within` is how near its goal the mover stops. Zero means as near as it can get.
  double within;
  // `route` names a route of the world file. Empty means the shortest way.
  const char *route;
  // `speed`, in the level's unit a second, and `radius` replace those of the body of the agent's profile, unless they
  // are zero. Like `within`, they travel as float32.
  double speed;
  double radius;
  // `tag` is the game's own. kehai_events carry it, so that those of an earlier order can be told apart.
  uint32_t tag;
} kehai_order;
typedef struct kehai_order_list { const kehai_order *items; size_t count; } kehai_order_list;
typedef struct kehai_optional_point { bool set; kehai_point value; } kehai_optional_point;

// kehai_blocks says what a gate or obstacle stops.
typedef int32_t kehai_blocks;
enum {
  KEHAI_BLOCKS_ALL = 0,
  // a fence
  KEHAI_BLOCKS_WALK = 1,
  // smoke
  KEHAI_BLOCKS_SIGHT = 2,
  // one that this release does not know
  KEHAI_BLOCKS_OTHER = -1,
};
static inline const char *kehai_blocks_name(kehai_blocks value) {
  static const char *const names[] = {"", "walk", "sight"};
  return (size_t)value < sizeof names / sizeof *names ? names[value] : "other";
}

// A kehai_gate_change opens or shuts a gate. With `min` and `max` it also adds it, or replaces its shape and Lease,
// which are as in a kehai_obstacle_change.
typedef struct kehai_gate_change {
  const char *name;
  bool shut;
  kehai_optional_point min;
  kehai_optional_point max;
  // `remove` deletes a gate that was added at run time.
  bool remove;
  double yaw;
  bool round;
  kehai_blocks blocks;
  // `ttl_ms` removes it after that many milliseconds. In a listing it is the time that is left.
  int64_t ttl_ms;
  // `owned` makes it the sender's, to leave with the sender's session as its agents do.
  bool owned;
  // `claim` lets the change replace or remove what another client owns.
  bool claim;
} kehai_gate_change;
typedef struct kehai_gate_change_list { const kehai_gate_change *items; size_t count; } kehai_gate_change_list;

// A kehai_obstacle_change adds, replaces or removes an obstacle. Obstacles, gates and patches each have names of their
// own.
typedef struct kehai_obstacle_change {
  const char *name;
  // `min` and `max` are the corners of the box before it is turned.
  kehai_optional_point min;
  kehai_optional_point max;
  // `yaw` turns the box about its middle, in degrees, as an agent's facing turns.
  double yaw;
  // `round` makes it the upright cylinder inside the box.
  bool round;
  kehai_blocks blocks;
  // `ttl_ms` removes it after that many milliseconds. In a listing it is the time that is left.
  int64_t ttl_ms;
  // `owned` makes it the sender's, to leave with the sender's session as its agents do.
  bool owned;
  // `claim` lets the change replace or remove what another client owns.
  bool claim;
  bool remove;
} kehai_obstacle_change;
typedef struct kehai_obstacle_change_list { const kehai_obstacle_change *items; size_t count; } kehai_obstacle_change_list;
typedef struct kehai_double_list { const double *items; size_t count; } kehai_double_list;
typedef struct kehai_uint32_list { const uint32_t *items; size_t count; } kehai_uint32_list;
typedef struct kehai_uint32_list_list { const kehai_uint32_list *items; size_t count; } kehai_uint32_list_list;
typedef struct kehai_text_list { const char *const *items; size_t count; } kehai_text_list;

// A kehai_patch_link is a link that comes and goes with its patch.
typedef struct kehai_patch_link {
  kehai_point from;
  kehai_point to;
  // `kind` is drop, climb, leap or custom. Empty means custom.
  const char *kind;
  bool two_way;
  // `cost` is the whole cost of crossing. Zero means the link's length.
  double cost;
} kehai_patch_link;
typedef struct kehai_patch_link_list { const kehai_patch_link *items; size_t count; } kehai_patch_link_list;

// A kehai_patch_change adds, replaces or removes a piece of navmesh, which takes the place of the ground within its
// bounds, or of geometry, which is baked into the ground. All its points are turned by `yaw` about the origin, and then
// moved by `at`.
typedef struct kehai_patch_change {
  const char *name;
  // `vertices` has three numbers for each vertex, in the level's own axes and unit.
  kehai_double_list vertices;
  // `polygons` has each polygon's corners, as indexes of vertices from 0, in either winding. With none, the patch is a
  // hole.
  kehai_uint32_list_list polygons;
  // `triangles` makes it a geometry patch, which needs a baked level. It has three indexes of vertices for each, in
  // either winding. `polygons`, `detail`, `links`, `min` and `max` must then be unset.
  kehai_uint32_list triangles;
  // `areas` names one of the level's areas for each polygon or triangle, or one for them all. With none, they have the
  // level's commonest.
  kehai_text_list areas;
  // `detail`, if set, has for each polygon the triangles of its true ground: three indexes of vertices for each, or
  // none where the polygon is the ground.
  kehai_uint32_list_list detail;
  kehai_patch_link_list links;
  // `min` and `max` are the bounds. Unset means the box round the polygons.
  kehai_optional_point min;
  kehai_optional_point max;
  double yaw;
  kehai_point at;
  // `ttl_ms` removes it after that many milliseconds. In a listing it is the time that is left.
  int64_t ttl_ms;
  // `owned` makes it the sender's, to leave with the sender's session as its agents do.
  bool owned;
  // `claim` lets the change replace or remove what another client owns.
  bool claim;
  bool remove;
} kehai_patch_change;
typedef struct kehai_patch_change_list { const kehai_patch_change *items; size_t count; } kehai_patch_change_list;

// A kehai_bookmark says how far a reader of frames has got. The zero kehai_bookmark is before the first.
typedef struct kehai_bookmark {
  const char *lineage;
  kehai_tick tick;
  // `event` is how many events the world had had by then.
  uint64_t event;
} kehai_bookmark;

// A kehai_frame_query asks for a kehai_frame.
typedef struct kehai_frame_query {
  // `min_tick` makes the query wait for that tick, or fail with KEHAI_CODE_NOT_READY.
  kehai_tick min_tick;
  // `max_age_ms` fails the query with KEHAI_CODE_TOO_OLD if the newest tick is older.
  double max_age_ms;
  // `everyone` takes in other clients' movers too.
  bool everyone;
  // `all` lists the movers that have not changed, too.
  bool all;
  // `min` and `max` keep to the movers and events in a box. `all` are then listed, so one that is missing has left.
  kehai_optional_point min;
  kehai_optional_point max;
} kehai_frame_query;

// A kehai_frame_request asks for the frame that follows a kehai_bookmark.
typedef struct kehai_frame_request {
  kehai_bookmark since;
  kehai_frame_query query;
} kehai_frame_request;
typedef struct kehai_vector { float x, y, z; } kehai_vector;

// A kehai_mover_state says what a mover is doing.
typedef uint8_t kehai_mover_state;
enum {
  // it was told to stop, or its target is gone
  KEHAI_MOVER_STOPPED = 0,
  // it has no path yet
  KEHAI_MOVER_WAITING = 1,
  // it is on its way, or waits its turn
  KEHAI_MOVER_WALKING = 2,
  // it is crossing a link
  KEHAI_MOVER_ON_LINK = 3,
  // it is at its goal, or near enough to its target
  KEHAI_MOVER_ARRIVED = 4,
  // it cannot get on, and keeps trying
  KEHAI_MOVER_BLOCKED = 5,
  // it is a mover no more
  KEHAI_MOVER_RELEASED = 6,
};
static inline const char *kehai_mover_state_name(kehai_mover_state value) {
  static const char *const names[] = {"stopped", "waiting", "walking", "on_link", "arrived", "blocked", "released"};
  return (size_t)value < sizeof names / sizeof *names ? names[value] : "other";
}

// A kehai_mover is one row of a kehai_frame.
typedef struct kehai_mover {
  kehai_agent_id id;
  kehai_point at;
  // `velocity` is in the level's unit a second, and `facing` in degrees, as a kehai_agent's.
  kehai_vector velocity;
  float facing;
  kehai_mover_state state;
} kehai_mover;
typedef struct kehai_mover_list { const kehai_mover *items; size_t count; } kehai_mover_list;

// A kehai_move_kind says what happened to a mover.
typedef uint8_t kehai_move_kind;
enum {
  // at its goal, near its target, or at a point of its patrol
  KEHAI_MOVE_ARRIVED = 0,
  // it cannot get on, for the Cause; it keeps trying
  KEHAI_MOVE_BLOCKED = 1,
  // it took off At, and lands at To after Seconds
  KEHAI_MOVE_LINK_BEGUN = 2,
  // it landed, or was moved by force in mid-flight
  KEHAI_MOVE_LINK_ENDED = 3,
  // the agent that it followed is gone, and it stops
  KEHAI_MOVE_TARGET_LOST = 4,
};
static inline const char *kehai_move_kind_name(kehai_move_kind value) {
  static const char *const names[] = {"arrived", "blocked", "link_begun", "link_ended", "target_lost"};
  return (size_t)value < sizeof names / sizeof *names ? names[value] : "other";
}

// A kehai_move_cause is the detail of a kehai_move_event: why a mover is blocked, or the kind of its link.
typedef uint8_t kehai_move_cause;
enum {
  KEHAI_CAUSE_NONE = 0,
  // the goal cannot be reached; the mover has gone as near as it can
  KEHAI_CAUSE_NO_PATH = 1,
  // other bodies are in the way
  KEHAI_CAUSE_CROWD = 2,
  // the mover or its goal does not snap
  KEHAI_CAUSE_OFF_MESH = 3,
  // its route is no longer in the world file, or cannot be read for it
  KEHAI_CAUSE_ROUTE = 4,
  KEHAI_CAUSE_DROP = 5,
  KEHAI_CAUSE_CLIMB = 6,
  KEHAI_CAUSE_LEAP = 7,
  KEHAI_CAUSE_CUSTOM = 8,
};
static inline const char *kehai_move_cause_name(kehai_move_cause value) {
  static const char *const names[] = {"", "no_path", "crowd", "off_mesh", "route", "drop", "climb", "leap", "custom"};
  return (size_t)value < sizeof names / sizeof *names ? names[value] : "other";
}

// A kehai_move_event is something that happened to a mover.
typedef struct kehai_move_event {
  kehai_move_kind kind;
  kehai_move_cause cause;
  kehai_tick tick;
  kehai_agent_id agent;
  // `tag` is that of the mover's order.
  uint32_t tag;
  // `at` is where the mover was. `to` and `seconds` belong to KEHAI_MOVE_LINK_BEGUN.
  kehai_point at;
  kehai_point to;
  float seconds;
} kehai_move_event;
typedef struct kehai_move_event_list { const kehai_move_event *items; size_t count; } kehai_move_event_list;

// A kehai_frame is the movers of one whole tick, and what has happened to them since the frame before. Pass the same
// kehai_frame to each call: it keeps the reader's place, and its memory is used again.
typedef struct kehai_frame {
  const char *lineage;
  kehai_tick tick;
  // `event` is how many events the world had had by then.
  uint64_t event;
  double age_ms;
  // `movers` has those that have moved, turned or changed state since the frame before.
  kehai_mover_list movers;
  // `events` are in the order in which they happened. Each comes once.
  kehai_move_event_list events;
  // `missed` says that events since the frame before are lost: the reader fell too far behind, or the lineage changed.
  // `movers` then has all of the View, with their states.
  bool missed;
} kehai_frame;
typedef struct kehai_optional_agent_id { bool set; kehai_agent_id value; } kehai_optional_agent_id;
typedef struct kehai_named_point { const char *name; kehai_point value; } kehai_named_point;
typedef struct kehai_named_point_list { const kehai_named_point *items; size_t count; } kehai_named_point_list;
typedef struct kehai_named_agent_id { const char *name; kehai_agent_id value; } kehai_named_agent_id;
typedef struct kehai_named_agent_id_list { const kehai_named_agent_id *items; size_t count; } kehai_named_agent_id_list;
typedef struct kehai_named_double { const char *name; double value; } kehai_named_double;
typedef struct kehai_named_double_list { const kehai_named_double *items; size_t count; } kehai_named_double_list;

// A kehai_sample_query asks for a formula's value at a point.
typedef struct kehai_sample_query {
  // `min_tick` makes the query wait for that tick, or fail with KEHAI_CODE_NOT_READY.
  kehai_tick min_tick;
  // `max_age_ms` fails the query with KEHAI_CODE_TOO_OLD if the newest tick is older.
  double max_age_ms;
  kehai_optional_agent_id agent;
  const char *faction;
  // `points` and `agents` give names that the formula can use.
  kehai_named_point_list points;
  kehai_named_agent_id_list agents;
  // `facings` turns a named point, or "me", for cone(). It is in degrees. Without an entry an agent has its own facing,
  // and a point has facing 0.
  kehai_named_double_list facings;
  const char *formula;
  // `at` is the point. Unset means where the asking agent stands.
  kehai_optional_point at;
} kehai_sample_query;
typedef struct kehai_sample_query_list { const kehai_sample_query *items; size_t count; } kehai_sample_query_list;

// A kehai_sample_answer answers a kehai_sample_query.
typedef struct kehai_sample_answer {
  // `tick` is the one committed tick that the whole answer comes from.
  kehai_tick tick;
  // `age_ms` is the time since that tick was made, or since the oldest update that it lacks was due.
  double age_ms;
  // `snapped` says that a point of the query had to be moved onto the mesh.
  bool snapped;
  // `error` refuses this query alone.
  const kehai_error *error;
  double value;
} kehai_sample_answer;
typedef struct kehai_sample_answer_list { const kehai_sample_answer *items; size_t count; } kehai_sample_answer_list;

// A kehai_path_link marks the segment from Points[`segment`] to the next point as a link. Pass it on whole: its ends
// name the link even after the level is replaced.
typedef struct kehai_path_link {
  int32_t segment;
  const char *kind;
  // `id` is the link's place in the level file's list, or KEHAI_NO_LINK_ID.
  int32_t id;
  // `back` says that a two-way link is crossed from its end to its start.
  bool back;
  // `from` and `to` are the take-off and the landing. In a query, both zero means not given.
  kehai_point from;
  kehai_point to;
} kehai_path_link;
typedef struct kehai_path_link_list { const kehai_path_link *items; size_t count; } kehai_path_link_list;

// kehai_waypoints are the points and links of a kehai_path_answer, or of its last part.
typedef struct kehai_waypoints {
  kehai_point_list points;
  kehai_path_link_list links;
} kehai_waypoints;

// A kehai_path_query asks for the cheapest way between two points. At most one of `avoid` and `route` is set.
typedef struct kehai_path_query {
  // `min_tick` makes the query wait for that tick, or fail with KEHAI_CODE_NOT_READY.
  kehai_tick min_tick;
  // `max_age_ms` fails the query with KEHAI_CODE_TOO_OLD if the newest tick is older.
  double max_age_ms;
  kehai_optional_agent_id agent;
  const char *faction;
  // `points` and `agents` give names that the formula can use.
  kehai_named_point_list points;
  kehai_named_agent_id_list agents;
  // `facings` turns a named point, or "me", for cone(). It is in degrees. Without an entry an agent has its own facing,
  // and a point has facing 0.
  kehai_named_double_list facings;
  // `from` is the start. Unset means where the asking agent stands.
  kehai_optional_point from;
  kehai_point to;
  // `avoid` is a formula: the path pays max(0.1, 1 + `avoid`) for each unit of length.
  const char *avoid;
  // `route` names a route of the world file.
  const char *route;
  // `budget` is the most nodes that a search may expand. Zero means the default. A route's own paths take no search,
  // and so no budget.
  int32_t budget;
  // `or_` lists other goals. The path leads to whichever is cheapest to reach.
  kehai_point_list or_;
  // `within` ends the path where it first comes this close to its goal, in a straight line.
  double within;
  // `sight` makes a path with `within` go on until it also sees the goal, as visible() judges. If it finds no such
  // point, it is partial.
  bool sight;
  // `ground` adds waypoints so that the path follows the ground's height.
  bool ground;
  // `links` limits the path to these kinds of link, or to "none". Empty means all that its route allows.
  kehai_text_list links;
  // `on_link` says that the asker is in mid-jump, on this link of an earlier answer. The path then goes on from the
  // landing. If the level has no such link, the query is refused with KEHAI_CODE_INVALID.
  const kehai_path_link *on_link;
  // `costs` asks for the cost of each segment.
  bool costs;
  // `along` asks what an earlier path costs now, instead of for a new one. `from` and the goals are then not read. The
  // answer has `costs`, and is partial if the path can no longer be followed.
  const kehai_waypoints *along;
} kehai_path_query;
typedef struct kehai_path_query_list { const kehai_path_query *items; size_t count; } kehai_path_query_list;

// A kehai_path_status says how far a path gets.
typedef int32_t kehai_path_status;
enum {
  KEHAI_PATH_STATUS_UNSET = 0,
  // it reaches the goal
  KEHAI_PATH_COMPLETE = 1,
  // the goal is unreachable; it ends at the closest reachable point
  KEHAI_PATH_PARTIAL = 2,
  // the search was stopped; the goal may be reachable
  KEHAI_PATH_OVER_BUDGET = 3,
  // the start or the goal doesn't snap; there are no points
  KEHAI_PATH_OFF_MESH = 4,
  // one that this release does not know
  KEHAI_PATH_STATUS_OTHER = -1,
};
static inline const char *kehai_path_status_name(kehai_path_status value) {
  static const char *const names[] = {"", "complete", "partial", "over_budget", "off_mesh"};
  return (size_t)value < sizeof names / sizeof *names ? names[value] : "other";
}

// A kehai_path_answer answers a kehai_path_query.
typedef struct kehai_path_answer {
  // `tick` is the one committed tick that the whole answer comes from.
  kehai_tick tick;
  // `age_ms` is the time since that tick was made, or since the oldest update that it lacks was due.
  double age_ms;
  // `snapped` says that a point of the query had to be moved onto the mesh.
  bool snapped;
  // `error` refuses this query alone.
  const kehai_error *error;
  kehai_path_status status;
  kehai_point_list points;
  kehai_path_link_list links;
  double length;
  double cost;
  double exposure;
  // `goal` is 0 if the path leads to or towards To, and i+1 for Or[i].
  int32_t goal;
  // `costs` has each segment's cost, if the query asked for them.
  kehai_double_list costs;
  // `metre` is a metre in the level's unit.
  double metre;
  // `micros` is one thread's time on this query, the route's weights being ready.
  double micros;
} kehai_path_answer;
typedef struct kehai_path_answer_list { const kehai_path_answer *items; size_t count; } kehai_path_answer_list;

// A kehai_hold keeps a kehai_best_query's claim after the call. Asking again with the same key renews it. The leading
// coordinator keeps held claims in memory. A new leader starts with none, so a spot can be given twice until its holder
// has asked again.
typedef struct kehai_hold {
  // `key` names the holder within the group. A holder has one claim, which never blocks it.
  const char *key;
  // `group` names the claims that keep apart from each other, such as those of one fight.
  const char *group;
  // `ttl_ms` is how long the claim lasts unless it is renewed. Zero means KEHAI_DEFAULT_HOLD_MS.
  int64_t ttl_ms;
  // `follow` is a name from the query's Agents or Points, with which the claim moves. Within a group, a point's name
  // must always stand for the same thing.
  const char *follow;
  // `slack` is by how much the held spot may score worse than the best, and be kept. Unset means a fifth of the best
  // score.
  kehai_optional_double slack;
} kehai_hold;

// A kehai_best_query asks where to stand: the spots within walking distance `radius` at which a formula is highest. The
// candidates are the asker's own place, the nodes that it can reach, and places between them where the formula has
// finer detail. Ties go to the nearest.
typedef struct kehai_best_query {
  // `min_tick` makes the query wait for that tick, or fail with KEHAI_CODE_NOT_READY.
  kehai_tick min_tick;
  // `max_age_ms` fails the query with KEHAI_CODE_TOO_OLD if the newest tick is older.
  double max_age_ms;
  kehai_optional_agent_id agent;
  const char *faction;
  // `points` and `agents` give names that the formula can use.
  kehai_named_point_list points;
  kehai_named_agent_id_list agents;
  // `facings` turns a named point, or "me", for cone(). It is in degrees. Without an entry an agent has its own facing,
  // and a point has facing 0.
  kehai_named_double_list facings;
  const char *formula;
  // `at` is where the asker is. Unset means where the asking agent stands.
  kehai_optional_point at;
  double radius;
  bool lowest;
  // `min_score` is the least score that a spot may have. Without it, a spot that scores nothing never follows one that
  // scores something.
  kehai_optional_double min_score;
  // Up to `count` spots are returned (0 means 1), at least `apart` from each other.
  int32_t count;
  double apart;
  // `clearance` is how far a spot must be from the mesh's edge and shut gates. Unset means 0.3 m, less the margin that
  // the navmesh was eroded by.
  kehai_optional_double clearance;
  // `margin` is by how much a spot must beat the asker's own place.
  double margin;
  // `random` picks by `seed` among the spots that score within `within` of the best.
  bool random;
  double within;
  uint64_t seed;
  // `claim`, if above 0, takes the first spot: later queries of the batch that also claim get no spot nearer to it than
  // the larger of the two claims.
  double claim;
  // `hold` makes the claim outlast the call. It then stands against the held claims of its group, from any caller, and
  // not against the batch's other claims.
  const kehai_hold *hold;
  // `route` names a route whose links, areas and radius limit where the asker can go. Without one it can use every link
  // and area.
  const char *route;
  // `path` asks for the way to the first spot too, priced by `route` or `avoid`.
  bool path;
  const char *avoid;
} kehai_best_query;
typedef struct kehai_best_query_list { const kehai_best_query *items; size_t count; } kehai_best_query_list;

// A kehai_best_status says what a kehai_best_query found.
typedef int32_t kehai_best_status;
enum {
  KEHAI_BEST_STATUS_UNSET = 0,
  // the first spot is somewhere else
  KEHAI_BEST_FOUND = 1,
  // the first spot is the asker's own place
  KEHAI_BEST_STAY = 2,
  // KEHAI_BEST_NONE says that nothing scores: the highest was asked for and the formula is 0 at every free place in
  // reach. The one spot is then the nearest unclaimed, which is the asker's own place if it can be. If all are claimed,
  // or none has the MinScore, there is no spot.
  KEHAI_BEST_NONE = 3,
  // one that this release does not know
  KEHAI_BEST_STATUS_OTHER = -1,
};
static inline const char *kehai_best_status_name(kehai_best_status value) {
  static const char *const names[] = {"", "found", "stay", "none"};
  return (size_t)value < sizeof names / sizeof *names ? names[value] : "other";
}

// A kehai_spot is a place to stand and the formula's value there.
typedef struct kehai_spot {
  kehai_point at;
  double score;
  // `distance` is the walking distance from the asker.
  double distance;
} kehai_spot;
typedef struct kehai_spot_list { const kehai_spot *items; size_t count; } kehai_spot_list;

// kehai_held says how a holder came by its spot.
typedef int32_t kehai_held;
enum {
  KEHAI_HELD_UNSET = 0,
  // it had none, or has changed it
  KEHAI_HELD_NEW = 1,
  // it is the one that it had, moved with what it follows
  KEHAI_HELD_KEPT = 2,
  // one that this release does not know
  KEHAI_HELD_OTHER = -1,
};
static inline const char *kehai_held_name(kehai_held value) {
  static const char *const names[] = {"", "new", "kept"};
  return (size_t)value < sizeof names / sizeof *names ? names[value] : "other";
}

// A kehai_best_answer answers a kehai_best_query, best spot first.
typedef struct kehai_best_answer {
  // `tick` is the one committed tick that the whole answer comes from.
  kehai_tick tick;
  // `age_ms` is the time since that tick was made, or since the oldest update that it lacks was due.
  double age_ms;
  // `snapped` says that a point of the query had to be moved onto the mesh.
  bool snapped;
  // `error` refuses this query alone.
  const kehai_error *error;
  kehai_best_status status;
  kehai_spot_list spots;
  // `held` says what became of the query's kehai_hold. It is empty if no spot is held.
  kehai_held held;
  // `path` leads to the first spot, if the query asked for it.
  const kehai_path_answer *path;
} kehai_best_answer;
typedef struct kehai_best_answer_list { const kehai_best_answer *items; size_t count; } kehai_best_answer_list;

// A kehai_release_query ends a held claim.
typedef struct kehai_release_query {
  // `min_tick` makes the query wait for that tick, or fail with KEHAI_CODE_NOT_READY.
  kehai_tick min_tick;
  // `max_age_ms` fails the query with KEHAI_CODE_TOO_OLD if the newest tick is older.
  double max_age_ms;
  const char *key;
  const char *group;
} kehai_release_query;
typedef struct kehai_release_query_list { const kehai_release_query *items; size_t count; } kehai_release_query_list;

// A kehai_release_answer answers a kehai_release_query. It is no error if there was no such claim.
typedef struct kehai_release_answer {
  // `tick` is the one committed tick that the whole answer comes from.
  kehai_tick tick;
  // `age_ms` is the time since that tick was made, or since the oldest update that it lacks was due.
  double age_ms;
  // `snapped` says that a point of the query had to be moved onto the mesh.
  bool snapped;
  // `error` refuses this query alone.
  const kehai_error *error;
} kehai_release_answer;
typedef struct kehai_release_answer_list { const kehai_release_answer *items; size_t count; } kehai_release_answer_list;

// A kehai_explain_query asks why a formula has the value it has at a point.
typedef struct kehai_explain_query {
  // `min_tick` makes the query wait for that tick, or fail with KEHAI_CODE_NOT_READY.
  kehai_tick min_tick;
  // `max_age_ms` fails the query with KEHAI_CODE_TOO_OLD if the newest tick is older.
  double max_age_ms;
  kehai_optional_agent_id agent;
  const char *faction;
  // `points` and `agents` give names that the formula can use.
  kehai_named_point_list points;
  kehai_named_agent_id_list agents;
  // `facings` turns a named point, or "me", for cone(). It is in degrees. Without an entry an agent has its own facing,
  // and a point has facing 0.
  kehai_named_double_list facings;
  const char *formula;
  // `at` is the point. Unset means where the asking agent stands.
  kehai_optional_point at;
  // `top` is the most agents to list for each term. Zero means 5.
  int32_t top;
} kehai_explain_query;
typedef struct kehai_explain_query_list { const kehai_explain_query *items; size_t count; } kehai_explain_query_list;

// A kehai_contribution is what one agent adds to a kehai_term.
typedef struct kehai_contribution {
  kehai_agent_id id;
  double value;
} kehai_contribution;
typedef struct kehai_contribution_list { const kehai_contribution *items; size_t count; } kehai_contribution_list;

// A kehai_term is one leaf of a formula, such as threat(enemies), at one point.
typedef struct kehai_term {
  const char *term;
  // `in` is the named map whose formula has the term; empty for the query's own.
  const char *in;
  double value;
  // `contributors` counts the agents that add to the value, and `agents` lists those that add most, the largest first.
  int32_t contributors;
  kehai_contribution_list agents;
} kehai_term;
typedef struct kehai_term_list { const kehai_term *items; size_t count; } kehai_term_list;

// A kehai_explain_answer answers a kehai_explain_query.
typedef struct kehai_explain_answer {
  // `tick` is the one committed tick that the whole answer comes from.
  kehai_tick tick;
  // `age_ms` is the time since that tick was made, or since the oldest update that it lacks was due.
  double age_ms;
  // `snapped` says that a point of the query had to be moved onto the mesh.
  bool snapped;
  // `error` refuses this query alone.
  const kehai_error *error;
  double value;
  // `terms` has the formula's own terms, then those of the named maps it reads.
  kehai_term_list terms;
} kehai_explain_answer;
typedef struct kehai_explain_answer_list { const kehai_explain_answer *items; size_t count; } kehai_explain_answer_list;

// A kehai_nearest_query asks for the nearest point of the open ground.
typedef struct kehai_nearest_query {
  // `min_tick` makes the query wait for that tick, or fail with KEHAI_CODE_NOT_READY.
  kehai_tick min_tick;
  // `max_age_ms` fails the query with KEHAI_CODE_TOO_OLD if the newest tick is older.
  double max_age_ms;
  kehai_point at;
  // `within` is how far to look. Zero means any distance.
  double within;
  // `route` keeps to that route's areas and layers, passes its gates, and leaves room for its body.
  const char *route;
} kehai_nearest_query;
typedef struct kehai_nearest_query_list { const kehai_nearest_query *items; size_t count; } kehai_nearest_query_list;

// A kehai_nearest_answer answers a kehai_nearest_query.
typedef struct kehai_nearest_answer {
  // `tick` is the one committed tick that the whole answer comes from.
  kehai_tick tick;
  // `age_ms` is the time since that tick was made, or since the oldest update that it lacks was due.
  double age_ms;
  // `snapped` says that a point of the query had to be moved onto the mesh.
  bool snapped;
  // `error` refuses this query alone.
  const kehai_error *error;
  kehai_point at;
  double distance;
  const char *area;
} kehai_nearest_answer;
typedef struct kehai_nearest_answer_list { const kehai_nearest_answer *items; size_t count; } kehai_nearest_answer_list;

// A kehai_ray_query asks whether a straight line is clear.
typedef struct kehai_ray_query {
  // `min_tick` makes the query wait for that tick, or fail with KEHAI_CODE_NOT_READY.
  kehai_tick min_tick;
  // `max_age_ms` fails the query with KEHAI_CODE_TOO_OLD if the newest tick is older.
  double max_age_ms;
  kehai_point from;
  kehai_point to;
  // `sight` asks about the line through the air between the very points, and not about a walk along the ground.
  bool sight;
  // `route` is as in a kehai_nearest_query. A line of sight takes none.
  const char *route;
} kehai_ray_query;
typedef struct kehai_ray_query_list { const kehai_ray_query *items; size_t count; } kehai_ray_query_list;

// A kehai_ray_answer answers a kehai_ray_query.
typedef struct kehai_ray_answer {
  // `tick` is the one committed tick that the whole answer comes from.
  kehai_tick tick;
  // `age_ms` is the time since that tick was made, or since the oldest update that it lacks was due.
  double age_ms;
  // `snapped` says that a point of the query had to be moved onto the mesh.
  bool snapped;
  // `error` refuses this query alone.
  const kehai_error *error;
  bool clear;
  // `at` is where the ray ends, clear or not.
  kehai_point at;
  // `normal` is that of what stopped the ray, of length 1 and on the caller's side. It is zero if the ray is clear.
  kehai_point normal;
} kehai_ray_answer;
typedef struct kehai_ray_answer_list { const kehai_ray_answer *items; size_t count; } kehai_ray_answer_list;

// A kehai_slide_query asks where a body ends that is pushed from one point towards another, sliding along walls.
typedef struct kehai_slide_query {
  // `min_tick` makes the query wait for that tick, or fail with KEHAI_CODE_NOT_READY.
  kehai_tick min_tick;
  // `max_age_ms` fails the query with KEHAI_CODE_TOO_OLD if the newest tick is older.
  double max_age_ms;
  kehai_point from;
  kehai_point to;
  // `route` is as in a kehai_nearest_query.
  const char *route;
} kehai_slide_query;
typedef struct kehai_slide_query_list { const kehai_slide_query *items; size_t count; } kehai_slide_query_list;

// A kehai_slide_answer answers a kehai_slide_query.
typedef struct kehai_slide_answer {
  // `tick` is the one committed tick that the whole answer comes from.
  kehai_tick tick;
  // `age_ms` is the time since that tick was made, or since the oldest update that it lacks was due.
  double age_ms;
  // `snapped` says that a point of the query had to be moved onto the mesh.
  bool snapped;
  // `error` refuses this query alone.
  const kehai_error *error;
  kehai_point at;
} kehai_slide_answer;
typedef struct kehai_slide_answer_list { const kehai_slide_answer *items; size_t count; } kehai_slide_answer_list;

// A kehai_random_query asks for points of the open ground, even by area.
typedef struct kehai_random_query {
  // `min_tick` makes the query wait for that tick, or fail with KEHAI_CODE_NOT_READY.
  kehai_tick min_tick;
  // `max_age_ms` fails the query with KEHAI_CODE_TOO_OLD if the newest tick is older.
  double max_age_ms;
  // `at` and `radius`, if given, keep to the ground within that walking distance.
  kehai_optional_point at;
  double radius;
  // `seed` names an endless list of points, of which the answer has `count` (1 by default) after the first `skip`.
  uint64_t seed;
  int32_t count;
  int32_t skip;
  // `route` is as in a kehai_nearest_query, and says which links a walk may take. With `at`, it must have no radius.
  const char *route;
} kehai_random_query;
typedef struct kehai_random_query_list { const kehai_random_query *items; size_t count; } kehai_random_query_list;

// A kehai_random_answer answers a kehai_random_query.
typedef struct kehai_random_answer {
  // `tick` is the one committed tick that the whole answer comes from.
  kehai_tick tick;
  // `age_ms` is the time since that tick was made, or since the oldest update that it lacks was due.
  double age_ms;
  // `snapped` says that a point of the query had to be moved onto the mesh.
  bool snapped;
  // `error` refuses this query alone.
  const kehai_error *error;
  kehai_point_list points;
} kehai_random_answer;
typedef struct kehai_random_answer_list { const kehai_random_answer *items; size_t count; } kehai_random_answer_list;

// A kehai_nearby_query asks for the agents near a place, other than the asker.
typedef struct kehai_nearby_query {
  // `min_tick` makes the query wait for that tick, or fail with KEHAI_CODE_NOT_READY.
  kehai_tick min_tick;
  // `max_age_ms` fails the query with KEHAI_CODE_TOO_OLD if the newest tick is older.
  double max_age_ms;
  kehai_optional_agent_id agent;
  const char *faction;
  // `points` and `agents` give names that the formula can use.
  kehai_named_point_list points;
  kehai_named_agent_id_list agents;
  // `facings` turns a named point, or "me", for cone(). It is in degrees. Without an entry an agent has its own facing,
  // and a point has facing 0.
  kehai_named_double_list facings;
  // `at` is the place. Unset means where the asking agent stands.
  kehai_optional_point at;
  double radius;
  // `who` is "all" (the default), "allies", "enemies" or a faction's name.
  const char *who;
  // `walk` measures distance on foot, and not in a straight line.
  bool walk;
  // `visible` keeps to those whom an eye over the place sees, as visible() does in a formula.
  bool visible;
  // `cone`, unless it is zero, keeps to that full angle in degrees about the facing of "me".
  double cone;
  // `count` is the most to list. Zero means KEHAI_MAX_NEARBY.
  int32_t count;
  // `route` says where a `walk` may go. It must have no radius.
  const char *route;
} kehai_nearby_query;
typedef struct kehai_nearby_query_list { const kehai_nearby_query *items; size_t count; } kehai_nearby_query_list;

// A kehai_neighbour is an agent in a kehai_nearby_answer.
typedef struct kehai_neighbour {
  kehai_agent_id id;
  kehai_point at;
  double distance;
} kehai_neighbour;
typedef struct kehai_neighbour_list { const kehai_neighbour *items; size_t count; } kehai_neighbour_list;

// A kehai_nearby_answer answers a kehai_nearby_query.
typedef struct kehai_nearby_answer {
  // `tick` is the one committed tick that the whole answer comes from.
  kehai_tick tick;
  // `age_ms` is the time since that tick was made, or since the oldest update that it lacks was due.
  double age_ms;
  // `snapped` says that a point of the query had to be moved onto the mesh.
  bool snapped;
  // `error` refuses this query alone.
  const kehai_error *error;
  // `agents` has the nearest first, and of equally near ones the lowest id.
  kehai_neighbour_list agents;
  // `more` says that the count left some out.
  bool more;
} kehai_nearby_answer;
typedef struct kehai_nearby_answer_list { const kehai_nearby_answer *items; size_t count; } kehai_nearby_answer_list;

// A kehai_link is one of a world's links. Its ends name it.
typedef struct kehai_link {
  // `from` and `to` are on the mesh.
  kehai_point from;
  kehai_point to;
  // `kind` is that of the way from `from` to `to`.
  const char *kind;
  bool two_way;
  double cost;
  // `id` is the link's place in the level file's list, or KEHAI_NO_LINK_ID.
  int32_t id;
} kehai_link;

// A kehai_links_query asks how the world's links differ from its level file's.
typedef struct kehai_links_query {
  // `min_tick` makes the query wait for that tick, or fail with KEHAI_CODE_NOT_READY.
  kehai_tick min_tick;
  // `max_age_ms` fails the query with KEHAI_CODE_TOO_OLD if the newest tick is older.
  double max_age_ms;
  // `min` and `max`, if given, keep to the links that have an end in that box.
  kehai_optional_point min;
  kehai_optional_point max;
  // `route` counts the links that need a gate which that route passes.
  const char *route;
  // `all` compares with no links at all, so that Came has every link and Went has none.
  bool all;
  // `version` is that of an earlier answer to the same query. If it still holds, no links are sent.
  const char *version;
  // `after` is unset for the first page, and then the previous answer's Next.
  const kehai_link *after;
} kehai_links_query;
typedef struct kehai_links_query_list { const kehai_links_query *items; size_t count; } kehai_links_query_list;
typedef struct kehai_link_list { const kehai_link *items; size_t count; } kehai_link_list;

// A kehai_links_answer is one page of the answer to a kehai_links_query.
typedef struct kehai_links_answer {
  // `tick` is the one committed tick that the whole answer comes from.
  kehai_tick tick;
  // `age_ms` is the time since that tick was made, or since the oldest update that it lacks was due.
  double age_ms;
  // `snapped` says that a point of the query had to be moved onto the mesh.
  bool snapped;
  // `error` refuses this query alone.
  const kehai_error *error;
  // `level_hash` names the level file.
  const char *level_hash;
  // `version` identifies the level file and the links of all the pages, whichever process answers.
  const char *version;
  // `unchanged` says that `version` is the query's, and that the links are left out.
  bool unchanged;
  // `came` has the links that the world has and the file has not. `went` has the reverse.
  kehai_link_list came;
  kehai_link_list went;
  // `next` is the After of the next page, or unset after the last.
  const kehai_link *next;
} kehai_links_answer;
typedef struct kehai_links_answer_list { const kehai_links_answer *items; size_t count; } kehai_links_answer_list;

// A kehai_level_query asks for a part of the world's level file.
typedef struct kehai_level_query {
  // `min_tick` makes the query wait for that tick, or fail with KEHAI_CODE_NOT_READY.
  kehai_tick min_tick;
  // `max_age_ms` fails the query with KEHAI_CODE_TOO_OLD if the newest tick is older.
  double max_age_ms;
  int64_t offset;
} kehai_level_query;
typedef struct kehai_level_query_list { const kehai_level_query *items; size_t count; } kehai_level_query_list;

// A kehai_level_answer answers a kehai_level_query.
typedef struct kehai_level_answer {
  // `tick` is the one committed tick that the whole answer comes from.
  kehai_tick tick;
  // `age_ms` is the time since that tick was made, or since the oldest update that it lacks was due.
  double age_ms;
  // `snapped` says that a point of the query had to be moved onto the mesh.
  bool snapped;
  // `error` refuses this query alone.
  const kehai_error *error;
  // `level_hash` is the file's last 32 bytes in hex, which are the SHA-256 of the rest.
  const char *level_hash;
  // of the whole file
  int64_t size;
  // `data` is the file from the offset on. It is empty at or past the end.
  kehai_byte_list data;
} kehai_level_answer;
typedef struct kehai_level_answer_list { const kehai_level_answer *items; size_t count; } kehai_level_answer_list;

// kehai_fresh says how recent the tick that answers a query must be.
typedef struct kehai_fresh {
  // `min_tick` makes the query wait for that tick, or fail with KEHAI_CODE_NOT_READY.
  kehai_tick min_tick;
  // `max_age_ms` fails the query with KEHAI_CODE_TOO_OLD if the newest tick is older.
  double max_age_ms;
} kehai_fresh;

// A kehai_gate is an obstacle that opens and shuts.
typedef struct kehai_gate {
  const char *name;
  kehai_point min;
  kehai_point max;
  bool shut;
  double yaw;
  bool round;
  kehai_blocks blocks;
  // `ttl_ms` removes it after that many milliseconds. In a listing it is the time that is left.
  int64_t ttl_ms;
  // `owned` makes it the sender's, to leave with the sender's session as its agents do.
  bool owned;
  // `claim` lets the change replace or remove what another client owns.
  bool claim;
} kehai_gate;
typedef struct kehai_gate_list { const kehai_gate *items; size_t count; } kehai_gate_list;

// A kehai_problem_code names a kind of kehai_problem. Codes are stable; messages may change.
typedef int32_t kehai_problem_code;
enum {
  KEHAI_PROBLEM_CODE_UNSET = 0,
  // updates have waited for over a second
  KEHAI_PROBLEM_UPDATES_HELD = 1,
  // movers have had no path from any pathfinder for three seconds
  KEHAI_PROBLEM_PATHS_HELD = 2,
  // a new world file or level has been waiting for its maps
  KEHAI_PROBLEM_RELOADING = 3,
  // a coordinator's file is bad, and the one before stays
  KEHAI_PROBLEM_WORLD_FILE_REFUSED = 4,
  // a standby's file or level is not the one in use
  KEHAI_PROBLEM_WORLD_FILE_DIFFERS = 5,
  // some of a coordinator's instances cannot be read, or are held up
  KEHAI_PROBLEM_INSTANCES = 6,
  // a service cannot read or write the world in Redis
  KEHAI_PROBLEM_REDIS = 7,
  // a service's Redis is not the leader's
  KEHAI_PROBLEM_OTHER_REDIS = 8,
  // a coordinator cannot write its state file
  KEHAI_PROBLEM_STATE_NOT_SAVED = 9,
  // acknowledged changes may have been lost, within the last hour
  KEHAI_PROBLEM_STATE_LOST = 10,
  // no coordinator is heard to lead the world
  KEHAI_PROBLEM_NO_LEADER = 11,
  // none is heard, so changes that need new maps are held
  KEHAI_PROBLEM_NO_PROPAGATOR = 12,
  // none is heard, so there are no answers, frames or new paths
  KEHAI_PROBLEM_NO_PATHFINDER = 13,
  // one that this release does not know
  KEHAI_PROBLEM_CODE_OTHER = -1,
};
static inline const char *kehai_problem_code_name(kehai_problem_code value) {
  static const char *const names[] = {"", "updates_held", "paths_held", "reloading", "world_file_refused", "world_file_differs", "instances", "redis", "other_redis", "state_not_saved", "state_lost", "no_leader", "no_propagator", "no_pathfinder"};
  return (size_t)value < sizeof names / sizeof *names ? names[value] : "other";
}

// A kehai_problem is something that is wrong with a world, for as long as it lasts.
typedef struct kehai_problem {
  kehai_problem_code code;
  // `member` is the service that reports it, if one does.
  const char *member;
  const char *message;
} kehai_problem;
typedef struct kehai_problem_list { const kehai_problem *items; size_t count; } kehai_problem_list;

// A kehai_role is what a kehai_member does.
typedef int32_t kehai_role;
enum {
  KEHAI_ROLE_UNSET = 0,
  KEHAI_ROLE_LEADER = 1,
  KEHAI_ROLE_STANDBY = 2,
  KEHAI_ROLE_PROPAGATOR = 3,
  KEHAI_ROLE_PATHFINDER = 4,
  // one that this release does not know
  KEHAI_ROLE_OTHER = -1,
};
static inline const char *kehai_role_name(kehai_role value) {
  static const char *const names[] = {"", "leader", "standby", "propagator", "pathfinder"};
  return (size_t)value < sizeof names / sizeof *names ? names[value] : "other";
}

// A kehai_member is one running service, as it last described itself. Totals count from its start.
typedef struct kehai_member {
  const char *id;
  kehai_role role;
  const char *version;
  int32_t cores;
  // `process` is the same for members that share a process, and with it `cpu_seconds` and `memory_bytes` (resident).
  const char *process;
  double cpu_seconds;
  int64_t memory_bytes;
  // `bytes_in` and `bytes_out` are its totals over NATS.
  int64_t bytes_in;
  int64_t bytes_out;
  // `tick` is the newest that a coordinator or pathfinder holds.
  kehai_tick tick;
  // `shards` and `maps` are a propagator's totals, and `queries` is a pathfinder's.
  int64_t shards;
  int64_t maps;
  int64_t queries;
  // `instances` counts those that a coordinator runs or a pathfinder follows, and `instance_ticks` is a coordinator's
  // total for them.
  int32_t instances;
  int64_t instance_ticks;
} kehai_member;
typedef struct kehai_member_list { const kehai_member *items; size_t count; } kehai_member_list;

// A kehai_status describes one committed tick of a world, and who is running it.
typedef struct kehai_status {
  // `tick` is the one committed tick that the whole answer comes from.
  kehai_tick tick;
  // `age_ms` is the time since that tick was made, or since the oldest update that it lacks was due.
  double age_ms;
  // `snapped` says that a point of the query had to be moved onto the mesh.
  bool snapped;
  // `error` refuses this query alone.
  const kehai_error *error;
  const char *world;
  // if the tick is one's
  const char *instance;
  double tick_rate;
  int32_t agents;
  // of `agents`, those that don't snap
  int32_t off_mesh;
  // and those that Kehai moves
  int32_t movers;
  int32_t owners;
  kehai_gate_list gates;
  int32_t obstacles;
  int32_t patches;
  // `checksum` is a hash, in hex, of the layers' exact sums.
  const char *checksum;
  const char *level_hash;
  const char *config_hash;
  // `up` is the level's vertical axis, "y" or "z", `metre` its units in a metre, and `areas` its areas' names.
  const char *up;
  double metre;
  kehai_text_list areas;
  // `min` and `max` are the corners of a box round the mesh, patches included.
  kehai_point min;
  kehai_point max;
  // `agent_radius` is the margin that the mesh keeps from walls, or 0 if that is not known.
  double agent_radius;
  // `lineage` changes when acknowledged changes may have been lost.
  const char *lineage;
  // `problems` is empty while the world is healthy.
  kehai_problem_list problems;
  // the kehai_member that committed the tick
  const char *leader;
  // rises with each change of leader
  uint64_t epoch;
  int32_t propagators;
  int32_t pathfinders;
  kehai_member_list members;
} kehai_status;

// A kehai_obstacle is a solid that was placed at run time.
typedef struct kehai_obstacle {
  const char *name;
  kehai_point min;
  kehai_point max;
  double yaw;
  bool round;
  kehai_blocks blocks;
  // `ttl_ms` removes it after that many milliseconds. In a listing it is the time that is left.
  int64_t ttl_ms;
  // `owned` makes it the sender's, to leave with the sender's session as its agents do.
  bool owned;
  // `claim` lets the change replace or remove what another client owns.
  bool claim;
} kehai_obstacle;
typedef struct kehai_obstacle_list { const kehai_obstacle *items; size_t count; } kehai_obstacle_list;

// A kehai_patch describes a piece of navmesh or of geometry that was placed at run time.
typedef struct kehai_patch {
  const char *name;
  // `min` and `max`, turned by `yaw` about their middle, bound the ground that it replaces, or its geometry.
  kehai_point min;
  kehai_point max;
  double yaw;
  // `triangles` is their number in a geometry patch, and 0 in a navmesh patch.
  int32_t triangles;
  // `bytes` is what it counts towards KEHAI_MAX_TOTAL_PATCH_BYTES.
  int32_t bytes;
  // `ttl_ms` removes it after that many milliseconds. In a listing it is the time that is left.
  int64_t ttl_ms;
  // `owned` makes it the sender's, to leave with the sender's session as its agents do.
  bool owned;
  // `claim` lets the change replace or remove what another client owns.
  bool claim;
} kehai_patch;
typedef struct kehai_patch_list { const kehai_patch *items; size_t count; } kehai_patch_list;
typedef uint64_t kehai_watch_id;

// A kehai_watch asks to be told when agents come within `radius` and go, or else when a `formula` rises above a value
// and falls back.
typedef struct kehai_watch {
  kehai_watch_id id;
  kehai_optional_agent_id agent;
  const char *faction;
  // `points` and `agents` give names that the formula can use.
  kehai_named_point_list points;
  kehai_named_agent_id_list agents;
  // `facings` turns a named point, or "me", for cone(). It is in degrees. Without an entry an agent has its own facing,
  // and a point has facing 0.
  kehai_named_double_list facings;
  // `at` is where to watch from. Unset means wherever the Asker's agent stands.
  kehai_optional_point at;
  // `radius` is the straight distance within which an agent enters. The Asker's own never does.
  double radius;
  // `who` is "enemies", "allies", a faction's name or "all", which is the default.
  const char *who;
  // `visible` keeps to agents that are in sight.
  bool visible;
  // `cone` keeps to agents within a cone that many degrees wide, round the facing of "me". Zero means all round.
  double cone;
  // `count` is the most agents that are in the watch at once. They keep their places, and the nearest takes one that is
  // free. Zero means KEHAI_DEFAULT_WATCH_COUNT, and an KEHAI_EVENT_FAULT while that is too few.
  int32_t count;
  // `linger_ms` is how long an agent stays that is in range, but out of sight or of the cone. Unset means
  // KEHAI_DEFAULT_LINGER_MS.
  kehai_optional_double linger_ms;
  // `formula` makes the watch enter when its value is more than `above`.
  const char *formula;
  double above;
  // `margin` is how far past `radius` an agent may go, or below `above` the value may fall, before it leaves. Unset
  // means KEHAI_DEFAULT_MARGIN_SHARE of that.
  kehai_optional_double margin;
} kehai_watch;
typedef struct kehai_watch_list { const kehai_watch *items; size_t count; } kehai_watch_list;
typedef struct kehai_watch_id_list { const kehai_watch_id *items; size_t count; } kehai_watch_id_list;

// A kehai_event_kind says what happened to a watch.
typedef int32_t kehai_event_kind;
enum {
  KEHAI_EVENT_KIND_UNSET = 0,
  KEHAI_EVENT_ENTER = 1,
  KEHAI_EVENT_LEAVE = 2,
  // the watch cannot do all that it asks for now, as kehai_error says; it goes on trying
  KEHAI_EVENT_FAULT = 3,
  // the fault is over
  KEHAI_EVENT_CLEAR = 4,
  // one that this release does not know
  KEHAI_EVENT_KIND_OTHER = -1,
};
static inline const char *kehai_event_kind_name(kehai_event_kind value) {
  static const char *const names[] = {"", "enter", "leave", "fault", "clear"};
  return (size_t)value < sizeof names / sizeof *names ? names[value] : "other";
}

// A kehai_event is one change to a watch.
typedef struct kehai_event {
  kehai_event_kind kind;
  kehai_watch_id watch;
  // `tick` is that in which the change was seen.
  kehai_tick tick;
  // `agent` is who entered or left. It is 0 for a formula.
  kehai_agent_id agent;
  // `value` is the distance of an agent that enters, or the formula's value if it could be read. Otherwise it is 0.
  double value;
  const kehai_error *error;
} kehai_event;
typedef struct kehai_event_list { const kehai_event *items; size_t count; } kehai_event_list;

// kehai_events is what has happened to a client's watches since it last asked.
typedef struct kehai_events {
  // kehai_events are in the order of their ticks.
  kehai_event_list events;
  // `tick` is the last in which every watch was looked at, and `age_ms` is its age.
  kehai_tick tick;
  double age_ms;
  // `stale` says why, for as long as the watches cannot be kept current. They catch up by themselves.
  const kehai_error *stale;
} kehai_events;

// A kehai_instance_change makes or removes an instance: a private copy of a world, with agents, ground and ticks of its
// own. Making one that exists only sets its time to live, and removing one that does not is accepted.
typedef struct kehai_instance_change {
  // `id` is 1 to 64 letters, digits, '_' or '-'.
  const char *id;
  // `ttl_ms` has the instance removed once it has had no agents for that long. Zero means never.
  int64_t ttl_ms;
  bool remove;
} kehai_instance_change;
typedef struct kehai_instance_change_list { const kehai_instance_change *items; size_t count; } kehai_instance_change_list;

// A kehai_instance describes one, as of its newest tick.
typedef struct kehai_instance {
  const char *id;
  int32_t agents;
  kehai_tick tick;
  // `leader` is the kehai_member that runs it, and is empty in process.
  const char *leader;
  int64_t ttl_ms;
} kehai_instance;
typedef struct kehai_instance_list { const kehai_instance *items; size_t count; } kehai_instance_list;

// A kehai_restore tells how a client sent its agents again.
typedef struct kehai_restore {
  // `instance` is the id of the instance that they are in, or "" for the world itself.
  const char *instance;
  // `world_lost` says that the world went on without its newest copy. Some or all ownerless agents, obstacles and
  // patches, and changes to gates, may be gone, and the client does not restore those. If it is false, the cluster had
  // only ended this client's session.
  bool world_lost;
  // `tick` is a committed tick that holds the restored agents.
  kehai_tick tick;
  // `restored` counts the agents that are back.
  int32_t restored;
  // `dropped` lists those that were refused, most likely because another client has them now. This client has forgotten
  // them.
  kehai_agent_id_list dropped;
  // `restored_orders` counts the movers that have the last order that this client gave them again, and go on from where
  // its frames last had them. `dropped_orders` lists the agents whose orders were refused, as when a target is gone.
  int32_t restored_orders;
  kehai_agent_id_list dropped_orders;
  // `restored_ground` counts the owned gates, obstacles and patches that are back, and `dropped_ground` names those
  // that were refused.
  int32_t restored_ground;
  kehai_text_list dropped_ground;
} kehai_restore;
typedef struct kehai_restore_list { const kehai_restore *items; size_t count; } kehai_restore_list;

// A kehai_tick_report announces a committed tick and what it took.
typedef struct kehai_tick_report {
  int32_t v;
  uint64_t epoch;
  kehai_tick tick;
  // `gates_tick` is the last tick in which a gate, obstacle or patch changed the ground.
  kehai_tick gates_tick;
  int32_t agents;
  // changes applied
  int32_t rows;
  // changes held over for maps
  int32_t waiting;
  // `movers_waiting` are those of `movers` that wait for a path, and `paths` counts the queries answered for them since
  // the tick before.
  int32_t movers;
  int32_t movers_waiting;
  int32_t paths;
  // `cache_hits` counts the agent maps that were at hand, and `cache_misses` those that a propagator had to be asked
  // for.
  int32_t cache_hits;
  int32_t cache_misses;
  int64_t cache_bytes;
  int64_t redis_bytes;
  // `total_ms` runs from when the tick was due to its commit. A tick is `late` if that is longer than the tick period.
  double total_ms;
  bool late;
  // moving, snapping, and looking up maps
  double snap_ms;
  // waiting for propagators
  double maps_ms;
  // adding maps, composing, packing chunks
  double reduce_ms;
  // the Redis transaction
  double commit_ms;
} kehai_tick_report;
typedef struct kehai_tick_report_list { const kehai_tick_report *items; size_t count; } kehai_tick_report_list;

// A kehai_replacement is a world file and a level, in memory.
typedef struct kehai_replacement {
  const char *world_text;
  kehai_byte_list level_bytes;
} kehai_replacement;

// kehai_follow_options say when a follower asks again. A field that is not above zero takes its default.
typedef struct kehai_follow_options {
  // `moved` is how far the target may move, or the NPC stray from its path, before the path is replaced. The default is
  // 1 m.
  double moved;
  // `risen` is the share by which the cost of the rest of a path may rise. The default is 0.2.
  double risen;
  // `recheck_ms` is the least time between checks of a path for its cost and for shut gates. By default every refresh
  // checks.
  int64_t recheck_ms;
  // `arrive` is how close to a waypoint counts as being there. The default is 0.25 m.
  double arrive;
} kehai_follow_options;

// A kehai_follow_query says how an `npc`'s paths are priced. Its steps supply their ends.
typedef struct kehai_follow_query {
  kehai_agent_id npc;
  kehai_path_query query;
} kehai_follow_query;
typedef struct kehai_follow_query_list { const kehai_follow_query *items; size_t count; } kehai_follow_query_list;

// A kehai_step_query says where an `npc` and its target are.
typedef struct kehai_step_query {
  kehai_agent_id npc;
  kehai_point at;
  kehai_point target;
} kehai_step_query;
typedef struct kehai_step_query_list { const kehai_step_query *items; size_t count; } kehai_step_query_list;

// A kehai_step is what an NPC should do next.
typedef struct kehai_step {
  // `to` is the waypoint to head for. With no path to follow, it is where the NPC is.
  kehai_point to;
  // `link` is the link to cross to get there. A walk has none.
  const kehai_path_link *link;
  // `status` is that of the path, and is unset while there is none.
  kehai_path_status status;
  // `done` says that the NPC is at the end of a path to where its target is now.
  bool done;
  // `error` is why the latest query for this NPC was refused, if it was.
  const kehai_error *error;
} kehai_step;
typedef struct kehai_step_list { const kehai_step *items; size_t count; } kehai_step_list;

// A kehai_followed_path is an NPC's whole path, and the segment of it that the NPC is on.
typedef struct kehai_followed_path {
  kehai_path_answer path;
  int32_t segment;
} kehai_followed_path;
typedef struct kehai_followed_path_list { const kehai_followed_path *items; size_t count; } kehai_followed_path_list;

// kehai_link_changes are the links that came and went between two polls.
typedef struct kehai_link_changes {
  kehai_tick tick;
  kehai_link_list came;
  kehai_link_list went;
  // `new_level` says that the level file has been replaced. Unless the query asks for all links, `came` and `went` are
  // then the differences from the new file.
  bool new_level;
} kehai_link_changes;
typedef struct kehai_call_list { const kehai_call *items; size_t count; } kehai_call_list;

// A hash of the declarations, by which the library refuses the header of another release.
#define KEHAI_ABI 0x8901e10eu

// a kehai_best_query's radius, and that of interest()
#define KEHAI_MAX_RADIUS_METRES (1000)
// a kehai_best_query's clearance
#define KEHAI_MAX_CLEAR_METRES (10)
// a kehai_best_query's count
#define KEHAI_MAX_SPOTS (256)
// points and agents named in one Asker
#define KEHAI_MAX_NAMED (32)
// agents listed for one term of a kehai_explain_answer
#define KEHAI_MAX_CONTRIBUTORS (32)
// a kehai_hold's TTLMS
#define KEHAI_MAX_HOLD_MS (3600000)
// bytes of a kehai_hold's Key, Group or Follow
#define KEHAI_MAX_HOLD_NAME (64)
// held in one group
#define KEHAI_MAX_GROUP_CLAIMS (512)
// held in one world
#define KEHAI_MAX_HELD_CLAIMS (262144)
// KEHAI_DEFAULT_HOLD_MS is how long a claim is held if its kehai_hold does not say.
#define KEHAI_DEFAULT_HOLD_MS (5000)
// KEHAI_PARTITIONS is the number of groups that a world's instances fall into, by their ids. Each is led by one
// coordinator, answered for by one pathfinder, and kept in one slot of Redis.
#define KEHAI_PARTITIONS (64)
// instances in one partition, which allows about 60,000 in a world
#define KEHAI_MAX_PARTITION_INSTANCES (1024)
// changes in one InstancesRequest
#define KEHAI_MAX_INSTANCE_ROWS (4096)
// KEHAI_LEVEL_PART_BYTES is the most Data in one kehai_level_answer.
#define KEHAI_LEVEL_PART_BYTES (262144)
// an agent's strength
#define KEHAI_MAX_STRENGTH (1000)
// the size of any coordinate, in the level's unit
#define KEHAI_MAX_COORDINATE (1000000000)
// rows in one Update
#define KEHAI_MAX_UPDATE_ROWS (65536)
// queries in one Request
#define KEHAI_MAX_QUERIES (4096)
// the name of a world, faction, profile, gate, obstacle, patch or owner
#define KEHAI_MAX_NAME_BYTES (64)
// a time to live
#define KEHAI_MAX_TTL_MS (4294967295)
// gates in one world, and in one Update
#define KEHAI_MAX_GATES (1024)
// obstacles in one world
#define KEHAI_MAX_OBSTACLES (131072)
// and in one Update
#define KEHAI_MAX_OBSTACLE_ROWS (4096)
// patches in one world
#define KEHAI_MAX_PATCHES (16384)
// and in one Update
#define KEHAI_MAX_PATCH_ROWS (256)
// corners of polygons and detail triangles, and ends of links, in one patch
#define KEHAI_MAX_PATCH_POINTS (65536)
// the Bytes of a world's patches
#define KEHAI_MAX_TOTAL_PATCH_BYTES (134217728)
// the cells that they are cut into
#define KEHAI_MAX_TOTAL_PATCH_CELLS (4194304)
// the baker's tiles that one geometry patch touches
#define KEHAI_MAX_PATCH_TILES (64)
// the Bytes of the geometry patches that touch one tile
#define KEHAI_MAX_TILE_PATCH_BYTES (8388608)
// the tiles that a world's geometry patches touch
#define KEHAI_MAX_BAKED_TILES (4096)
// the ground that is baked of them
#define KEHAI_MAX_BAKED_BYTES (134217728)
// agents that one reply lists as inside its solids
#define KEHAI_MAX_INSIDE (16384)
// KEHAI_LINKS_PER_PAGE is the most links in one kehai_links_answer.
#define KEHAI_LINKS_PER_PAGE (512)
// KEHAI_NO_LINK_ID is the ID of every link that is not in the level file: a patch's, or one generated since.
#define KEHAI_NO_LINK_ID (-1)
// KEHAI_MAX_PATROL_POINTS is the most points in one patrol.
#define KEHAI_MAX_PATROL_POINTS (256)
// To and Or together
#define KEHAI_MAX_GOALS (32)
// in Along
#define KEHAI_MAX_WAYPOINTS (4096)
// the default Budget too
#define KEHAI_MAX_PATH_BUDGET (4194304)
// points in one kehai_random_answer
#define KEHAI_MAX_RANDOM_POINTS (16384)
// agents in one kehai_nearby_answer
#define KEHAI_MAX_NEARBY (10000)
// of one client
#define KEHAI_MAX_WATCHES (65536)
// the Bytes of one
#define KEHAI_MAX_WATCH_BYTES (16384)
// and of a client's
#define KEHAI_MAX_TOTAL_WATCH_BYTES (33554432)
// agents in one watch
#define KEHAI_MAX_WATCH_COUNT (1024)
// agents in all of a client's watches
#define KEHAI_MAX_WATCHED_AGENTS (1048576)
#define KEHAI_MAX_LINGER_MS (3600000)
#define KEHAI_DEFAULT_WATCH_COUNT (256)
// of the Radius, or of the size of Above
#define KEHAI_DEFAULT_MARGIN_SHARE (0.1)
#define KEHAI_DEFAULT_LINGER_MS (500)
