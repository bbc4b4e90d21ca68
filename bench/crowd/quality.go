//go:build linux || darwin

package main

import (
	"fmt"
	"log"
	"path/filepath"
	"slices"

	"github.com/kehai-mesh/kehai/bench/internal/cpu"
	"github.com/kehai-mesh/kehai/bench/internal/fatal"
	"github.com/kehai-mesh/kehai/internal/nav/crowd"
	"github.com/kehai-mesh/kehai/internal/nav/crowd/crowdtest"
	"github.com/kehai-mesh/kehai/internal/nav/importer"
)

const (
	mostOverlap = 0.01
	// A mover that stays within 2 m of one point for this many seconds is stuck.
	stuckSeconds = 60
)

// scenes plays each scene, and prints the worst of its seeds.
func scenes(seeds uint64) (passed bool) {
	passed = true
	fmt.Println("scene     95% arrive, s (limit)   all, s  overlap  closest  leaps  off mesh  squeezes  new paths")
	for _, s := range crowdtest.Scenes {
		if !wanted(s.Name) {
			continue
		}
		level := fatal.Must(s.Level())
		var most, all []float64
		var overlap, closest = 0.0, 1.0
		var leaps, off, squeezes, paths int
		for seed := uint64(1); seed <= seeds; seed++ {
			pic := newPicture(level, seed == 1)
			r := s.Play(level, seed, pic.add)
			pic.save(s.Name)
			movers := len(s.Trips(seed))
			most, all = append(most, r.TimeFor(0.95, movers)), append(all, r.TimeFor(1, movers))
			overlap, closest = max(overlap, r.Overlap()), min(closest, r.Closest)
			leaps, off, squeezes, paths = leaps+r.Leaps, off+r.OffMesh, squeezes+r.Events[crowd.Squeezed], paths+r.Events[crowd.WantsPath]
			passed = passed && len(r.Trips) == movers
		}
		fmt.Printf("%-9s %5.1f to %5.1f (%5.1f)  %6.1f  %7.5f  %7.3f  %5d  %8d  %8d  %9d\n",
			s.Name, slices.Min(most), slices.Max(most), s.Limit, slices.Max(all), overlap, closest, leaps, off, squeezes, paths)
		passed = passed && slices.Max(most) <= s.Limit && overlap <= mostOverlap && leaps+off == 0
	}
	return passed
}

func corpusFile(parts ...string) string {
	if *corpus == "" {
		log.Fatal("give -corpus, or set KEHAI_CORPUS")
	}
	return filepath.Join(*corpus, filepath.Join(parts...))
}

// soak sends 300 movers to random goals for ten minutes, on levels with generated links.
func soak(seeds uint64) (passed bool) {
	passed = true
	fmt.Println("level     seed  trips  longest, s  longest wait, s  overlap  leaps  off mesh  links  blocked  squeezes  new paths  us a step")
	for _, name := range []string{"dungeon", "nav_test"} {
		if !wanted(name) {
			continue
		}
		level := fatal.Must(importer.Import(corpusFile("detour", name+".mset"),
			importer.Options{Geometry: corpusFile("levels", name+".obj"), Links: &importer.LinkOptions{}}))
		for seed := uint64(1); seed <= seeds; seed++ {
			s, pic := crowdtest.NewSoak(level, 300, seed), newPicture(level, seed == 1)
			for s.Clock = cpu.Micros; s.Seconds() < *length; pic.add(s.Run) {
				s.Step()
			}
			pic.save(name)
			fmt.Printf("%-9s %4d  %5d  %10.1f  %15.1f  %7.5f  %5d  %8d  %5d  %7d  %8d  %9d  %9.2f\n", name, seed, len(s.Trips), slices.Max(s.Trips), s.LongestWait, s.Overlap(),
				s.Leaps, s.OffMesh, s.Events[crowd.LinkEnded], s.Events[crowd.Blocked], s.Events[crowd.Squeezed], s.Events[crowd.WantsPath], s.Clocked/float64(s.MoverSteps))
			passed = passed && s.LongestWait < stuckSeconds && s.Overlap() <= mostOverlap && s.Leaps+s.OffMesh == 0
		}
	}
	return passed
}
