package influence

import (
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
func (p Pose) Vec() graph.Vec {
	return graph.Vec{X: float64(p.Pos[0]) / 1000, Y: float64(p.Pos[1]) / 1000, Z: float64(p.Pos[2]) / 1000}
}

// Degrees returns the facing in degrees.
func (p Pose) Degrees() float64 { return float64(p.Facing) / 100 }

// Anchor returns p with everything that the map does not depend on set to
// zero, so that agents with equal anchors can share one map. It reports false
// if an agent standing there adds nothing.
func (e *Emission) Anchor(p Pose) (a Pose, ok bool) {
	offMesh := p.Node == graph.NoNode
	if offMesh && e.Spread != Radial {
		return Pose{}, false
	}
	a.Node = p.Node
	if e.Exact || offMesh {
		a.Pos = p.Pos
	}
	if e.Cone != 0 {
		a.Facing = p.Facing
	}
	return a, true
}

// Extent returns the circle in plan that holds all the ground on which the map at an anchor depends,
// unless it takes a link that costs less than its length.
func (e *Emission) Extent(l *graph.Level, anchor Pose) (centre graph.Vec, radius float64) {
	radius = e.Range + float64(0.1*l.Metre()) + float64(0.02*l.Spacing()) // a walk is wider than a line
	if e.Exact || anchor.Node == graph.NoNode {
		return anchor.Vec(), radius + float64(2*e.Reach.Side)
	}
	return l.NodePos(anchor.Node), radius
}

// TakesLinks reports whether its influence can pass along links.
func (e *Emission) TakesLinks() bool { return e.Links != 0 && e.Spread != Sight && e.Spread != Radial }
