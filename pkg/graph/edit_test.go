package graph_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	tl "github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// describe lists a level's ground in words that have no IDs in them.
func describe(l *graph.Level) []string {
	name := func(c graph.CellID) string {
		if c == graph.NoCell {
			return "wall"
		}
		o := l.Origin(c)
		return fmt.Sprint(o.Patch != nil, o.Cell, o.Whole, l.Edges(c)[0].A, l.Closed(c))
	}
	rank := map[graph.NodeID]int{}
	for n := range l.Nodes() {
		rank[n] = len(rank)
	}
	var lines []string
	for c := range l.Cells() {
		var line strings.Builder
		fmt.Fprint(&line, name(c))
		for _, e := range l.Edges(c) {
			fmt.Fprintln(&line, e.A, rank[e.Node], l.NodePos(e.Node), name(l.Beyond(c, &e)), name(l.NodeCells(e.Node)[0]))
		}
		for _, a := range slices.Concat(l.ArcsFrom(c), l.KeyedArcsFrom(c)) {
			fmt.Fprintln(&line, a.Link, a.From.Pos, a.To.Pos, name(a.From.Cell), name(a.To.Cell), a.Closed)
		}
		lines = append(lines, line.String())
	}
	return lines
}

func checkSameGround(t *testing.T, what string, got, want *graph.Level) {
	t.Helper()
	a, b := describe(got), describe(want)
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] {
			t.Fatalf("%s: cell %d is\n%swant\n%s", what, i, a[i], b[i])
		}
	}
	if len(a) != len(b) {
		t.Fatalf("%s: %d cells, want %d", what, len(a), len(b))
	}
}

// checkTopology checks that cells are convex, and that cells and nodes agree about each other.
func checkTopology(t *testing.T, what string, l *graph.Level) {
	t.Helper()
	uses := map[graph.NodeID][]graph.CellID{}
	for c := range graph.CellID(l.NumCells()) {
		edges := l.Edges(c)
		for i, e := range edges {
			end := edges[(i+1)%len(edges)].A
			uses[e.Node] = append(uses[e.Node], c)
			if e.A.XZ() == end.XZ() || geom.Turn(e.A, end, edges[(i+2)%len(edges)].A) < -1e-4 || l.NodePos(e.Node).DistXZ(e.A.Lerp(end, 0.5)) > 0.03 {
				t.Fatalf("%s: edge %d of %v is empty, concave, or away from its node at %v", what, i, edges, l.NodePos(e.Node))
			}
			beyond := l.Beyond(c, &e)
			if want := l.Through(c, &e, graph.MasterKey); beyond != want || (e.Across == graph.NoCell) != (beyond == graph.NoCell || l.Closed(beyond) != 0) {
				t.Fatalf("%s: cell %d has %d across and %d beyond", what, c, e.Across, beyond)
			}
			if beyond != graph.NoCell && !slices.ContainsFunc(l.Edges(beyond), func(back graph.Edge) bool { return back.Node == e.Node && l.Beyond(beyond, &back) == c }) {
				t.Fatalf("%s: cell %d does not lead back to %d", what, beyond, c)
			}
		}
	}
	for n := range graph.NodeID(l.NumNodes()) {
		open := slices.DeleteFunc(slices.Clone(uses[n]), func(c graph.CellID) bool { return l.Closed(c) != 0 })
		slices.SortFunc(open, l.CompareCells)
		cells := l.NodeCells(n)
		got := slices.DeleteFunc(cells[:], func(c graph.CellID) bool { return c == graph.NoCell })
		if slices.SortFunc(got, l.CompareCells); len(uses[n]) > 2 || !slices.Equal(got, open) || l.NodeOpen(n) != (len(open) > 0) {
			t.Fatalf("%s: node %d has cells %v and is on %v", what, n, got, uses[n])
		}
	}
}

// checkShapes compares the ground with its definition at random points of the base.
func checkShapes(t *testing.T, what string, l *graph.Level, rng *rand.Rand) {
	t.Helper()
	const vague = 0.25 // in height, on ground that is no plane
	for range 300 {
		p := tl.RandomSpot(l.Base(), rng).Pos
		surelyOpen, surelyShut := true, false
		for s := range l.Solids() {
			if s.Blocks&graph.BlocksWalk != 0 {
				side, above := tl.Gap(s.Shape, p)-l.AgentRadius(), max(p.Y-s.Box.Max.Y, s.Box.Min.Y-max(l.Climb(), l.AgentHeight())-p.Y)
				surelyOpen, surelyShut = surelyOpen && (side > 0.052 || above > vague), surelyShut || side < -0.002 && above < -vague
			}
		}
		for patch := range l.Patches() {
			if tl.Gap(patch.Bounds(), p) < 0.01 {
				surelyOpen, surelyShut = false, false
			}
		}
		_, open := l.Snap(p, graph.Reach{Side: 1e-9, Vertical: 1e-6})
		if open && surelyShut || !open && surelyOpen {
			t.Fatalf("%s: at %v the ground is open: %v", what, p, open)
		}
	}
}

// checkSnapping compares the locator with the nearest of all cells.
func checkSnapping(t *testing.T, what string, l *graph.Level, rng *rand.Rand) {
	t.Helper()
	reach := l.DefaultReach()
	for range 60 {
		near := tl.RandomSpot(l, rng)
		p := near.Pos.Add(tl.At(rng.NormFloat64(), rng.NormFloat64(), rng.NormFloat64()).Scale(0.4))
		best, least := graph.NoCell, math.Inf(1)
		for c := range graph.CellID(l.NumCells()) {
			if len(l.Edges(c)) > 0 {
				q := l.ClosestIn(c, p).Pos
				if d := math.Hypot(q.DistXZ(p), max(3*(q.Y-p.Y), p.Y-q.Y)); d < least-1e-9 && q.DistXZ(p) <= reach.Side {
					best, least = c, d
				}
			}
		}
		spot, ok := l.Snap(p, reach)
		if ok && l.Closed(spot.Cell) != 0 || best != graph.NoCell && l.Closed(best) == 0 && (!ok || spot.Pos.Dist(l.ClosestIn(best, p).Pos) > 1e-4) {
			t.Fatalf("%s: %v snaps to %v, want %v", what, p, spot, l.ClosestIn(best, p))
		}
		if c, n := l.Locate(p, reach, near.Cell); c != spot.Cell || ok && n != l.NearestNode(spot) {
			t.Fatalf("%s: %v is located at cell %d and node %d, and snaps to %v", what, p, c, n, spot)
		}
	}
}

// checkLines walks along clear rays and lines of sight, looking for a solid.
func checkLines(t *testing.T, what string, l *graph.Level, rng *rand.Rand) {
	t.Helper()
	solids := slices.Collect(l.Solids())
	for range 40 {
		from, to := tl.RandomSpot(l, rng), tl.RandomSpot(l, rng).Pos
		end, _ := l.Ray(from, to, 0)
		eye, target := from.Pos.Add(tl.At(0, 1.6, 0)), to.Add(tl.At(0, 1, 0))
		sees, deepest := l.Sees(eye, target), math.Inf(1)
		for share := 0.0; share <= 1; share += 0.002 {
			p, q := eye.Lerp(target, share), from.Pos.Lerp(end.Pos, share)
			for _, s := range solids {
				if s.Blocks&graph.BlocksSight != 0 {
					deepest = min(deepest, max(tl.Gap(s.Shape, p), s.Box.Min.Y-p.Y, p.Y-s.Box.Max.Y))
				}
				if flat := l.Bounds().Max.Y == l.Bounds().Min.Y; flat && s.Blocks&graph.BlocksWalk != 0 && tl.Gap(s.Shape, q) < l.AgentRadius()-0.012 {
					t.Fatalf("%s: the ray from %v to %v passes %v, in %v", what, from, end, q, s)
				}
			}
		}
		if sees && deepest < -0.004 || !sees && !l.HasGeometry() && deepest > 0.1 {
			t.Fatalf("%s: from %v to %v, sees is %v and the nearest solid is %g away", what, eye, target, sees, deepest)
		}
	}
}

func editedLevel(t *testing.T, seed uint64) *graph.Level {
	mesh := []func(uint64) *graph.Mesh{tl.Random, tl.Random, tl.Realistic, func(seed uint64) *graph.Mesh { return tl.Maze(seed, 5, 5) }, tl.Random}[seed%5](seed)
	mesh.AgentRadius = []float64{0, 0.5, 0.9}[seed%3]
	return tl.BuildMesh(t, []float64{4, 2, 3, 8}[seed/5%4], mesh)
}

func TestEditsEqualABuildFromScratch(t *testing.T) {
	for seed := range testenv.Seeds(editSeeds) {
		rng, l := rand.New(rand.NewPCG(seed, 14)), editedLevel(t, seed)
		follower, before := l, describe(l)
		for step := range 24 {
			what, old := fmt.Sprintf("seed %d, step %d", seed, step), l
			l = tl.Apply(t, l, tl.RandomEdit(t, l, rng))
			checkTopology(t, what, l)
			checkDiff(t, what, l, old, rng)
			if step%4 != 3 {
				continue
			}
			checkSameGround(t, what, l, tl.FromScratch(t, l))
			checkShapes(t, what, l, rng)
			checkSnapping(t, what, l, rng)
			checkLines(t, what, l, rng)
			// A follower skips edits, and must still come to the same IDs.
			follower = tl.Apply(t, follower, l.EditFrom(follower))
			checkTopology(t, what+", follower", follower)
			if follower.GroundHash() != l.GroundHash() || follower.NumNodes() != l.NumNodes() ||
				!slices.EqualFunc(slices.Collect(follower.Nodes()), slices.Collect(l.Nodes()), func(a, b graph.NodeID) bool { return a == b && follower.NodePos(a) == l.NodePos(b) }) {
				t.Fatalf("%s: the follower has other nodes", what)
			}
		}
		// All but one solid far away go, so that the base is not simply handed back.
		far := tl.Solid(graph.Box{Min: tl.At(900, 0, 900), Max: tl.At(901, 1, 901)})
		undo := l.Base().EditFrom(l)
		undo.Add, undo.Numbering = []graph.Solid{far}, nil
		l = tl.Apply(t, l, undo)
		if !slices.Equal(describe(l), before) || !slices.Equal(describe(l.Base()), before) || l.NumNodes() != l.Base().NumNodes() || l.HashNear(graph.Vec{}, 500) != 0 {
			t.Fatalf("seed %d: undoing every edit does not give the base's ground", seed)
		}
		if tl.Apply(t, l, graph.Edit{Remove: []graph.Solid{far}}) != l.Base() {
			t.Fatalf("seed %d: with nothing left, the level is not the base", seed)
		}
	}
}

// checkDiff checks that what is not reported as changed is the same.
func checkDiff(t *testing.T, what string, l, old *graph.Level, rng *rand.Rand) {
	t.Helper()
	changed := l.AppendChangedCells(nil, old)
	for c := range graph.CellID(max(l.NumCells(), old.NumCells())) {
		if slices.Contains(changed, c) {
			continue
		}
		edges := func(l *graph.Level) []graph.Edge {
			if int(c) < l.NumCells() {
				return l.Edges(c)
			}
			return nil
		}
		if !slices.Equal(edges(l), edges(old)) || edges(l) != nil && (l.Closed(c) != old.Closed(c) || !slices.Equal(l.ArcsFrom(c), old.ArcsFrom(c))) {
			t.Fatalf("%s: cell %d has changed unreported", what, c)
		}
	}
	boxes := l.ChangedSince(old)
	for range 30 {
		p, radius := tl.RandomSpot(old.Base(), rng).Pos, 6*rng.Float64()
		same := l.HashNear(p, radius) == old.HashNear(p, radius)
		if !same && !slices.ContainsFunc(boxes, func(b graph.Box) bool { return tl.Gap(graph.Shape{Box: b}, p) <= radius }) {
			t.Fatalf("%s: the hash within %g of %v has changed outside %v", what, radius, p, boxes)
		}
		nodes := l.AppendNodesWithin(nil, p, radius)
		want := slices.DeleteFunc(slices.Sorted(l.Nodes()), func(n graph.NodeID) bool { return l.NodePos(n).Dist(p) > radius })
		if !slices.Equal(nodes, want) {
			t.Fatalf("%s: the nodes within %g of %v are %v, want %v", what, radius, p, nodes, want)
		}
		if same && !slices.EqualFunc(nodes, old.AppendNodesWithin(nil, p, radius), func(a, b graph.NodeID) bool { return a == b && l.NodePos(a) == old.NodePos(b) }) {
			t.Fatalf("%s: the nodes within %g of %v have changed, and their hash has not", what, radius, p)
		}
	}
}

const editSeeds = 20
