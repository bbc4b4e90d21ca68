// Package compose reads formulas against a snapshot, and composes the named
// working maps of each tick.
package compose

import (
	"slices"

	"github.com/kehai-mesh/kehai/internal/formula"
	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// NoFaction stands for an asker that has none.
const NoFaction = -1

// An Asker supplies what a snapshot's layers and maps cannot.
type Asker interface {
	// Amend changes dst, the values of the program's term at the nodes, to what
	// the asker reads. For a term that only an asker can supply, dst is zeros.
	Amend(dst []float64, term int, nodes []graph.NodeID)
}

// A Reader evaluates one formula on one snapshot, as one faction reads it. It
// reuses its memory, so once warm it allocates nothing. The zero value is ready
// for Bind. Keep one per goroutine.
type Reader struct {
	snapshot *snapshot.Snapshot
	program  *formula.Program
	asker    Asker
	inputs   []input // by term
	maxima   []float64
	eval     formula.Evaluator

	nodes      []graph.NodeID // the places being read, unless wholeLevel
	wholeLevel bool           // place i is node i
	// standIn, unless it is NoNode, is read in place of each node of the whole level that is not open.
	standIn graph.NodeID
	span    []graph.NodeID
	chunks  []int32 // unless nil, the only ones of the whole level that are read, in order
}

// An input lists what one term reads, by index into the snapshot's lists.
type input struct {
	layers []int
	named  int // -1 unless the term is a named map
}

// Bind points r at a program, which must have been parsed with the names of
// the snapshot's config. faction may be NoFaction unless NeedsFaction finds a
// term, and asker may be nil unless the program needs one.
func (r *Reader) Bind(s *snapshot.Snapshot, p *formula.Program, faction int, asker Asker) {
	r.snapshot, r.program, r.asker, r.maxima = s, p, asker, r.maxima[:0]
	cfg, terms := s.Config, p.Terms()
	r.inputs = slices.Grow(r.inputs[:0], len(terms))[:len(terms)]
	for i := range terms {
		t, in := &terms[i], &r.inputs[i]
		in.layers, in.named = AppendFactions(in.layers[:0], cfg, t, faction), -1
		for j := range in.layers {
			in.layers[j] += t.Kind * len(cfg.Factions)
		}
		if t.Reads == formula.NamedMap && len(cfg.Factions) > 0 {
			in.named = MapIndex(cfg, t.Name)*len(cfg.Factions) + max(faction, 0)
		}
	}
}

// Release lets go of the snapshot, so that an idle Reader does not keep it alive.
func (r *Reader) Release() { r.snapshot, r.asker = nil, nil }

// AppendFactions appends the factions whose layers a term sums, when it is read
// by the given one.
func AppendFactions(dst []int, cfg *config.Config, t *formula.Term, reader int) []int {
	if t.Reads != formula.Layer {
		return dst
	}
	switch t.Who {
	case formula.Faction:
		return append(dst, t.Faction)
	case formula.Allies:
		return append(dst, cfg.Factions[reader].Allies...)
	case formula.Enemies:
		return append(dst, cfg.Factions[reader].Enemies...)
	case formula.All:
		for faction := range cfg.Factions {
			dst = append(dst, faction)
		}
	}
	return dst
}

// MapIndex returns the place of a named map in cfg.Maps, or -1.
func MapIndex(cfg *config.Config, name string) int {
	return slices.IndexFunc(cfg.Maps, func(m config.Map) bool { return m.Name == name })
}

// Values fills dst with the formula's value at each of the nodes, which is
// fastest if they ascend. If the formula normalizes, LevelMaxima, MaximaOver or
// SetMaxima must have been called since Bind.
func (r *Reader) Values(dst []float64, nodes []graph.NodeID) {
	r.nodes, r.wholeLevel = nodes, false
	r.eval.Eval(dst[:len(nodes)], r.program, r, 0, r.maxima)
}

// Range is Values for the nodes first, first+1 and so on.
func (r *Reader) Range(dst []float64, first graph.NodeID) {
	r.wholeLevel, r.standIn = true, graph.NoNode
	r.eval.Eval(dst, r.program, r, int(first), r.maxima)
}

// Term fills dst with the values of one of the program's terms.
func (r *Reader) Term(dst []float64, term int, nodes []graph.NodeID) {
	r.nodes, r.wholeLevel = nodes, false
	r.Load(dst[:len(nodes)], term, 0)
}

// LevelMaxima makes the level's open nodes the extent of normalize and invert, which
// takes one pass over them for each of them. The result is for SetMaxima, and is
// valid until the next Bind.
func (r *Reader) LevelMaxima() []float64 { return r.chunkMaxima(nil) }

// chunkMaxima is LevelMaxima for a caller that knows which chunks have all the values, unless that is nil.
func (r *Reader) chunkMaxima(chunks []int32) []float64 {
	level := r.snapshot.Level
	r.wholeLevel, r.standIn = true, graph.NoNode
	for n := graph.NodeID(0); level.GroundHash() != 0 && r.standIn == graph.NoNode && int(n) < level.NumNodes(); n++ {
		if level.NodeOpen(n) {
			r.standIn = n // to count an open node again changes no maximum
		}
	}
	places := level.NumNodes()
	if last := len(chunks) - 1; last >= 0 {
		places = last<<column.ChunkShift + min(column.ChunkLen, places-int(chunks[last])<<column.ChunkShift)
	}
	r.chunks = chunks
	r.maxima, r.chunks = r.eval.AppendMaxima(r.maxima[:0], r.program, r, places), nil
	return r.maxima
}

// MaximaOver makes the nodes the extent of normalize and invert.
func (r *Reader) MaximaOver(nodes []graph.NodeID) {
	r.nodes, r.wholeLevel = nodes, false
	r.maxima = r.eval.AppendMaxima(r.maxima[:0], r.program, r, len(nodes))
}

// SetMaxima copies in what LevelMaxima gave for an equal binding.
func (r *Reader) SetMaxima(maxima []float64) { r.maxima = append(r.maxima[:0], maxima...) }

// Maxima returns those that are set. They are valid until the next Bind.
func (r *Reader) Maxima() []float64 { return r.maxima }

// AddMaximum sets the next of the maxima.
func (r *Reader) AddMaximum(maximum float64) { r.maxima = append(r.maxima, maximum) }

// Argument is Values for the argument of the first normalize or invert whose maximum is not set.
func (r *Reader) Argument(dst []float64, nodes []graph.NodeID) {
	r.nodes, r.wholeLevel = nodes, false
	r.eval.Argument(dst[:len(nodes)], r.program, r, 0, r.maxima)
}

// Load implements formula.Source.
func (r *Reader) Load(dst []float64, term, first int) {
	nodes, in := r.places(first, len(dst)), &r.inputs[term]
	clear(dst)
	if in.named >= 0 {
		named := r.snapshot.Maps[in.named]
		for i, n := range nodes {
			dst[i] = named.Value(n)
		}
	}
	for _, index := range in.layers {
		addLayer(dst, nodes, &r.snapshot.Layers[index], r.snapshot.TimeMS)
	}
	if t := &r.program.Terms()[term]; t.Reads == formula.Area {
		markArea(dst, nodes, r.snapshot.Level, graph.AreaID(t.Area))
	}
	if r.asker != nil {
		r.asker.Amend(dst, term, nodes)
	}
}

func (r *Reader) places(first, count int) []graph.NodeID {
	if !r.wholeLevel {
		return r.nodes[first : first+count]
	}
	r.span = slices.Grow(r.span[:0], count)[:count]
	for i := range r.span {
		r.span[i] = graph.NodeID(first + i)
	}
	if r.chunks != nil {
		for i, place := range r.span {
			r.span[i] = graph.NodeID(r.chunks[place>>column.ChunkShift])<<column.ChunkShift | place%column.ChunkLen
		}
	}
	if r.standIn != graph.NoNode {
		for i, n := range r.span {
			if !r.snapshot.Level.NodeOpen(n) {
				r.span[i] = r.standIn
			}
		}
	}
	return r.span
}

// markArea sets dst to 1 at the nodes of an area. One on a border is of the areas on both sides.
func markArea(dst []float64, nodes []graph.NodeID, l *graph.Level, area graph.AreaID) {
	for i, n := range nodes {
		for _, c := range l.NodeCells(n) {
			if c != graph.NoCell && l.CellArea(c) == area {
				dst[i] = 1
			}
		}
	}
}

// addLayer adds a layer's values to dst. Sums are integers and Unit is a power
// of two, so up to 2^53 units nothing is rounded, and an agent's own map can be
// taken out again exactly.
func addLayer(dst []float64, nodes []graph.NodeID, layer *snapshot.Layer, nowMS int64) {
	dst = dst[:len(nodes)]
	if layer.HalfLife > 0 {
		for i, n := range nodes {
			dst[i] += layer.Value(n, nowMS)
		}
		return
	}
	column.AddAt(dst, layer.Sums, nodes, snapshot.Unit)
}

// Changed reports whether any layer or named map that the formula reads differs
// in one chunk between prev and the bound snapshot. If none does, and the maxima
// are the same, so are the formula's values there. prev may be nil.
func (r *Reader) Changed(prev *snapshot.Snapshot, chunk int) bool {
	next := r.snapshot
	if prev == nil || prev.Config != next.Config || chunk >= column.Chunks(min(prev.Level.NumNodes(), next.Level.NumNodes())) {
		return true
	}
	differs := func(a, b column.Column) bool { return a[chunk].Hash() != b[chunk].Hash() }
	for i := range r.inputs {
		in := &r.inputs[i]
		if in.named >= 0 && differs(prev.Maps[in.named].Bits, next.Maps[in.named].Bits) {
			return true
		}
		for _, index := range in.layers {
			a, b := &prev.Layers[index], &next.Layers[index]
			if differs(a.Sums, b.Sums) {
				return true
			}
			if b.HalfLife == 0 {
				continue
			}
			fades := b.Peaks[chunk].Hash() != 0 && prev.TimeMS != next.TimeMS
			if fades || differs(a.Peaks, b.Peaks) || differs(a.PeakTimes, b.PeakTimes) {
				return true
			}
		}
	}
	return false
}
