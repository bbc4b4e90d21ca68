package loadtest

import (
	"cmp"
	"slices"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A Result holds the figures of one run. All but PlaceMS and Timeline leave out
// the warm-up. Ticks, bytes and members are the whole world's; updates and
// queries are this generator's.
type Result struct {
	World    string `json:"world"`
	Scenario string `json:"scenario"`
	About    string `json:"about"`
	Seed     uint64 `json:"seed"`
	Agents   int    `json:"agents"`
	Crates   int    `json:"crates"`
	Watches  int    `json:"watches"`
	Movers   int    `json:"movers"` // of Agents
	// Instances, if set, is how many the scenario was played in. Agents and TickRate are then those of one.
	Instances int `json:"instances"`
	// Seconds is the time measured, and WarmupSeconds the time before it.
	Seconds       float64 `json:"seconds"`
	WarmupSeconds float64 `json:"warmup_seconds"`
	// PlaceMS is how long it took until queries saw every agent.
	PlaceMS float64 `json:"place_ms"`

	Counts
	// TickRate is the rate reached, and WorldTickRate the world file's.
	TickRate      float64 `json:"tick_rate"`
	WorldTickRate float64 `json:"world_tick_rate"`
	LatePercent   float64 `json:"late_percent"`
	// SkippedPercent is of the updates, the obstacle changes or the queries, whichever is highest.
	SkippedPercent float64 `json:"skipped_percent"`

	TickMS  Latency            `json:"tick_ms"`
	StageMS map[string]Latency `json:"stage_ms"`
	// VisibleMS runs from when a row was due until a query has been answered
	// from a tick that holds it, or a newer position of the same agent.
	VisibleMS Latency `json:"visible_ms"`
	// ObstacleMS is the same for a change of a crate.
	ObstacleMS Latency `json:"obstacle_ms"`
	// EventMS is the age, when an event is read, of the last tick in which every watch was looked at.
	EventMS   Latency `json:"event_ms"`
	EventRate float64 `json:"event_rate"`
	// OrderMS is as VisibleMS, for an order, and FrameMS is the age of a frame's tick when its first page is made.
	OrderMS Latency `json:"order_ms"`
	FrameMS Latency `json:"frame_ms"`
	// InstanceMS runs from asking for a new instance until it has answered a path.
	InstanceMS Latency `json:"instance_ms"`
	// QueryMS runs from when a query was due until its batch is answered.
	QueryMS       Latency                   `json:"query_ms"`
	QueryMSByType map[msg.QueryType]Latency `json:"query_ms_by_type"`

	// NATSBytes is what the services received and sent, added together.
	NATSBytes int64    `json:"nats_bytes"`
	Members   []Member `json:"members"`
	Watched   []Usage  `json:"watched"`

	// Verified is true only if the check was asked for, and passed.
	Verified bool `json:"verified"`
	// Failures say why the run failed, if it did. Notes are what else to know.
	Failures []string `json:"failures"`
	Notes    []string `json:"notes"`
	// Trials are the runs of a search, in order.
	Trials   []Trial  `json:"trials,omitempty"`
	Timeline []Second `json:"timeline"`
}

// Counts are the totals of a run. Updates are counted in rows.
type Counts struct {
	WorldAgents int   `json:"world_agents"` // the most in any tick
	Ticks       int   `json:"ticks"`
	LateTicks   int   `json:"late_ticks"`
	AgentTicks  int64 `json:"agent_ticks"` // each tick's agents, added together
	RowsApplied int64 `json:"rows_applied"`
	CacheHits   int64 `json:"cache_hits"`
	CacheMisses int64 `json:"cache_misses"`
	CacheBytes  int64 `json:"cache_bytes"` // at the end
	RedisBytes  int64 `json:"redis_bytes"`

	Updates        int64 `json:"updates"` // sent, the failed ones included
	UpdateErrors   int64 `json:"update_errors"`
	SkippedUpdates int64 `json:"skipped_updates"`
	OffMesh        int64 `json:"off_mesh"`
	Queries        int64 `json:"queries"` // sent, the failed ones included
	QueryErrors    int64 `json:"query_errors"`
	SkippedQueries int64 `json:"skipped_queries"`

	ObstacleChanges  int64 `json:"obstacle_changes"` // sent, the failed ones included
	ObstacleErrors   int64 `json:"obstacle_errors"`
	SkippedObstacles int64 `json:"skipped_obstacles"`

	Events       int64 `json:"events"`
	WatchTicks   int   `json:"watch_ticks"`   // those that events were read of
	WatchesStale int   `json:"watches_stale"` // reads that said so

	InstancesMade  int64 `json:"instances_made"` // the failed ones included
	InstanceErrors int64 `json:"instance_errors"`

	MoverCounts

	Paths  map[msg.PathStatus]int   `json:"paths"`
	Errors map[msg.Code]*ErrorCount `json:"errors"`
}

// An ErrorCount counts the rows and queries that failed with one code.
type ErrorCount struct {
	Count int    `json:"count"`
	First string `json:"first"` // the first message
}

// A Latency sums up some times, in milliseconds. It is all zero if there were none.
type Latency struct {
	Count int64   `json:"count"`
	Mean  float64 `json:"mean"`
	P50   float64 `json:"p50"`
	P99   float64 `json:"p99"`
	Max   float64 `json:"max"`
}

// A Second is one step of a run's timeline.
type Second struct {
	At        float64 `json:"at"` // its end, in seconds from the start of the warm-up
	Agents    int     `json:"agents"`
	Ticks     int     `json:"ticks"`
	LateTicks int     `json:"late_ticks"`
	// StageMS is the mean time of snap, maps, reduce and commit.
	StageMS      [len(stageNames)]float64 `json:"stage_ms"`
	TickMaxMS    float64                  `json:"tick_max_ms"`
	VisibleP99MS float64                  `json:"visible_p99_ms"`
	QueryP99MS   float64                  `json:"query_p99_ms"`
	// These three are rates, a second.
	Queries    float64 `json:"queries"`
	NewMaps    float64 `json:"new_maps"`
	RedisBytes float64 `json:"redis_bytes"`
	Errors     int     `json:"errors"`
	Skipped    int     `json:"skipped"`
	// Cores and MemoryBytes are in the order of Result.Watched.
	Cores       []float64 `json:"cores,omitempty"`
	MemoryBytes []int64   `json:"memory_bytes,omitempty"`
}

func newResult(o *Options) *Result {
	return &Result{
		World: o.World.Name, Scenario: o.Scenario.Name, About: o.Scenario.About, Seed: o.Seed, Agents: o.NPCs, Crates: o.Crates, Watches: o.Watches, Instances: o.Instances,
		Seconds: o.Duration.Seconds(), WarmupSeconds: o.Warmup.Seconds(), WorldTickRate: o.World.TickRate,
		StageMS: map[string]Latency{}, QueryMSByType: map[msg.QueryType]Latency{},
		Members: []Member{}, Failures: []string{}, Notes: []string{},
	}
}

// A Usage is what one process used in the measured time.
type Usage struct {
	Name       string  `json:"name"`
	CPUSeconds float64 `json:"cpu_seconds"`
	// MemoryBytes is resident: the most seen in a watched process, and the
	// last that a member reported.
	MemoryBytes int64 `json:"memory_bytes"`
}

// A Member is what one service did in the measured time, by its own account.
// Members with the same Process share one figure of CPU and of memory.
type Member struct {
	Usage
	Role     msg.Role `json:"role"`
	Process  string   `json:"process"`
	BytesIn  int64    `json:"bytes_in"`
	BytesOut int64    `json:"bytes_out"`
	Maps     int64    `json:"maps"`
	Queries  int64    `json:"queries"`
}

// addMembers takes the difference of two accounts. A member that joined between
// them counts from its start, and one that left is lost.
func (r *Result) addMembers(before, after []msg.Member) {
	if before == nil {
		return
	}
	for _, now := range after {
		var then msg.Member
		if i := slices.IndexFunc(before, func(m msg.Member) bool { return m.ID == now.ID }); i >= 0 {
			then = before[i]
		}
		m := Member{
			Usage: Usage{Name: now.ID, CPUSeconds: now.CPUSeconds - then.CPUSeconds, MemoryBytes: now.MemoryBytes},
			Role:  now.Role, Process: now.Process,
			BytesIn: now.BytesIn - then.BytesIn, BytesOut: now.BytesOut - then.BytesOut,
			Maps: now.Maps - then.Maps, Queries: now.Queries - then.Queries,
		}
		r.Members = append(r.Members, m)
		r.NATSBytes += m.BytesIn + m.BytesOut
	}
	slices.SortFunc(r.Members, func(a, b Member) int {
		return cmp.Or(cmp.Compare(a.Role, b.Role), cmp.Compare(a.Name, b.Name))
	})
}
