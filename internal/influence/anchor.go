package influence

import (
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A Stand is where an agent is, in the fixed-point form that maps are keyed by.
type Stand struct {
	Pos    [3]int64     // mesh axes, in thousandths of a unit
	Node   graph.NodeID // NoNode off the mesh
	Facing uint16       // hundredths of a degree
}

// Vec returns the position in the level's units.
func (s Stand) Vec() graph.Vec {
	return graph.Vec{X: float64(s.Pos[0]) / 1000, Y: float64(s.Pos[1]) / 1000, Z: float64(s.Pos[2]) / 1000}
}

// Degrees returns the facing in degrees.
func (s Stand) Degrees() float64 { return float64(s.Facing) / 100 }

// Anchor returns s with everything that the map does not depend on set to
// zero, so that agents with equal anchors can share one map. It reports false
// if an agent standing there adds nothing.
func (e *Emission) Anchor(s Stand) (a Stand, ok bool) {
	offMesh := s.Node == graph.NoNode
	if offMesh && e.Spread != Radial {
		return Stand{}, false
	}
	a.Node = s.Node
	if e.Exact || offMesh {
		a.Pos = s.Pos
	}
	if e.Cone != 0 {
		a.Facing = s.Facing
	}
	return a, true
}

// Feels reports whether shutting gate might change the map at anchor. When it
// is false, the map is the same with the gate open or shut.
func (e *Emission) Feels(l *graph.Level, anchor Stand, gate graph.Box) bool {
	if e.Spread == Radial || int64(anchor.Node) >= int64(l.NumNodes()) {
		return false
	}
	at, reach := plan(l.NodePos(anchor.Node)), e.Range
	if e.Exact {
		reach += float64(1.5 * l.Spacing()) // the anchor is somewhere in a cell of its node
	}
	// A gate blocks whole cells, which stick out of it by up to their width.
	gap := gapInPlan(gate, at, float64(1.25*l.Spacing()))
	if gap.dot(gap) <= reach*reach {
		return true
	}
	// A link that is taken lies wholly in reach, and so does a gate across it, unless it is a shortcut.
	return e.Links != 0 && e.Spread != Sight && nearShortcut(l, e.Links, at, reach)
}

// gapInPlan returns how far a point is, along each axis, from a box that has
// been grown by a margin.
func gapInPlan(box graph.Box, at flat, margin float64) flat {
	return flat{
		max(0, box.Min.X-margin-at.x, at.x-box.Max.X-margin),
		max(0, box.Min.Z-margin-at.z, at.z-box.Max.Z-margin),
	}
}

// nearShortcut reports whether a link that costs less than the ground it
// covers starts within reach. Past one, influence may turn up anywhere.
func nearShortcut(l *graph.Level, kinds graph.LinkKinds, at flat, reach float64) bool {
	arcs := l.Arcs()
	for i := range arcs {
		arc := &arcs[i]
		away := plan(arc.From.Pos).sub(at)
		if away.dot(away) <= reach*reach && kinds.Has(arc.Kind) && arc.Cost < arc.From.Pos.DistXZ(arc.To.Pos) {
			return true
		}
	}
	return false
}

func plan(v graph.Vec) flat { return flat{v.X, v.Z} }
