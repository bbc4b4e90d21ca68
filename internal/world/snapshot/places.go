package snapshot

import (
	"iter"
	"math"
	"sync"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A Place is what the index keeps of a live agent. The fields are those of its Record.
type Place struct {
	influence.Pose
	ID       msg.AgentID
	Strength int32
	Faction  uint8
	Profile  uint8
}

// Places is the index of a tick's live agents by where they are, those off the mesh too. It never
// changes. The order of a visit depends on slots, and so on history: no answer may depend on it.
type Places struct {
	once   sync.Once
	all    []Place  // sorted by square
	starts []uint32 // square i has all[starts[i]:starts[i+1]]
	shift  uint     // a square's side is 1<<shift thousandths of a unit
	// Agents far from the level have a grid of their own, so that a crowd that is parked out there
	// does not wrap onto it.
	inner, outer grid

	censusOnce sync.Once
	census     [][4]uint64 // by profile; see FactionsOf
}

// A grid is rows of squares that wrap round on both axes, so that its size follows the number of agents.
type grid struct {
	low, high    [3]int64 // a box round its agents
	maskX, maskZ int64    // one less than the squares in a row, and than the rows
	first        int64    // its first square in starts
}

// Places returns the index of the tick's agents. The first call builds it, for all the ticks in
// which no agent has changed.
func (s *Snapshot) Places() *Places {
	a := &s.Agents
	if a.Count == 0 {
		return &noPlaces
	}
	a.places.once.Do(func() { a.places.build(a, s.Level) })
	return a.places
}

var noPlaces Places

// All returns every agent. The caller must not change them.
func (p *Places) All() []Place { return p.all }

// Near yields the agents that are within radius of a point in plan, and within height of it up or
// down. Either may be infinite.
func (p *Places) Near(centre graph.Vec, radius, height float64) iter.Seq[*Place] {
	return func(yield func(*Place) bool) {
		for run := range p.Runs(centre, radius, height) {
			for i := range run {
				if run[i].IsNear(centre, radius, height) && !yield(&run[i]) {
					return
				}
			}
		}
	}
}

// IsNear is the test of [Places.Near].
func (p *Place) IsNear(centre graph.Vec, radius, height float64) bool {
	dx, dz := float64(p.Pos[0])-float64(centre.X*1000), float64(p.Pos[2])-float64(centre.Z*1000)
	radius *= 1000
	return float64(dx*dx)+float64(dz*dz) <= radius*radius && math.Abs(float64(p.Pos[1])-float64(centre.Y*1000)) <= height*1000
}

// Within yields the agents that are inside a box in plan.
func (p *Places) Within(box graph.Box) iter.Seq[*Place] {
	return func(yield func(*Place) bool) {
		box.Min.Y, box.Max.Y = math.Inf(-1), math.Inf(1)
		low, high := fixClamped(box.Min), fixClamped(box.Max)
		p.visit(low, high, math.Inf(1), func(run []Place) bool {
			for i := range run {
				if holds(&low, &high, &run[i].Pos) && !yield(&run[i]) {
					return false
				}
			}
			return true
		})
	}
}

// Runs is Near for loops that make their own test. It yields slices that between them hold each of
// Near's agents once, among others that may be anywhere.
func (p *Places) Runs(centre graph.Vec, radius, height float64) iter.Seq[[]Place] {
	return func(yield func([]Place) bool) { p.runs(centre, radius, height, yield) }
}

func (p *Places) runs(centre graph.Vec, radius, height float64, yield func([]Place) bool) {
	const rounding = 0.002
	box := graph.Box{Min: centre, Max: centre}.Grown(radius+rounding, height+rounding)
	if radius > msg.MaxCoordinate { // the box may be clamped, and then its middle is not the centre
		radius = math.Inf(1)
	}
	p.visit(fixClamped(box.Min), fixClamped(box.Max), (radius+2*rounding)*1000, yield)
}

// visit yields the squares that meet both a box and a circle round its middle. All are in thousandths.
func (p *Places) visit(low, high [3]int64, radius float64, yield func([]Place) bool) {
	_ = len(p.all) > 0 && p.visitGrid(&p.inner, &low, &high, radius, yield) && p.visitGrid(&p.outer, &low, &high, radius, yield)
}

func (p *Places) visitGrid(g *grid, low, high *[3]int64, radius float64, yield func([]Place) bool) bool {
	var from, to [3]int64
	for i := range from {
		if from[i], to[i] = max(low[i], g.low[i]), min(high[i], g.high[i]); from[i] > to[i] {
			return true
		}
	}
	if g == &p.outer && holds(&p.inner.low, &p.inner.high, low) && holds(&p.inner.low, &p.inner.high, high) {
		return true
	}
	shift := p.shift & 63
	x, z := (low[0]+high[0])/2, (low[2]+high[2])/2
	firstRow, lastRow := from[2]>>shift, to[2]>>shift
	if lastRow-firstRow > g.maskZ { // a row stands for several, so the circle cannot shorten it
		lastRow, radius = firstRow+g.maskZ, math.Inf(1)
	}
	for row := firstRow; row <= lastRow; row++ {
		left, right := from[0], to[0]
		if gap := float64(max(0, row<<shift-z, z-(row+1)<<shift)); radius <= math.MaxFloat64 {
			chord := int64(math.Sqrt(max(0, float64(radius*radius)-float64(gap*gap)))) + 1
			if left, right = max(left, x-chord), min(right, x+chord); left > right {
				continue
			}
		}
		starts, width := p.starts[g.first+(row&g.maskZ)*(g.maskX+1):], g.maskX+1
		begin := left >> shift & g.maskX
		end := begin + min(right>>shift-left>>shift+1, width)
		if !yield(p.all[starts[begin]:starts[min(end, width)]]) || end > width && !yield(p.all[starts[0]:starts[end-width]]) {
			return false
		}
	}
	return true
}

func holds(low, high, at *[3]int64) bool {
	return at[0] >= low[0] && at[0] <= high[0] && at[2] >= low[2] && at[2] <= high[2] && at[1] >= low[1] && at[1] <= high[1]
}

// fixClamped is geom.Fix for a point that may be infinitely far away.
func fixClamped(v graph.Vec) [3]int64 {
	const far = 4 * msg.MaxCoordinate
	return geom.Fix(graph.Vec{X: geom.Clamp(v.X, -far, far), Y: geom.Clamp(v.Y, -far, far), Z: geom.Clamp(v.Z, -far, far)})
}
