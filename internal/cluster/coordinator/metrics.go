package coordinator

import (
	"strings"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/kehai-mesh/kehai/internal/cluster/service"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

type metrics struct {
	ticks, late, rows, hits, misses, redisBytes prometheus.Counter
	takeovers, rewrites, refusedReloads         prometheus.Counter
	paths                                       prometheus.Counter
	stages                                      *prometheus.HistogramVec
	last                                        atomic.Pointer[msg.TickReport]
}

func newMetrics(l *loop) *metrics {
	member := l.member
	m := &metrics{
		ticks:          member.Metrics.Counter("kehai_ticks_total", "Ticks committed."),
		late:           member.Metrics.Counter("kehai_late_ticks_total", "Ticks committed over a period after they were due."),
		rows:           member.Metrics.Counter("kehai_rows_total", "Changes to agents applied."),
		hits:           member.Metrics.Counter("kehai_map_cache_hits_total", "Agent maps added or subtracted from the cache."),
		misses:         member.Metrics.Counter("kehai_map_cache_misses_total", "Agent maps asked of propagators."),
		redisBytes:     member.Metrics.Counter("kehai_redis_written_bytes_total", "Bytes committed to Redis."),
		takeovers:      member.Metrics.Counter("kehai_terms_total", "Times that this coordinator became the leader."),
		rewrites:       member.Metrics.Counter("kehai_redis_rewrites_total", "Times that Redis had lost ticks and was written afresh."),
		refusedReloads: member.Metrics.Counter("kehai_reloads_refused_total", "World files that were refused."),
		paths:          member.Metrics.Counter("kehai_mover_paths_total", "Path queries answered for movers."),
		stages: member.Metrics.NewHistogramVec(prometheus.HistogramOpts{
			Name: "kehai_tick_seconds", Help: "A tick's time by stage; total runs from when it was due to its commit.",
			Buckets: prometheus.ExponentialBuckets(0.1/256, 2, 14),
		}, []string{"stage"}),
	}
	m.last.Store(new(msg.TickReport))
	member.Metrics.Flag("kehai_leader", "1 on the leader.", l.leading)
	member.Metrics.Flag("kehai_state_lost", "1 for an hour after acknowledged changes may have been lost.", func() bool {
		s := l.server.Latest.Get()
		return s != nil && s.LostLately()
	})
	// These are 0 on a standby, so that a sum over the coordinators is right.
	ofLeader := func(name, help string, value func(*msg.TickReport) int64) {
		member.Metrics.Gauge(name, help, func() float64 {
			if !l.leading() {
				return 0
			}
			return float64(value(m.last.Load()))
		})
	}
	members := func() (status msg.Status) {
		member.Heartbeats.Describe(&status)
		return status
	}
	ofLeader("kehai_agents", "Agents in the world.", func(r *msg.TickReport) int64 { return int64(r.Agents) })
	ofLeader("kehai_agents_off_mesh", "Agents that don't snap to the mesh.", func(*msg.TickReport) int64 { return int64(l.server.Latest.Get().Agents.OffMesh) })
	for kind, plural := range [snapshot.NumKinds]string{"gates", "obstacles", "patches", "baked tiles"} {
		ofLeader("kehai_"+strings.ReplaceAll(plural, " ", "_"), "The number of "+plural+" in the world.", func(*msg.TickReport) int64 {
			return int64(l.server.Latest.Get().Table.Count(snapshot.Kind(kind)))
		})
	}
	ofLeader("kehai_patch_bytes", "The size of the world's patches.", func(*msg.TickReport) int64 {
		bytes, _ := l.server.Latest.Get().Table.PatchSize()
		return int64(bytes)
	})
	ofLeader("kehai_movers", "Agents that Kehai moves.", func(r *msg.TickReport) int64 { return int64(r.Movers) })
	ofLeader("kehai_movers_waiting", "Movers that wait for a path.", func(r *msg.TickReport) int64 { return int64(r.MoversWaiting) })
	ofLeader("kehai_rows_waiting", "Changes held over for maps.", func(r *msg.TickReport) int64 { return int64(r.Waiting) })
	ofLeader("kehai_map_cache_bytes", "The size of the cache of agent maps.", func(r *msg.TickReport) int64 { return r.CacheBytes })
	ofLeader("kehai_propagators", "Propagators heard lately.", func(*msg.TickReport) int64 { return int64(members().Propagators) })
	ofLeader("kehai_pathfinders", "Pathfinders heard lately.", func(*msg.TickReport) int64 { return int64(members().Pathfinders) })
	return m
}

func (m *metrics) tick(r *msg.TickReport) {
	m.last.Store(r)
	m.ticks.Inc()
	if r.Late {
		m.late.Inc()
	}
	m.rows.Add(float64(r.Rows))
	m.paths.Add(float64(r.Paths))
	m.hits.Add(float64(r.CacheHits))
	m.misses.Add(float64(r.CacheMisses))
	m.redisBytes.Add(float64(r.RedisBytes))
	for stage, ms := range map[string]float64{"snap": r.SnapMS, "maps": r.MapsMS, "reduce": r.ReduceMS, "commit": r.CommitMS, "total": r.TotalMS} {
		m.stages.WithLabelValues(stage).Observe(ms / 1000)
	}
}

// traffic counts for a world and its instances together.
type traffic struct {
	pathFailures prometheus.Counter
	refusals     *prometheus.CounterVec
}

func newTraffic(member *service.Member) *traffic {
	m := &traffic{
		pathFailures: member.Metrics.Counter("kehai_mover_path_failures_total", "Requests for movers' paths that a pathfinder refused or did not answer."),
		refusals:     member.Metrics.CounterVec("kehai_update_errors_total", "Rows, or whole updates, refused.", "code"),
	}
	m.refusals.WithLabelValues(string(msg.CodeOverloaded))
	return m
}

func (m *traffic) reply(r *msg.UpdateReply) {
	if r.Error != nil && !r.Error.Held {
		m.refusals.WithLabelValues(string(r.Error.Code)).Inc()
	}
	for _, group := range r.Refused {
		m.refusals.WithLabelValues(string(group.Code)).Add(float64(len(group.Rows) / 4))
	}
}
