package bake_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/nav/formats"
	"github.com/kehai-mesh/kehai/internal/nav/importer"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

type faces = [][3]geom.Vec

func at(x, y, z float64) geom.Vec { return geom.Vec{X: x, Y: y, Z: z} }

func quad(a, b, c, d geom.Vec) faces { return faces{{a, b, c}, {a, c, d}} }

// floor faces up.
func floor(x0, x1, z0, z1, y float64) faces {
	return quad(at(x0, y, z0), at(x0, y, z1), at(x1, y, z1), at(x1, y, z0))
}

// hood is a box with no bottom, wound outward.
func hood(x0, x1, z0, z1, y0, y1 float64) faces {
	all := floor(x0, x1, z0, z1, y1)
	corners := []geom.Vec2{{X: x0, Z: z0}, {X: x0, Z: z1}, {X: x1, Z: z1}, {X: x1, Z: z0}}
	for i, p := range corners {
		q := corners[(i+1)%4]
		all = append(all, quad(p.At(y0), q.At(y0), q.At(y1), p.At(y1))...)
	}
	return all
}

func box(x0, x1, z0, z1, y0, y1 float64) faces {
	return append(hood(x0, x1, z0, z1, y0, y1), reversed(floor(x0, x1, z0, z1, y0))...)
}

func reversed(all faces) faces {
	all = slices.Clone(all)
	for i := range all {
		all[i][1], all[i][2] = all[i][2], all[i][1]
	}
	return all
}

func moved(all faces, move func(geom.Vec) geom.Vec) faces {
	all = slices.Clone(all)
	for i, t := range all {
		all[i] = [3]geom.Vec{move(t[0]), move(t[1]), move(t[2])}
	}
	return all
}

// terrain is a square of side count*step, in quads.
func terrain(count int, step float64, height func(x, z float64) float64) (all faces) {
	p := func(i, k int) geom.Vec {
		x, z := float64(i)*step, float64(k)*step
		return at(x, height(x, z), z)
	}
	for i := range count {
		for k := range count {
			all = append(all, quad(p(i, k), p(i, k+1), p(i+1, k+1), p(i+1, k))...)
		}
	}
	return all
}

// clutter is hills over four tiles, with turned boxes, ramps, platforms, slivers and three materials.
func clutter(seed uint64) *formats.Scene {
	rng := rand.New(rand.NewPCG(seed, 0))
	between := func(low, high float64) float64 { return low + (high-low)*rng.Float64() }
	hills := between(0, 1.5) * float64(seed%2)
	s := scene(moved(terrain(10, 4, func(x, z float64) float64 { return hills * math.Sin(x/5) * math.Cos(z/4) }),
		func(p geom.Vec) geom.Vec { return p.Sub(at(20, 0, 20)) }))
	s.Names, s.Areas = []string{"grass", "stone", "wood"}, make([]graph.AreaID, len(s.Triangles))
	for range 40 {
		w, d, y := between(0.1, 5), between(0.1, 5), between(0, 5)
		thing := [...]faces{
			box(0, w, 0, d, -2, y), hood(0, w, 0, d, -2, y), floor(0, 2*w, 0, d, y), floor(0, w, 0, d, 0),
			quad(at(0, 0, 0), at(0, 0, d), at(2*w+y, y, d), at(2*w+y, y, 0)),
			{{at(0, y, 0), at(3*w, 0, 0), at(w, y/2, 0.01)}},
		}[rng.IntN(6)]
		sin, cos := math.Sincos(between(0, 7) * float64(rng.IntN(3)))
		to, area := at(between(-20, 20), 0, between(-20, 20)), graph.AreaID(rng.IntN(3))
		for _, t := range moved(thing, func(p geom.Vec) geom.Vec { return at(p.X*cos-p.Z*sin, p.Y, p.X*sin+p.Z*cos).Add(to) }) {
			s.Triangles, s.Areas = append(s.Triangles, t), append(s.Areas, area)
		}
	}
	return s
}

func scene(parts ...faces) *formats.Scene {
	return &formats.Scene{Triangles: slices.Concat(parts...), Metre: 1}
}

// agent returns the options of most tests: a height of 2 and a climb of 0.4.
func agent(radius, voxel float64) importer.BakeOptions {
	return importer.BakeOptions{Options: importer.Options{AgentRadius: &radius}, AgentClimb: new(0.4), Voxel: &voxel}
}

func usual() importer.BakeOptions { return agent(0.5, 0.3) }

func bakeLevel(tb testing.TB, s *formats.Scene, o importer.BakeOptions) *graph.Level {
	tb.Helper()
	return testenv.Must(importer.BakeScene(s, o))(tb).Level
}

// groundAt finds ground straight above or below a point, within half a metre.
func groundAt(l *graph.Level, p geom.Vec) (graph.Spot, bool) {
	return l.Snap(p, graph.Reach{Side: 1e-6, Vertical: 0.5 * l.Metre()})
}

func wantGround(tb testing.TB, l *graph.Level, want bool, points ...geom.Vec) {
	tb.Helper()
	for _, p := range points {
		if _, found := groundAt(l, p); found != want {
			tb.Errorf("ground at %v: %v, want %v", p, found, want)
		}
	}
}

func wantJoined(tb testing.TB, l *graph.Level, want bool, p, q geom.Vec) {
	tb.Helper()
	wantGround(tb, l, true, p, q)
	a, onA := groundAt(l, p)
	b, onB := groundAt(l, q)
	if onA && onB && (l.Component(a.Cell) == l.Component(b.Cell)) != want {
		tb.Errorf("%v and %v joined: %v, want %v", p, q, !want, want)
	}
}

// eachWall visits the ends of each edge that has nothing across it.
func eachWall(l *graph.Level, visit func(a, b geom.Vec)) {
	for c := range l.Cells() {
		edges := l.Edges(c)
		for i, e := range edges {
			if e.Across == graph.NoCell {
				visit(e.A, edges[(i+1)%len(edges)].A)
			}
		}
	}
}
