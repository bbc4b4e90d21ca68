package influence

import (
	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A Pose is where an agent is and which way it faces, in the fixed-point form
// that maps are keyed by.
type Pose struct {
	Pos    [3]int64     // mesh axes, in thousandths of a unit
	Node   graph.NodeID // NoNode off the mesh
	Facing uint16       // hundredths of a degree
}

// Vec returns the position in the level's units.
func (s Pose) Vec() graph.Vec {
	return graph.Vec{X: float64(s.Pos[0]) / 1000, Y: float64(s.Pos[1]) / 1000, Z: float64(s.Pos[2]) / 1000}
}

// Degrees returns the facing in degrees.
func (s Pose) Degrees() float64 { return float64(s.Facing) / 100 }

// Anchor returns s with everything that the map does not depend on set to
// zero, so that agents with equal anchors can share one map. It reports false
// if an agent standing there adds nothing.
func (e *Emission) Anchor(s Pose) (a Pose, ok bool) {
	offMesh := s.Node == graph.NoNode
	if offMesh && e.Spread != Radial {
		return Pose{}, false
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

// AffectedBy reports whether shutting gate might change the map at anchor. When it
// is false, the map is the same with the gate open or shut.
func (e *Emission) AffectedBy(l *graph.Level, anchor Pose, gate graph.Box) bool {
	if e.Spread == Radial || int64(anchor.Node) >= int64(l.NumNodes()) {
		return false
	}
	at, reach := l.NodePos(anchor.Node).XZ(), e.Range
	if e.Exact {
		reach += float64(1.5 * l.Spacing()) // the anchor is somewhere in a cell of its node
	}
	// A gate blocks whole cells, which stick out of it by up to their width.
	gap := gapInPlan(gate, at, float64(1.25*l.Spacing()))
	if gap.Dot(gap) <= reach*reach {
		return true
	}
	// A link that is taken lies wholly in reach, and so does a gate across it, unless it is a shortcut.
	return e.Links != 0 && e.Spread != Sight && nearShortcut(l, e.Links, at, reach)
}

// gapInPlan returns how far a point is, along each axis, from a box that has
// been grown by a margin.
func gapInPlan(box graph.Box, at geom.Vec2, margin float64) geom.Vec2 {
	return geom.Vec2{
		X: max(0, box.Min.X-margin-at.X, at.X-box.Max.X-margin),
		Z: max(0, box.Min.Z-margin-at.Z, at.Z-box.Max.Z-margin),
	}
}

// nearShortcut reports whether a link that costs less than the ground it
// covers starts within reach. Past one, influence may turn up anywhere.
func nearShortcut(l *graph.Level, kinds graph.LinkKinds, at geom.Vec2, reach float64) bool {
	arcs := l.Arcs()
	for i := range arcs {
		arc := &arcs[i]
		away := arc.From.Pos.XZ().Sub(at)
		if away.Dot(away) <= reach*reach && kinds.Has(arc.Kind) && arc.Cost < arc.From.Pos.DistXZ(arc.To.Pos) {
			return true
		}
	}
	return false
}
