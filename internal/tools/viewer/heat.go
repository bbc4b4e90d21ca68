package viewer

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/query"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// patchNodes is how many nodes' heat is sent, or not sent, together. Nodes are
// numbered along a curve, so those of a patch lie together.
const patchNodes = 256

// heatInfo describes the heat over the whole level.
type heatInfo struct {
	// Formula is the one shown. If Error refuses the subscription's, it is the last good one.
	Formula string  `json:"formula"`
	Error   string  `json:"error,omitempty"`
	Low     float64 `json:"low"`
	High    float64 `json:"high"`
	// Typical is a size that 98% of the values other than 0 do not pass.
	Typical float64 `json:"typical"`
}

// heat is a formula's value at each node, as codes, and what a page holds of it.
// A page that has been sent nothing holds zeros.
type heat struct {
	formula      string
	codes, sent  []uint16
	sizes        []int32 // how many codes there are of each size
	patches, out []byte  // reused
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
	if h.codes == nil {
		nodes := s.Config.Level.NumNodes()
		h.codes, h.sent, h.sizes = make([]uint16, nodes), make([]uint16, nodes), make([]int32, signBit)
	}
	info := new(heatInfo)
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
	h.encode(field, info)
	return info
}

// encode sets the codes and describes them. A nil field is all zeros.
func (h *heat) encode(field []float64, info *heatInfo) {
	clear(h.codes)
	if field == nil {
		return
	}
	clear(h.sizes)
	low, high := field[0], field[0]
	for n, v := range field {
		code := encodeHeat(v)
		h.codes[n] = code
		h.sizes[code&^signBit]++
		if v < low {
			low = v
		} else if v > high {
			high = v
		}
	}
	info.Low, info.High = decodeHeat(encodeHeat(low)), decodeHeat(encodeHeat(high))
	size := signBit - 1
	for above := (int32(len(field)) - h.sizes[0]) / 50; size > 0; size-- {
		if above -= h.sizes[size]; above < 0 {
			break
		}
	}
	info.Typical = decodeHeat(uint16(size))
}

// addChanges adds the patches in view that the page does not have: their first nodes
// in "heatPatches", and their codes one after another in "heat".
func (h *heat) addChanges(f *frame, scene *scene, view graph.Box) {
	h.patches, h.out = h.patches[:0], h.out[:0]
	for i, bounds := range scene.patches {
		first := i * patchNodes
		end := min(first+patchNodes, len(h.codes))
		codes, sent := h.codes[first:end], h.sent[first:end]
		if !bounds.Overlaps(view) || slices.Equal(codes, sent) {
			continue
		}
		copy(sent, codes)
		h.patches = binary.LittleEndian.AppendUint32(h.patches, uint32(first))
		for _, code := range codes {
			h.out = binary.LittleEndian.AppendUint16(h.out, code)
		}
	}
	if len(h.patches) > 0 {
		f.add("heatPatches", h.patches)
		f.add("heat", h.out)
	}
}
