package query

import (
	"math"
	"slices"
	"strings"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/nav/route"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A linkMatcher translates between the arcs that a path may take and the links that queries and answers name.
type linkMatcher struct {
	level *graph.Level
	keys  graph.Keys
}

func linkID(a *graph.Arc) int {
	if a.Link == graph.NoLink {
		return msg.NoLinkID
	}
	return int(a.Link)
}

// markLink returns a crossing as an answer gives it.
func (m linkMatcher) markLink(c *route.Crossing) msg.PathLink {
	a, up := &c.Arc, m.level.Up()
	return msg.PathLink{Segment: c.Segment, Kind: a.Kind.String(), ID: linkID(a), Back: a.Back, From: up.Out(a.From.Pos), To: up.Out(a.To.Pos)}
}

// samePlace is how far, in metres, a point of an earlier answer may be from where it was given.
const samePlace = 0.05

func (m linkMatcher) coincide(a, b graph.Vec) bool { return a.Dist(b) <= samePlace*m.level.Metre() }

func hasEnds(given *msg.PathLink) bool { return given.From != msg.Point{} || given.To != msg.Point{} }

func isOfKind(a *graph.Arc, given *msg.PathLink) bool {
	return given.Kind == "" || strings.EqualFold(given.Kind, a.Kind.String())
}

// arcsNear returns the arcs that start in the cells within a distance of a place, for someone at p.
func (m linkMatcher) arcsNear(start graph.Vec, side, vertical float64, p graph.Vec) (arcs []graph.Arc) {
	near := geom.BoxOf(start).Grown(side, vertical)
	for _, c := range m.level.AppendCellsWith(nil, near, m.keys) {
		arcs = append(arcs, m.level.ArcsFrom(c)...)
		for _, a := range m.level.KeyedArcsFrom(c) {
			if a.Closed&m.keys != 0 {
				arcs = append(arcs, a)
			}
		}
	}
	if base := m.level.Base(); base != m.level {
		for _, c := range base.AppendCellsIn(nil, near) {
			arcs = m.appendBarred(arcs, base.ArcsFrom(c), p)
		}
	}
	return arcs
}

// appendBarred appends those arcs of the level file that a solid is across, and that someone at p has
// set out on. A gate that shuts behind an agent in mid-jump does not stop it.
func (m linkMatcher) appendBarred(dst, ofFile []graph.Arc, p graph.Vec) []graph.Arc {
	l := m.level
	reach := graph.Reach{Side: samePlace * l.Metre(), Vertical: samePlace * l.Metre()}
	for _, a := range ofFile {
		if m.coincide(p, a.From.Pos) || !l.Bars(a.From.Pos, a.To.Pos, m.keys) {
			continue
		}
		from, startIsOn := l.SnapWith(a.From.Pos, reach, graph.MasterKey)
		to, endIsOn := l.SnapWith(a.To.Pos, reach, graph.MasterKey)
		if closed := l.Closed(to.Cell); startIsOn && endIsOn && (closed == 0 || closed&m.keys != 0 || l.Bars(p, to.Pos, m.keys)) {
			a.From, a.To = from, to
			dst = append(dst, a)
		}
	}
	return dst
}

// arcBetween returns the arc of the given kind that has these ends, for someone at p, or nil. Ids change with the
// level, so the id only chooses among links that are otherwise alike.
func (m linkMatcher) arcBetween(given *msg.PathLink, from, to, p graph.Vec) *graph.Arc {
	var found *graph.Arc
	arcs := m.arcsNear(from, samePlace*m.level.Metre(), samePlace*m.level.Metre(), p)
	for i := range arcs {
		a := &arcs[i]
		if m.coincide(a.From.Pos, from) && m.coincide(a.To.Pos, to) && isOfKind(a, given) && (found == nil || hasID(a, given) && !hasID(found, given)) {
			found = a
		}
	}
	return found
}

func hasID(a *graph.Arc, given *msg.PathLink) bool {
	return linkID(a) == given.ID && a.Back == given.Back
}

// arcWithID returns the arc of the level file that has the given id and direction, or nil if it is gone.
func (m linkMatcher) arcWithID(given *msg.PathLink, p graph.Vec) *graph.Arc {
	links := m.level.Links()
	if given.ID < 0 || given.ID >= len(links) {
		return nil
	}
	start := links[given.ID].From
	if given.Back {
		start = links[given.ID].To
	}
	reach := m.level.DefaultReach()
	arcs := m.arcsNear(start, 2*reach.Side, 2*reach.Vertical, p) // it is put on the mesh, and may then follow a patch
	if i := slices.IndexFunc(arcs, func(a graph.Arc) bool { return hasID(&a, given) }); i >= 0 {
		return &arcs[i]
	}
	return nil
}

// arcUnder returns the arc that someone at p is crossing, or nil if the level does not have it.
// An id without ends may be from another level, so it is believed only if p is on that link.
func (m linkMatcher) arcUnder(given *msg.PathLink, p graph.Vec) *graph.Arc {
	if up := m.level.Up(); hasEnds(given) {
		return m.arcBetween(given, up.In(given.From), up.In(given.To), p)
	}
	a := m.arcWithID(given, p)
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
		return nil, msg.Errorf(msg.CodeInvalid, "on_link: the level has no such link from %v to %v; the ground may have changed, so ask without on_link", given.From, given.To)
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
	return m.arcBetween(given, from, to, from)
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
	metre := m.level.Metre()
	var found *graph.Arc
	least := 0.25 * metre // beside the link's line
	column := geom.BoxOf(p).Grown(least, math.Inf(1))
	arcs := m.level.AppendArcsOver(nil, column, m.keys)
	if base := m.level.Base(); base != m.level {
		arcs = m.appendBarred(arcs, base.AppendArcsOver(nil, column, 0), p)
	}
	for i := range arcs {
		a := &arcs[i]
		from, to := a.From.Pos, a.To.Pos
		share := p.XZ().Project(from.XZ(), to.XZ())
		// A jump rises above the straight line between its ends, and never sinks far below it.
		if !(share > 0 && share < 1) || p.Y < from.Lerp(to, share).Y-float64(0.5*metre) || p.Y > max(from.Y, to.Y)+float64(2*metre) {
			continue
		}
		aside := p.DistXZ(from.Lerp(to, share))
		if found != nil && found.From.Pos == to && found.To.Pos == from {
			if to.Dist(goals[0].Pos) < found.To.Pos.Dist(goals[0].Pos) {
				found = a
			}
		} else if aside < least {
			found, least = a, aside
		}
	}
	return found
}
