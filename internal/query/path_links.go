package query

import (
	"math"
	"strings"

	"github.com/kehai-mesh/kehai/internal/nav/route"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// isBack reports whether an arc runs from its link's end to its start.
func (w *worker) isBack(a *graph.Arc) bool {
	link := &w.level.Links()[a.Link]
	return link.TwoWay && a.From.Pos.Dist(link.To)+a.To.Pos.Dist(link.From) < a.From.Pos.Dist(link.From)+a.To.Pos.Dist(link.To)
}

// markLink returns a crossing as an answer gives it.
func (w *worker) markLink(c *route.Crossing) msg.PathLink {
	a, up := &c.Arc, w.level.Up()
	return msg.PathLink{Segment: c.Segment, Kind: a.Kind.String(), ID: int(a.Link), Back: w.isBack(a), From: up.Out(a.From.Pos), To: up.Out(a.To.Pos)}
}

// samePlace is how far, in metres, a point of an earlier answer may be from where it was given.
const samePlace = 0.05

func (w *worker) coincide(a, b graph.Vec) bool { return a.Dist(b) <= samePlace*w.level.Metre() }

func hasEnds(given *msg.PathLink) bool { return given.From != msg.Point{} || given.To != msg.Point{} }

func isOfKind(a *graph.Arc, given *msg.PathLink) bool {
	return given.Kind == "" || strings.EqualFold(given.Kind, a.Kind.String())
}

func (w *worker) hasID(a *graph.Arc, given *msg.PathLink) bool {
	return int(a.Link) == given.ID && w.isBack(a) == given.Back
}

// findArc returns the first arc that fits, or nil. It looks first at those that start at a place.
func (w *worker) findArc(start graph.Vec, fits func(*graph.Arc) bool) *graph.Arc {
	var likely []graph.Arc
	if spot, ok := w.level.Snap(start, w.level.DefaultReach()); ok {
		likely = w.level.ArcsFrom(spot.Cell)
	}
	for _, arcs := range [...][]graph.Arc{likely, w.level.Arcs()} {
		for i := range arcs {
			if fits(&arcs[i]) {
				return &arcs[i]
			}
		}
	}
	return nil
}

// arcBetween returns the arc of the given kind that has these ends, or nil. Ids change with the
// level, so the id only chooses among links that are otherwise alike.
func (w *worker) arcBetween(given *msg.PathLink, from, to graph.Vec) *graph.Arc {
	fits := func(a *graph.Arc) bool {
		return w.coincide(a.From.Pos, from) && w.coincide(a.To.Pos, to) && isOfKind(a, given)
	}
	if a := w.arcWithID(given); a != nil && fits(a) {
		return a
	}
	return w.findArc(from, fits)
}

// arcWithID returns the arc that has the given id and direction on the present level, or nil.
func (w *worker) arcWithID(given *msg.PathLink) *graph.Arc {
	links := w.level.Links()
	if given.ID < 0 || given.ID >= len(links) {
		return nil
	}
	start := links[given.ID].From
	if given.Back {
		start = links[given.ID].To
	}
	return w.findArc(start, func(a *graph.Arc) bool { return w.hasID(a, given) })
}

// arcUnder returns the arc that someone at p is crossing, or nil if the level does not have it.
// An id without ends may be from another level, so it is believed only if p is on that link.
func (w *worker) arcUnder(given *msg.PathLink, p graph.Vec) *graph.Arc {
	if up := w.level.Up(); hasEnds(given) {
		return w.arcBetween(given, up.In(given.From), up.In(given.To))
	}
	a := w.arcWithID(given)
	if a == nil || !isOfKind(a, given) {
		return nil
	}
	from, to, metre := a.From.Pos, a.To.Pos, w.level.Metre()
	way, share := graph.Vec{X: to.X - from.X, Z: to.Z - from.Z}, 0.0
	if way.Dot(way) > 0 {
		share = min(max(p.Sub(from).Dot(way)/way.Dot(way), 0), 1)
	}
	if p.DistXZ(from.Lerp(to, share)) > metre || min(from.Y, to.Y)-p.Y > metre || p.Y-max(from.Y, to.Y) > max(2*metre, way.Len()) {
		return nil
	}
	return a
}

// onLink returns the arc that a query's on_link names, for an asker at p.
func (w *worker) onLink(given *msg.PathLink, p graph.Vec) (*graph.Arc, *msg.Error) {
	if a := w.arcUnder(given, p); a != nil {
		return a, nil
	}
	if hasEnds(given) {
		return nil, msg.Errorf(msg.CodeInvalid, "on_link: the level has no such link from %v to %v; it may have been replaced, so ask without on_link", given.From, given.To)
	}
	return nil, msg.Errorf(msg.CodeInvalid, "on_link: the start is not on a link %d of that kind and direction; pass on a link of an earlier answer whole, with its from and to, or ask without on_link", given.ID)
}

// arcAlong returns the arc that a segment of an earlier path crosses, or nil if the level does not have it.
func (w *worker) arcAlong(given *msg.PathLink, points []graph.Vec) *graph.Arc {
	from, to := points[given.Segment], points[given.Segment+1]
	if given.Segment == 0 {
		// The path may begin in mid-jump.
		if a := w.arcUnder(given, from); a != nil && w.coincide(a.To.Pos, to) {
			return a
		}
	}
	return w.arcBetween(given, from, to)
}

// airborne returns how far beside the mesh a start must be before it may be in mid-jump.
// Any closer, and it may be standing on the margin that the navmesh was eroded by.
func (w *worker) airborne() float64 { return w.level.AgentRadius() + float64(0.25*w.level.Metre()) }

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
		if !(share > 0 && share < 1) || p.Y < from.Lerp(to, share).Y-float64(0.5*metre) || p.Y > max(from.Y, to.Y)+float64(2*metre) {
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
	for i, link := range given.Links {
		if link.Segment < 0 || link.Segment >= len(points)-1 || i > 0 && link.Segment <= given.Links[i-1].Segment {
			return msg.Errorf(msg.CodeInvalid, "along has a link on segment %d; segments must ascend, from 0 to %d", link.Segment, len(points)-2)
		}
	}
	var links []route.Crossing
	for i := range given.Links {
		link := &given.Links[i]
		arc := w.arcAlong(link, points)
		if arc == nil {
			points = points[:link.Segment+1]
			break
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
	if w.writePath(path, out); len(points) < len(given.Points) {
		out.Status = msg.PathPartial
	}
	return nil
}

// locate finds the cells of waypoints, and leaves the points where they are. One that is not on
// the mesh, such as a start in mid-jump, gets NoCell.
func (w *worker) locate(points []graph.Vec) []graph.Spot {
	reach := graph.Reach{Side: samePlace * w.level.Metre(), Vertical: math.Max(w.level.Climb(), samePlace*w.level.Metre())}
	spots := make([]graph.Spot, len(points))
	for i, p := range points {
		spots[i] = graph.Spot{Pos: p, Cell: graph.NoCell}
		if s, ok := w.level.Snap(p, reach); ok {
			spots[i].Cell = s.Cell
		}
	}
	return spots
}
