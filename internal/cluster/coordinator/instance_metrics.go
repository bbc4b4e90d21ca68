package coordinator

import (
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// instanceMetrics are sums over all of a world's instances, so that their number adds no series.
type instanceMetrics struct {
	committed                               atomic.Int64
	late, rows, misses, redisBytes, removed prometheus.Counter
	seconds                                 prometheus.Histogram
}

func newInstanceMetrics(h *instances) *instanceMetrics {
	all := h.member.Metrics
	m := &instanceMetrics{
		late:       all.Counter("kehai_instance_late_ticks_total", "Instances' ticks committed over a period after they were due."),
		rows:       all.Counter("kehai_instance_rows_total", "Changes to instances' agents applied."),
		misses:     all.Counter("kehai_instance_map_cache_misses_total", "Agent maps that instances did not find in their shared cache."),
		redisBytes: all.Counter("kehai_instance_redis_written_bytes_total", "Bytes that instances committed to Redis."),
		removed:    all.Counter("kehai_instances_removed_total", "Instances removed, by a call or by their time to live."),
		seconds: all.NewHistogram(prometheus.HistogramOpts{
			Name: "kehai_instance_tick_seconds", Help: "From when an instance's tick was due to its commit.", Buckets: prometheus.ExponentialBuckets(0.1/256, 2, 14),
		}),
	}
	all.NewCounterFunc(prometheus.CounterOpts{Name: "kehai_instance_ticks_total", Help: "Instances' ticks committed."},
		func() float64 { return float64(m.committed.Load()) })
	gauge := func(name, help string, value func() int) {
		all.Gauge(name, help, func() (v float64) {
			h.with(func(time.Time) { v = float64(value()) })
			return v
		})
	}
	sum := func(of func(*snapshot.Snapshot) int) func() int {
		return func() (total int) {
			for _, r := range h.runners {
				if s := r.Known(); s != nil {
					total += of(s)
				}
			}
			return total
		}
	}
	gauge("kehai_partitions", "Partitions of the instances that this coordinator leads.", func() int { n, _ := h.table.Counts(); return n })
	gauge("kehai_partitions_unled", "Partitions that it should lead and does not, though they may have instances.", h.table.Unled)
	gauge("kehai_instances", "Instances that this coordinator runs.", func() int { return len(h.runners) })
	gauge("kehai_instance_agents", "Agents in those instances.", sum(func(s *snapshot.Snapshot) int { return s.Agents.Count }))
	gauge("kehai_instances_awake", "Those of them that have ticked in the last second.", sum(func(s *snapshot.Snapshot) int {
		if s.AgeMS(time.Now()) < 1000 {
			return 1
		}
		return 0
	}))
	return m
}

func (m *instanceMetrics) tick(r *msg.TickReport) {
	m.committed.Add(1)
	if r.Late {
		m.late.Inc()
	}
	m.rows.Add(float64(r.Rows))
	m.misses.Add(float64(r.CacheMisses))
	m.redisBytes.Add(float64(r.RedisBytes))
	m.seconds.Observe(r.TotalMS / 1000)
}
