package query

import (
	"math"

	"github.com/kehai-mesh/kehai/internal/base/detmath"
	"github.com/kehai-mesh/kehai/internal/formula"
	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// These bound the places that are added to the nodes. Past them places are further apart, or
// the sources of a crowd get none.
const (
	maxAlong       = 128 // along a line, or each way round a circle
	maxSources     = 32  // of about one range
	maxPairs       = 64  // of small sources that overlap
	narrowDegrees  = 60  // a wider cone holds nodes
	smallSpacings  = 3   // a source with a longer range shows at the nodes
	edgeInsetMetre = 0.01
)

// findPlaces adds the candidates that show what nodes may miss.
func (sf *spotFinder) findPlaces() {
	sf.detail, sf.peaks = sf.formula.areas, false
	for i := range sf.eval.terms {
		switch t := &sf.eval.terms[i]; t.Reads {
		case formula.Ring:
			sf.addRing(t)
		case formula.Cone:
			sf.addCone(t)
		case formula.Distance:
			sf.add(t.centre)
		default:
			continue
		}
		sf.detail = true
	}
	if sf.formula.areas {
		sf.addAreaBorders()
	}
	if sf.firstOfSources = len(sf.places); sf.eval.readsShort() {
		sf.addSources()
	}
}

// add makes a spot a candidate if it is in reach.
func (sf *spotFinder) add(spot graph.Spot) {
	if distance, ok := sf.distanceTo(spot); ok && distance > 0 {
		sf.places, sf.distances = append(sf.places, spot), append(sf.distances, distance)
	}
}

// ground returns the ground straight above or below a point, if the point may be in reach.
func (sf *spotFinder) ground(p graph.Vec, vertical float64) (graph.Spot, bool) {
	if p.DistXZ(sf.me.Pos) > sf.reach() {
		return graph.Spot{}, false
	}
	return sf.level.Snap(p, graph.Reach{Vertical: max(vertical, sf.asker.snapshot.Config.Reach.Vertical)})
}

// addAround adds the ground at a straight distance from a centre, in a direction in plan.
func (sf *spotFinder) addAround(centre graph.Vec, direction geom.Vec2, distance float64) {
	spot, ok := sf.ground(centre.Add(direction.Scale(distance).At(0)), distance)
	if rise := math.Abs(spot.Pos.Y - centre.Y); ok && rise > 0.001*distance && rise < distance {
		// Going in by as much as it overshoots is exact on a plane through the centre, and this on level ground.
		inPlan := math.Sqrt(float64(distance*distance) - float64(rise*rise))
		sloping := distance * distance / spot.Pos.Dist(centre)
		if spot, ok = sf.ground(centre.Add(direction.Scale(inPlan).At(0)), distance); ok && math.Abs(spot.Pos.Y-centre.Y) < 0.99*rise {
			spot, ok = sf.ground(centre.Add(direction.Scale(sloping).At(0)), distance)
		}
	}
	if ok {
		sf.add(spot)
	}
}

// bearing returns the direction in plan from a point to the asker.
func (sf *spotFinder) bearing(from graph.Vec) geom.Vec2 {
	if way := sf.me.Pos.Sub(from).XZ(); way.Len() > 0 {
		return way.Scale(1 / way.Len())
	}
	return geom.Vec2{X: 1}
}

func turned(v geom.Vec2, degrees float64) geom.Vec2 {
	sin, cos := detmath.Sincos(math.Mod(degrees+720, 360))
	return v.Scale(cos).Add(v.Left().Scale(sin))
}

// addRing adds places just inside a ring's edges, and along its middle if it may hold no node.
func (sf *spotFinder) addRing(t *boundTerm) {
	width, step := t.Far-t.Near, sf.level.Spacing()
	inset := min(float64(edgeInsetMetre*sf.level.Metre()), width/4)
	if width < 2*step {
		step /= 2
		if gap := max(sf.q.Apart, sf.q.Claim); gap > 0 {
			step = max(min(step, gap/2), step/8)
		}
		sf.addCircle(t, t.Near+float64(width/2), step)
	}
	if t.Near == 0 {
		sf.addAround(t.centre.Pos, geom.Vec2{}, 0)
	} else {
		sf.addCircle(t, t.Near+inset, step)
	}
	sf.addCircle(t, t.Far-inset, step)
}

// addCircle adds places about step apart on the part of a circle that may be in reach, starting
// from the one nearest to the asker, and where the cones of the same centre cross it.
func (sf *spotFinder) addCircle(ring *boundTerm, radius, step float64) {
	centre := ring.centre.Pos
	arc, nearest := 180.0, sf.bearing(centre)
	if away := centre.DistXZ(sf.me.Pos); away > sf.reach() {
		arc = 90 * sf.reach() / away
	}
	steps := min(math.Ceil(max(arc/30, arc*math.Pi/180*radius/step)), maxAlong)
	for i := 1 - steps; i <= steps; i++ {
		sf.addAround(centre, turned(nearest, arc*i/steps), radius)
	}
	for i := range sf.eval.terms {
		if t := &sf.eval.terms[i]; t.Reads == formula.Cone && t.centre.Pos == centre {
			half := float64(t.Degrees / 2)
			for _, degrees := range [...]float64{0, 180, half - 0.5, half + 0.5, 0.5 - half, -0.5 - half} {
				sf.addAround(centre, turned(geom.Vec2{X: 1}, t.facing+degrees), radius)
			}
		}
	}
}

// addCone adds places along the middle of a narrow cone, or of the narrow gap that a wide one leaves.
func (sf *spotFinder) addCone(t *boundTerm) {
	axis := turned(geom.Vec2{X: 1}, t.facing)
	if t.Degrees > 360-narrowDegrees {
		axis = axis.Scale(-1)
	} else if t.Degrees > narrowDegrees {
		return
	}
	abreast, reach := axis.Dot(sf.me.Pos.Sub(t.centre.Pos).XZ()), sf.reach()
	step := max(sf.level.Spacing()/2, 2*reach/maxAlong)
	for i := -math.Floor(reach / step); i*step <= reach; i++ {
		p := t.centre.Pos.XZ().Add(axis.Scale(abreast + float64(i*step))).At(sf.me.Pos.Y)
		if spot, ok := sf.ground(p, reach); ok && abreast+float64(i*step) > 0 {
			sf.add(spot)
		}
	}
}

// addAreaBorders adds a place on each side of the nodes that lie between two areas.
func (sf *spotFinder) addAreaBorders() {
	l := sf.level
	for _, n := range sf.nodes {
		cells := l.NodeCells(n)
		if cells[1] == graph.NoCell || l.CellArea(cells[0]) == l.CellArea(cells[1]) {
			continue
		}
		for _, c := range cells {
			var middle graph.Vec
			for _, e := range l.Edges(c) {
				middle = middle.Add(e.A.Scale(1 / float64(len(l.Edges(c)))))
			}
			sf.add(l.ClosestIn(c, l.NodePos(n).Lerp(middle, 0.25)))
		}
	}
}

// addSources adds the places where agents of short range stand. Those of the shortest get places round
// them too, for curves that peak elsewhere and for keeping just clear, and where two of them overlap.
func (sf *spotFinder) addSources() {
	sf.sources = sf.eval.appendShortSources(sf.sources[:0], sf.me.Pos, sf.me.Pos, sf.reach(), maxSources)
	sf.detail = sf.detail || len(sf.sources) > 0
	for _, s := range sf.sources {
		if spot, ok := sf.level.Snap(s.At, sf.asker.snapshot.Config.Reach); ok {
			sf.add(spot)
		}
	}
	pairs := 0
	for i, s := range sf.sources {
		if s.Range > smallSpacings*sf.level.Spacing() {
			continue
		}
		sf.peaks = true
		for turn, nearest := 0.0, sf.bearing(s.At); turn < 360; turn += 60 {
			sf.addAround(s.At, turned(nearest, turn), 1.01*s.Range)
			if s.Range <= sf.level.Spacing()*1.5 {
				sf.addAround(s.At, turned(nearest, turn), 0.5*s.Range)
				sf.addAround(s.At, turned(nearest, turn+30), 0.9*s.Range)
			}
		}
		for _, other := range sf.sources[:i] {
			gap := s.At.Dist(other.At)
			if gap > s.Range-other.Range && gap < s.Range+other.Range && pairs < maxPairs {
				pairs++
				if spot, ok := sf.ground(s.At.Lerp(other.At, (gap+s.Range-other.Range)/(2*gap)), 0); ok {
					sf.add(spot)
				}
			}
		}
	}
}
