package route

import (
	"math"
	"math/bits"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

const (
	// Stations are about a spacing apart at most. On a large level they are from nearestStations to furthestStations
	// spacings apart in a walk of manyPortals or more. A shorter one has less to make up for a poor choice.
	nearestStations  = 1.5
	furthestStations = 3
	manyPortals      = 100
	leastCoarse      = 0.45
	// A polyline may leave its candidates for rates up to asCheap times theirs, and for leeway steps more.
	asCheap = 1.015
	leeway  = 0.06
)

// A slider finds where a walk should cross its portals, under a field or area costs.
type slider struct {
	stations []station
	openings []opening      // spare
	at       []int32        // by station but the first: its opening
	cells    []graph.CellID // by candidate
	fits     []plane
}

// slide sets s.openings to the stretches of some stations that a cheap polyline goes through: the portals
// and, where those are far apart, lines between them.
func (s *smoother) slide(start *waypoint, end geom.Vec2) {
	s.placeStations(start, end)
	// A source that falls between exact values still shows in the layer's, which keep the first line clear of it.
	refits := s.close.refits
	s.close.refits = false
	if refits {
		s.forgetPlanes()
		defer s.forgetPlanes()
	}
	s.sampleStations(start)
	s.close.refits = refits
	chooseChain(s.slider.stations)
	s.narrowOpenings()
}

// placeStations picks the stations among the portals, and adds others between them.
func (s *smoother) placeStations(start *waypoint, end geom.Vec2) {
	t, least, most := s.terrain, 0.0, s.terrain.level.Spacing()
	if t.isLarge() {
		coarse := geom.Clamp(float64(len(s.portals))/manyPortals, leastCoarse, 1)
		if t.uniform {
			least = float64(nearestStations * coarse * most)
		}
		most *= 1 + float64((furthestStations-1)*coarse)
	}
	s.openPortals(0, end)
	portals, openings, at := s.openings, s.slider.openings[:0], s.slider.at[:0]
	before, station, flat := &opening{right: start.at, left: start.at}, start.at, float64(t.seam*t.level.Spacing())
	copied, isStation := 0, true
	for i := range portals {
		next := &portals[i]
		middle := next.right.Add(next.left).Scale(0.5)
		gap := middle.Sub(station).LenSquared()
		if gap > most*most {
			if !isStation {
				at = append(at, int32(len(openings)+i-copied-1))
			}
			right, left := next.right.Sub(before.right), next.left.Sub(before.left)
			parts := math.Ceil(right.Add(left).Len() / (2 * most))
			for k := 1.0; k < parts && next.right.Sub(before.left).Cross(next.left.Sub(before.right)) > flat; k++ {
				between := opening{right: before.right.Add(right.Scale(k / parts)), left: before.left.Add(left.Scale(k / parts)), crossed: int32(i)}
				if i == 0 {
					t.widen(&between, start.face)
				} else if i == len(s.portals) {
					t.widen(&between, s.portals[i-1].across)
				}
				openings, copied = append(append(openings, portals[copied:i]...), between), i
				at = append(at, int32(len(openings)-1))
			}
		}
		if before, isStation = next, gap >= least*least || i == len(s.portals); isStation {
			at, station = append(at, int32(len(openings)+i-copied)), middle
		}
	}
	s.openings, s.slider.openings, s.slider.at = append(openings, portals[copied:]...), portals, at
}

// widen takes an opening that lies inside a face almost out to its sides. Next to the end of a walk, the
// portal is too little of the face to choose from.
func (m *mesh) widen(o *opening, f int32) {
	middle, way := o.right.Lerp(o.left, 0.5), o.left.Sub(o.right)
	back, on := math.Inf(-1), math.Inf(1)
	for _, s := range m.outline(f) {
		along := s.b.Sub(s.a)
		if inside, nearing := along.Cross(middle.Sub(s.a)), way.Cross(along); nearing > 0 {
			on = min(on, inside/nearing)
		} else if nearing < 0 {
			back = max(back, inside/nearing)
		}
	}
	const almost = 0.98
	if !math.IsInf(on-back, 0) {
		o.right, o.left = middle.Add(way.Scale(min(back*almost, -0.5))), middle.Add(way.Scale(max(on*almost, 0.5)))
	}
}

// sampleStations places the candidates, and reads their rates. The first station is the start.
func (s *smoother) sampleStations(start *waypoint) {
	t, d, n := s.terrain, &s.slider, len(s.slider.at)+1
	d.stations, d.cells = resized(d.stations, n), resized(d.cells, n*candidates)
	o := &opening{right: start.at, left: start.at}
	for i := range d.stations {
		st, face, passed := &d.stations[i], start.face, o.crossed
		if o.onPortal {
			passed--
		}
		if passed > 0 {
			face = s.portals[passed-1].across
		}
		fc, right, step := t.face(face), o.right.Sub(t.grid.origin), o.left.Sub(o.right).Scale(1.0/(candidates-1))
		st.x, st.z, st.dx, st.dz = float32(right.X), float32(right.Z), float32(step.X), float32(step.Z)
		st.area = float32(geom.Clamp(t.areaCosts[fc.area], 0, maxAvoid))
		if s.hasField {
			fc.cellsAlong((*[candidates]graph.CellID)(d.cells[i*candidates:]), right.Scale(t.grid.perUnit), step.Scale(t.grid.perUnit))
		} else {
			st.rates = [candidates]float32{1, 1, 1, 1, 1, 1, 1, 1}
		}
		o = &s.openings[d.at[min(i, n-2)]]
	}
	if !s.hasField {
		return
	}
	d.fits = s.planesOf(d.fits, d.cells)
	for i := range d.stations {
		st, fits := &d.stations[i], (*[candidates]plane)(d.fits[i*candidates:])
		x, z := st.x, st.z
		for k := range fits {
			st.rates[k] = fits[k].rateAt(x, z)
			x, z = x+st.dx, z+st.dz
		}
	}
}

// cellsAlong finds a face's cells at evenly spaced points, which are measured in squares.
func (fc *face) cellsAlong(cells *[candidates]graph.CellID, from, step geom.Vec2) {
	const shift = 16
	fixed := func(from, step float64, low int32, last uint8) (at, by int32) {
		from -= float64(low)
		most := int32(last)<<shift | (1<<shift - 1)
		at, end := min(max(int32(from*(1<<shift)), 0), most), min(max(int32((from+float64(step*(candidates-1)))*(1<<shift)), 0), most)
		return at, (end - at) / (candidates - 1)
	}
	x, dx := fixed(from.X, step.X, fc.low.x, fc.lastX)
	z, dz := fixed(from.Z, step.Z, fc.low.z, fc.lastZ)
	table, width := fc.table, int32(fc.lastX)+1
	for k := range cells {
		cells[k], x, z = table[z>>shift*width+x>>shift], x+dx, z+dz
	}
}

// narrowOpenings follows the cheapest chain back, and leaves of each opening what is about as cheap as its candidate.
func (s *smoother) narrowOpenings() {
	stations := s.slider.stations
	chosen := uint32(0)
	for i := len(stations) - 2; i > 0; i-- {
		st, next, o := &stations[i], &stations[i+1], &s.openings[s.slider.at[i-1]]
		chosen = next.from[chosen] % candidates
		low, high := float32(chosen), float32(chosen)
		if st.area == next.area {
			low, high = st.asCheapAs(chosen)
		}
		right, step := o.right, o.left.Sub(o.right).Scale(1.0/(candidates-1))
		if o.toRight = low <= 0; !o.toRight {
			o.right = right.Add(step.Scale(float64(low)))
		}
		if o.toLeft = high >= candidates-1; !o.toLeft {
			o.left = right.Add(step.Scale(float64(high)))
		}
	}
}

// asCheapAs returns the stretch round a candidate, in steps, in which the rate is hardly above that one's.
func (st *station) asCheapAs(chosen uint32) (low, high float32) {
	most := float32(st.rates[chosen] * asCheap)
	dear := uint32(0)
	for k, rate := range &st.rates {
		dear |= (math.Float32bits(most) - math.Float32bits(rate)) >> 31 << k
	}
	low, high = 0, candidates-1
	if before := dear & (1<<chosen - 1); before != 0 {
		k := (bits.Len32(before) - 1) % (candidates - 1)
		low = float32(k) + (st.rates[k]-most)/(st.rates[k]-st.rates[k+1]) - leeway
	}
	if after := dear >> chosen << chosen; after != 0 {
		k := (bits.TrailingZeros32(after) - 1) % (candidates - 1)
		high = float32(k) + (most-st.rates[k])/(st.rates[k+1]-st.rates[k]) + leeway
	}
	return low, high
}
