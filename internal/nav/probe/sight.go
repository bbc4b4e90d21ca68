package probe

import (
	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// Sight follows the straight line from an eye to a target. It returns the share of the way at which
// the line is stopped, and the normal there, on the eye's side. Collision geometry and solids stop it.
// A level without geometry has only its mesh to go by: its edges stand for walls, and other storeys
// are hidden. Only then is under needed: the ground under the eye, open or closed.
func (p *Probe) Sight(under graph.Spot, eye, target graph.Vec, reach graph.Reach) (share float64, normal graph.Vec, clear bool) {
	share, normal, hidden := p.Level.Obstruction(eye, target)
	if !p.Level.HasGeometry() {
		if at, n, clear := p.sightOverMesh(under, eye, target, reach); !clear && (at < share || !hidden) {
			share, normal, hidden = at, n, true
		}
	}
	if back := eye.Sub(target); hidden && normal == (graph.Vec{}) && back.Len() > 0 {
		normal = back.Scale(1 / back.Len())
	}
	return share, normal, !hidden
}

func (p *Probe) sightOverMesh(under graph.Spot, eye, target graph.Vec, reach graph.Reach) (float64, graph.Vec, bool) {
	filter, radius := p.Filter, p.Radius
	p.Filter, p.Radius = graph.Filter{Keys: graph.MasterKey}, 0
	end, normal, clear := p.Ray(under, target)
	if p.Filter, p.Radius = filter, radius; !clear {
		return end.Pos.XZ().Project(eye.XZ(), target.XZ()), normal.At(0), false
	}
	floor := end.Pos.Y
	if own, ok := p.Level.SnapWith(target, reach, graph.MasterKey); target.Y > floor {
		if !ok || p.SameStorey(end, target, reach) {
			return 1, graph.Vec{}, true
		}
		floor = own.Pos.Y
	} else if floor-target.Y <= p.Level.Climb() { // the mesh may lie that far above the true floor
		return 1, graph.Vec{}, true
	}
	up := graph.Vec{Y: 1}
	if eye.Y < floor {
		up.Y = -1
	}
	return geom.Clamp((floor-eye.Y)/(target.Y-eye.Y), 0, 1), up, false
}
