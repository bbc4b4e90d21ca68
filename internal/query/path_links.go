package query

import (
	"math"

	"github.com/kehai-mesh/kehai/internal/route"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// isBack reports whether an arc runs from its link's end to its start.
func (w *worker) isBack(a *graph.Arc) bool {
	link := &w.level.Links()[a.Link]
	return link.TwoWay && a.From.Pos.Dist(link.To)+a.To.Pos.Dist(link.From) < a.From.Pos.Dist(link.From)+a.To.Pos.Dist(link.To)
}

// arcOf returns the direction of a link that an earlier answer marked.
func (w *worker) arcOf(field string, given msg.PathLink) (*graph.Arc, *msg.Error) {
	if n := len(w.level.Links()); given.ID < 0 || given.ID >= n {
		return nil, msg.Errorf(msg.CodeInvalid, "%s names link %d, but the level has %d links; pass on a link of an earlier answer", field, given.ID, n)
	}
	link := &w.level.Links()[given.ID]
	start := link.From
	if given.Back {
		start = link.To
	}
	// The arc nearly always starts in the cell that its link's end snaps to.
	var likely []graph.Arc
	if spot, ok := w.level.Snap(start, w.level.DefaultReach()); ok {
		likely = w.level.ArcsFrom(spot.Cell)
	}
	for _, arcs := range [...][]graph.Arc{likely, w.level.Arcs()} {
		for i := range arcs {
			if int(arcs[i].Link) == given.ID && w.isBack(&arcs[i]) == given.Back {
				return &arcs[i], nil
			}
		}
	}
	return nil, msg.Errorf(msg.CodeInvalid, "%s crosses link %d backwards, but it is one-way", field, given.ID)
}

// airborne returns how far beside the mesh a start must be before it may be in mid-jump.
// Any closer, and it may be standing on the margin that the navmesh was eroded by.
func (w *worker) airborne() float64 { return w.level.AgentRadius() + 0.25*w.level.Metre() }

// jumpAt returns the link that someone in the air at p is crossing, or nil if p is on none.
// Of a link's two directions, it takes the one that lands closer to the first goal.
func (w *worker) jumpAt(p graph.Vec, goals []graph.Spot) *graph.Arc {
	if len(goals) == 0 {
		return nil
	}
	metre, arcs := w.level.Metre(), w.level.Arcs()
	var found *graph.Arc
	least := 0.25 * metre // beside the link's line
	for i := range arcs {
		a := &arcs[i]
		from, to := a.From.Pos, a.To.Pos
		way := graph.Vec{X: to.X - from.X, Z: to.Z - from.Z}
		share := p.Sub(from).Dot(way) / way.Dot(way)
		// A jump rises above the straight line between its ends, and never sinks far below it.
		if !(share > 0 && share < 1) || p.Y < from.Lerp(to, share).Y-0.5*metre || p.Y > max(from.Y, to.Y)+2*metre {
			continue
		}
		aside := p.DistXZ(from.Lerp(to, share))
		if found != nil && found.Link == a.Link {
			if to.Dist(goals[0].Pos) < found.To.Pos.Dist(goals[0].Pos) {
				found = a
			}
		} else if aside < least {
			found, least = a, aside
		}
	}
	return found
}

// reprice answers a query that asks what its own waypoints cost now.
func (w *worker) reprice(q *msg.PathQuery, out *msg.PathAnswer) *msg.Error {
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
		if points[i], err = w.point("a point in along", p); err != nil {
			return err
		}
	}
	var links []route.Crossing
	for i, link := range given.Links {
		if link.Segment < 0 || link.Segment >= len(points)-1 || i > 0 && link.Segment <= given.Links[i-1].Segment {
			return msg.Errorf(msg.CodeInvalid, "along has a link on segment %d; segments must ascend, from 0 to %d", link.Segment, len(points)-2)
		}
		arc, err := w.arcOf("along", link)
		if err != nil {
			return err
		}
		links = append(links, route.Crossing{Segment: link.Segment, Arc: *arc})
	}
	if !w.asker.isAgent {
		w.setMe(points[0])
	}
	field, err := w.bindAvoid(q)
	if err != nil {
		return err
	}
	path, costs := w.path.searcher.Reprice(nil, w.path.terrain, field, w.locate(points), links)
	out.Costs = costs
	w.writePath(path, out)
	return nil
}

// locate finds the cells of waypoints, and leaves the points where they are. One that is not on
// the mesh, such as a start in mid-jump, gets NoCell.
func (w *worker) locate(points []graph.Vec) []graph.Spot {
	reach := graph.Reach{Side: 0.05 * w.level.Metre(), Vertical: math.Max(w.level.Climb(), 0.05*w.level.Metre())}
	spots := make([]graph.Spot, len(points))
	for i, p := range points {
		spots[i] = graph.Spot{Pos: p, Cell: graph.NoCell}
		if s, ok := w.level.Snap(p, reach); ok {
			spots[i].Cell = s.Cell
		}
	}
	return spots
}
