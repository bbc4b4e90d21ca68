//go:build !purego

package graph

import (
	"math"

	"golang.org/x/sys/cpu"
)

const (
	wideLanes = 16
	wideAhead = 2 * wideLanes // how many points ahead the cells are prefetched
)

// A wideBatch is some points as testAVX512 takes them: a lane has one point, and an outline's edges take turns.
// It works in float32, so each limit is a little stricter than in prepare. That changes no answer,
// since a point that it is unsure of is tested again.
type wideBatch struct {
	packed [locateBatch + wideAhead]*packedCell
	x, z   [locateBatch]float64
	rise   [locateBatch]float32 // from the point to its cell's ground
	nodes  [locateBatch]NodeID

	perUnit, heightError, clearanceUnit, vertical float32
	flatWithin                                    float32 // the distance up to which isFlatAround counts
	margin                                        float32
}

// noPackedCell has no outline, so every point is far from it.
var noPackedCell packedCell

// testWide is testEach, if the processor has AVX-512. It is unsure of any cell whose outline overflows.
func (k *locator) testWide(l *Level, points []Vec, r Reach, cells []CellID, nodes []NodeID, v *verdicts) (did bool) {
	if !cpu.X86.HasAVX512F || !cpu.X86.HasAVX512BW || !cpu.X86.HasAVX512DQ || !cpu.X86.HasAVX512VL || !(r.Side >= 0) {
		return false
	}
	const stricter = 1e-4
	var b wideBatch
	b.perUnit, b.heightError, b.margin = float32(k.perUnit), float32(k.heightError*(1+stricter)), float32(k.margin+1)
	b.clearanceUnit, b.vertical = float32(k.clearanceUnit*(1-stricter)), float32(r.Vertical*(1-stricter))
	if b.flatWithin = math.MaxFloat32; r.Side > k.flatRadius {
		b.flatWithin = float32(k.flatRadius * (1 - stricter))
	}
	points, ground := points[:len(cells)], l.bounds.Min.Y
	for i, c := range cells[:min(len(cells), locateBatch)] {
		p, s := &points[i], l.packedCell(c)
		if s == nil {
			s = &noPackedCell
		}
		b.packed[i], b.x[i], b.z[i], b.rise[i] = s, p.X, p.Z, float32(ground-p.Y)
	}
	if l.bounds.Max.Y != ground {
		k.prefetch(l, cells)
		for i, s := range b.packed[:len(cells)] {
			if p := &points[i]; s.flags&isFlat != 0 {
				b.rise[i] = float32(float64(s.y) - p.Y)
			} else if s.count != 0 {
				b.rise[i] = float32(l.Height(cells[i], p.X, p.Z) - p.Y)
			}
		}
	}
	for i := len(cells); i%wideLanes != 0; i++ {
		b.packed[i] = &noPackedCell
	}
	testAVX512(&b, len(cells), v)
	copy(nodes, b.nodes[:])
	return true
}

//go:noescape
func testAVX512(b *wideBatch, n int, v *verdicts)
