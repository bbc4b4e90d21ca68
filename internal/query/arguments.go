package query

import (
	"math"

	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// checkPoint checks a point of a query and returns it in mesh axes. field names it
// in the error.
func checkPoint(l *graph.Level, field string, p msg.Point) (graph.Vec, *msg.Error) {
	for _, x := range p {
		if !(math.Abs(x) <= msg.MaxCoordinate) {
			return graph.Vec{}, msg.Errorf(msg.CodeInvalid, "%s is %v; each coordinate must be a number within %g of zero", field, p, msg.MaxCoordinate)
		}
	}
	return l.Up().In(p), nil
}

// snap puts a point on the mesh, and notes in the stamp if that moved it by
// more than a centimetre.
func snap(s *snapshot.Snapshot, field string, p graph.Vec, stamp *msg.Stamp) (graph.Spot, *msg.Error) {
	l, reach := s.Level, s.Config.Reach
	spot, ok := l.Snap(p, reach)
	if !ok {
		if _, covered := l.SnapWith(p, reach, graph.MasterKey); covered {
			return spot, msg.Errorf(msg.CodeOffMesh, "%s is %v, which is more than %g inside an obstacle or a shut gate", field, l.Up().Out(p), reach.Side)
		}
		return spot, msg.Errorf(msg.CodeOffMesh, "%s is %v, which is not within %g sideways and %g up or down of the mesh",
			field, l.Up().Out(p), reach.Side, reach.Vertical)
	}
	if spot.Pos.Dist(p) > 0.01*l.Metre() {
		stamp.Snapped = true
	}
	return spot, nil
}

// position returns the point that a query gives, or else where the asking agent
// stands.
func (a *asker) position(field string, p *msg.Point) (graph.Vec, *msg.Error) {
	switch {
	case p != nil:
		return checkPoint(a.snapshot.Config.Level, field, *p)
	case a.isAgent:
		return a.agent.Vec(), nil
	}
	return graph.Vec{}, msg.Errorf(msg.CodeInvalid, "the query has no place; give %s, or ask as an agent", field)
}

// place is position and then snap.
func (a *asker) place(field string, p *msg.Point, stamp *msg.Stamp) (graph.Spot, *msg.Error) {
	at, err := a.position(field, p)
	if err != nil {
		return graph.Spot{}, err
	}
	return snap(a.snapshot, field, at, stamp)
}

// maxRadius returns the length of the longest walk that a query may take.
func maxRadius(l *graph.Level) float64 {
	return min(msg.MaxRadiusMetres*l.Metre(), math.Floor(influence.MaxRange(l)))
}

// checkRadius refuses a search that would be too large.
func checkRadius(l *graph.Level, field string, radius float64) *msg.Error {
	if limit := maxRadius(l); radius > limit {
		return msg.Errorf(msg.CodeLimit, "%s is %g; on this level the limit is %g", field, radius, limit)
	}
	return nil
}

func checkCount(field string, n, limit int) *msg.Error {
	switch {
	case n < 0:
		return msg.Errorf(msg.CodeInvalid, "%s is %d; it cannot be negative", field, n)
	case n > limit:
		return msg.Errorf(msg.CodeLimit, "%s is %d; the limit is %d", field, n, limit)
	}
	return nil
}
