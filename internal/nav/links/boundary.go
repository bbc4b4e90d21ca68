package links

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A wall is a cell edge with nothing across it, not even ground that a solid has closed.
type wall struct {
	a, b graph.Vec
	cell graph.CellID
}

func (w *wall) length() float64 { return w.a.DistXZ(w.b) }

// outward is level, and of length 1.
func (w *wall) outward() graph.Vec {
	return graph.Vec{X: w.b.Z - w.a.Z, Z: w.a.X - w.b.X}.Scale(1 / w.length())
}

// A segment is a run of walls in one straight line. Sampling segments, and not walls, keeps links
// evenly spaced wherever the grid happened to cut the boundary.
type segment struct {
	walls  []wall
	length float64
}

// boundary returns the segments of some cells' walls, the longest first.
func boundary(l *graph.Level, cells iter.Seq[graph.CellID]) []segment {
	var walls []wall
	for c := range cells {
		edges := l.Edges(c)
		for i, e := range edges {
			if w := (wall{e.A, edges[(i+1)%len(edges)].A, c}); l.Beyond(c, &edges[i]) == graph.NoCell && w.length() > 0 {
				walls = append(walls, w)
			}
		}
	}
	next, follows := chain(l, walls)
	var segments []segment
	for first := range walls {
		if follows[first] {
			continue
		}
		var s segment
		for i := first; i >= 0; i = next[i] {
			s.walls = append(s.walls, walls[i])
			s.length += walls[i].length()
		}
		segments = append(segments, s)
	}
	slices.SortStableFunc(segments, func(a, b segment) int { return cmp.Compare(b.length, a.length) })
	return segments
}

// chain returns for each wall the one that carries it straight on, or -1, and whether it carries on another.
func chain(l *graph.Level, walls []wall) (next []int, follows []bool) {
	key := func(p graph.Vec) [2]float64 {
		perUnit := 100 / l.Metre()
		return [2]float64{math.Round(p.X * perUnit), math.Round(p.Z * perUnit)}
	}
	starting := map[[2]float64][]int{}
	for i, w := range walls {
		starting[key(w.a)] = append(starting[key(w.a)], i)
	}
	next, follows = slices.Repeat([]int{-1}, len(walls)), make([]bool, len(walls))
	for i, w := range walls {
		for _, j := range starting[key(w.b)] {
			carriesOn := j != i && !follows[j] && math.Abs(walls[j].a.Y-w.b.Y) <= l.Climb() && w.outward().Dot(walls[j].outward()) > 0.99999
			if carriesOn && (next[i] < 0 || walls[j].a.DistXZ(w.b) < walls[next[i]].a.DistXZ(w.b)) {
				next[i] = j
			}
		}
		if next[i] >= 0 {
			follows[next[i]] = true
		}
	}
	return next, follows
}

// samples yields the spots at which the segment is tried, and the way out from the mesh at each.
func (s *segment) samples(l *graph.Level, o *Options) iter.Seq2[graph.Spot, graph.Vec] {
	return func(yield func(graph.Spot, graph.Vec) bool) {
		n := s.numSamples(o)
		for i := 0; i < n && yield(s.sample(l, (float64(i)+0.5)/float64(n))); i++ {
		}
	}
}

func (s *segment) numSamples(o *Options) int {
	if o.Divisions > 0 {
		return o.Divisions
	}
	// The excess keeps rounding from deciding a length that is halfway between two counts.
	return max(1, int(math.Round(s.length/o.Spacing+1e-9)))
}

// sample returns the spot a share of the way along the segment, and the way out from the mesh there.
func (s *segment) sample(l *graph.Level, share float64) (graph.Spot, graph.Vec) {
	left, i := share*s.length, 0
	for i+1 < len(s.walls) && left > s.walls[i].length() {
		left -= s.walls[i].length()
		i++
	}
	w := &s.walls[i]
	return l.ClosestIn(w.cell, w.a.Lerp(w.b, left/w.length())), w.outward()
}
