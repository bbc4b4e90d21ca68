//go:build linux || darwin

package main

import (
	"bytes"
	"cmp"
	_ "embed"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/kehai-mesh/kehai/bench/internal/cpu"
	"github.com/kehai-mesh/kehai/bench/internal/fatal"
	"github.com/kehai-mesh/kehai/bench/internal/peer"
	"github.com/kehai-mesh/kehai/internal/input/textfile"
	"github.com/kehai-mesh/kehai/internal/nav/crowd/crowdtest"
	"github.com/kehai-mesh/kehai/internal/nav/formats"
	"github.com/kehai-mesh/kehai/internal/nav/importer"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

//go:embed peer/peer.cpp
var peerSource []byte

// On aurora, this many movers walk for this many steps.
const (
	auroraMovers = 5000
	auroraSteps  = 100
)

// A side is what one library did in all the seeds of a scene.
type side struct {
	micros, moverSteps, overlaps float64
	most                         float64 // the longest that 95% took to arrive
}

func (s *side) add(t *crowdtest.Tally, movers int) {
	s.micros, s.moverSteps, s.overlaps = s.micros+t.Clocked, s.moverSteps+float64(t.MoverSteps), s.overlaps+float64(t.Overlaps)
	s.most = max(s.most, t.TimeFor(0.95, movers))
}

// compare times both libraries on the same trips, in turn. Neither is charged for finding first paths.
func compare(seeds uint64) bool {
	navmesh := corpusFile("detour", "aurora_t128.mset.gz")
	detour := fatal.Must(peer.Start(peerSource, fatal.Must(textfile.ReadBytes(navmesh, formats.MaxBytes)), "-lDetourCrowd", "-lDetour"))
	defer detour.Close()
	detour.Read(new(string))

	fmt.Println("          us for one mover's step         95% arrive, s          overlap")
	fmt.Println("scene     Kehai  Detour   ratio      Kehai  Detour      Kehai   Detour")
	row := func(name string, level *graph.Level, floors []crowdtest.Floor, steps int, trips func(seed uint64) []crowdtest.Trip) {
		var ours, theirs side
		for seed := uint64(1); seed <= seeds; seed++ {
			trips := trips(seed)
			r := crowdtest.NewRun(level)
			r.Clock = cpu.Micros
			r.Play(trips, steps, nil)
			ours.add(&r.Tally, len(trips))
			theirs.add(playInDetour(detour, floors, trips, steps), len(trips))
		}
		a, b := ours.micros/ours.moverSteps, theirs.micros/theirs.moverSteps
		fmt.Printf("%-9s %5.2f  %6.2f  %6.1f     %6.1f  %6.1f    %7.5f  %7.5f\n",
			name, a, b, b/a, ours.most, theirs.most, ours.overlaps/ours.moverSteps, theirs.overlaps/theirs.moverSteps)
	}
	for _, s := range crowdtest.Scenes {
		if wanted(s.Name) {
			row(s.Name, fatal.Must(s.Level()), s.Floors, crowdtest.SceneSteps, s.Trips)
		}
	}
	if wanted("aurora") {
		level := fatal.Must(importer.Import(navmesh, importer.Options{}))
		row("aurora", level, nil, auroraSteps, func(seed uint64) []crowdtest.Trip { return randomTrips(level, seed) })
	}
	return true
}

// randomTrips returns trips from anywhere on a level to goals 50 to 100 away.
func randomTrips(l *graph.Level, seed uint64) (trips []crowdtest.Trip) {
	ground, rng := crowdtest.NewSoak(l, 0, seed), rand.New(rand.NewPCG(seed, 1))
	for len(trips) < auroraMovers {
		from := ground.Anywhere()
		angle, distance := rng.Float64()*2*math.Pi, 50+rng.Float64()*50
		to, ok := l.Snap(from.Pos.Add(graph.Vec{X: math.Cos(angle), Z: math.Sin(angle)}.Scale(distance)), l.DefaultReach())
		if ok && l.Component(to.Cell) == l.Component(from.Cell) {
			trips = append(trips, crowdtest.Trip{From: from.Pos, To: to.Pos})
		}
	}
	return trips
}

// playInDetour has DetourCrowd walk some trips over some floors, or with none over aurora.
func playInDetour(detour *peer.Program, floors []crowdtest.Floor, trips []crowdtest.Trip, steps int) *crowdtest.Tally {
	var text bytes.Buffer
	fmt.Fprintln(&text, len(floors))
	for _, f := range floors {
		corners := outline(f, floors)
		fmt.Fprintln(&text, len(corners))
		for _, c := range corners {
			fmt.Fprintln(&text, c.X, c.Z)
		}
	}
	body := crowdtest.Body
	fmt.Fprintln(&text, body.Radius, body.Speed, body.Acceleration, crowdtest.StepSeconds, steps, len(trips))
	for _, t := range trips {
		fmt.Fprintln(&text, t.From.X, t.From.Y, t.From.Z, t.To.X, t.To.Y, t.To.Z)
	}
	detour.Write(&text)
	var t crowdtest.Tally
	var arrived int
	detour.Read(&t.Clocked, &t.MoverSteps, &t.Overlaps, &arrived)
	t.Trips = make([]float64, arrived)
	for i := range t.Trips {
		detour.Read(&t.Trips[i])
	}
	fatal.Check(detour.Err)
	return &t
}

// outline returns the corners of all floors that lie on one, in Detour's winding, so that floors which meet share an edge.
func outline(f crowdtest.Floor, all []crowdtest.Floor) (corners []graph.Vec) {
	for _, g := range all {
		for _, c := range []graph.Vec{{X: g.X0, Z: g.Z0}, {X: g.X0, Z: g.Z1}, {X: g.X1, Z: g.Z1}, {X: g.X1, Z: g.Z0}} {
			if f.X0 <= c.X && c.X <= f.X1 && f.Z0 <= c.Z && c.Z <= f.Z1 {
				corners = append(corners, c)
			}
		}
	}
	angle := func(c graph.Vec) float64 { return math.Atan2(c.Z-(f.Z0+f.Z1)/2, c.X-(f.X0+f.X1)/2) }
	slices.SortFunc(corners, func(a, b graph.Vec) int { return cmp.Compare(angle(b), angle(a)) })
	return corners
}
