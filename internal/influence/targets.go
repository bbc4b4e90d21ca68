package influence

import (
	"math"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A targetSet holds the spots that one walk measures the way to, in a list for each cell.
type targetSet struct {
	list  []target
	first []int32 // by cell: its first entry in list, if that is for this cell
}

type target struct {
	graph.Spot
	distance float64
	next     int32 // in the same cell, or -1
}

func (s *targetSet) firstIn(c graph.CellID) int32 {
	if int(c) < len(s.first) {
		if i := s.first[c]; int(i) < len(s.list) && s.list[i].Cell == c {
			return i
		}
	}
	return -1
}

// AppendDistances appends the walking distance from one spot to each of some others, or +Inf where
// that is over the limit. It takes one walk for them all.
func (w *Walker) AppendDistances(dst []float64, from graph.Spot, to []graph.Spot, limit float64, filter Filter) []float64 {
	w.begin(filter, limit)
	s := &w.targets
	if len(s.first) < len(w.latest) {
		s.first = make([]int32, len(w.latest))
	}
	for i, spot := range to {
		s.list = append(s.list, target{spot, math.Inf(1), s.firstIn(spot.Cell)})
		s.first[spot.Cell] = int32(i)
	}
	w.run(from)
	w.found.drain(&w.reached)
	for _, t := range s.list {
		if t.Spot == from {
			t.distance = 0
		} else if t.distance > limit {
			t.distance = math.Inf(1)
		}
		dst = append(dst, t.distance)
	}
	return dst
}

// Distance is AppendDistances for one spot.
func (w *Walker) Distance(from, to graph.Spot, limit float64, filter Filter) float64 {
	if from == to {
		return 0
	}
	var room [1]float64
	return w.AppendDistances(room[:0], from, []graph.Spot{to}, limit, filter)[0]
}

// reachTargets measures the way to the targets in the part of a cell that a beam covers.
func (w *Walker) reachTargets(cell graph.CellID, rays sector) {
	for i := w.targets.firstIn(cell); i >= 0; i = w.targets.list[i].next {
		if t := &w.targets.list[i]; rays.contains(t.Pos.XZ().Sub(w.root.Pos.XZ()), w.tolerance) {
			t.distance = min(t.distance, w.root.distance+w.root.Pos.Dist(t.Pos))
		}
	}
}
