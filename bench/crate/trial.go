//go:build linux || darwin

package main

import (
	"errors"
	"log"

	"github.com/kehai-mesh/kehai/bench/internal/fatal"
	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/input/csvfile"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A trial is a path, and a crate that stands on it.
type trial struct {
	from, to msg.Point
	crate    graph.Box
}

// An outcome is the first path after a change.
type outcome struct {
	change, path float64 // CPU microseconds
	complete     bool
	points       []msg.Point
}

// plan stands a crate 1 m wide on the longest segment of each of a file's paths. It passes over
// a path that leaves no room to walk round the crate.
func (w *world) plan(file string, most int) (trials []trial) {
	for _, q := range fatal.Must(csvfile.Queries(file, nil)) {
		points, complete := w.find(q.From, q.To)
		var a, b graph.Vec
		for i := 1; i < len(points); i++ {
			if p, q := graph.UpY.In(points[i-1]), graph.UpY.In(points[i]); p.Dist(q) > a.Dist(b) {
				a, b = p, q
			}
		}
		if middle := a.Lerp(b, 0.5); complete && a.Dist(b) > 8 && hasRoom(w.level, middle) {
			trials = append(trials, trial{q.From, q.To, geom.BoxOf(middle).Grown(0.5, 1)})
		}
		if len(trials) == most {
			break
		}
	}
	if len(trials) == 0 {
		log.Fatalf("%s has no path with room for a crate", file)
	}
	return trials
}

// hasRoom reports whether one can walk round a square 4 m wide.
func hasRoom(l *graph.Level, middle graph.Vec) bool {
	at, open := l.Snap(middle, l.DefaultReach())
	for _, corner := range []graph.Vec{{X: 2, Z: 2}, {X: -2, Z: 2}, {X: -2, Z: -2}, {X: 2, Z: -2}, {X: 2, Z: 2}} {
		if open {
			at, open = l.Ray(at, middle.Add(corner), 0)
		}
	}
	return open
}

func (t *trial) judge(added, removed *outcome) error {
	switch {
	case !added.complete || !removed.complete:
		return errors.New("the path does not get there")
	case t.crosses(added.points):
		return errors.New("the path goes through the crate")
	}
	return nil
}

func (t *trial) crosses(points []msg.Point) bool {
	for i := 1; i < len(points); i++ {
		if t.crate.Meets(graph.UpY.In(points[i-1]), graph.UpY.In(points[i])) {
			return true
		}
	}
	return false
}
