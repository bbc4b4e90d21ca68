package query

import (
	"math"

	"github.com/kehai-mesh/kehai/internal/nav/route"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// reprice answers a query that asks what its own waypoints cost now.
func (pf *pathFinder) reprice(q *msg.PathQuery, out *msg.PathAnswer) *msg.Error {
	given := q.Along
	if len(given.Points) == 0 {
		return msg.Errorf(msg.CodeInvalid, "along has no points; give those of an earlier answer")
	}
	if err := checkCount("the number of points in along", len(given.Points), msg.MaxWaypoints); err != nil {
		return err
	}
	points := make([]graph.Vec, len(given.Points))
	for i, p := range given.Points {
		var err *msg.Error
		if points[i], err = checkPoint(pf.level, "a point in along", p); err != nil {
			return err
		}
	}
	for i, link := range given.Links {
		if link.Segment < 0 || link.Segment >= len(points)-1 || i > 0 && link.Segment <= given.Links[i-1].Segment {
			return msg.Errorf(msg.CodeInvalid, "along has a link on segment %d; segments must ascend, from 0 to %d", link.Segment, len(points)-2)
		}
	}
	var links []route.Crossing
	for i := range given.Links {
		link := &given.Links[i]
		arc := pf.links.arcAlong(link, points)
		if arc == nil {
			points = points[:link.Segment+1]
			break
		}
		links = append(links, route.Crossing{Segment: link.Segment, Arc: *arc})
	}
	if !pf.asker.isAgent {
		pf.asker.setMe(points[0])
	}
	field, err := pf.bindAvoid(q)
	if err != nil {
		return err
	}
	path, costs := pf.searcher.Reprice(nil, pf.terrain, field, pf.locate(points), links)
	out.Costs = costs
	if pf.write(path, out); len(points) < len(given.Points) {
		out.Status = msg.PathPartial
	}
	return nil
}

// onEdge is how far, in metres, rounding can put a waypoint inside a solid that it touches.
const onEdge = 1e-5

// locate finds the cells of waypoints, and leaves the points where they are. One that is not on
// the mesh, such as a start in mid-jump, gets NoCell.
func (pf *pathFinder) locate(points []graph.Vec) []graph.Spot {
	l := pf.level
	reach := graph.Reach{Side: samePlace * l.Metre(), Vertical: math.Max(l.Climb(), samePlace*l.Metre())}
	spots := make([]graph.Spot, len(points))
	for i, p := range points {
		spots[i] = graph.Spot{Pos: p, Cell: graph.NoCell}
		s, ok := l.SnapWith(p, reach, pf.keys)
		if !ok || l != l.Base() && s.Pos.DistXZ(p) > onEdge*l.Metre() {
			s, ok = l.SnapWith(p, reach, graph.MasterKey)
		}
		if ok {
			spots[i].Cell = s.Cell
		}
	}
	return spots
}
