// Package crowdtest has standard scenes for package crowd, and a driver that finds the paths and
// measures what the bodies do, for tests and benchmarks to share.
package crowdtest

import (
	"math"
	"math/rand/v2"

	"github.com/kehai-mesh/kehai/internal/base/detmath"
	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/nav/crowd"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// Body is that of every mover in the scenes.
var Body = crowd.Body{Radius: 0.4, Speed: 3.5, Acceleration: 8}

// A Floor is the rectangle [X0,X1] x [Z0,Z1] at height 0. It is where centres may be.
type Floor struct{ X0, X1, Z0, Z1 float64 }

// A Trip is one mover's start and goal.
type Trip struct{ From, To graph.Vec }

// A Scene is some floors, and movers that each leave once they are within 1 of their goals.
type Scene struct {
	Name   string
	Floors []Floor
	// Limit is the seconds in which 95% should arrive: in the open, 1.5 times what DetourCrowd takes.
	Limit float64
	trips func() []Trip
}

var doorFloors = []Floor{{0, 30, 0, 30}, {30, 34, 14, 16}, {34, 64, 0, 30}}

// Scenes are the four standard scenes.
var Scenes = []Scene{
	{"circle", []Floor{{0, 100, 0, 100}}, 1.5 * 29, ring},
	{"corridor", []Floor{{0, 100, 0, 9}}, 1.5 * 26, func() []Trip { return append(block(20, 7, 2, 0.9, 73), block(20, 7, 75, 0.9, -73)...) }},
	{"door", doorFloors, 100, func() []Trip { return block(20, 20, 2, 3, 35) }},
	{"two-way", doorFloors, 100, func() []Trip { return append(block(10, 10, 12, 9, 29), block(10, 10, 41, 9, -29)...) }},
}

func ring() (trips []Trip) {
	centre := graph.Vec{X: 50, Z: 50}
	for i := range 200 {
		sin, cos := detmath.Sincos(float64(i) * 360 / 200)
		out := graph.Vec{X: cos, Z: sin}.Scale(40)
		trips = append(trips, Trip{centre.Add(out), centre.Sub(out)})
	}
	return trips
}

// block returns a grid of movers 1.2 apart, which all go one distance along x.
func block(columns, rows int, x, z, along float64) (trips []Trip) {
	for i := range columns * rows {
		from := graph.Vec{X: float64(i % columns), Z: float64(i / columns)}.Scale(1.2).Add(graph.Vec{X: x, Z: z})
		trips = append(trips, Trip{from, from.Add(graph.Vec{X: along})})
	}
	return trips
}

// Trips returns the scene's movers, with their starts jittered by up to 0.1 each way.
func (s *Scene) Trips(seed uint64) []Trip {
	rng, trips := rand.New(rand.NewPCG(seed, 17)), s.trips()
	for i := range trips {
		trips[i].From = trips[i].From.Add(graph.Vec{X: rng.Float64() - 0.5, Z: rng.Float64() - 0.5}.Scale(0.2))
	}
	return trips
}

// Level builds the scene's floors.
func (s *Scene) Level() (*graph.Level, error) {
	var mesh graph.Mesh
	for _, f := range s.Floors {
		mesh.Polygons = append(mesh.Polygons, graph.Polygon{Corners: []graph.Vec{{X: f.X0, Z: f.Z0}, {X: f.X1, Z: f.Z0}, {X: f.X1, Z: f.Z1}, {X: f.X0, Z: f.Z1}}})
	}
	return graph.Build(&mesh, graph.Options{})
}

// SceneSteps is the most steps for which a scene is played.
const SceneSteps = 1200

// Play plays the scene on its level. If watch is not nil, it is called after each step.
func (s *Scene) Play(l *graph.Level, seed uint64, watch func(*Run)) *Run {
	r := NewRun(l)
	r.Play(s.Trips(seed), SceneSteps, watch)
	return r
}

// Play sends a mover on each trip, and steps until all have left or the steps are used up.
func (r *Run) Play(trips []Trip, steps int, watch func(*Run)) {
	r.Leave = 1
	for _, t := range trips {
		r.Send(r.Add(t.From, Body), t.To)
	}
	for r.Crowd.Len() > 0 && r.Steps < steps {
		if r.Step(); watch != nil {
			watch(r)
		}
	}
}

// A Soak is a run in which movers start anywhere, and are given a random goal whenever they arrive.
type Soak struct {
	*Run
	ground graph.Scatter
	rng    *rand.Rand
}

// NewSoak puts some movers on a level, apart from each other, on ground from which there is somewhere to go.
func NewSoak(l *graph.Level, movers int, seed uint64) *Soak {
	s := &Soak{Run: NewRun(l), rng: rand.New(rand.NewPCG(seed, 17))}
	s.ground.Everywhere(l, l.NewAreaTable(nil))
	taken := map[[3]int]bool{}
	for len(s.Movers) < movers {
		at := s.Anywhere()
		if _, ok := s.goalFrom(at); !ok {
			continue
		}
		square := func(dx, dz int) [3]int {
			return [3]int{int(math.Floor(at.Pos.X/0.8)) + dx, int(math.Floor(at.Pos.Y / 50)), int(math.Floor(at.Pos.Z/0.8)) + dz}
		}
		free := true
		for i := range 9 {
			free = free && !taken[square(i%3-1, i/3-1)]
		}
		if free || s.rng.IntN(1000) == 0 { // a level that is full still fills
			taken[square(0, 0)] = true
			s.Add(at.Pos, Body)
		}
	}
	return s
}

// Anywhere returns a random spot, even by area.
func (s *Soak) Anywhere() graph.Spot {
	for {
		if at, ok := s.ground.Throw(s.Level, s.rng.Float64(), s.rng.Float64(), s.rng.Float64()); ok {
			return at
		}
	}
}

// goalFrom looks for a goal more than 10 away that can be reached from a spot, and left again for it.
func (s *Soak) goalFrom(at graph.Spot) (geom.Vec, bool) {
	for range 8 {
		to := s.Anywhere()
		if to.Pos.Dist(at.Pos) > 10 && s.Level.Component(to.Cell) == s.Level.Component(at.Cell) && s.reaches(at, to) && s.reaches(to, at) {
			return to.Pos, true
		}
	}
	return geom.Vec{}, false
}

// Step gives goals to those that have none, and steps.
func (s *Soak) Step() {
	for _, m := range s.Movers {
		if s.Crowd.State(m.Slot) == crowd.Resting {
			if to, ok := s.goalFrom(s.Crowd.Spot(m.Slot)); ok {
				s.Send(m, to)
			}
		}
	}
	s.Run.Step()
}
