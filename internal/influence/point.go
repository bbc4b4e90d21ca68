package influence

import (
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A Source is one agent's emission, from the very place where it stands.
type Source struct {
	Emission *Emission
	From     graph.Spot // its Cell is NoCell for a radial source off the mesh
	Facing   float64    // in degrees
}

// SourceAt returns the source that an agent is, or false if it gives off nothing there.
func (e *Emission) SourceAt(l *graph.Level, p Pose) (Source, bool) {
	s := Source{e, graph.Spot{Pos: p.Vec(), Cell: graph.NoCell}, p.Degrees()}
	if p.Node == graph.NoNode {
		return s, e.Spread == Radial
	}
	if s.From.Cell, _ = l.Locate(s.From.Pos, e.Reach, l.NodeCells(p.Node)[0]); s.From.Cell == graph.NoCell {
		return s, e.Spread == Radial
	}
	if e.Spread != Radial || !e.Exact {
		s.From = l.ClosestIn(s.From.Cell, s.From.Pos)
	}
	return s, !slices.Contains(e.Exclude, l.CellArea(s.From.Cell))
}

// Peak returns a place at which a source is as strong as it gets, unless a wall is in the way.
func (s *Source) Peak(l *graph.Level) graph.Spot {
	away := s.Emission.Curve.peak() * s.Emission.Range
	if away == 0 {
		return l.ClosestIn(s.From.Cell, s.From.Pos)
	}
	end, _ := l.Ray(s.From, s.From.Pos.Add(direction(s.Facing).At(0).Scale(away)), 0)
	return end
}

// manyRays is the number of sources from which one walk is quicker than a raycast to each.
const manyRays = 48

// A pointScratch is the memory of AppendWeights.
type pointScratch struct {
	waiting   []int // the sources whose weight is not known yet
	hidden    []int // those of one group that need the walk
	targets   []graph.Spot
	distances []float64
	surveys   sourceSurveys
}

// AppendWeights appends the weight, from 0 to 1, that each source has at a spot. It is what
// AppendMap would give a node there, but for rounding, if the anchor were exact.
func (p *Propagator) AppendWeights(dst []float64, at graph.Spot, sources []Source) []float64 {
	first := len(dst)
	dst = slices.Grow(dst, len(sources))[:first+len(sources)]
	clear(dst[first:])
	waiting := p.point.waiting[:0]
	for i := range sources {
		if sources[i].faces(at.Pos) {
			waiting = append(waiting, i)
		}
	}
	p.point.waiting = waiting
	// Those that go over the same ground are moved to the front, and measured together.
	for len(waiting) > 0 {
		e, group, reach := sources[waiting[0]].Emission, 0, 0.0
		for k, i := range waiting {
			if other := sources[i].Emission; other == e || other.Links == e.Links && slices.Equal(other.Exclude, e.Exclude) {
				waiting[group], waiting[k] = i, waiting[group]
				group, reach = group+1, max(reach, other.Range)
			}
		}
		if !slices.Contains(e.Exclude, p.level.CellArea(at.Cell)) {
			p.weigh(dst[first:], at, sources, waiting[:group], reach)
		}
		waiting = waiting[group:]
	}
	return dst
}

// faces reports whether a point is in the source's cone, if it has one.
func (s *Source) faces(p graph.Vec) bool {
	const rounding = 0.001 // of an agent's position, which must not put its own place behind it
	if s.Emission.Cone == 0 || s.From.Pos.DistXZ(p) <= rounding {
		return true
	}
	cone := NewCone(s.From.Pos, s.Facing, s.Emission.Cone)
	return cone.Contains(p)
}

// weigh sets the weights of a group of sources that share their links and excluded areas.
func (p *Propagator) weigh(weights []float64, at graph.Spot, sources []Source, group []int, reach float64) {
	s, e := &p.point, sources[group[0]].Emission
	shortcuts := len(p.Zones(at.Pos, e.Links, reach)) > 1
	bordered, limit := false, 0.0
	s.hidden, s.targets = s.hidden[:0], s.targets[:0]
	for _, i := range group {
		src := &sources[i]
		spread, distance := src.Emission.Spread, src.From.Pos.Dist(at.Pos)
		if distance > src.Emission.Range && !shortcuts {
			continue
		}
		var straight bool
		if spread == Walk {
			straight = !shortcuts && len(group) < manyRays && p.inLine(at, src.From, e.Exclude)
		} else if straight = distance <= src.Emission.Range && (spread == Radial || Sees(p.level, src.From, src.Emission.Eye, at.Pos)); straight && len(e.Exclude) > 0 {
			if !bordered {
				p.Walker.excluded, bordered = graph.AreaSetOf(e.Exclude), true
				p.border.find(&p.Walker.excluded, at.Pos, reach)
			}
			straight = !p.border.crosses(src.From.Pos, at.Pos)
		}
		if straight {
			weights[i] = src.Emission.weightAt(distance)
		} else if spread != Walk && spread != SightOrWalk {
			continue
		} else if survey := p.surveyOf(src, at); survey != nil {
			weights[i] = src.Emission.weightAt(survey.Distance(at))
		} else {
			s.hidden, s.targets, limit = append(s.hidden, i), append(s.targets, src.From), max(limit, src.Emission.Range)
		}
	}
	if len(s.hidden) == 0 {
		return
	}
	// The walk goes from the spot to the sources, and so through links from their ends to their starts.
	filter := Filter{Exclude: e.Exclude}
	if len(p.approach.reversed) > 0 {
		filter.Links, p.Walker.only = e.Links, p.approach.byCell()
	}
	s.distances = p.Walker.AppendDistances(s.distances[:0], at, s.targets, limit, filter)
	p.Walker.only = nil
	for k, i := range s.hidden {
		weights[i] = sources[i].Emission.weightAt(s.distances[k])
		s.surveys.charge(&sources[i], 1/float32(len(s.hidden)))
	}
}

func (e *Emission) weightAt(distance float64) float64 {
	if distance > e.Range {
		return 0
	}
	return e.Curve.At(distance / e.Range)
}

// inLine reports whether one can walk straight from one spot to another.
func (p *Propagator) inLine(from, to graph.Spot, exclude []graph.AreaID) bool {
	if from.Cell == to.Cell {
		return true
	}
	var ray graph.Raycast
	for ray.Start(p.level, from, to.Pos, 0); ray.Next(); {
		if ray.Cell() == to.Cell {
			return true
		}
		if slices.Contains(exclude, p.level.CellArea(ray.Cell())) {
			return false
		}
	}
	end, clear := ray.End()
	return clear && math.Abs(end.Pos.Y-to.Pos.Y) <= p.Walker.tolerance
}
