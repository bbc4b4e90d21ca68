//go:build linux || darwin

package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"slices"
	"text/tabwriter"

	"github.com/kehai-mesh/kehai/bench/internal/fatal"
	"github.com/kehai-mesh/kehai/internal/nav/route/routetest"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// The sides of the comparison. Each of Kehai's is held to the last of Detour's before it.
const (
	byDetour = iota
	named
	adHoc
	plainDetour
	plain
)

var sideNames = [...]string{byDetour: "Detour", named: "named route", adHoc: "ad hoc formula", plainDetour: "Detour, plain", plain: "plain"}

func isDetour(side int) bool { return side == byDetour || side == plainDetour }

// A side is one way's answers, each with its shortest time.
type side []msg.PathAnswer

// compare has the sides take turns at all the rows, so that none finds its own last path in the cache.
func compare(s *scene, detour *detourPeer, r rows, rounds int) (sides [len(sideNames)]side) {
	for range rounds {
		for i := range sides {
			var answers side
			if isDetour(i) {
				answers = detour.paths(r.queries, i == byDetour)
			} else {
				answers = s.paths(r.queries, i)
			}
			for row, before := range sides[i] {
				answers[row].Micros = min(answers[row].Micros, before.Micros)
			}
			sides[i] = answers
		}
	}
	return sides
}

// meanMicros returns the mean time over the rows that are reachable, or over those that are not.
func (s side) meanMicros(r rows, reachable bool) float64 {
	var sum, count float64
	for row, a := range s {
		if r.reachable[row] == reachable {
			sum, count = sum+a.Micros, count+1
		}
	}
	return sum / max(count, 1)
}

func report(s *scene, name string, r rows, sides [len(sideNames)]side, costRows int) {
	// Costs are compared where Detour gets there too.
	var compared []int
	var fine, finePlain []float64
	bare := routetest.World{Level: s.reference.Level}
	reachable := 0
	for row, q := range r.queries {
		if !r.reachable[row] {
			continue
		}
		if reachable++; len(compared) < costRows && sides[byDetour][row].Status == msg.PathComplete {
			from, to := s.snap(*q.From), s.snap(q.To)
			compared, fine, finePlain = append(compared, row), append(fine, s.reference.Dijkstra(from, to)), append(finePlain, bare.Dijkstra(from, to))
		}
	}

	fmt.Printf("\n%s: %d reachable rows and %d others; costs on %d\n", name, reachable, len(r.queries)-reachable, len(compared))
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\tus\tspeed\tus on others\twrong status\tcost/Dijkstra\tworst\tcost/Detour\tworst own error")
	var detours []float64
	var rival side
	world := &s.reference
	for i, answers := range sides {
		if i == plainDetour {
			world, fine = &bare, finePlain
		}
		wrong := 0
		for row, a := range answers {
			if r.reachable[row] != (a.Status == msg.PathComplete) {
				wrong++
			}
		}
		costs, ownError := make([]float64, len(compared)), 0.0
		for k, row := range compared {
			if costs[k] = price(world, answers[row].Points); !isDetour(i) {
				ownError = max(ownError, math.Abs(answers[row].Cost/costs[k]-1))
			}
		}
		if isDetour(i) {
			rival, detours = answers, costs
		}
		micros := answers.meanMicros(r, true)
		mean, worst := ratios(costs, fine)
		toDetour, _ := ratios(costs, detours)
		fmt.Fprintf(table, "%s\t%.1f\t%.2fx\t%.1f\t%d\t%.4f\t%.3f\t%.4f\t%.2f%%\n", sideNames[i], micros,
			rival.meanMicros(r, true)/micros, answers.meanMicros(r, false), wrong, mean, worst, toDetour, 100*ownError)
	}
	table.Flush()
}

func ratios(costs, references []float64) (mean, worst float64) {
	for i, cost := range costs {
		mean, worst = mean+cost/references[i]/float64(len(costs)), max(worst, cost/references[i])
	}
	return mean, worst
}

func (s *scene) snap(p msg.Point) graph.Spot {
	spot, _ := s.reference.Level.Snap(graph.UpY.In(p), s.reference.Level.DefaultReach())
	return spot
}

// price integrates any side's waypoints in the same small steps. It is NaN if they leave the mesh.
func price(world *routetest.World, points []msg.Point) (total float64) {
	for i := 1; i < len(points); i++ {
		cost, _, onMesh := world.Walk(graph.UpY.In(points[i-1]), graph.UpY.In(points[i]))
		if !onMesh {
			return math.NaN()
		}
		total += cost
	}
	return total
}

// A saving is how much sooner a named route answers one kind of query than a search does.
type saving struct {
	name   string
	micros float64
}

// reportReweighting times how long a query waits for the route's weights after a change.
func reportReweighting(s *scene, savings []saving, rounds int) {
	move := func(count int) func(int) {
		return func(round int) {
			moved := slices.Clone(s.agents[:count])
			for i := range moved {
				moved[i].At = s.agents[(i+round+1)%len(s.agents)].At
				moved[i].At[0] += float64(8 * (round + 1))
			}
			s.put(moved)
		}
	}
	shutGate := func(round int) {
		low := s.agents[round%len(s.agents)].At
		high := msg.Point{low[0] + 1, low[1] + 3, low[2] + 10}
		fatal.Must(s.world.SetGates(context.Background(), []msg.GateChange{{Name: "door", Shut: true, Min: &low, Max: &high}}))
	}

	fmt.Println()
	for _, change := range []struct {
		name string
		make func(round int)
	}{{"one source moved", move(1)}, {"every source moved", move(len(s.agents))}, {"a gate shut", shutGate}} {
		least := math.Inf(1)
		for round := range rounds + 2 {
			change.make(round)
			least = min(least, s.weigh())
		}
		fmt.Printf("re-weighting after %s: %.1f ms, which is repaid by", change.name, least/1000)
		for i, saved := range savings {
			if i > 0 {
				fmt.Print(" or")
			}
			fmt.Printf(" %.0f %s", math.Ceil(least/saved.micros), saved.name)
		}
		fmt.Println(" queries")
	}
}
