package snapshot

import (
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	leastSideMetres = 2.5 // a square's side is the next power of two in thousandths: 4.096 m on a level in metres
	marginMetres    = 64  // how far from the level's bounds the inner grid reaches
	squaresPerAgent = 4   // the most that the inner grid has; a larger level wraps round
	noSquare        = math.MaxUint32
)

// A placeScratch is the memory of one build.
type placeScratch struct {
	squares []uint32 // by slot
	values  [numColumns][column.ChunkLen]int64
}

var placeScratches = sync.Pool{New: func() any { return new(placeScratch) }}

func (s *placeScratch) unpack(a *Agents, chunk int, columns ...int) {
	for _, col := range columns {
		a.columns[col][chunk].Unpack(&s.values[col])
	}
}

// build sorts the agents by counting.
func (p *Places) build(a *Agents, level *graph.Level) {
	s := placeScratches.Get().(*placeScratch)
	defer placeScratches.Put(s)
	s.squares = slices.Grow(s.squares[:0], a.Slots())[:a.Slots()]

	// A square is counted two entries on. Summing makes the entry between its start, and filling, its end.
	counts := make([]uint32, p.layOut(level, a.Count)+2)
	v := &s.values
	for chunk := range a.columns[colID] {
		s.unpack(a, chunk, colX, colY, colZ, colState)
		squares := s.squares[chunk<<column.ChunkShift:][:column.ChunkLen]
		for i := range squares {
			if squares[i] = noSquare; !State(v[colState][i]).Live() {
				continue
			}
			g, at := &p.inner, [3]int64{v[colX][i], v[colY][i], v[colZ][i]}
			if !holds(&g.low, &g.high, &at) {
				g = &p.outer
				for k, c := range at {
					g.low[k], g.high[k] = min(g.low[k], c), max(g.high[k], c)
				}
			}
			squares[i] = uint32(g.first + (at[2]>>(p.shift&63)&g.maskZ)*(g.maskX+1) + at[0]>>(p.shift&63)&g.maskX)
			counts[squares[i]+2]++
		}
	}
	var sum uint32
	for i, n := range counts {
		sum += n
		counts[i] = sum
	}
	all := make([]Place, sum)
	for chunk := range a.columns[colID] {
		s.unpack(a, chunk, colX, colY, colZ, colNode, colFacing, colID, colStrength, colFaction, colProfile)
		for i, square := range s.squares[chunk<<column.ChunkShift:][:column.ChunkLen] {
			if square == noSquare {
				continue
			}
			place := &all[counts[square+1]]
			counts[square+1]++
			place.Pos[0], place.Pos[1], place.Pos[2] = v[colX][i], v[colY][i], v[colZ][i]
			place.Node, place.Facing = graph.NodeID(v[colNode][i]-1), uint16(v[colFacing][i])
			place.ID, place.Strength = msg.AgentID(v[colID][i]), int32(v[colStrength][i])
			place.Faction, place.Profile = uint8(v[colFaction][i]), uint8(v[colProfile][i])
		}
	}
	p.all, p.starts = all, counts
}

// layOut sizes the grids and returns their number of squares. The level only guides it: the index is right on any other.
func (p *Places) layOut(level *graph.Level, agents int) int64 {
	p.shift = uint(bits.Len64(uint64(leastSideMetres * 1000 * level.Metre())))
	bounds := level.Bounds()
	size := fixClamped(bounds.Max.Sub(bounds.Min))
	across := func(length int64) int64 { return 1 << min(24, bits.Len64(uint64(max(0, length)>>p.shift+1))) }
	width, rows := across(size[0]), across(size[2])
	for width*rows > int64(squaresPerAgent*agents) {
		if width > rows {
			width /= 2
		} else {
			rows /= 2
		}
	}
	bounds = bounds.Grown(marginMetres*level.Metre(), marginMetres*level.Metre())
	p.inner = grid{low: fixClamped(bounds.Min), high: fixClamped(bounds.Max), maskX: width - 1, maskZ: rows - 1}
	const none = math.MaxInt64
	p.outer = grid{low: [3]int64{none, none, none}, high: [3]int64{-none, -none, -none}, maskX: (width - 1) / 4, maskZ: (rows - 1) / 4, first: width * rows}
	return p.outer.first + (p.outer.maskX+1)*(p.outer.maskZ+1)
}
