package route

import (
	"math"

	"github.com/kehai-mesh/kehai/internal/base/prefetch"
	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A sampler prices a polyline of fast mode by the midpoint rule, on the cells' planes. Cutting it at each cell,
// and interpolating there, would take longer than finding it.
//
// A sample's doubt is its step times the spread of the field in its cell. A plane is wrong by about a tenth
// of that, either way, so errors add as squares. The most doubtful samples are interpolated after all.
type sampler struct {
	segments []sampledSegment
	samples  []sample
	cells    []graph.CellID // by sample
	fits     []plane
	entered  []int32 // by sample of a segment: one more than the last face that is entered just before it
	doubted  []int32
}

type sampledSegment struct {
	first, end int32   // in samples
	area       float64 // the cost of its ground; 0 if that varies, and it has no samples
}

type sample struct {
	x, z  float32 // from the grid's origin
	avoid float32
	doubt float32
}

const (
	// samplesPerSpacing is the least density of samples, and minSamples the least number on a polyline.
	samplesPerSpacing = 2
	minSamples        = 32
	// allowedDoubt bounds the root of the sum of the squares of the doubts, as a share of the cost and of twice the exposure.
	allowedDoubt = 0.025
)

// sample samples the first segments of a polyline, up to one on which the path may end, if that is how it is to be priced.
func (s *pricer) sample(line *Polyline) []sampledSegment {
	if !line.fast || !s.hasField || s.query.Ground || s.close.below > 0 {
		return nil
	}
	d, waypoints, goal := &s.sampler, line.waypoints, s.query.Goals[s.path.Goal].Pos.XZ()
	count, length := 0, 0.0
	for ; count < len(waypoints)-1; count++ {
		if s.query.Within > 0 && goal.Closest(waypoints[count].at, waypoints[count+1].at).Within(goal, s.query.Within+s.terrain.seam) {
			break
		}
		length += waypoints[count].length
	}
	d.reset()
	density := max(samplesPerSpacing*s.terrain.grid.perUnit, minSamples/max(length, s.terrain.seam))
	for i := range count {
		from := &waypoints[i]
		d.place(s.terrain, from, waypoints[i+1].at, line.portals[from.first:from.end], 1+int(from.length*density))
	}
	s.resolveDoubts(d.readPlanes(s.costModel))
	return d.segments
}

func (d *sampler) reset() {
	d.segments, d.samples, d.cells = d.segments[:0], d.samples[:0], d.cells[:0]
}

// place adds a segment with so many samples. Until the planes are read, their doubts are their steps.
func (d *sampler) place(t *Terrain, from *waypoint, b geom.Vec2, portals []*side, n int) {
	first, f := len(d.samples), from.face
	area := t.areaCosts[t.face(f).area]
	d.entered = resized(d.entered, n+1)
	clear(d.entered)
	share := 0.0
	for _, portal := range portals {
		if !t.uniform && t.areaCosts[t.face(portal.across).area] != area {
			d.segments = append(d.segments, sampledSegment{})
			return
		}
		share = t.leave(t.face(f), portal, from.at, b, share)
		d.entered[int(float64(share*float64(n))+0.5)] = portal.across + 1
	}
	d.segments = append(d.segments, sampledSegment{int32(first), int32(first + n), area})
	d.samples, d.cells = extended(d.samples, n), extended(d.cells, n)
	samples, cells := d.samples[first:][:n], d.cells[first:][:n]
	step, length := b.Sub(from.at).Scale(1/float64(n)), float32(from.length/float64(n))
	p := from.at.Sub(t.grid.origin).Add(step.Scale(0.5))
	// Squares are counted in fixed point.
	fixed := func(v float64) int64 { return int64(v * t.grid.perUnit * (1 << 32)) }
	x, z, dx, dz := fixed(p.X), fixed(p.Z), fixed(step.X), fixed(step.Z)
	for i, entered := range d.entered[:n] {
		if entered != 0 {
			f = entered - 1
		}
		at := &samples[i]
		at.x, at.z, at.doubt = float32(p.X), float32(p.Z), length
		cells[i], p, x, z = t.face(f).cellIn(square{int32(x >> 32), int32(z >> 32)}), p.Add(step), x+dx, z+dz
	}
}

// readPlanes gives the samples their values and doubts, and returns the most doubt that one may keep.
func (d *sampler) readPlanes(m *costModel) (trusted float32) {
	d.fits = m.planesOf(d.fits, d.cells)
	var doubt, cost, exposure float32
	fits := d.fits[:len(d.samples)]
	for i := range d.samples {
		at, fit := &d.samples[i], &fits[i]
		step, rate := at.doubt, fit.rateAt(at.x, at.z)
		// These are bits, so that choosing between them takes no branch.
		avoid, spread, level := math.Float32bits(rate-1), math.Float32bits(fit.highRate()-fit.lowRate()), math.Float32bits(fit.base)
		if math.Float32bits(fit.dx) == 0 {
			avoid, spread = level, 0
		}
		at.avoid, at.doubt = math.Float32frombits(avoid), float32(math.Float32frombits(spread)*step)
		doubt, cost, exposure = doubt+at.doubt, cost+float32(rate*step), exposure+float32(at.avoid*step)
		if fit.lowRate() <= minRate && !fit.isLevel() {
			at.doubt = math.MaxFloat32 // the rate does not tell how low the field is
		}
	}
	allowed := allowedDoubt * min(float64(cost), 2*math.Abs(float64(exposure)))
	return float32(geom.Clamp(allowed*allowed/float64(doubt), 0, float64(doubt)))
}

// resolveDoubts interpolates the field at the samples whose doubt is above trusted.
func (s *pricer) resolveDoubts(trusted float32) {
	t, d := s.terrain, &s.sampler
	d.doubted = d.doubted[:0]
	for i := range d.samples {
		if d.samples[i].doubt > trusted {
			d.doubted = append(d.doubted, int32(i))
		}
	}
	for _, i := range d.doubted {
		prefetch.Slice(t.level.Edges(d.cells[i]))
	}
	for i := 0; i < len(d.doubted) && s.field == nil; i++ {
		prefetch.Line(s.avoid.At(uint32(t.level.Edges(d.cells[d.doubted[i]])[0].Node)))
	}
	for _, i := range d.doubted {
		at := &d.samples[i]
		at.avoid = float32(s.interpolate(d.cells[i], geom.Vec2{X: float64(at.x), Z: float64(at.z)}.Add(t.grid.origin)))
	}
}

// means returns the means of the field and of the cost along a segment.
func (d *sampler) means(seg *sampledSegment) (avoid, price float64) {
	for _, at := range d.samples[seg.first:seg.end] {
		avoid, price = avoid+float64(at.avoid), price+rate(float64(at.avoid))
	}
	count := float64(seg.end - seg.first)
	return avoid / count, price / count * seg.area
}
