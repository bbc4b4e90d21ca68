package bake

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

const noiseSide = 40

// noise is a floor of single voxels, with holes, areas and steps at random. It has every kind of narrow
// passage and touching corner.
func noise(rng *rand.Rand, g *grid) (triangles []*Triangle, solid map[[2]int32]bool) {
	holes, specks, steps := 0.3*math.Pow(rng.Float64(), 3), 0.5*math.Pow(rng.Float64(), 2), float64(rng.IntN(2))
	solid = map[[2]int32]bool{}
	for z := range int32(noiseSide) {
		for x := range int32(noiseSide) {
			if rng.Float64() < holes {
				continue
			}
			solid[[2]int32{x, z}] = true
			y, area := 0.5*steps*rng.Float64(), graph.AreaID(0)
			if rng.Float64() < specks {
				area = graph.AreaID(1 + rng.IntN(2))
			}
			at := func(dx, dz int32) geom.Vec {
				return geom.Vec{X: float64(x+dx) * g.Voxel, Y: y, Z: float64(z+dz) * g.Voxel}
			}
			triangles = append(triangles, &Triangle{Corners: [3]geom.Vec{at(0, 0), at(0, 1), at(1, 1)}, Area: area},
				&Triangle{Corners: [3]geom.Vec{at(0, 0), at(1, 1), at(1, 0)}, Area: area})
		}
	}
	return triangles, solid
}

func TestNoise(t *testing.T) {
	seeds := uint64(120)
	if testing.Short() {
		seeds = 8
	}
	var bakers []*baker
	for _, radius := range []float64{0, 0.3, 0.6, 1} {
		s := Defaults(1)
		s.Radius = radius
		bakers = append(bakers, newBaker(s.grid()))
	}
	for seed := range seeds {
		b := bakers[seed%4]
		triangles, solid := noise(rand.New(rand.NewPCG(seed, 0)), b.grid)
		polygons := testenv.Must(b.bake(Tile{}, triangles))(t)
		if b.tangles > 0 {
			t.Fatalf("seed %d: the simplified outlines cross", seed)
		}

		// Erosion, by measuring from every floor to every hole.
		joined := map[[2]int32]bool{}
		for id := 1; id < len(b.floors.all); id++ {
			x, z := int32(b.floors.all[id].x)-b.margin, int32(b.floors.all[id].z)-b.margin
			fits := true
			for dz := int32(-5); dz <= 5; dz++ {
				for dx := int32(-5); dx <= 5; dx++ {
					gap := geom.Vec2{X: max(0, math.Abs(float64(dx))-0.5), Z: max(0, math.Abs(float64(dz))-0.5)}
					fits = fits && (solid[[2]int32{x + dx, z + dz}] || gap.Len() >= b.radius)
				}
			}
			if kept := b.regions.of[id] > 0; kept != fits {
				t.Fatalf("seed %d: the floor at (%d, %d) is kept: %v", seed, x, z, kept)
			}
			joined[[2]int32{x, z}] = fits
		}

		// The polygons make as many pieces as the voxels do.
		pieces := 0
		var flood func(p [2]int32) bool
		flood = func(p [2]int32) bool {
			found := joined[p]
			delete(joined, p)
			for side := 0; side < 4 && found; side++ {
				flood([2]int32{p[0] + sideX[side], p[1] + sideZ[side]})
			}
			return found
		}
		for p := range joined {
			if flood(p) {
				pieces++
			}
		}
		if pieces == 0 {
			continue
		}
		mesh := &graph.Mesh{Climb: b.step()}
		for _, p := range polygons {
			mesh.Polygons = b.appendPolygon(mesh.Polygons, Tile{}, p)
		}
		if l := testenv.Must(graph.Build(mesh, graph.Options{}))(t); l.NumComponents() != pieces || numParts(polygons) != pieces {
			t.Errorf("seed %d: %d pieces became %d parts and %d components", seed, pieces, numParts(polygons), l.NumComponents())
		}
	}
}

func TestVoxelStagesDoNotAllocate(t *testing.T) {
	b := newBaker(Defaults(1).grid())
	triangles, _ := noise(rand.New(rand.NewPCG(1, 0)), b.grid)
	testenv.Must(b.bake(Tile{}, triangles))(t)
	testenv.Equal(t, testing.AllocsPerRun(2, func() {
		testenv.Check(t, b.rasterise(triangles))
		b.findFloors()
		b.erode()
		b.growRegions()
	}), 0)
}
