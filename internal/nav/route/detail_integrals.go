package route

import (
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A chord is a straight way within one cell.
type chord struct {
	cell       graph.CellID
	start, way geom.Vec2
}

func (h *chord) at(share float64) geom.Vec2 { return h.start.Add(h.way.Scale(share)) }

// A stretch is a part of a chord that crosses no source's rim.
type stretch struct {
	from, to float64 // shares of the chord
	source   int32   // the shortest that covers it, or none
	scale    float64 // the length over which the field may change much
}

// stretches cuts a chord at the rims of its cell's sources, so that none can fall between two samples.
func (m *costModel) stretches(h *chord, in cellSources, visit func(stretch)) {
	c, squared := &m.close, h.way.LenSquared()
	list := c.lists[in.first:in.end]
	c.cuts, c.work = append(c.cuts[:0], 1), c.work-len(list)/4
	for _, i := range list {
		s := &c.sources[i]
		off := h.start.Sub(s.At.XZ())
		b := off.Dot(h.way)
		room := float64(b*b) - float64(squared*(off.LenSquared()-float64(s.Range*s.Range)))
		if room <= 0 {
			continue
		}
		c.cutAround(-b/squared, math.Sqrt(room)/squared)
		// A chord that passes close to a source may clip the tip of its cone.
		if miss := math.Abs(off.Cross(h.way)) / squared; miss*math.Sqrt(squared) < s.Range/8 {
			c.cutAround(-b/squared, float64(2*miss))
		}
	}
	slices.Sort(c.cuts)
	from := 0.0
	for _, to := range c.cuts {
		part, middle := stretch{from, to, none, 3 * m.terrain.level.Spacing()}, h.at((from+to)/2)
		for _, i := range list {
			if s := &c.sources[i]; middle.Within(s.At.XZ(), s.Range) {
				part.source, part.scale = i, min(s.Range, part.scale)
				break
			}
		}
		if from = to; part.to > part.from {
			visit(part)
		}
	}
}

func (c *closeUp) cutAround(middle, half float64) {
	for _, share := range [...]float64{middle - half, middle + half} {
		if share > 0 && share < 1 {
			c.cuts = append(c.cuts, share)
		}
	}
}

func (m *costModel) exactly(cell graph.CellID, p geom.Vec2) float64 {
	value, work := m.close.detail.At(graph.Spot{Pos: p.At(m.terrain.level.Height(cell, p.X, p.Z)), Cell: cell})
	m.close.work -= sampleWork * work
	return geom.Clamp(value, -maxAvoid, maxAvoid)
}

// A latticePoint names a square of a cell that is a fraction of a source's range wide.
type latticePoint struct {
	cell   graph.CellID
	source int32
	square
}

// latticeSquares is the number of those in a source's range.
const latticeSquares = 4

// meanRate estimates the mean rate along a chord, as the query is now reading the field.
func (m *costModel) meanRate(h *chord, in cellSources) (mean float64) {
	c, length, fine := &m.close, h.way.Len(), m.fineBelow()
	m.stretches(h, in, func(part stretch) {
		origin := m.terrain.grid.origin
		if part.source != none {
			if origin = c.sources[part.source].At.XZ(); c.refits || c.sources[part.source].Range < fine {
				c.touch(part.source)
			}
		}
		perUnit := latticeSquares / part.scale
		n := math.Ceil((part.to - part.from) * length * perUnit)
		if part.source != none {
			n = max(n, 2)
		}
		step := (part.to - part.from) / n
		for k := 0.5; k < n; k++ {
			p := h.at(part.from + float64(k*step))
			if c.reading == closely {
				mean += float64(rate(m.exactly(h.cell, p)) * step)
				continue
			}
			on := p.Sub(origin).Scale(perUnit)
			key := latticePoint{h.cell, part.source, square{floor(on.X), floor(on.Z)}}
			here, ok := c.lattice[key]
			if c.work--; !ok {
				here = float32(rate(m.exactly(h.cell, p)))
				c.lattice[key] = here
			}
			mean += float64(float64(here) * step)
		}
	})
	return mean
}

// sumNearSources is sumField for a segment that comes within the halo of a fine source, and reports
// whether it does. It gives no gradients, so smoothing leaves such a segment to refinement.
func (e *estimator) sumNearSources(m *costModel, seg *segment, a, way geom.Vec2) bool {
	begin, mean := 0.0, 0.0
	m.close.work -= len(e.pieces)
	for _, p := range e.pieces {
		var here float64
		h := chord{p.cell, a.Add(way.Scale(begin)), way.Scale(p.end - begin)}
		switch in := m.sourcesIn(p.cell); {
		case !in.fine:
			here = m.rateIn(p.cell, h.at(0.5))
		case m.close.reading == hopefully:
			here, seg.nearSource = rate(m.lowest), true
		default:
			here, seg.nearSource = m.meanRate(&h, in), true
		}
		mean, begin = mean+float64(m.terrain.areaCosts[p.area]*here*(p.end-begin)), p.end
	}
	if seg.nearSource {
		seg.mean, seg.cost, seg.constant = mean, mean*seg.length, false
	}
	return seg.nearSource
}

const (
	// Pricing halves a step until Simpson's rule agrees with itself to this share, maxHalvings times at most.
	priceTolerance = 0.004
	lineTolerance  = 0.03
	maxHalvings    = 6
)

// exactMeans returns the means of the exact field and of its rate along a chord.
func (m *costModel) exactMeans(h *chord, in cellSources) (avoid, price float64) {
	length, wide := h.way.Len(), false
	value := func(share float64) float64 { return m.exactly(h.cell, h.at(share)) }
	var halve func(from, to, first, middle, last float64, left int)
	halve = func(from, to, first, middle, last float64, left int) {
		// Across a wide source, three values that lie nearly on a line are enough.
		if mean := (first + float64(4*middle) + last) / 6; wide && math.Abs(middle-float64((first+last)/2)) <= lineTolerance*math.Abs(mean) {
			avoid += float64(mean * (to - from))
			price += float64((rate(first) + float64(4*rate(middle)) + rate(last)) / 6 * (to - from))
			return
		}
		half := float64((from + to) / 2)
		early, late := value((from+half)/2), value((half+to)/2)
		simpson := func(a, b, c, d, e float64) float64 { return (a + float64(4*(b+d)) + float64(2*c) + e) / 12 }
		mean := simpson(first, early, middle, late, last)
		if left > 0 && math.Abs(mean-(first+float64(4*middle)+last)/6) > float64(priceTolerance*math.Abs(mean))+1e-6 {
			halve(from, half, first, early, middle, left-1)
			halve(half, to, middle, late, last, left-1)
			return
		}
		avoid += float64(mean * (to - from))
		price += float64(simpson(rate(first), rate(early), rate(middle), rate(late), rate(last)) * (to - from))
	}
	m.stretches(h, in, func(part stretch) {
		if part.source == none {
			for _, point := range gaussRules[1] {
				v, weight := value(part.from+float64(point.share*(part.to-part.from))), point.weight*(part.to-part.from)
				avoid, price = avoid+float64(v*weight), price+float64(rate(v)*weight)
			}
			return
		}
		wide = part.scale >= m.fineBelow()
		// The field may jump at a rim, so the ends are read from just inside.
		steps := 2.0
		if !wide {
			steps = 4
		}
		n := max(math.Ceil(steps*(part.to-part.from)*length/part.scale), 1)
		step := (part.to - part.from) / n
		nudge := float64(step * 1e-4)
		first := value(part.from + nudge)
		for k := 0.0; k < n; k++ {
			from, to := part.from+float64(k*step), part.from+float64((k+1)*step)
			last := value(to - nudge)
			halve(from, to, first, value((from+to)/2), last, maxHalvings)
			first = last
		}
	})
	return avoid, price
}
