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
	margin := float64(1.25 * l.Spacing())
	gap := geom.Vec2{
		X: max(0, gate.Min.X-margin-at.X, at.X-gate.Max.X-margin),
		Z: max(0, gate.Min.Z-margin-at.Z, at.Z-gate.Max.Z-margin),
	}
	if gap.Dot(gap) <= reach*reach {
		return true
	}
	// A link that is taken lies wholly in reach, and so does a gate across it, unless it is a shortcut.
	return e.Links != 0 && e.Spread != Sight && nearShortcut(l, e.Links, at, reach)
}

// nearShortcut reports whether a link that costs less than the ground it
// covers starts within reach. Past one, influence may turn up anywhere.
func nearShortcut(l *graph.Level, kinds graph.LinkKinds, at geom.Vec2, reach float64) bool {
	arcs := l.Arcs()
	for i := range arcs {
		arc := &arcs[i]
		if arc.From.Pos.XZ().Within(at, reach) && kinds.Has(arc.Kind) && arc.Cost < arc.From.Pos.DistXZ(arc.To.Pos) {
			return true
		}
	}
	return false
}
