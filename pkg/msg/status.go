package msg

// A StatusQuery asks for a world's Status.
type StatusQuery struct {
	Fresh
}

// A Status describes one committed tick of a world, and who is running it.
type Status struct {
	Stamp
	World     string  `msgpack:"world" json:"world"`
	Instance  string  `msgpack:"instance,omitempty" json:"instance,omitempty"` // if the tick is one's
	TickRate  float64 `msgpack:"tick_rate" json:"tick_rate"`
	Agents    int     `msgpack:"agents" json:"agents"`
	OffMesh   int     `msgpack:"off_mesh" json:"off_mesh"` // of Agents, those that don't snap
	Movers    int     `msgpack:"movers" json:"movers"`     // and those that Kehai moves
	Owners    int     `msgpack:"owners" json:"owners"`
	Gates     []Gate  `msgpack:"gates" json:"gates"`
	Obstacles int     `msgpack:"obstacles" json:"obstacles"`
	Patches   int     `msgpack:"patches" json:"patches"`
	// Checksum is a hash, in hex, of the layers' exact sums.
	Checksum   string `msgpack:"checksum" json:"checksum"`
	LevelHash  string `msgpack:"level_hash" json:"level_hash"`
	ConfigHash string `msgpack:"config_hash" json:"config_hash"`
	// Up is the level's vertical axis, "y" or "z", Metre its units in a metre, and Areas its areas' names.
	Up    string   `msgpack:"up" json:"up"`
	Metre float64  `msgpack:"metre" json:"metre"`
	Areas []string `msgpack:"areas" json:"areas"`
	// Min and Max are the corners of a box round the mesh, patches included.
	Min Point `msgpack:"min" json:"min"`
	Max Point `msgpack:"max" json:"max"`
	// AgentRadius is the margin that the mesh keeps from walls, or 0 if that is not known.
	AgentRadius float64 `msgpack:"agent_radius" json:"agent_radius"`
	// Lineage changes when acknowledged changes may have been lost.
	Lineage string `msgpack:"lineage" json:"lineage,omitempty"`
	// Problems is empty while the world is healthy.
	Problems []Problem `msgpack:"problems,omitempty" json:"problems,omitempty"`

	// The rest is about a cluster.

	Leader      string   `msgpack:"leader" json:"leader,omitempty"` // the Member that committed the tick
	Epoch       uint64   `msgpack:"epoch" json:"epoch,omitempty"`   // rises with each change of leader
	Propagators int      `msgpack:"propagators" json:"propagators"`
	Pathfinders int      `msgpack:"pathfinders" json:"pathfinders"`
	Members     []Member `msgpack:"members" json:"members,omitempty"`
}

// A Role is what a Member does.
type Role string

// The roles.
const (
	RoleLeader     Role = "leader"
	RoleStandby    Role = "standby"
	RolePropagator Role = "propagator"
	RolePathfinder Role = "pathfinder"
)

// A Member is one running service, as it last described itself. Totals count
// from its start.
type Member struct {
	ID      string `msgpack:"id" json:"id"`
	Role    Role   `msgpack:"role" json:"role"`
	Version string `msgpack:"version" json:"version"`
	Cores   int    `msgpack:"cores" json:"cores"`
	// Process is the same for members that share a process, and with it
	// CPUSeconds and MemoryBytes (resident).
	Process     string  `msgpack:"process" json:"process"`
	CPUSeconds  float64 `msgpack:"cpu_seconds" json:"cpu_seconds"`
	MemoryBytes int64   `msgpack:"memory_bytes" json:"memory_bytes"`
	// BytesIn and BytesOut are its totals over NATS.
	BytesIn  int64 `msgpack:"bytes_in" json:"bytes_in"`
	BytesOut int64 `msgpack:"bytes_out" json:"bytes_out"`
	// Tick is the newest that a coordinator or pathfinder holds.
	Tick Tick `msgpack:"tick,omitempty" json:"tick,omitempty"`
	// Shards and Maps are a propagator's totals, and Queries is a pathfinder's.
	Shards  int64 `msgpack:"shards,omitempty" json:"shards,omitempty"`
	Maps    int64 `msgpack:"maps,omitempty" json:"maps,omitempty"`
	Queries int64 `msgpack:"queries,omitempty" json:"queries,omitempty"`
	// Instances counts those that a coordinator runs or a pathfinder follows, and InstanceTicks is a coordinator's total for them.
	Instances     int   `msgpack:"instances,omitempty" json:"instances,omitempty"`
	InstanceTicks int64 `msgpack:"instance_ticks,omitempty" json:"instance_ticks,omitempty"`
}

// A TickReport announces a committed tick and what it took.
type TickReport struct {
	V     int    `msgpack:"v" json:"-"`
	Epoch uint64 `msgpack:"epoch" json:"epoch"`
	Tick  Tick   `msgpack:"tick" json:"tick"`
	// GatesTick is the last tick in which a gate, obstacle or patch changed the ground.
	GatesTick Tick `msgpack:"gates_tick" json:"gates_tick"`

	Agents  int `msgpack:"agents" json:"agents"`
	Rows    int `msgpack:"rows" json:"rows"`       // changes applied
	Waiting int `msgpack:"waiting" json:"waiting"` // changes held over for maps
	// MoversWaiting are those of Movers that wait for a path, and Paths counts the queries answered for them since the tick before.
	Movers        int `msgpack:"movers,omitempty" json:"movers"`
	MoversWaiting int `msgpack:"movers_waiting,omitempty" json:"movers_waiting"`
	Paths         int `msgpack:"paths,omitempty" json:"paths"`
	// CacheHits counts the agent maps that were at hand, and CacheMisses
	// those that a propagator had to be asked for.
	CacheHits   int   `msgpack:"cache_hits" json:"cache_hits"`
	CacheMisses int   `msgpack:"cache_misses" json:"cache_misses"`
	CacheBytes  int64 `msgpack:"cache_bytes" json:"cache_bytes"`
	RedisBytes  int64 `msgpack:"redis_bytes" json:"redis_bytes"`

	// TotalMS runs from when the tick was due to its commit. A tick is Late
	// if that is longer than the tick period.
	TotalMS  float64 `msgpack:"total_ms" json:"total_ms"`
	Late     bool    `msgpack:"late" json:"late"`
	SnapMS   float64 `msgpack:"snap_ms" json:"snap_ms"`     // moving, snapping, and looking up maps
	MapsMS   float64 `msgpack:"maps_ms" json:"maps_ms"`     // waiting for propagators
	ReduceMS float64 `msgpack:"reduce_ms" json:"reduce_ms"` // adding maps, composing, packing chunks
	CommitMS float64 `msgpack:"commit_ms" json:"commit_ms"` // the Redis transaction
}

// A Problem is something that is wrong with a world, for as long as it lasts.
type Problem struct {
	Code ProblemCode `msgpack:"code" json:"code"`
	// Member is the service that reports it, if one does.
	Member  string `msgpack:"member,omitempty" json:"member,omitempty"`
	Message string `msgpack:"message" json:"message"`
}

// A ProblemCode names a kind of Problem. Codes are stable; messages may change.
type ProblemCode string

// The kinds of Problem.
const (
	ProblemUpdatesHeld      ProblemCode = "updates_held"       // updates have waited for over a second
	ProblemPathsHeld        ProblemCode = "paths_held"         // movers have had no path from any pathfinder for three seconds
	ProblemReloading        ProblemCode = "reloading"          // a new world file or level has been waiting for its maps
	ProblemWorldFileRefused ProblemCode = "world_file_refused" // a coordinator's file is bad, and the one before stays
	ProblemWorldFileDiffers ProblemCode = "world_file_differs" // a standby's file or level is not the one in use
	ProblemInstances        ProblemCode = "instances"          // some of a coordinator's instances cannot be read, or are held up
	ProblemRedis            ProblemCode = "redis"              // a service cannot read or write the world in Redis
	ProblemOtherRedis       ProblemCode = "other_redis"        // a service's Redis is not the leader's
	ProblemStateNotSaved    ProblemCode = "state_not_saved"    // a coordinator cannot write its state file
	ProblemStateLost        ProblemCode = "state_lost"         // acknowledged changes may have been lost, within the last hour
	ProblemNoLeader         ProblemCode = "no_leader"          // no coordinator is heard to lead the world
	ProblemNoPropagator     ProblemCode = "no_propagator"      // none is heard, so changes that need new maps are held
	ProblemNoPathfinder     ProblemCode = "no_pathfinder"      // none is heard, so there are no answers, frames or new paths
)
