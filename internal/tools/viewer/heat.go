package viewer

import (
	"encoding/binary"
	"math"

	"github.com/kehai-mesh/kehai/internal/query"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// heatInfo describes the heat over the whole level.
type heatInfo struct {
	// Formula is the one shown. If Error refuses the subscription's, it is the last good one.
	Formula string  `json:"formula"`
	Error   string  `json:"error,omitempty"`
	Faction string  `json:"faction"` // that reads it
	Low     float64 `json:"low"`
	High    float64 `json:"high"`
	// Typical is a size that 98% of the values other than 0 do not pass.
	Typical float64 `json:"typical"`
}

// heat is a formula's value at each node of one tick's ground, as codes.
type heat struct {
	formula     string
	codes       []uint16
	sizes       []int32 // how many codes there are of each size
	chunks, out []byte  // reused
}

// encodeHeat returns the upper half of v as a float32, rounded: it keeps any
// value that a formula can have, to 0.4%.
func encodeHeat(v float64) uint16 {
	code := uint16((math.Float32bits(float32(v)) + 1<<15) >> 16)
	if code == signBit {
		return 0
	}
	return code
}

const signBit = 1 << 15

func decodeHeat(code uint16) float64 { return float64(math.Float32frombits(uint32(code) << 16)) }

// read evaluates a formula, or if that is refused the last one that was not, so
// that the picture stays while a formula is being typed.
func (h *heat) read(a *query.Answerer, s *snapshot.Snapshot, r reading) *heatInfo {
	info := &heatInfo{Faction: r.Faction}
	var field []float64
	for _, formula := range []string{r.Formula, h.formula} {
		if formula == "" {
			break
		}
		var err error
		if field, err = a.Field(s, formula, r.asker()); err == nil {
			info.Formula = formula
			break
		}
		if info.Error == "" {
			info.Error = err.Error()
		}
	}
	h.formula = info.Formula
	h.encode(s.Level, field, info)
	return info
}

// encode sets the codes and describes those of the open nodes. A nil field is all zeros.
func (h *heat) encode(level *graph.Level, field []float64, info *heatInfo) {
	h.codes = append(h.codes[:0], make([]uint16, level.NumNodes())...)
	h.sizes = append(h.sizes[:0], make([]int32, signBit)...)
	low, high, open := math.Inf(1), math.Inf(-1), int32(0)
	for n, v := range field {
		if !level.NodeOpen(graph.NodeID(n)) {
			continue
		}
		code := encodeHeat(v)
		h.codes[n] = code
		h.sizes[code&^signBit]++
		if open++; v < low {
			low = v
		}
		if v > high {
			high = v
		}
	}
	if open == 0 {
		return
	}
	info.Low, info.High = decodeHeat(encodeHeat(low)), decodeHeat(encodeHeat(high))
	size := signBit - 1
	for above := (open - h.sizes[0]) / 50; size > 0; size-- {
		if above -= h.sizes[size]; above < 0 {
			break
		}
	}
	info.Typical = decodeHeat(uint16(size))
}

// addChanges adds the heat of the chunks in view for which the page has another: their ids
// in "heatChunks", and their codes one after another in "heat".
func (h *heat) addChanges(f *frame, ground *groundStream, view graph.Box) {
	h.chunks, h.out = h.chunks[:0], h.out[:0]
	for _, c := range ground.held {
		if !c.bounds.Overlaps(view) {
			continue
		}
		changed := false
		for i, n := range c.nodes {
			changed = changed || c.heat[i] != h.codes[n]
			c.heat[i] = h.codes[n]
		}
		if !changed {
			continue
		}
		h.chunks = binary.LittleEndian.AppendUint32(h.chunks, uint32(c.id))
		for _, code := range c.heat {
			h.out = binary.LittleEndian.AppendUint16(h.out, code)
		}
	}
	if len(h.chunks) > 0 {
		f.add("heatChunks", h.chunks)
		f.add("heat", h.out)
	}
}
