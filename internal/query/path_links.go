package query

import (
	"strings"

	"github.com/kehai-mesh/kehai/internal/nav/route"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A linkMatcher translates between a level's arcs and the links that queries and answers name.
type linkMatcher struct{ level *graph.Level }

// isBack reports whether an arc runs from its link's end to its start.
func (m linkMatcher) isBack(a *graph.Arc) bool {
	link := &m.level.Links()[a.Link]
	return link.TwoWay && a.From.Pos.Dist(link.To)+a.To.Pos.Dist(link.From) < a.From.Pos.Dist(link.From)+a.To.Pos.Dist(link.To)
}

// markLink returns a crossing as an answer gives it.
func (m linkMatcher) markLink(c *route.Crossing) msg.PathLink {
	a, up := &c.Arc, m.level.Up()
	return msg.PathLink{Segment: c.Segment, Kind: a.Kind.String(), ID: int(a.Link), Back: m.isBack(a), From: up.Out(a.From.Pos), To: up.Out(a.To.Pos)}
}

// samePlace is how far, in metres, a point of an earlier answer may be from where it was given.
const samePlace = 0.05

func (m linkMatcher) coincide(a, b graph.Vec) bool { return a.Dist(b) <= samePlace*m.level.Metre() }

func hasEnds(given *msg.PathLink) bool { return given.From != msg.Point{} || given.To != msg.Point{} }

func isOfKind(a *graph.Arc, given *msg.PathLink) bool {
	return given.Kind == "" || strings.EqualFold(given.Kind, a.Kind.String())
}

// findArc returns the first arc that fits, or nil. It looks first at those that start at a place.
func (m linkMatcher) findArc(start graph.Vec, fits func(*graph.Arc) bool) *graph.Arc {
	var likely []graph.Arc
	if spot, ok := m.level.Snap(start, m.level.DefaultReach()); ok {
		likely = m.level.ArcsFrom(spot.Cell)
	}
	for _, arcs := range [...][]graph.Arc{likely, m.level.Arcs()} {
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
func (m linkMatcher) arcBetween(given *msg.PathLink, from, to graph.Vec) *graph.Arc {
	fits := func(a *graph.Arc) bool {
		return m.coincide(a.From.Pos, from) && m.coincide(a.To.Pos, to) && isOfKind(a, given)
	}
	if a := m.arcWithID(given); a != nil && fits(a) {
		return a
	}
	return m.findArc(from, fits)
}

// arcWithID returns the arc that has the given id and direction on the present level, or nil.
func (m linkMatcher) arcWithID(given *msg.PathLink) *graph.Arc {
	links := m.level.Links()
	if given.ID < 0 || given.ID >= len(links) {
		return nil
	}
	start := links[given.ID].From
	if given.Back {
		start = links[given.ID].To
	}
	return m.findArc(start, func(a *graph.Arc) bool { return int(a.Link) == given.ID && m.isBack(a) == given.Back })
}

// arcUnder returns the arc that someone at p is crossing, or nil if the level does not have it.
// An id without ends may be from another level, so it is believed only if p is on that link.
func (m linkMatcher) arcUnder(given *msg.PathLink, p graph.Vec) *graph.Arc {
	if up := m.level.Up(); hasEnds(given) {
		return m.arcBetween(given, up.In(given.From), up.In(given.To))
	}
	a := m.arcWithID(given)
	if a == nil || !isOfKind(a, given) {
		return nil
	}
	from, to, metre := a.From.Pos, a.To.Pos, m.level.Metre()
	share := p.XZ().Project(from.XZ(), to.XZ())
	if p.DistXZ(from.Lerp(to, share)) > metre || min(from.Y, to.Y)-p.Y > metre || p.Y-max(from.Y, to.Y) > max(2*metre, from.DistXZ(to)) {
		return nil
	}
	return a
}

// onLink returns the arc that a query's on_link names, for an asker at p.
func (m linkMatcher) onLink(given *msg.PathLink, p graph.Vec) (*graph.Arc, *msg.Error) {
	if a := m.arcUnder(given, p); a != nil {
		return a, nil
	}
	if hasEnds(given) {
		return nil, msg.Errorf(msg.CodeInvalid, "on_link: the level has no such link from %v to %v; it may have been replaced, so ask without on_link", given.From, given.To)
	}
	return nil, msg.Errorf(msg.CodeInvalid, "on_link: the start is not on a link %d of that kind and direction; pass on a link of an earlier answer whole, with its from and to, or ask without on_link", given.ID)
}

// arcAlong returns the arc that a segment of an earlier path crosses, or nil if the level does not have it.
func (m linkMatcher) arcAlong(given *msg.PathLink, points []graph.Vec) *graph.Arc {
	from, to := points[given.Segment], points[given.Segment+1]
	if given.Segment == 0 {
		// The path may begin in mid-jump.
		if a := m.arcUnder(given, from); a != nil && m.coincide(a.To.Pos, to) {
			return a
		}
	}
	return m.arcBetween(given, from, to)
}

// airborne returns how far beside the mesh a start must be before it may be in mid-jump.
// Any closer, and it may be standing on the margin that the navmesh was eroded by.
func (m linkMatcher) airborne() float64 { return m.level.AgentRadius() + float64(0.25*m.level.Metre()) }

// jumpAt returns the link that someone in the air at p is crossing, or nil if p is on none.
// Of a link's two directions, it takes the one that lands closer to the first goal.
func (m linkMatcher) jumpAt(p graph.Vec, goals []graph.Spot) *graph.Arc {
	if len(goals) == 0 {
		return nil
	}
	metre, arcs := m.level.Metre(), m.level.Arcs()
	var found *graph.Arc
	least := 0.25 * metre // beside the link's line
	for i := range arcs {
		a := &arcs[i]
		from, to := a.From.Pos, a.To.Pos
		share := p.XZ().Project(from.XZ(), to.XZ())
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
