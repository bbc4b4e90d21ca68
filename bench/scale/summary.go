package main

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
)

// used returns the CPU seconds and the peak memory of all the services and both servers.
func (o *outcome) used() (cpuSeconds, megabytes float64) {
	for _, u := range o.Watched {
		if u.Name != generator {
			cpuSeconds += u.CPUSeconds
			megabytes += float64(u.MemoryBytes) / 1e6
		}
	}
	return cpuSeconds, megabytes
}

// cpuPerTick is in milliseconds.
func (o *outcome) cpuPerTick() float64 {
	cpu, _ := o.used()
	return cpu * 1e3 / float64(o.Ticks)
}

// cpuPerAgentTick is in microseconds. Where agents move, only the updates that
// a tick applied count, so a cluster that sheds load looks no cheaper for it.
func (o *outcome) cpuPerAgentTick() float64 {
	cpu, _ := o.used()
	done := o.AgentTicks
	if o.Updates+o.SkippedUpdates > 0 {
		done = min(done, o.RowsApplied)
	}
	return cpu * 1e6 / float64(max(done, 1))
}

// busiestPropagator returns its CPU, in cores.
func (o *outcome) busiestPropagator() float64 {
	most := 0.0
	for _, u := range o.Watched {
		if strings.HasPrefix(u.Name, "propagator") {
			most = max(most, u.CPUSeconds/o.Seconds)
		}
	}
	return most
}

func (o *outcome) print(w io.Writer) error {
	fmt.Fprintf(w, "\n== %s\n", o.name)
	if err := o.WriteText(w); err != nil {
		return err
	}
	cost := o.cpuPerAgentTick()
	fmt.Fprintf(w, "\nCPU per agent-tick, services and servers: %.3f us\n", cost)
	if plain := o.Baselines.Plain; plain > 0 {
		fmt.Fprintf(w, "  the plain method: %.1f us, which is %.0f times as much\n", plain, plain/cost)
	}
	if floor := o.Baselines.Floor; floor > 0 {
		fmt.Fprintf(w, "  the floor: %.3f us; the cluster takes %.1f times that\n", floor, cost/floor)
	}
	if o.RowsApplied > 0 {
		fmt.Fprintf(w, "updates applied: %.2f million a second\n", float64(o.RowsApplied)/o.Seconds/1e6)
	}
	if o.Leader != nil {
		fmt.Fprintln(w, "of the leader's CPU,", o.Leader)
	}
	for _, shortfall := range o.Shortfalls() {
		fmt.Fprintln(w, "rate not held:", shortfall)
	}
	return nil
}

// printSummary prints a line for each run, and then whatever comparisons the runs allow.
func printSummary(w io.Writer, all []*outcome) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nrun\tHz\tlate %\tskipped %\ttick p50 ms\tvisible p99 ms\tquery p99 ms\t"+
		"cores\tMB\tus/agent-tick\tplain/ours\tours/floor\theld\tverified")
	for _, o := range all {
		cpu, megabytes := o.used()
		cost := o.cpuPerAgentTick()
		fmt.Fprintf(table, "%s\t%.2f\t%.1f\t%.1f\t%.1f\t%.0f\t%.1f\t%.2f\t%.0f\t%.3f\t%s\t%s\t%t\t%t\n",
			o.name, o.TickRate, o.LatePercent, o.SkippedPercent, o.TickMS.P50, o.VisibleMS.P99, o.QueryMS.P99,
			cpu/o.Seconds, megabytes, cost, ratio(o.Baselines.Plain, cost), ratio(cost, o.Baselines.Floor),
			len(o.Shortfalls()) == 0, o.Verified)
	}
	fmt.Fprintln(table)
	for _, o := range all {
		for _, line := range comparisons(o, all) {
			fmt.Fprintln(table, o.name+":", line)
		}
	}
	return table.Flush()
}

func ratio(a, b float64) string {
	if a == 0 || b == 0 {
		return "-"
	}
	return fmt.Sprintf("%.1f", a/b)
}

// comparisons sets a run beside the smallest like it, beside the same with one
// propagator, and, if it stands still, beside the same crowd moving.
func comparisons(o *outcome, all []*outcome) []string {
	var lines []string
	smallest := o
	for _, other := range all {
		sameScenario, sameAgents := other.Scenario == o.Scenario, other.Agents == o.Agents
		sameWorkers := other.Propagators == o.Propagators
		switch {
		case sameScenario && sameWorkers && other.Agents < smallest.Agents:
			smallest = other
		case sameScenario && sameAgents && other.Propagators == 1 && o.Propagators > 1:
			even := other.busiestPropagator() / float64(o.Propagators)
			lines = append(lines, fmt.Sprintf("the busiest propagator uses %.3f cores, %+.0f%% on an even share of one worker's %.3f",
				o.busiestPropagator(), 100*(o.busiestPropagator()/even-1), other.busiestPropagator()))
		case o.Scenario == "movers" && other.Scenario == "crowd" && sameAgents && sameWorkers:
			lines = append(lines, fmt.Sprintf("a tick costs %.1f ms of CPU, against %.1f where the game moves them", o.cpuPerTick(), other.cpuPerTick()))
		case o.Scenario == "still" && other.Scenario == "crowd" && sameAgents && sameWorkers:
			lines = append(lines, fmt.Sprintf("a tick costs %.2f ms of CPU, %.1f%% of a moving one's %.1f",
				o.cpuPerTick(), 100*o.cpuPerTick()/other.cpuPerTick(), other.cpuPerTick()))
		}
	}
	if smallest != o {
		_, memory := o.used()
		_, least := smallest.used()
		lines = append(lines, fmt.Sprintf("%.1f times the agents of %s take %.1f times the CPU a tick, %.1f the tick time and %.1f the memory",
			float64(o.Agents)/float64(smallest.Agents), smallest.name,
			o.cpuPerTick()/smallest.cpuPerTick(), o.TickMS.P50/smallest.TickMS.P50, memory/least))
	}
	return lines
}
