package compose

import (
	"slices"
	"sync"

	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A Composer fills in each tick's named maps. The zero value is ready. It is
// not safe for concurrent use.
type Composer struct {
	// maxima holds, by index into Maps, the maxima that last was composed with.
	last   *snapshot.Snapshot
	maxima [][]float64
	// uneven has the chunks that may have a node which is not open, or too few.
	uneven    []bool
	readsArea []bool // by named map
}

// A pass is the memory that one tick is composed in.
type pass struct {
	*Composer
	prev   *snapshot.Snapshot
	reader Reader
	// moved is set if the ground has changed since the tick before, and reshaped has the chunks in
	// which a node may have opened or closed.
	moved    bool
	reshaped []bool
	// blank has the even chunks that no layer touches. A formula without areas is the same all over them.
	blank  []bool
	extent []int32 // the other chunks, and one of those

	values [column.ChunkLen]float64
	bits   [column.ChunkLen]int64
}

var passes = sync.Pool{New: func() any { return new(pass) }}

// Compose sets next.Maps from next's layers, before next is published. It
// shares prev's chunks wherever their inputs are unchanged. prev may be nil.
func (c *Composer) Compose(prev, next *snapshot.Snapshot) {
	cfg := next.Config
	if prev != nil && prev.Config != cfg {
		prev = nil
	}
	next.Maps = make([]snapshot.Map, len(cfg.Maps)*len(cfg.Factions))
	if len(next.Maps) == 0 {
		c.last = nil
		return
	}
	if prev == nil || prev != c.last {
		c.reset(next)
	}
	p := passes.Get().(*pass)
	p.Composer, p.prev = c, prev
	p.survey(next)
	for index := range next.Maps {
		named := index / len(cfg.Factions)
		p.reader.Bind(next, cfg.Maps[named].Formula, index%len(cfg.Factions), nil)
		next.Maps[index].Bits = p.column(index, c.readsArea[named])
	}
	p.reader.Release()
	p.Composer, p.prev, c.last = nil, nil, next
	passes.Put(p)
}

func (c *Composer) reset(s *snapshot.Snapshot) {
	c.maxima, c.readsArea = make([][]float64, len(s.Maps)), c.readsArea[:0]
	for _, m := range s.Config.Maps {
		c.readsArea = append(c.readsArea, ReadsArea(s.Config, m.Formula))
	}
	c.uneven = make([]bool, s.Level.Base().NumNodes()>>column.ChunkShift)
	markChanged(c.uneven, s.Level.Base(), s.Level)
}

func markChanged(chunks []bool, old, level *graph.Level) {
	if old == level {
		return
	}
	for n := range snapshot.ChangedNodes(old, level) {
		if chunk := int(n >> column.ChunkShift); chunk < len(chunks) {
			chunks[chunk] = true
		}
	}
}

// survey finds the chunks that are reshaped, and those that are blank.
func (p *pass) survey(s *snapshot.Snapshot) {
	chunks := column.Chunks(s.Level.NumNodes())
	p.reshaped = append(p.reshaped[:0], make([]bool, chunks)...)
	if p.moved = p.prev != nil && p.prev.Level != s.Level; p.moved {
		markChanged(p.reshaped, p.prev.Level, s.Level)
	}
	p.blank, p.extent = append(p.blank[:0], make([]bool, chunks)...), p.extent[:0]
	anyBlank := false
	for chunk := range chunks {
		if chunk < len(p.uneven) {
			p.uneven[chunk] = p.uneven[chunk] || p.reshaped[chunk]
			p.blank[chunk] = !p.uneven[chunk] && untouched(s.Layers, chunk)
		}
		if !p.blank[chunk] || !anyBlank {
			p.extent, anyBlank = append(p.extent, int32(chunk)), anyBlank || p.blank[chunk]
		}
	}
}

func untouched(layers []snapshot.Layer, chunk int) bool {
	for i := range layers {
		if l := &layers[i]; l.Sums[chunk] != column.Zeros || l.HalfLife > 0 && l.Peaks[chunk] != column.Zeros {
			return false
		}
	}
	return true
}

// column composes the map that the reader is bound to.
func (p *pass) column(index int, readsArea bool) column.Column {
	var old column.Column
	if p.prev != nil {
		old = p.prev.Maps[index].Bits
		if !p.moved && !p.anyChanged(len(old)) {
			return old
		}
	}
	extent := p.extent
	if readsArea {
		extent = nil
	}
	maxima := p.reader.chunkMaxima(extent)
	rescaled := !slices.Equal(maxima, p.maxima[index])
	p.maxima[index] = append(p.maxima[index][:0], maxima...)

	col := old.Resized(len(p.blank))
	var blank *column.Chunk
	for chunk := range col {
		switch {
		case !rescaled && !p.reshaped[chunk] && !p.reader.Changed(p.prev, chunk):
		case readsArea || !p.blank[chunk]:
			col[chunk] = p.chunk(chunk, col[chunk])
		case blank == nil:
			blank = p.chunk(chunk, col[chunk])
			col[chunk] = blank
		case blank.Hash() != col[chunk].Hash():
			col[chunk] = blank
		}
	}
	return col
}

func (p *pass) chunk(chunk int, old *column.Chunk) *column.Chunk {
	level, first := p.reader.snapshot.Level, chunk<<column.ChunkShift
	values := p.values[:min(column.ChunkLen, level.NumNodes()-first)]
	p.reader.Range(values, graph.NodeID(first))
	for i, v := range values {
		p.bits[i] = snapshot.MapBits(v)
	}
	if level.GroundHash() != 0 {
		for i := range values {
			if !level.NodeOpen(graph.NodeID(first + i)) {
				p.bits[i] = 0
			}
		}
	}
	clear(p.bits[len(values):])
	return column.Pack(&p.bits, old)
}

func (p *pass) anyChanged(chunks int) bool {
	for chunk := range chunks {
		if p.reader.Changed(p.prev, chunk) {
			return true
		}
	}
	return false
}
