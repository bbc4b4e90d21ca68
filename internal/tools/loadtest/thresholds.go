package loadtest

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/kehai-mesh/kehai/internal/input/suggest"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A Threshold fails a run in which a figure is above Value, or below it if Least is set.
type Threshold struct {
	Figure string
	Value  float64
	Least  bool
}

// ParseThreshold reads FIGURE=NUMBER.
func ParseThreshold(text string, least bool) (Threshold, error) {
	name, number, _ := strings.Cut(text, "=")
	value, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil || math.IsNaN(value) {
		return Threshold{}, fmt.Errorf("%q is not FIGURE=NUMBER, as in visible_ms.p99=300", text)
	}
	name = strings.TrimSpace(name)
	if names := slices.Sorted(maps.Keys(figures(&Result{}))); !slices.Contains(names, name) {
		return Threshold{}, errors.New(suggest.Unknown("figure", name, names))
	}
	return Threshold{Figure: name, Value: value, Least: least}, nil
}

// figures returns what a Threshold can name. A time of which there were no samples is NaN.
func figures(r *Result) map[string]float64 {
	f := map[string]float64{
		"ticks": float64(r.Ticks), "tick_rate": r.TickRate,
		"late_ticks": float64(r.LateTicks), "late_percent": r.LatePercent,
		"updates": float64(r.Updates), "update_errors": float64(r.UpdateErrors), "skipped_updates": float64(r.SkippedUpdates),
		"queries": float64(r.Queries), "query_errors": float64(r.QueryErrors), "skipped_queries": float64(r.SkippedQueries),
		"obstacle_changes": float64(r.ObstacleChanges), "obstacle_errors": float64(r.ObstacleErrors), "skipped_obstacles": float64(r.SkippedObstacles),
		"events": float64(r.Events), "event_rate": r.EventRate, "watch_ticks": float64(r.WatchTicks), "watches_stale": float64(r.WatchesStale),
		"orders": float64(r.Orders), "order_errors": float64(r.OrderErrors), "frames": float64(r.Frames), "frame_errors": float64(r.FrameErrors),
		"missed_frames": float64(r.MissedFrames), "frame_rows": float64(r.FrameRows), "mover_paths": float64(r.MoverPaths), "movers_waiting": float64(r.MoversWaiting),
		"arrivals": float64(r.Arrivals), "blocked": float64(r.Blocked), "leaps": float64(r.Leaps),
		"skipped_percent": r.SkippedPercent, "place_ms": r.PlaceMS,
		"redis_bytes": float64(r.RedisBytes), "nats_bytes": float64(r.NATSBytes),
	}
	times := map[string]Latency{"tick_ms": r.TickMS, "visible_ms": r.VisibleMS, "query_ms": r.QueryMS, "obstacle_ms": r.ObstacleMS, "event_ms": r.EventMS}
	times["order_ms"], times["frame_ms"] = r.OrderMS, r.FrameMS
	for _, stage := range stageNames {
		times["stage_ms."+stage] = r.StageMS[stage]
	}
	for _, kind := range queryTypes {
		times["query_ms_by_type."+kind] = r.QueryMSByType[msg.QueryType(kind)]
	}
	for name, l := range times {
		for part, value := range map[string]float64{"mean": l.Mean, "p50": l.P50, "p99": l.P99, "max": l.Max} {
			if l.Count == 0 {
				value = math.NaN()
			}
			f[name+"."+part] = value
		}
	}
	return f
}

// breached describes each threshold that a result breaks.
func breached(r *Result, thresholds []Threshold) []string {
	var failures []string
	all := figures(r)
	for _, l := range thresholds {
		switch value := all[l.Figure]; {
		case math.IsNaN(value):
			failures = append(failures, fmt.Sprintf("%s has a threshold, but the run had nothing of the sort to measure", l.Figure))
		case l.Least && value < l.Value:
			failures = append(failures, fmt.Sprintf("%s is %.6g, under the least allowed, %.6g", l.Figure, value, l.Value))
		case !l.Least && value > l.Value:
			failures = append(failures, fmt.Sprintf("%s is %.6g, over the most allowed, %.6g", l.Figure, value, l.Value))
		}
	}
	return failures
}

// Shortfalls says in what ways a run did not hold the world's tick rate: over 1% of
// ticks late or missing, over 1% of its load skipped, any error, or updates
// that took over three ticks to show. It is empty if the run held.
func (r *Result) Shortfalls() []string {
	thresholds := []Threshold{
		{Figure: "late_percent", Value: 1},
		{Figure: "ticks", Value: max(1, math.Floor(0.99*r.Seconds*r.WorldTickRate)-1), Least: true},
		{Figure: "skipped_percent", Value: 1},
		{Figure: "update_errors"},
		{Figure: "obstacle_errors"},
		{Figure: "query_errors"},
		{Figure: "watches_stale"},
		{Figure: "order_errors"},
		{Figure: "frame_errors"},
		{Figure: "missed_frames"},
	}
	if r.VisibleMS.Count > 0 {
		thresholds = append(thresholds, Threshold{Figure: "visible_ms.p99", Value: 3000 / r.WorldTickRate})
	}
	return breached(r, thresholds)
}
