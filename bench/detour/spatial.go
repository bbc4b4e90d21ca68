//go:build linux || darwin

package main

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/kehai-mesh/kehai/bench/internal/cpu"
	"github.com/kehai-mesh/kehai/bench/internal/fatal"
	"github.com/kehai-mesh/kehai/internal/inprocess"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	probeRows = 50_000 // from places all over the level, so that few find their ground in the cache
	batchRows = 256
)

// A probeRow is a start, and a target in a random direction.
type probeRow struct{ from, to msg.Point }

// timeBatches asks a query for each row, and returns the CPU microseconds and how many answers are good.
func timeBatches[Q, A any, P msg.Answer[A]](rows []probeRow, ask func(context.Context, []Q) ([]A, error), query func(int, *probeRow) Q, good func(*probeRow, *A) bool) (float64, int) {
	queries := make([]Q, len(rows))
	for i := range rows {
		queries[i] = query(i, &rows[i])
	}
	began, row, count := cpu.Micros(), 0, 0
	for some := range slices.Chunk(queries, batchRows) {
		answers := fatal.Must(ask(context.Background(), some))
		for i := range answers {
			if P(&answers[i]).Stamped().Error == nil && good(&rows[row], &answers[i]) {
				count++
			}
			row++
		}
	}
	return cpu.Micros() - began, count
}

func gap(a, b msg.Point) float64 { return graph.UpY.In(a).DistXZ(graph.UpY.In(b)) }

// probe has Kehai answer one kind of query, as the peer's runProbe has Detour.
func (s *scene) probe(kind string, rows []probeRow) (micros float64, successes int) {
	w := s.world
	switch kind {
	case "nearest":
		return timeBatches(rows, w.Nearest, func(_ int, r *probeRow) msg.NearestQuery { return msg.NearestQuery{At: r.from} },
			func(*probeRow, *msg.NearestAnswer) bool { return true })
	case "ray":
		return timeBatches(rows, w.Ray, func(_ int, r *probeRow) msg.RayQuery { return msg.RayQuery{From: r.from, To: r.to} },
			func(_ *probeRow, a *msg.RayAnswer) bool { return a.Clear })
	case "slide":
		return timeBatches(rows, w.Slide, func(_ int, r *probeRow) msg.SlideQuery { return msg.SlideQuery{From: r.from, To: r.to} },
			func(r *probeRow, a *msg.SlideAnswer) bool { return gap(a.At, r.to) < 1e-3 })
	case "random":
		return timeBatches(rows, w.Random, func(i int, _ *probeRow) msg.RandomQuery { return msg.RandomQuery{Seed: uint64(i)} },
			func(*probeRow, *msg.RandomAnswer) bool { return true })
	}
	return timeBatches(rows, w.Random, func(i int, r *probeRow) msg.RandomQuery {
		return msg.RandomQuery{At: &r.from, Radius: gap(r.from, r.to), Seed: uint64(i)}
	}, func(r *probeRow, a *msg.RandomAnswer) bool { return gap(a.Points[0], r.from) <= gap(r.from, r.to) })
}

// probe returns Detour's CPU microseconds from points and from known polygons, and how many rows succeed.
func (p *detourPeer) probe(kind string, rows []probeRow) (micros, known float64, successes int) {
	var text bytes.Buffer
	fmt.Fprintln(&text, kind, len(rows))
	for _, r := range rows {
		fmt.Fprintln(&text, r.from[0], r.from[1], r.from[2], r.to[0], r.to[1], r.to[2])
	}
	p.Write(&text)
	p.Read(&micros, &known, &successes)
	fatal.Check(p.Err)
	return micros, known, successes
}

func randomPoints(world client.API, count int) []msg.Point {
	return fatal.Must(client.RandomPoints(context.Background(), world, msg.RandomQuery{Count: count, Seed: 1})).Points
}

func compareProbes(s *scene, detour *detourPeer, rounds int) {
	fmt.Printf("\nspatial queries: %d rows in batches of %d\n", probeRows, batchRows)
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\tus\tDetour us\tspeed\tDetour us, polygon known\tsuccess is\tshare\tDetour's share")
	starts, rng := randomPoints(s.world, probeRows), rand.New(rand.NewPCG(1, 1))
	for _, c := range []struct {
		name, kind, success string
		length              float64
	}{
		{"nearest, 2 m from a point of the mesh", "nearest", "found", 2},
		{"ray, 5 m", "ray", "clear", 5}, {"ray, 20 m", "ray", "clear", 20}, {"ray, 100 m", "ray", "clear", 100},
		{"slide, 0.5 m", "slide", "arrives", 0.5}, {"slide, 5 m", "slide", "arrives", 5},
		{"random", "random", "found", 0},
		{"random within 5 m", "around", "within", 5}, {"random within 20 m", "around", "within", 20},
	} {
		rows := make([]probeRow, probeRows)
		for i, from := range starts {
			sin, cos := math.Sincos(2 * math.Pi * rng.Float64())
			if rows[i] = (probeRow{from, msg.Point{from[0] + c.length*cos, from[1], from[2] + c.length*sin}}); c.kind == "nearest" {
				rows[i].from = rows[i].to
			}
		}
		theirRows := rows
		if c.kind == "random" {
			theirRows = rows[:len(rows)/20] // it looks at every tile, and at every polygon of one
		}
		ours, theirs, known := math.Inf(1), math.Inf(1), math.Inf(1)
		var ourShare, theirShare float64
		for range rounds {
			micros, bare, count := detour.probe(c.kind, theirRows)
			n := float64(len(theirRows))
			theirs, known, theirShare = min(theirs, micros/n), min(known, bare/n), float64(count)/n
			micros, count = s.probe(c.kind, rows)
			ours, ourShare = min(ours, micros/probeRows), float64(count)/probeRows
		}
		fmt.Fprintf(table, "%s\t%.3f\t%.3f\t%.2fx\t%.3f\t%s\t%.3f\t%.3f\n", c.name, ours, theirs, theirs/ours, known, c.success, ourShare, theirShare)
	}
	table.Flush()
}

// reportNearby times the query for agents on the level, and at the same density on open floors.
func reportNearby(s *scene, rounds int) {
	const agents, radius = 100_000, 20
	fmt.Println()
	level := s.reference.Level
	for _, times := range []int{0, 1, 4} {
		l, name := level, "the level"
		if times > 0 {
			side := math.Sqrt(float64(times) * level.GroundArea())
			floor := graph.Polygon{Corners: []graph.Vec{{}, {X: side}, {X: side, Z: side}, {Z: side}}}
			l, name = fatal.Must(graph.Build(&graph.Mesh{Polygons: []graph.Polygon{floor}}, graph.Options{Spacing: 32})), fmt.Sprintf("a floor of %d times its area", times)
		}
		now := time.Now()
		world := inprocess.New(fatal.Must(config.Parse("nearby", []byte("factions: {red: {}}\nprofiles: {npc: {threat: {range: 1}}}"), l)), func() time.Time { return now })
		crowd := make([]msg.Agent, agents*max(1, times))
		for i, at := range randomPoints(world, len(crowd)) {
			crowd[i] = msg.Agent{ID: msg.AgentID(i), At: at, Faction: "red", Profile: "npc"}
		}
		fatal.Check(msg.FirstError(world.Put(context.Background(), crowd)))
		began := cpu.Micros()
		world.Snapshot().Places()
		index, least, listed := cpu.Micros()-began, math.Inf(1), 0
		for range rounds {
			listed = 0
			micros, _ := timeBatches(make([]probeRow, probeRows), world.Nearby,
				func(i int, _ *probeRow) msg.NearbyQuery { return msg.NearbyQuery{At: &crowd[i].At, Radius: radius} },
				func(_ *probeRow, a *msg.NearbyAnswer) bool { listed += len(a.Agents); return true })
			least = min(least, micros)
		}
		fmt.Printf("agents within %d m among %d on %s: %.2f us for %.0f agents; the index took %.1f ms\n",
			radius, len(crowd), name, least/probeRows, float64(listed)/probeRows, index/1000)
		fatal.Check(world.Close())
	}
}
