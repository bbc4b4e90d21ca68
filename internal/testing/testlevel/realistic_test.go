package testlevel

import (
	"testing"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

func TestRealisticIsWhatItSays(t *testing.T) {
	for seed := range uint64(20) {
		m := Realistic(seed)
		slivers, hexagons := 0, 0
		for _, p := range m.Polygons {
			if len(p.Corners) > 6 || !geom.IsConvex(p.Corners, 1e-9) {
				t.Fatalf("seed %d: %v is not convex with up to six corners", seed, p.Corners)
			}
			if b := geom.BoxOf(p.Corners...); geom.AreaXZ(p.Corners) < 0.15*b.Min.DistXZ(b.Max) {
				slivers++
			}
			hexagons += len(p.Corners) / 6
		}
		l := BuildMesh(t, 4, m)
		if slivers == 0 || hexagons == 0 || l.NumComponents() < 3 || l.NumPolygons() != len(m.Polygons) {
			t.Errorf("seed %d: %d slivers, %d hexagons, %d components; %d faces became %d polygons",
				seed, slivers, hexagons, l.NumComponents(), len(m.Polygons), l.NumPolygons())
		}
		component := func(x, y, z float64) int32 { return l.Component(Snap(t, l, x, y, z).Cell) }
		if ground := component(10, 1, 18); component(26, 5, 18) != ground || component(26, 1, 18) != ground || component(18, 1, 53) == ground {
			t.Errorf("seed %d: the deck and the ground under it should be reachable, and the platform not", seed)
		}
		if again, _ := graph.Build(Realistic(seed), graph.Options{}); again.Hash() != l.Hash() {
			t.Errorf("seed %d gave two different meshes", seed)
		}
	}
}
