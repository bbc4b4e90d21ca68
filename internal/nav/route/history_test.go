package route

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"testing"

	"github.com/kehai-mesh/kehai/internal/nav/route/routetest"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// fieldRound returns a field that depends only on where the nodes are, closed ones included.
func fieldRound(l *graph.Level, threats []graph.Vec) routetest.Values {
	field := make(routetest.Values, l.NumNodes())
	for c := range graph.CellID(l.NumCells()) {
		for _, e := range l.Edges(c) {
			field[e.Node] = 0
			for _, at := range threats {
				field[e.Node] += 5 * max(0, 1-l.NodePos(e.Node).Dist(at)/8)
			}
		}
	}
	return field
}

func spansBetween(was, is routetest.Values) (spans []Span) {
	for n := range graph.NodeID(min(len(was), len(is))) {
		if was[n] != is[n] {
			spans = append(spans, Span{n, n + 1})
		}
	}
	return spans
}

// answers returns the paths between some points by each search, without the IDs of cells.
func answers(w *Weights, field Field, ends []graph.Vec) (paths []Path) {
	t := w.terrain
	var s Searcher
	keep := func(p *Path) {
		kept := *p
		kept.Points, kept.Links = slices.Clone(p.Points), append([]Crossing(nil), p.Links...)
		for i := range kept.Links {
			kept.Links[i].Arc.From.Cell, kept.Links[i].Arc.To.Cell = 0, 0
		}
		paths = append(paths, kept)
	}
	for pair := range slices.Chunk(ends, 2) {
		from, fromOK := t.level.SnapWith(pair[0], t.level.DefaultReach(), graph.MasterKey)
		to, toOK := t.level.SnapWith(pair[1], t.level.DefaultReach(), graph.MasterKey)
		if q := (Query{From: from, Goals: []graph.Spot{to}}); fromOK && toOK {
			keep(s.LookUp(t.Plain(), q))
			keep(s.LookUp(w, q))
			keep(s.Search(t, field, q))
			q.Budget = 20
			keep(s.Search(t, nil, q))
		}
	}
	return paths
}

// describe lists a graph's faces, vertices and arcs in an order and in terms that need no ID.
func describe(g *portalGraph) (lines []string) {
	for f := range g.faceIDs.next {
		if !g.exists(f) {
			continue
		}
		line := fmt.Append(nil, g.detail(f).key, len(g.detail(f).links))
		for _, s := range g.outline(f) {
			if line = fmt.Append(line, s.a, s.b, s.wallAtA, s.wallAtB); s.across != none {
				line = fmt.Append(line, g.detail(s.across).key)
			}
		}
		for _, v := range g.verticesOf(f) {
			at := g.vertex(v)
			line = fmt.Append(line, at.pos, g.level.NodePos(g.node(at.probe)))
			for a := at.arcs; len(a) > 0; a = a.rest() {
				line = strconv.AppendInt(strconv.AppendInt(line, int64(a[1]), 16), int64(a[2]), 16)
			}
		}
		lines = append(lines, string(line))
	}
	slices.Sort(lines)
	return lines
}

func TestPathsForgetTheirHistory(t *testing.T) {
	eachScene(t, 20, func(t *testing.T, sc *scene) {
		vertexGap := sc.atTimesAsLarge()
		rules, l := sc.terrain.rules, sc.Level
		rules.Keys, rules.Radius = graph.Keys(sc.rng.IntN(3)), []float64{0, 0, 0.3, 0.9}[sc.rng.IntN(4)]
		point := func() graph.Vec { return testlevel.RandomSpot(l.Base(), sc.rng).Pos }
		threats, seen := []graph.Vec{point(), point(), point()}, []*graph.Level{l}
		var field routetest.Values
		var w *Weights
		for step := range 8 {
			// A batch on an older tick takes the router back in time.
			if l = seen[sc.rng.IntN(len(seen))]; step%4 != 3 {
				l = seen[len(seen)-1]
				l = testlevel.Apply(t, l, testlevel.RandomEdit(t, l, sc.rng))
				seen = append(seen, l)
			}
			if step%2 == 0 {
				threats[step%3] = point()
			}
			next := fieldRound(l, threats)
			w, field = sc.router.Terrain(l, rules).Weigh(next, w, spansBetween(field, next)), next

			other := testlevel.FromScratch(t, l)
			otherField := fieldRound(other, threats)
			fresh := coarseRouter(other, vertexGap).Terrain(other, rules).Weigh(otherField, nil, nil)
			if got, want := describe(w.terrain.portalGraph), describe(fresh.terrain.portalGraph); !slices.Equal(got, want) {
				i := slices.IndexFunc(got, func(line string) bool { return !slices.Contains(want, line) })
				t.Fatalf("step %d: of %d faces, where a fresh graph has %d, this is not one: %v", step, len(got), len(want), got[max(i, 0)])
			}
			ends := make([]graph.Vec, 12)
			for i := range ends {
				ends[i] = point()
			}
			want := answers(fresh, otherField, ends)
			for i, got := range answers(w, field, ends) {
				if !reflect.DeepEqual(got, want[i]) || math.IsNaN(got.Cost) {
					t.Fatalf("step %d, %+v: path %d is %+v, but with no history %+v", step, rules, i, got, want[i])
				}
			}
		}
	})
}

func TestWorldsWithFewAgentsShareTheirWeights(t *testing.T) {
	l := testlevel.Build(t, 2, testlevel.Rect(0, 160, 0, 160, 0))
	router, ends := New(l), []graph.Vec{{X: 10, Z: 21}, {X: 60, Z: 22}}
	field := fieldRound(l, []graph.Vec{{X: 30, Z: 20}})
	first := router.Fork().Terrain(l, Rules{}).Weigh(field, nil, nil)
	second := router.Fork().Terrain(l, Rules{}).Weigh(fieldRound(l, []graph.Vec{{X: 130, Z: 90}}), nil, nil)
	shared := 0
	for i := range first.planes {
		if first.planes[i] == second.planes[i] {
			shared++
		}
	}
	if shared < len(first.planes)/2 {
		t.Errorf("they share only %d of %d pages", shared, len(first.planes))
	}
	alone := &weigher{Weights: &Weights{terrain: first.terrain}, field: field}
	alone.readAll()
	if got, want := answers(first, field, ends), answers(alone.weighAll(), field, ends); !reflect.DeepEqual(got, want) {
		t.Errorf("the paths are %v, but with weights of their own %v", got, want)
	}
}
