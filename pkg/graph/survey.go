package graph

import (
	"slices"
	"sync"

	"github.com/kehai-mesh/kehai/internal/base/unionfind"
	"github.com/kehai-mesh/kehai/internal/geom"
)

// lazy holds what takes a pass over the whole level, and so is worked out when it is first asked for.
type lazy struct {
	whole     func() *survey
	patchRuns func() []cellRun // nil until there has been a patch
	// These are the base's.
	hash          func() string
	fileLinks     func() *geom.BoxMap[*liveLink]
	commonestArea func() AreaID
	derived       *sync.Map // of func() any
}

// A survey describes all of a level's open ground.
type survey struct {
	area          float64
	arcs          []Arc
	component     []int32 // by cell
	numComponents int
}

// reset forgets what was worked out for another level than l, which is a base.
func (z *lazy) reset(l *Level) {
	z.whole, z.derived = surveyOnce(l), new(sync.Map)
	z.hash = sync.OnceValue(func() string { return fileHash(l.Encode()) })
	z.fileLinks = sync.OnceValue(func() *geom.BoxMap[*liveLink] {
		links := make([]*liveLink, len(l.links))
		for i, link := range l.links {
			links[i] = newLiveLink(link, LinkID(i))
		}
		empty := geom.NewBoxMap[*liveLink](l.TileSize())
		all, _ := empty.With(nil, links)
		return &all
	})
	z.commonestArea = sync.OnceValue(func() AreaID {
		cells := make([]int, len(l.areas.names))
		for _, polygon := range l.cellPoly {
			cells[l.polyArea[polygon]]++
		}
		return AreaID(slices.Index(cells, slices.Max(cells)))
	})
}

// Derived returns what derive makes of the level's base. That is called once for each key, which
// should be of a type of the caller's own, and the base keeps the result.
func (l *Level) Derived(key any, derive func(base *Level) any) any {
	once, ok := l.lazy.derived.Load(key)
	if !ok {
		once, _ = l.lazy.derived.LoadOrStore(key, sync.OnceValue(func() any { return derive(l.Base()) }))
	}
	return once.(func() any)()
}

func surveyOnce(l *Level) func() *survey { return sync.OnceValue(l.survey) }

// survey numbers the components in order of their first cell.
func (l *Level) survey() *survey {
	s := &survey{component: slices.Repeat([]int32{-1}, l.NumCells())}
	joined := make(unionfind.Forest[CellID], 0, l.NumCells())
	joined.Add(l.NumCells())
	for c := range l.Cells() {
		edges, area := l.Edges(c), 0.0
		for i, e := range edges {
			if area += geom.Turn(edges[0].A, e.A, edgeEnd(edges, i)); e.Across < c {
				joined.Join(c, e.Across)
			}
		}
		s.area += area
		for _, arc := range l.ArcsFrom(c) {
			joined.Join(c, arc.To.Cell)
			if l.base != nil {
				s.arcs = append(s.arcs, arc)
			}
		}
	}
	s.area /= 2
	for c := range l.Cells() {
		number := &s.component[joined.Root(c)]
		if *number < 0 {
			*number = int32(s.numComponents)
			s.numComponents++
		}
		s.component[c] = *number
	}
	return s
}

// GroundArea returns the area of the open ground in plan, all storeys added together.
func (l *Level) GroundArea() float64 { return l.lazy.whole().area }

// NumComponents returns the number of parts that neither an edge nor a link joins.
func (l *Level) NumComponents() int { return l.lazy.whole().numComponents }

// Component returns the number, from 0, of the part of the level that an open cell is in, or -1 for
// any other. Links join parts whichever way they lead. The first call reads the whole level.
func (l *Level) Component(c CellID) int32 { return l.lazy.whole().component[c] }
