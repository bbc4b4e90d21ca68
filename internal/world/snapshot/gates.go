package snapshot

import (
	"slices"
	"strings"

	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A Version orders the changes to one value, as the same fields of a Record do.
type Version struct {
	Writer uint64   `json:"writer,omitempty"`
	Seq    uint64   `json:"seq,omitempty"`
	Since  msg.Tick `json:"since,omitempty"`
}

// Never is the ForgetAt of a gate that has left the world file.
const Never msg.Tick = 1<<53 - 1

// A Gate is a gate's state, and the changes that gave it that state.
type Gate struct {
	Name string    `json:"name"`
	Box  graph.Box `json:"box"` // in mesh axes
	Shut bool      `json:"shut"`
	// Declared is set for a gate of the world file, and FileBox is the box that the file gives it.
	Declared bool      `json:"declared,omitempty"`
	FileBox  graph.Box `json:"file_box,omitzero"`
	// ForgetAt is 0, or for a removed gate the tick after which it is forgotten. One that has left
	// the world file keeps its boxes and WasShut, which count again if it returns.
	ForgetAt msg.Tick `json:"forget,omitempty"`
	WasShut  bool     `json:"was_shut,omitempty"`
	// Version is of the last change, and Placed of the last that added, moved or removed it.
	Version
	Placed Version `json:"placed,omitzero"`
}

// ShutBoxes returns the boxes of the gates that are shut.
func ShutBoxes(gates []Gate) []graph.Box {
	var boxes []graph.Box
	for _, g := range gates {
		if g.Shut {
			boxes = append(boxes, g.Box)
		}
	}
	return boxes
}

// SortGates puts gates in order of name.
func SortGates(gates []Gate) {
	slices.SortFunc(gates, func(a, b Gate) int { return strings.Compare(a.Name, b.Name) })
}

// SetGates sets Gates and Shut on a snapshot that is being made. prev, the
// tick before, may be nil.
func (s *Snapshot) SetGates(gates []Gate, prev *Snapshot) {
	s.Gates = gates
	boxes := ShutBoxes(gates)
	switch {
	case prev != nil && prev.Config.Level == s.Config.Level && slices.Equal(boxes, ShutBoxes(prev.Gates)):
		s.Shut = prev.Shut
	case len(boxes) == 0:
		s.Shut = nil
	default:
		s.Shut = s.Config.Level.Block(boxes)
	}
}
