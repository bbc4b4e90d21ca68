package influence

import (
	"math"
	"math/bits"
	"slices"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A Survey is a walk that is kept, so that it can give the distance to any spot afterwards.
// The zero value is ready for Walker.Survey, which reuses its memory.
type Survey struct {
	Reached
	Limit float64

	from      graph.Spot
	tolerance float64
	legs      []leg
	buckets   []int32 // by the low bits of a cell: 1 + its last leg. It is empty until it is needed.
}

// A leg is a beam from a root, in one cell.
type leg struct {
	root     graph.Vec
	distance float64 // of the root
	rays     sector
	cell     graph.CellID
	next     int32 // 1 + the one before it in its bucket
}

// Survey is Walk with its result in s.
func (w *Walker) Survey(s *Survey, from graph.Spot, limit float64, filter Filter) {
	s.Limit, s.from, s.tolerance, s.legs, s.buckets = limit, from, w.tolerance, s.legs[:0], s.buckets[:0]
	w.survey = s
	reached := w.Walk(from, limit, filter)
	w.survey = nil
	s.Nodes, s.Distances = append(s.Nodes[:0], reached.Nodes...), append(s.Distances[:0], reached.Distances...)
}

// Distance returns what Walker.Distance would: the walking distance to a spot, or +Inf over the limit.
func (s *Survey) Distance(to graph.Spot) float64 {
	if to == s.from {
		return 0
	}
	if len(s.buckets) == 0 {
		n := 1 << bits.Len(uint(len(s.legs)))
		s.buckets = slices.Grow(s.buckets, n)[:n]
		clear(s.buckets)
		for i := range s.legs {
			last := s.bucket(s.legs[i].cell)
			s.legs[i].next, *last = *last, int32(i+1)
		}
	}
	distance := math.Inf(1)
	for i := *s.bucket(to.Cell); i > 0; i = s.legs[i-1].next {
		if g := &s.legs[i-1]; g.cell == to.Cell && g.rays.contains(to.Pos.XZ().Sub(g.root.XZ()), s.tolerance) {
			distance = min(distance, g.distance+g.root.Dist(to.Pos))
		}
	}
	if distance > s.Limit {
		return math.Inf(1)
	}
	return distance
}

func (s *Survey) bucket(c graph.CellID) *int32 { return &s.buckets[int(c)&(len(s.buckets)-1)] }
