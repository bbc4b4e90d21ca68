package route

import (
	"math"

	"github.com/kehai-mesh/kehai/internal/base/prefetch"
	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A pricer is the pricing stage. It builds a [Path], one segment after another, and takes its
// integrals on the field as the level interpolates it.
type pricer struct {
	*costModel
	query Query
	path  Path
	// arrived says that the path has come within the query's distance of its goal,
	// and takes no more segments.
	arrived bool

	pieces, samples []piece
	heights         []float64
	shares          []graph.Weight
	ground          []graph.Spot // under the waypoints
	estimator       estimator
	sampler         sampler
}

// begin starts the path to a goal. Someone in mid-jump has not arrived, however close they are.
func (s *pricer) begin(q Query, goal int, midJump bool) {
	s.query, s.path = q, Path{Goal: goal, Points: append(s.path.Points[:0], q.From.Pos), Links: s.path.Links[:0]}
	s.arrived = !midJump && s.closeEnough(q.From.Pos)
}

// Following the ground looks at it every groundStep metres, and keeps within groundSlack of it.
const (
	groundStep  = 0.5
	groundSlack = 0.1
)

func (s *pricer) closeEnough(p graph.Vec) bool { return s.query.accepts(s.path.Goal, p) }

func (s *pricer) last() graph.Vec { return s.path.Points[len(s.path.Points)-1] }

// addLink crosses the last share of a link.
func (s *pricer) addLink(link *graph.Arc, share float64) {
	p := &s.path
	p.Links = append(p.Links, Crossing{len(p.Points) - 1, *link})
	p.Length, p.Cost = p.Length+s.last().Dist(link.To.Pos), p.Cost+float64(link.Cost*share)
	p.Points = append(p.Points, link.To.Pos)
	s.arrived = s.closeEnough(link.To.Pos)
}

// addPolyline adds a walk, which ends at end.
func (s *pricer) addPolyline(line *Polyline, end graph.Vec) {
	t := s.terrain
	waypoints := line.waypoints
	s.findGround(waypoints[1 : len(waypoints)-1])
	sampled := s.sample(line)
	for i := range len(waypoints) - 1 {
		from, to := &waypoints[i], end
		if i < len(s.ground) {
			if to = s.ground[i].Pos; to.XZ().Within(s.last().XZ(), 4*t.inset) {
				continue
			}
			if to.XZ().Within(end.XZ(), 4*t.inset) && math.Abs(to.Y-end.Y) < t.seam {
				to = end
			}
		}
		switch {
		case s.arrived:
		case i < len(sampled) && sampled[i].area != 0:
			avoid, price := s.sampler.means(&sampled[i])
			s.addPoint(to, avoid, price)
		case s.uniform() && !s.query.Ground && s.arrival(s.last(), to) == 1:
			s.addPoint(to, 0, t.cheapest)
		default:
			byCell := s.hasField || s.query.Ground || s.query.Within > 0
			s.pieces = t.cut(s.pieces[:0], from.face, from.at, waypoints[i+1].at, line.portals[from.first:from.end], byCell)
			s.addWalk(to, s.pieces)
		}
	}
}

// findGround sets s.ground to some waypoints' places. Those that a corner holds go exactly on it.
func (s *pricer) findGround(waypoints []waypoint) {
	t := s.terrain
	s.ground = resized(s.ground, len(waypoints))
	for i := range waypoints {
		w := &waypoints[i]
		at := w.at
		if w.corner < 0 {
			at = w.portal.a
		} else if w.corner > 0 {
			at = w.portal.b
		}
		s.ground[i].Pos = at.At(0)
	}
	for i := range waypoints {
		s.ground[i].Cell = t.face(waypoints[i].face).cell
	}
	t.level.SetHeights(s.ground)
}

// addClosed is addWalk over cells that may be closed, whose planes weights do not keep up.
func (s *pricer) addClosed(to graph.Vec, pieces []piece) {
	planes := s.planes
	s.planes = nil
	s.addWalk(to, pieces)
	s.planes = planes
}

// addWalk goes on to a point, over the given pieces.
func (s *pricer) addWalk(to graph.Vec, pieces []piece) {
	from := s.last()
	if s.arrived || from == to {
		return
	}
	if !s.query.Ground {
		s.addSegment(to, pieces, 0)
		return
	}
	l := s.terrain.level
	perShare := from.DistXZ(to) / (groundStep * l.Metre())
	s.samples, s.heights = s.samples[:0], s.heights[:0]
	begin := 0.0
	for _, p := range pieces {
		n := geom.Clamp(math.Ceil((p.end-begin)*perShare), 1, 64)
		for k := 1.0; k <= n; k++ {
			share := begin + (p.end-begin)*k/n
			at := from.Lerp(to, share)
			s.samples, s.heights = append(s.samples, piece{p.cell, p.area, share}), append(s.heights, l.Height(p.cell, at.X, at.Z))
		}
		begin = p.end
	}
	s.heights[len(s.heights)-1] = to.Y
	s.followGround(from, to, 0, len(s.samples))
}

// followGround walks over s.samples[i:j] of the segment between two points. If the ground strays from
// the straight line, it puts a waypoint where it strays most.
func (s *pricer) followGround(from, to graph.Vec, i, j int) {
	begin, end, y := 0.0, s.samples[j-1].end, s.last().Y
	if i > 0 {
		begin = s.samples[i-1].end
	}
	worst, most := none, groundSlack*s.terrain.level.Metre()
	for k := i; k < j-1; k++ {
		line := y + (s.heights[j-1]-y)*(s.samples[k].end-begin)/(end-begin)
		if gap := math.Abs(s.heights[k] - line); gap > most {
			worst, most = k, gap
		}
	}
	switch {
	case s.arrived:
	case worst != none:
		s.followGround(from, to, i, worst+1)
		s.followGround(from, to, worst+1, j)
	case j == len(s.samples):
		s.addSegment(to, s.samples[i:j], begin)
	default:
		s.addSegment(from.Lerp(to, end).XZ().At(s.heights[j-1]), s.samples[i:j], begin)
	}
}

// manyCells is in spacings.
const manyCells = 10

// addSegment adds one waypoint. The segment to it runs from share begin to the last piece's end.
func (s *pricer) addSegment(to graph.Vec, pieces []piece, begin float64) {
	t, from := s.terrain, s.last()
	span := pieces[len(pieces)-1].end - begin
	if span <= 0 {
		return
	}
	stop := s.arrival(from, to)
	if s.query.Sight != nil && stop < 1 {
		stop = s.firstSight(from, to, pieces, begin, stop)
	}
	// The errors of many cells cancel, so a path that is already long needs fewer points in each.
	inPlan, density := from.DistXZ(to), 4*t.grid.perUnit
	if s.path.Length*t.grid.perUnit > manyCells {
		density = 1.5 * t.grid.perUnit
	}
	var cost, exposure, low float64
	start, way := from.XZ(), to.XZ().Sub(from.XZ())
	var fits []plane
	if s.hasField {
		fits = s.estimator.planesOfPieces(s.costModel, pieces)
		for i := range fits {
			if !fits[i].isLevel() {
				prefetch.Slice(t.level.Edges(pieces[i].cell))
			}
		}
	}
	for i := range pieces {
		p := &pieces[i]
		high := geom.Clamp((p.end-begin)/span, low, stop)
		avoid, price := 0.0, 1.0
		if s.hasField {
			if in := s.exactIn(p.cell); in.inHalo {
				avoid, price = s.exactMeans(&chord{p.cell, start.Add(way.Scale(low)), way.Scale(high - low)}, in)
			} else if !fits[i].isLevel() {
				avoid, price = s.means(p.cell, start.Add(way.Scale(low)), way.Scale(high-low), (high-low)*inPlan*density)
			} else {
				avoid = float64(fits[i].base)
				price = rate(avoid)
			}
		}
		// A path leaves an excluded area that it starts in as if over plain ground.
		if area := t.areaCosts[p.area]; area <= math.MaxFloat64 {
			price *= area
		}
		cost, exposure, low = cost+float64(price*(high-low)), exposure+float64(avoid*(high-low)), high
		if high == stop && stop < 1 {
			to = from.Lerp(to, stop)
			to.Y = t.level.Height(p.cell, to.X, to.Z)
			break
		}
	}
	s.arrived = stop < 1
	s.addPoint(to, exposure/stop, cost/stop)
}

// addPoint ends a segment, given the means along it of the field and of the cost.
func (s *pricer) addPoint(to graph.Vec, avoid, price float64) {
	length := s.last().Dist(to)
	if length == 0 {
		return
	}
	if s.goesStraightOn(to) {
		s.path.Points = s.path.Points[:len(s.path.Points)-1]
	}
	s.path.Points = append(s.path.Points, to)
	s.path.Length += length
	s.path.Cost += float64(price * length)
	s.path.Exposure += float64(avoid * length)
}

// exactIn returns the sources that a cell is priced by.
func (s *pricer) exactIn(cell graph.CellID) cellSources {
	if s.close.below == 0 {
		return cellSources{}
	}
	return s.sourcesIn(cell)
}

// goesStraightOn reports whether the path's last point lies on the walk from the one before it to p.
func (s *pricer) goesStraightOn(p graph.Vec) bool {
	points, links := s.path.Points, s.path.Links
	n := len(points)
	if n < 2 || len(links) > 0 && links[len(links)-1].Segment == n-2 {
		return false
	}
	a, b := points[n-2], points[n-1]
	way := p.Sub(a).XZ()
	if math.Abs(way.Cross(b.Sub(a).XZ())) > 2*s.terrain.epsilon*(math.Abs(way.X)+math.Abs(way.Z)) {
		return false
	}
	return a.Lerp(p, b.XZ().Project(a.XZ(), p.XZ())).Dist(b) < s.terrain.epsilon
}

// arrival returns the share of a segment after which it is within the query's distance of the
// goal, or 1.
func (s *pricer) arrival(from, to graph.Vec) float64 {
	if s.query.Within == 0 {
		return 1
	}
	// Aiming just inside leaves the rounded point within the distance.
	radius := s.query.Within * (1 - 1e-9)
	d, off := to.Sub(from), from.Sub(s.query.Goals[s.path.Goal].Pos)
	a, b, c := d.Dot(d), d.Dot(off), off.Dot(off)-float64(radius*radius)
	if room := float64(b*b) - float64(a*c); room >= 0 && (b < 0 || c < 0 && s.query.Sight != nil) {
		return geom.Clamp((-b-math.Sqrt(room))/a, 1e-12, 1)
	}
	return 1
}

// means returns the means of the field and of the rate along a way that lies in one cell, by
// Gauss's rule on about so many points.
func (s *pricer) means(c graph.CellID, start, way geom.Vec2, points float64) (avoid, price float64) {
	for _, point := range gaussRules[int(geom.Clamp(points, 0, float64(len(gaussRules)-1)))] {
		value := s.interpolate(c, start.Add(way.Scale(point.share)))
		avoid, price = avoid+float64(point.weight*value), price+float64(point.weight*rate(value))
	}
	return avoid, price
}

// interpolate returns the field at a point of a cell, as the level interpolates it.
func (s *pricer) interpolate(c graph.CellID, p geom.Vec2) (value float64) {
	l := s.terrain.level
	edges := l.Edges(c)
	values, i := s.atNodesOf(c, edges), 0
	s.shares = l.AppendWeights(s.shares[:0], graph.Spot{Pos: p.At(0), Cell: c})
	for _, w := range s.shares {
		for edges[i].Node != w.Node {
			if i++; i == len(edges) {
				i = 0
			}
		}
		value += float64(w.Share * float64(values[i]))
	}
	return value
}

// gaussRules integrate from 0 to 1 on one to four points.
var gaussRules = [...][]struct{ share, weight float64 }{
	{{0.5, 1}},
	{{0.2113248654051871, 0.5}, {0.7886751345948129, 0.5}},
	{{0.1127016653792583, 5.0 / 18}, {0.5, 8.0 / 18}, {0.8872983346207417, 5.0 / 18}},
	{
		{0.0694318442029737, 0.1739274225687269}, {0.3300094782075719, 0.3260725774312731},
		{0.6699905217924281, 0.3260725774312731}, {0.9305681557970263, 0.1739274225687269},
	},
}
