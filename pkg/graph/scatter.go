package graph

import (
	"slices"
	"sync"

	"github.com/kehai-mesh/kehai/internal/geom"
)

// An AreaTable sums the area in plan of a base's cells. It serves every changed version of that base.
type AreaTable struct {
	upTo []float64 // upTo[c] is the area of the cells before c
}

// NewAreaTable returns the table of the level's base, without some areas. It takes a pass over the base.
func (l *Level) NewAreaTable(exclude *AreaSet) *AreaTable {
	base := l.Base()
	upTo := make([]float64, base.NumCells()+1)
	for c := range CellID(base.NumCells()) {
		if upTo[c+1] = upTo[c]; base.Allows(c, Filter{Exclude: exclude}) {
			upTo[c+1] += AreaOf(base.Edges(c))
		}
	}
	return &AreaTable{upTo}
}

// AreaOf returns the area in plan of a convex outline.
func AreaOf(outline []Edge) (area float64) {
	for i := 2; i < len(outline); i++ {
		area += fanArea(outline, i)
	}
	return area
}

// fanArea returns the area in plan of the triangle of corners 0, i-1 and i.
func fanArea(outline []Edge, i int) float64 {
	return float64(max(0, geom.Turn(outline[0].A, outline[i-1].A, outline[i].A)) / 2)
}

// PointIn returns a point of a convex outline. It is spread evenly in plan if share is even from 0
// to the outline's area, and u and v are from 0 to 1.
func PointIn(outline []Edge, share, u, v float64) Vec {
	i := 2
	for ; i < len(outline)-1; i++ {
		if share -= fanArea(outline, i); share < 0 {
			break
		}
	}
	if u+v > 1 {
		u, v = 1-u, 1-v
	}
	a := outline[0].A
	return a.Add(outline[i-1].A.Sub(a).Scale(u)).Add(outline[i].A.Sub(a).Scale(v))
}

// A Scatter throws points evenly over the uncarved cells of a base and its patches. A throw may miss,
// or land on closed ground; those that the caller keeps are even over the rest. So nothing has to be
// summed again when the ground changes. The zero value has no cells. It reuses its memory.
type Scatter struct {
	runs    []cellRun
	patches []cellRun // all the level's, which is not the Scatter's own memory
}

// A cellRun is some consecutive cells of the base or a patch.
type cellRun struct {
	source           // the first
	upTo   []float64 // the part of their AreaTable, with one more entry than cells
	end    float64   // the area of this run and those before it
}

func appendRun(runs []cellRun, first source, upTo []float64) []cellRun {
	if area := upTo[len(upTo)-1] - upTo[0]; area > 0 {
		return append(runs, cellRun{first, upTo, areaOfRuns(runs) + area})
	}
	return runs
}

func areaOfRuns(runs []cellRun) float64 {
	if len(runs) == 0 {
		return 0
	}
	return runs[len(runs)-1].end
}

// patchRunsOnce returns a function that lists a level's patches. It keeps no more of the level than them.
func patchRunsOnce(l *Level) func() []cellRun {
	all := l.patches
	return sync.OnceValue(func() (runs []cellRun) {
		for _, p := range slices.SortedFunc(all.All(), comparePatches) {
			if p.level != nil {
				runs = appendRun(runs, source{patch: p}, p.areas.upTo)
			}
		}
		return runs
	})
}

// Reset leaves the Scatter with no cells, and with nothing of any level.
func (s *Scatter) Reset() {
	clear(s.runs)
	s.runs, s.patches = s.runs[:0], nil
}

// Everywhere aims the Scatter at a whole level.
func (s *Scatter) Everywhere(l *Level, table *AreaTable) {
	s.Reset()
	if s.runs = appendRun(s.runs, source{}, table.upTo); !l.patches.Empty() {
		s.patches = l.lazy.patchRuns()
	}
}

// Around aims the Scatter at the cells within radius of a point, and some more near them.
func (s *Scatter) Around(l *Level, table *AreaTable, centre Vec, radius float64) {
	s.Reset()
	radius += float64(weldTolerance * l.metre)
	add := func(patch *Patch, table *AreaTable) {
		source{patch: patch}.of(l).cellTree.Cover(centre, radius, func(first, end int) {
			s.runs = appendRun(s.runs, source{patch, CellID(first)}, table.upTo[first:end+1])
		})
	}
	add(nil, table)
	l.patches.Overlapping(Box{Min: centre, Max: centre}.Grown(radius, radius), func(p *Patch) bool {
		if p.level != nil {
			add(p, p.areas)
		}
		return true
	})
}

// Throw turns three random numbers, from 0 to under 1, into a spot of the level that the Scatter was aimed at.
func (s *Scatter) Throw(l *Level, t, u, v float64) (spot Spot, hit bool) {
	runs, own := s.runs, areaOfRuns(s.runs)
	share := float64(t * (own + areaOfRuns(s.patches)))
	if share >= own {
		runs, share = s.patches, share-own
	}
	at := 0
	for n := len(runs); n > 1; n -= n / 2 {
		if runs[at+n/2-1].end <= share {
			at += n / 2
		}
	}
	if at >= len(runs) {
		return spot, false
	}
	run := &runs[at]
	share += run.upTo[0] - areaOfRuns(runs[:at])
	at = 0
	for n := len(run.upTo) - 1; n > 1; n -= n / 2 {
		if run.upTo[at+n/2] <= share {
			at += n / 2
		}
	}
	from := source{run.patch, run.cell + CellID(at)}
	p := PointIn(from.of(l).Edges(from.cell), share-run.upTo[at], u, v)
	spot.Cell = from.cell
	if from.patch != nil || l.cells.at(uint32(from.cell)) == deadCell {
		missed := l.eachPiece(from, func(c CellID) bool {
			spot.Cell = c
			return !contains(l.Edges(c), p)
		})
		if missed {
			return Spot{}, false
		}
	}
	spot.Pos = p.XZ().At(l.Height(spot.Cell, p.X, p.Z))
	return spot, true
}
