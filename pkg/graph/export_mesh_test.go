package graph_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

func TestALevelsMeshBuildsTheSameGround(t *testing.T) {
	for seed := range uint64(5) {
		level := testlevel.BuildMesh(t, 3, testlevel.Random(seed))
		again := testlevel.BuildMesh(t, 4, level.Mesh())
		if math.Abs(again.GroundArea()-level.GroundArea()) > 1e-3*level.GroundArea() || again.NumComponents() != level.NumComponents() {
			t.Fatalf("seed %d: the area went from %v to %v, and the components from %d to %d",
				seed, level.GroundArea(), again.GroundArea(), level.NumComponents(), again.NumComponents())
		}
		rng := rand.New(rand.NewPCG(seed, 0))
		for range 200 {
			p := testlevel.RandomSpot(level, rng).Pos
			if _, on := again.Snap(p, graph.Reach{Side: 0.01, Vertical: 0.01}); !on {
				t.Fatalf("seed %d: there is no longer ground at %v", seed, p)
			}
		}
	}
}
