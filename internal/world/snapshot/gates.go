package snapshot

import (
	"slices"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// ShutBoxes returns the boxes of the obstacles and of the gates that are shut.
func ShutBoxes(t Table) []graph.Box {
	var boxes []graph.Box
	for _, e := range slices.Concat(t.Sorted(Gate, ""), t.Sorted(Obstacle, "")) {
		if e.Shut {
			boxes = append(boxes, e.Box)
		}
	}
	return boxes
}

// SetGates sets Table and Shut on a snapshot that is being made. prev, the
// tick before, may be nil.
func (s *Snapshot) SetGates(t Table, prev *Snapshot) {
	s.Table = t
	boxes := ShutBoxes(t)
	switch {
	case prev != nil && prev.Config.Level == s.Config.Level && slices.Equal(boxes, ShutBoxes(prev.Table)):
		s.Shut = prev.Shut
	case len(boxes) == 0:
		s.Shut = nil
	default:
		s.Shut = s.Config.Level.Block(boxes)
	}
}
