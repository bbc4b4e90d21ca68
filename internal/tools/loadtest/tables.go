package loadtest

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// A table is part of a result as people read it, in a terminal or on a page.
type table struct {
	Head []string
	Rows [][]string
}

// sprintf is fmt.Sprintf with commas between thousands.
func sprintf(format string, args ...any) string {
	return message.NewPrinter(language.English).Sprintf(format, args...)
}

func megabytes(bytes int64) float64 { return float64(bytes) / 1e6 }

// summary returns the headline figures as pairs of a name and a text.
func (r *Result) summary() [][2]string {
	paths := ""
	for _, status := range slices.Sorted(maps.Keys(r.Paths)) {
		paths += sprintf("; %d paths %s", r.Paths[status], status)
	}
	lines := [][2]string{
		{"agents", sprintf("%d, placed in %.2f s; the world had up to %d", r.Agents, r.PlaceMS/1000, r.WorldAgents)},
		{"ticks", sprintf("%d in %.4g s: %.2f Hz of %.4g; %d late (%.1f%%)",
			r.Ticks, r.Seconds, r.TickRate, r.WorldTickRate, r.LateTicks, r.LatePercent)},
		{"updates", sprintf("%d sent, %d failed, %d skipped, %d off the mesh", r.Updates, r.UpdateErrors, r.SkippedUpdates, r.OffMesh)},
		{"queries", sprintf("%d sent, %d failed, %d skipped%s", r.Queries, r.QueryErrors, r.SkippedQueries, paths)},
		{"maps", sprintf("%d from the cache of %.0f MB, %d computed", r.CacheHits, megabytes(r.CacheBytes), r.CacheMisses)},
		{"traffic", sprintf("%.1f MB/s over NATS, %.1f MB/s into Redis", megabytes(r.NATSBytes)/r.Seconds, megabytes(r.RedisBytes)/r.Seconds)},
	}
	if r.Instances > 0 {
		lines = append(lines, [2]string{"instances", sprintf("%d, each with those agents; %d replaced, %d failed", r.Instances, r.InstancesMade, r.InstanceErrors)})
	}
	if r.Crates > 0 {
		lines = append(lines, [2]string{"crates", sprintf("%d; %d changes sent, %d failed, %d skipped", r.Crates, r.ObstacleChanges, r.ObstacleErrors, r.SkippedObstacles)})
	}
	if r.Watches > 0 {
		lines = append(lines, [2]string{"watches", sprintf("%d; %.0f events a second, from %d of the ticks", r.Watches, r.EventRate, r.WatchTicks)})
	}
	if r.Movers > 0 {
		lines = append(lines,
			[2]string{"movers", sprintf("%d; %d arrivals, %d blocked, %d leaps", r.Movers, r.Arrivals, r.Blocked, r.Leaps)},
			[2]string{"orders", sprintf("%d sent, %d failed; %d paths found, with up to %d movers waiting", r.Orders, r.OrderErrors, r.MoverPaths, r.MoversWaiting)},
			[2]string{"frames", sprintf("%d read, of %d movers on average; %d failed, %d with events missing", r.Frames, r.FrameRows/int64(max(r.Frames, 1)), r.FrameErrors, r.MissedFrames)})
	}
	if r.Verified {
		lines = append(lines, [2]string{"verified", "the world held the last positions sent or read, and its layers equalled a sum from scratch"})
	}
	for _, note := range r.Notes {
		lines = append(lines, [2]string{"note", note})
	}
	return lines
}

// add adds a row. format has a verb for each cell, with spaces between.
func (t *table) add(format string, cells ...any) {
	row := strings.Fields(format)
	for i, verb := range row {
		row[i] = sprintf(verb, cells[i])
	}
	t.Rows = append(t.Rows, row)
}

// tables returns those of the tables that have rows.
func (r *Result) tables() []table {
	watched := table{Head: []string{"process", "cores", "memory, MB"}}
	for _, u := range r.Watched {
		watched.add("%s %.2f %.0f", u.Name, u.CPUSeconds/r.Seconds, megabytes(u.MemoryBytes))
	}
	failed := table{Head: []string{"error", "count", "first message"}}
	for _, code := range slices.Sorted(maps.Keys(r.Errors)) {
		failed.add("%s %d %s", string(code), r.Errors[code].Count, r.Errors[code].First)
	}
	trials := table{Head: []string{"agents tried", "Hz", "late, %", "tick p99, ms", "visible p99, ms", "outcome"}}
	for _, t := range r.Trials {
		trials.add("%d %.2f %.1f %.1f %.1f %s", t.Agents, t.TickRate, t.LatePercent, t.TickMS.P99, t.VisibleMS.P99, cmp.Or(cmp.Or(t.Failures...), "held"))
	}
	all := []table{r.timesTable(), r.membersTable(), watched, failed, trials}
	return slices.DeleteFunc(all, func(t table) bool { return len(t.Rows) == 0 })
}

func (r *Result) timesTable() table {
	t := table{Head: []string{"time, ms", "p50", "p99", "max", "count"}}
	add := func(name string, l Latency) {
		if l.Count > 0 {
			t.add("%s %.1f %.1f %.1f %d", name, l.P50, l.P99, l.Max, l.Count)
		}
	}
	add("tick", r.TickMS)
	for _, stage := range stageNames {
		add("  "+stage, r.StageMS[stage])
	}
	add("update to visible", r.VisibleMS)
	add("crate to visible", r.ObstacleMS)
	add("tick to event", r.EventMS)
	add("order to visible", r.OrderMS)
	add("tick to frame", r.FrameMS)
	add("new instance to path", r.InstanceMS)
	add("query", r.QueryMS)
	for _, kind := range slices.Sorted(maps.Keys(r.QueryMSByType)) {
		add("  "+string(kind), r.QueryMSByType[kind])
	}
	return t
}

func (r *Result) membersTable() table {
	t := table{Head: []string{"service", "cores", "memory, MB", "in, MB/s", "out, MB/s", "maps", "queries"}}
	shown := map[string]bool{}
	for _, m := range r.Members {
		cores, memory := sprintf("%.2f", m.CPUSeconds/r.Seconds), sprintf("%.0f", megabytes(m.MemoryBytes))
		if shown[m.Process] {
			cores, memory = "shared", "shared"
		}
		shown[m.Process] = true
		t.add("%s %s %s %.1f %.1f %d %d", string(m.Role)+" "+m.Name, cores, memory,
			megabytes(m.BytesIn)/r.Seconds, megabytes(m.BytesOut)/r.Seconds, m.Maps, m.Queries)
	}
	return t
}

// WriteText prints the result for a terminal, all but its Failures.
func (r *Result) WriteText(w io.Writer) error {
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(out, "scenario\t%s on world %s, seed %d\n", r.Scenario, r.World, r.Seed)
	for _, line := range r.summary() {
		fmt.Fprintf(out, "%s\t%s\n", line[0], line[1])
	}
	for _, t := range r.tables() {
		fmt.Fprintf(out, "\n%s\n", strings.Join(t.Head, "\t"))
		for _, row := range t.Rows {
			fmt.Fprintln(out, strings.Join(row, "\t"))
		}
	}
	return out.Flush()
}
