package town

import (
	"strings"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

func mustLevel(t *testing.T) *graph.Level {
	t.Helper()
	l, err := Level()
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func TestTownIsOnePieceWithEveryKindOfLink(t *testing.T) {
	l := mustLevel(t)
	bare, err := l.WithLinks(nil)
	if err != nil {
		t.Fatal(err)
	}
	if bare.NumComponents() != 1 {
		t.Errorf("%d components without links", bare.NumComponents())
	}
	kinds := map[graph.LinkKind]int{}
	for _, arc := range l.Arcs() {
		kinds[arc.Kind]++
	}
	if kinds[graph.Drop] == 0 || kinds[graph.Climb] == 0 || kinds[graph.Leap] == 0 {
		t.Errorf("arcs by kind: %v", kinds)
	}
}

func TestNavmeshKeepsClearOfWallsAndLiesOnTheGround(t *testing.T) {
	l := mustLevel(t)
	for n := range graph.NodeID(l.NumNodes()) {
		waist := l.NodePos(n).Add(graph.Vec{Y: 1})
		for _, way := range []graph.Vec{{X: 0.45}, {X: -0.45}, {Z: 0.45}, {Z: -0.45}, {Y: 1}} {
			if !l.Sees(waist, waist.Add(way)) {
				t.Fatalf("no room at %v", l.NodePos(n))
			}
		}
		if l.Sees(waist, waist.Add(graph.Vec{Y: -1.2})) {
			t.Fatalf("no ground under %v", l.NodePos(n))
		}
	}
}

func TestGatesSealTheCourtyard(t *testing.T) {
	l := mustLevel(t)
	w, err := config.Parse("town.yaml", []byte(WorldFile), l)
	if err != nil {
		t.Fatal(err)
	}
	var doors []graph.Solid
	for _, g := range w.Gates {
		if strings.HasPrefix(g.Name, "courtyard_") {
			doors = append(doors, graph.Solid{Shape: g.Shape, Blocks: g.Blocks})
		}
	}
	l = testlevel.Apply(t, l, graph.Edit{Add: doors})
	queue := []graph.CellID{testlevel.Snap(t, l, 190, 0, 40).Cell}
	seen := map[graph.CellID]bool{graph.NoCell: true}
	for ; len(queue) > 0; queue = queue[1:] {
		if b := l.CellBounds(queue[0]); b.Min.X < 176 || b.Max.Z > 66 {
			t.Fatalf("got out to %v", b)
		}
		for _, e := range l.Edges(queue[0]) {
			if !seen[e.Across] {
				seen[e.Across] = true
				queue = append(queue, e.Across)
			}
		}
	}
}

func BenchmarkBuild(b *testing.B) {
	for b.Loop() {
		if _, err := build(); err != nil {
			b.Fatal(err)
		}
	}
}
