package influence_test

import (
	"container/heap"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/nav/formats"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

var levels sync.Map // by file name

func corpusLevel(tb testing.TB, name string, spacing float64) *graph.Level {
	tb.Helper()
	if l, ok := levels.Load(name); ok {
		return l.(*graph.Level)
	}
	mesh, err := formats.Read(testenv.Corpus(tb, name), formats.Options{})
	if err != nil {
		tb.Fatal(err)
	}
	l := testlevel.BuildMesh(tb, spacing, mesh)
	levels.Store(name, l)
	return l
}

func crowdLevel(tb testing.TB) *graph.Level {
	return corpusLevel(tb, "detour/aurora_t128.mset.gz", 8)
}

type hop struct {
	node     graph.NodeID
	distance float64
}

type hops []hop

func (h hops) Len() int           { return len(h) }
func (h hops) Less(i, j int) bool { return h[i].distance < h[j].distance }
func (h hops) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *hops) Push(x any)        { *h = append(*h, x.(hop)) }
func (h *hops) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

// neighbours yields the nodes that share a cell with n.
func neighbours(l *graph.Level, n graph.NodeID) iter.Seq[graph.NodeID] {
	return func(yield func(graph.NodeID) bool) {
		for _, c := range l.NodeCells(n) {
			if c == graph.NoCell {
				return
			}
			for _, e := range l.Edges(c) {
				if !yield(e.Node) {
					return
				}
			}
		}
	}
}

// flood returns the distances from node to node within cells: real walks, so
// upper bounds of the true distances.
func flood(l *graph.Level, from graph.NodeID, limit float64) map[graph.NodeID]float64 {
	done := map[graph.NodeID]float64{}
	for open := (hops{{from, 0}}); len(open) > 0; {
		h := heap.Pop(&open).(hop)
		if _, ok := done[h.node]; ok {
			continue
		}
		done[h.node] = h.distance
		for next := range neighbours(l, h.node) {
			if d := h.distance + l.NodePos(h.node).Dist(l.NodePos(next)); d <= limit {
				heap.Push(&open, hop{next, d})
			}
		}
	}
	return done
}

// Real navmeshes have slivers, steps, seams and hills. They must leave no hole in
// a walk, and let it through nowhere that a flood does not go.
func TestWalkOnRealNavmeshes(t *testing.T) {
	if testing.Short() {
		t.Skip("needs large levels")
	}
	for _, c := range []struct {
		level *graph.Level
		walks int
		// jump is by how much a node may be further than the way through one next
		// to it. A corner can be a step above the nodes, and a leg can span a hill.
		jump float64
	}{
		{crowdLevel(t), 2000, 1},
		{corpusLevel(t, "detour/nav_test.mset", 2), 500, 1},
		{corpusLevel(t, "detour/undulating.mset", 1), 500, 2},
	} {
		l, rng := c.level, rand.New(rand.NewPCG(3, 3))
		p, limit := influence.NewWalker(l), 4*l.Spacing()+6
		distance := slices.Repeat([]float64{math.Inf(1)}, l.NumNodes())
		for walk := range c.walks {
			from := graph.NodeID(rng.IntN(l.NumNodes()))
			reached := p.Walk(graph.Spot{Pos: l.NodePos(from), Cell: l.NodeCells(from)[0]}, limit, influence.Filter{})
			for i, n := range reached.Nodes {
				distance[n] = float64(reached.Distances[i])
			}
			for _, n := range reached.Nodes {
				for next := range neighbours(l, n) {
					if bound := distance[n] + l.NodePos(n).Dist(l.NodePos(next)); min(distance[next], limit) > bound+c.jump {
						t.Fatalf("spacing %v: node %d to %d is %.3f, but only %.3f by way of %d", l.Spacing(), from, next, distance[next], bound, n)
					}
				}
			}
			var flooded map[graph.NodeID]float64
			if walk%50 == 0 {
				flooded = flood(l, from, 1.5*limit+2*l.Spacing())
			}
			for _, n := range reached.Nodes {
				if _, ok := flooded[n]; flooded != nil && !ok {
					t.Fatalf("spacing %v: node %d to %d is %.3f, but a flood does not get there", l.Spacing(), from, n, distance[n])
				}
				distance[n] = math.Inf(1)
			}
		}
	}
}

// crowdAnchors returns the nodes of agents spread evenly by area, in order.
func crowdAnchors(l *graph.Level, count int) []influence.Pose {
	rng, box := rand.New(rand.NewPCG(1, 1)), l.Bounds()
	var anchors []influence.Pose
	for len(anchors) < count {
		spot := testlevel.RandomSpot(l, rng)
		area, edges := 0.0, l.Edges(spot.Cell)
		for i, e := range edges {
			a, b := e.A.Sub(box.Min), edges[(i+1)%len(edges)].A.Sub(box.Min)
			area += (a.X*b.Z - a.Z*b.X) / 2
		}
		if rng.Float64()*l.Spacing()*l.Spacing() < area {
			anchors = append(anchors, influence.Pose{Node: l.NearestNode(spot)})
		}
	}
	slices.SortFunc(anchors, func(a, b influence.Pose) int { return int(a.Node) - int(b.Node) })
	return anchors
}

var (
	proximity = influence.Emission{Range: 15}
	threat    = influence.Emission{Range: 30, Curve: influence.Curve{Shape: influence.Power, Power: 4}}
)

// fastest calls do for 0 to count-1, over and over, and reports the mean time of
// a call. Each batch of calls counts with its fastest pass, so that other work
// on the machine matters little.
func fastest(b *testing.B, count, batch int, do func(i int)) {
	times := slices.Repeat([]time.Duration{time.Hour}, count/batch)
	for b.Loop() {
		for k := range times {
			began := time.Now()
			for i := range batch {
				do(k*batch + i)
			}
			times[k] = min(times[k], time.Since(began))
		}
	}
	var total time.Duration
	for _, t := range times {
		total += t
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(total)/float64(count), "ns/map")
}

// BenchmarkAppendMap computes maps of the crowd scene, and for comparison
// floods the same ground from node to node, through a hash map.
func BenchmarkAppendMap(b *testing.B) {
	l := crowdLevel(b)
	anchors, p := crowdAnchors(l, 10_000), influence.NewPropagator(l)
	sight, radial := threat, threat
	sight.Spread, radial.Spread = influence.Sight, influence.Radial
	for _, c := range []struct {
		name string
		e    influence.Emission
	}{{"walk15", proximity}, {"walk30", threat}, {"sight30", sight}, {"radial30", radial}} {
		b.Run(c.name, func(b *testing.B) {
			var m influence.Map
			maps, bytes := 0, 0
			fastest(b, len(anchors), 10, func(i int) {
				m = p.AppendMap(m[:0], &c.e, anchors[i])
				maps, bytes = maps+1, bytes+len(m)
			})
			b.ReportMetric(float64(bytes)/float64(maps), "B/map")
		})
	}
	b.Run("walk30-crate", func(b *testing.B) {
		var edit graph.Edit
		for i := 0; i < len(anchors); i += 50 {
			at, half := l.NodePos(anchors[i].Node).Add(graph.Vec{X: 1.3, Z: 0.9}), graph.Vec{X: 0.75, Y: 1, Z: 0.75}
			edit.Add = append(edit.Add, graph.Solid{Shape: graph.Shape{Box: graph.Box{Min: at.Sub(half), Max: at.Add(half)}, Yaw: float64(i % 90)}, Blocks: graph.BlocksAll})
		}
		carved, err := l.Apply(edit, nil)
		if err != nil {
			b.Fatal(err)
		}
		near := slices.DeleteFunc(slices.Clone(anchors), func(a influence.Pose) bool { return carved.HashGroundNear(l.NodePos(a.Node), threat.Range) == 0 })
		var m influence.Map
		p := influence.NewPropagator(carved)
		fastest(b, len(near)/10*10, 10, func(i int) { m = p.AppendMap(m[:0], &threat, near[i]) })
	})
	b.Run("flood30", func(b *testing.B) {
		fastest(b, len(anchors)/10, 1, func(i int) { flood(l, anchors[10*i].Node, 30) })
	})
}

// BenchmarkAdd adds the threat maps of the agents that change node in one tick
// of the crowd scene.
func BenchmarkAdd(b *testing.B) {
	l := crowdLevel(b)
	var maps []influence.Map
	p := influence.NewPropagator(l)
	for _, anchor := range crowdAnchors(l, 17_000) {
		maps = append(maps, p.AppendMap(nil, &threat, anchor))
	}
	var sums influence.Sums
	fastest(b, len(maps), 1000, func(i int) { sums.Add(maps[i], influence.StrengthOne) })
}
