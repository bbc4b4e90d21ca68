package loadtest

import (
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
	if r.Verified {
		lines = append(lines, [2]string{"verified", "the world held the last positions sent, and its layers equalled a sum from scratch"})
	}
	for _, note := range r.Notes {
		lines = append(lines, [2]string{"note", note})
	}
	return lines
}

// tables returns those of the tables that have rows.
func (r *Result) tables() []table {
	all := []table{r.timesTable(), r.membersTable(), r.watchedTable(), r.errorsTable(), r.trialsTable()}
	return slices.DeleteFunc(all, func(t table) bool { return len(t.Rows) == 0 })
}

func (r *Result) timesTable() table {
	t := table{Head: []string{"time, ms", "p50", "p99", "max", "count"}}
	add := func(name string, l Latency) {
		if l.Count > 0 {
			t.Rows = append(t.Rows, []string{name, sprintf("%.1f", l.P50), sprintf("%.1f", l.P99), sprintf("%.1f", l.Max), sprintf("%d", l.Count)})
		}
	}
	add("tick", r.TickMS)
	for _, stage := range stageNames {
		add("  "+stage, r.StageMS[stage])
	}
	add("update to visible", r.VisibleMS)
	add("query", r.QueryMS)
	for _, kind := range slices.Sorted(maps.Keys(r.QueryMSByType)) {
		add("  "+string(kind), r.QueryMSByType[kind])
	}
	return t
}

func (r *Result) usageCells(u Usage) []string {
	return []string{sprintf("%.2f", u.CPUSeconds/r.Seconds), sprintf("%.0f", megabytes(u.MemoryBytes))}
}

func (r *Result) membersTable() table {
	t := table{Head: []string{"service", "cores", "memory, MB", "in, MB/s", "out, MB/s", "maps", "queries"}}
	shown := map[string]bool{}
	for _, m := range r.Members {
		usage := r.usageCells(m.Usage)
		if shown[m.Process] {
			usage = []string{"shared", "shared"}
		}
		shown[m.Process] = true
		t.Rows = append(t.Rows, slices.Concat([]string{string(m.Role) + " " + m.Name}, usage, []string{
			sprintf("%.1f", megabytes(m.BytesIn)/r.Seconds), sprintf("%.1f", megabytes(m.BytesOut)/r.Seconds),
			sprintf("%d", m.Maps), sprintf("%d", m.Queries),
		}))
	}
	return t
}

func (r *Result) watchedTable() table {
	t := table{Head: []string{"process", "cores", "memory, MB"}}
	for _, u := range r.Watched {
		t.Rows = append(t.Rows, append([]string{u.Name}, r.usageCells(u)...))
	}
	return t
}

func (r *Result) errorsTable() table {
	t := table{Head: []string{"error", "count", "first message"}}
	for _, code := range slices.Sorted(maps.Keys(r.Errors)) {
		t.Rows = append(t.Rows, []string{string(code), sprintf("%d", r.Errors[code].Count), r.Errors[code].First})
	}
	return t
}

func (r *Result) trialsTable() table {
	t := table{Head: []string{"agents tried", "Hz", "late, %", "tick p99, ms", "visible p99, ms", "outcome"}}
	for _, trial := range r.Trials {
		outcome := "held"
		if len(trial.Failures) > 0 {
			outcome = trial.Failures[0]
		}
		t.Rows = append(t.Rows, []string{
			sprintf("%d", trial.Agents), sprintf("%.2f", trial.TickRate), sprintf("%.1f", trial.LatePercent),
			sprintf("%.1f", trial.TickMS.P99), sprintf("%.1f", trial.VisibleMS.P99), outcome,
		})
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
