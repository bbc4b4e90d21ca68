package testlevel

import (
	"math/rand/v2"
	"slices"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// Maze returns a flat, connected maze of w by h rooms with a few loops. Room (i, j) is the floor
// [4i,4i+3] x [4j,4j+3], and the walls between rooms are 1 thick and 3 high, with collision geometry.
func Maze(seed uint64, w, h int) *graph.Mesh {
	rng := rand.New(rand.NewPCG(seed, 1))
	m := &graph.Mesh{Geometry: Floor(Rect(0, float64(4*w), 0, float64(4*h), 0))}
	add := func(open bool, x0, x1, z0, z1 float64) {
		if open {
			m.Polygons = append(m.Polygons, Rect(x0, x1, z0, z1, 0))
		} else {
			m.Geometry = append(m.Geometry, Block(graph.Box{Min: At(x0, 0, z0), Max: At(x1, 3, z1)})...)
		}
	}
	for j := range h {
		for i := range w {
			// Every room but the last opens to the east or the south, so all of them lead to the last.
			canEast, canSouth := i+1 < w, j+1 < h
			east := canEast && (!canSouth || rng.IntN(2) == 0)
			south := canSouth && (!east || rng.IntN(6) == 0)
			x, z := float64(4*i), float64(4*j)
			add(true, x, x+3, z, z+3)
			add(east, x+3, x+4, z, z+3)
			add(south, x, x+3, z+3, z+4)
			add(false, x+3, x+4, z+3, z+4)
		}
	}
	return m
}

// Random returns about 40 x 40 of uneven triangles with holes in it, and perhaps islands. Odd seeds
// give hills, and a deck above part of them that two links lead to. Even seeds are flat. A tenth of
// the ground is the area "water". There is no collision geometry.
func Random(seed uint64) *graph.Mesh {
	const n, step = 8, 5.0
	rng := rand.New(rand.NewPCG(seed, 2))
	hilly := seed%2 == 1
	var corners [n + 1][n + 1]graph.Vec
	for i := range corners {
		for j := range corners[i] {
			corners[i][j] = At((float64(i)+float64(0.4*rng.Float64()))*step, 0, (float64(j)+float64(0.4*rng.Float64()))*step)
			if hilly {
				corners[i][j].Y = rng.Float64()
			}
		}
	}
	m := &graph.Mesh{Areas: []string{"ground", "water"}}
	for i := range n {
		for j := range n {
			a, b, c, d := corners[i][j], corners[i+1][j], corners[i+1][j+1], corners[i][j+1]
			for _, triangle := range [][]graph.Vec{{a, b, c}, {a, c, d}} {
				switch roll := rng.Float64(); {
				case roll < 0.75:
					m.Polygons = append(m.Polygons, graph.Polygon{Corners: triangle})
				case roll < 0.85:
					m.Polygons = append(m.Polygons, graph.Polygon{Corners: triangle, Area: 1})
				}
			}
		}
	}
	if hilly {
		ground := func() graph.Vec { return centroid(m.Polygons[rng.IntN(len(m.Polygons))].Corners) }
		m.Links = []graph.Link{
			{From: At(12, 4, 12), To: ground(), Kind: graph.Drop},
			{From: ground(), To: At(23, 4, 14), Kind: graph.Custom, TwoWay: true},
		}
		m.Polygons = append(m.Polygons, Rect(10, 20, 10, 25, 4), Rect(20, 27, 11.3, 17.1, 4))
	}
	return m
}

// RandomSpot returns a point inside an open cell. Every cell is as likely, whatever its size.
func RandomSpot(l *graph.Level, rng *rand.Rand) graph.Spot {
	c := graph.CellID(rng.IntN(l.NumCells()))
	if l != l.Base() {
		cells := slices.Collect(l.Cells())
		c = cells[rng.IntN(len(cells))]
	}
	var sum graph.Vec
	total := 0.0
	for _, e := range l.Edges(c) {
		weight := rng.ExpFloat64()
		sum, total = sum.Add(e.A.Scale(weight)), total+weight
	}
	return l.ClosestIn(c, sum.Scale(1/total))
}
