package route

import (
	"math"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A band is one walk between links while it is being straightened, like an elastic band laid
// along the coarse way. Every leg of it is on open ground at all times.
type band struct {
	bends, spare []bend
	taut, bow    []bend
	joints       []joint
	portals      []int32 // the legs' portals; old ones are left behind until the next walk
	corridor     []int32
	pieces       []piece
	rungs        []rung
	length       float64 // of the coarse way
	// rough says that the walk is a long one on a large level, where time counts for more than
	// the last percent of cost.
	rough bool
}

// A bend is a waypoint of a band, with the leg that leaves it.
type bend struct {
	at   point
	face int32 // that the leg starts in
	// side is the portal that the bend is on, or none. The leg before it ends by crossing that.
	side int32
	// corner is -1 or 1 if the bend is held by the side's a or b, and otherwise 0.
	corner int8
	// settled says that no change here has paid, and that neither leg has changed since.
	settled bool
	leg
}

// A leg is a straight stretch of a band, priced in plan on the cells' slopes.
type leg struct {
	first, end   int32 // in band.portals
	length, cost float64
	mean         float64 // cost over length
	flat         bool    // the rate is the same all along it
	// These are how the field changes its cost as its start, middle or end is moved.
	atStart, atMiddle, atEnd point
}

func (s *Searcher) startBand(at graph.Spot) {
	s.portals = s.portals[:0]
	s.bends = append(s.bends[:0], bend{at: plan(at.Pos), face: s.terrain.faceOf[at.Cell], side: none})
}

// enter takes the band into face f at vertex v, unless it is in that face already.
func (s *Searcher) enter(v, f int32) {
	last := &s.bends[len(s.bends)-1]
	if last.face == f {
		return
	}
	on := &s.terrain.vertices[v]
	portal := on.portals[0]
	if on.faces[0] == f {
		portal = on.portals[1]
	}
	last.first, last.end = int32(len(s.portals)), int32(len(s.portals)+1)
	s.portals = append(s.portals, portal)
	s.bends = append(s.bends, bend{at: plan(on.pos), face: f, side: portal})
}

// finishBand ends the band at a spot of the face that it is in, straightens it and writes it out.
func (s *Searcher) finishBand(at graph.Spot) {
	if s.arrived {
		return
	}
	s.bends = append(s.bends, bend{at: plan(at.Pos), face: s.terrain.faceOf[at.Cell], side: none})
	s.straighten()
	s.writeBand(at)
	s.rough = false
}

// even reports whether all open ground costs the same, so that the shortest way is the cheapest.
func (s *Searcher) even() bool { return s.reader.avoid == nil && s.terrain.uniform }

// priceIn returns the cost of the straight line between two points of a face.
func (s *Searcher) priceIn(f int32, a, b graph.Vec) float64 {
	from := bend{at: plan(a), face: f}
	s.price(&from, plan(b))
	return min(from.mean*a.Dist(b), mostArcCost)
}

// price fills in the leg from a bend to b, given its portals.
func (s *Searcher) price(from *bend, b point) {
	t, a, l := s.terrain, from.at, &from.leg
	*l = leg{first: l.first, end: l.end, length: a.dist(b), flat: true}
	if s.even() {
		l.mean, l.cost = t.cheapest, t.cheapest*l.length
		return
	}
	portals := s.portals[l.first:l.end]
	switch {
	case s.reader.avoid == nil:
		s.pieces = t.cut(s.pieces[:0], from.face, a, b, portals, false)
		s.priceAreas(l)
		return
	case s.rough:
		s.pieces = t.cutRoughly(s.pieces, from.face, a, b, portals)
	default:
		s.pieces = t.cut(s.pieces[:0], from.face, a, b, portals, true)
	}
	s.priceField(l, a.sub(t.grid.origin), b.sub(a))
}

// priceField prices a leg whose pieces are s.pieces. It has no branch on the field, which the
// processor could not foresee.
func (s *Searcher) priceField(l *leg, start, way point) {
	var (
		begin, mean, here     float64
		pull, atEnd, atMiddle point
		some, all, tilted     uint64 = 0, math.MaxUint64, 0 // bits: of some rate, of all, of some gradient
	)
	for i := range s.pieces {
		p := &s.pieces[i]
		slope, area := s.reader.slopeOf(p.cell), s.terrain.areaCosts[p.area]
		share, middle := p.end-begin, (begin+p.end)/2
		begin = p.end
		here = area * float64(slope.rateAt(float32(start.x+float64(way.x*middle)), float32(start.z+float64(way.z*middle))))
		mean += float64(here * share)
		some, all = some|math.Float64bits(here), all&math.Float64bits(here)
		tilted |= uint64(slope.cheapest ^ slope.dearest)
		g := point{float64(slope.dx), float64(slope.dz)}.scale(area * share)
		pull, atEnd, atMiddle = pull.add(g), atEnd.add(g.scale(middle)), atMiddle.add(g.scale(1-math.Abs(float64(2*float64(middle))-1)))
	}
	if l.flat = some == all && tilted == 0; l.flat {
		mean = here
	}
	l.atStart, l.atMiddle, l.atEnd = pull.sub(atEnd).scale(l.length), atMiddle.scale(l.length), atEnd.scale(l.length)
	l.mean, l.cost = mean, mean*l.length
}

// priceAreas prices a leg whose pieces are s.pieces, where there is no field.
func (s *Searcher) priceAreas(l *leg) {
	costs, begin := &s.terrain.areaCosts, 0.0
	first := costs[s.pieces[0].area]
	for _, p := range s.pieces {
		l.mean, begin = l.mean+float64(costs[p.area]*(p.end-begin)), p.end
		l.flat = l.flat && costs[p.area] == first
	}
	if l.flat {
		l.mean = first
	}
	l.cost = l.mean * l.length
}

// priceAll prices the legs between some bends.
func (s *Searcher) priceAll(bends []bend) {
	for i := 1; i < len(bends); i++ {
		s.price(&bends[i-1], bends[i].at)
	}
}

// connect gives a bend a straight leg to another, and prices it. It reports whether the way is clear.
func (s *Searcher) connect(from, to *bend) bool {
	first := len(s.portals)
	portals, ok := s.terrain.traceTo(s.portals, from.face, from.at, to.face, to.at)
	if !ok {
		s.portals = portals[:first]
		return false
	}
	s.portals, from.first, from.end = portals, int32(first), int32(len(portals))
	s.price(from, to.at)
	return true
}

// detour tries the way from one bend by p to another. It returns the first with its new leg,
// and a bend at p.
func (s *Searcher) detour(from, to *bend, p point) (start, middle bend, ok bool) {
	start, middle = *from, bend{at: p, side: none}
	first := len(s.portals)
	s.portals, middle.face = s.terrain.trace(s.portals, from.face, from.at, p)
	start.first, start.end = int32(first), int32(len(s.portals))
	if middle.face == none || !s.connect(&middle, to) {
		s.portals = s.portals[:first]
		return start, middle, false
	}
	s.price(&start, p)
	return start, middle, true
}

// ends returns the part of a portal that a band may cross, from right to left.
func (fl *floor) ends(portal int32) (right, left point) {
	s := &fl.sides[portal]
	share := clamp(fl.inset/s.a.dist(s.b), 0, 0.5)
	return s.a.lerp(s.b, share), s.b.lerp(s.a, share)
}

// walledAt reports whether a bend is held by the corner of a wall.
func (fl *floor) walledAt(b *bend) bool {
	return b.corner < 0 && fl.sides[b.side].aWalled || b.corner > 0 && fl.sides[b.side].bWalled
}

func costOf(bends []bend) (cost float64) {
	for i := range bends {
		cost += bends[i].cost
	}
	return cost
}
